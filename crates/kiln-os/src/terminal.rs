//! What standard output can show.

use std::borrow::Cow;
use std::io::IsTerminal;

use kiln_base::ByteSlice;

use crate::environment;

/// Whether standard output is a terminal on which a line can be redrawn.
pub fn is_interactive() -> bool {
    std::io::stdout().is_terminal() && environment::get("TERM").is_some_and(|kind| kind != "dumb")
}

/// Whether to write colours, after `CLICOLOR_FORCE` and `NO_COLOR`.
pub fn shows_colour() -> bool {
    let is_on = |name| environment::get(name).is_some_and(|value| !value.is_empty() && value != "0");
    is_on("CLICOLOR_FORCE") || (is_interactive() && !is_on("NO_COLOR"))
}

/// Columns and rows, if the terminal knows them.
pub fn size() -> Option<(usize, usize)> {
    let size = rustix::termios::tcgetwinsize(std::io::stdout()).ok()?;
    (size.ws_col > 0 && size.ws_row > 0).then_some((size.ws_col.into(), size.ws_row.into()))
}

/// The text without its control sequences, such as colours.
pub fn strip_escapes(text: &[u8]) -> Cow<'_, [u8]> {
    if !text.contains(&0x1b) {
        return text.into();
    }
    let mut pieces = text.split(|&byte| byte == 0x1b);
    let mut plain = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let end = || piece.iter().position(u8::is_ascii_alphabetic).map_or(piece.len(), |letter| letter + 1);
        plain.extend_from_slice(&piece[if piece.starts_with(b"[") { end() } else { 0 }..]);
    }
    plain.into()
}

/// The line with its middle replaced by `...` if it is wider than `columns`.
pub fn elide(line: &[u8], columns: usize) -> Cow<'_, [u8]> {
    let plain = strip_escapes(line);
    let starts = Vec::from_iter(plain.char_indices().map(|(start, ..)| start).chain([plain.len()]));
    let (length, kept) = (starts.len() - 1, columns.saturating_sub(3));
    if length <= columns {
        return line.into();
    }
    [&plain[..starts[kept / 2]], &b"..."[..columns.min(3)], &plain[starts[length - kept.div_ceil(2)]..]].concat().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_take_no_room_and_characters_stay_whole() {
        assert_eq!(&*elide(b"\x1b[31mred\x1b[0m", 3), b"\x1b[31mred\x1b[0m");
        assert_eq!(&*elide("\x1b[1méé345678ü".as_bytes(), 7), "éé...8ü".as_bytes());
        assert_eq!(&*elide(b"abcdef", 2), b"..");
    }
}
