//! Whitespace, lines and a cursor over bytes.

use std::borrow::Cow;

use memchr::memmem;

/// Turns CRLF into LF and, unless `strict`, each run of spaces and tabs into one space.
pub(crate) fn canonical(text: &[u8], strict: bool) -> Cow<'_, [u8]> {
    let mut text = Cow::Borrowed(text);
    if memmem::find(&text, b"\r\n").is_some() {
        text = Cow::Owned(kiln_base::ByteSlice::replace(&*text, "\r\n", "\n"));
    }
    if strict {
        return text;
    }
    // Without branches, since in indented code they could not be predicted.
    let (mut squeezed, mut length, mut after_blank) = (vec![0; text.len()], 0, false);
    for &byte in &*text {
        let blank = is_blank(byte);
        squeezed[length] = if blank { b' ' } else { byte };
        length += usize::from(!(blank & after_blank));
        after_blank = blank;
    }
    squeezed.truncate(length);
    Cow::Owned(squeezed)
}

pub(crate) fn is_blank(byte: u8) -> bool {
    (byte == b' ') | (byte == b'\t')
}

pub(crate) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub(crate) fn trim(mut text: &[u8]) -> &[u8] {
    text.skip_blanks();
    &text[..text.iter().rposition(|&byte| !is_blank(byte)).map_or(0, |last| last + 1)]
}

pub(crate) fn line_start(text: &[u8], at: usize) -> usize {
    memchr::memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1)
}

pub(crate) fn line_end(text: &[u8], at: usize) -> usize {
    memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length)
}

/// Counts line breaks: CR, LF, or one of each in either order.
pub(crate) fn line_breaks(mut text: &[u8]) -> usize {
    let mut count = 0;
    while let Some(at) = memchr::memchr2(b'\n', b'\r', text) {
        text = &text[at + if matches!(text[at..], [b'\n', b'\r', ..] | [b'\r', b'\n', ..]) { 2 } else { 1 }..];
        count += 1;
    }
    count
}

/// Where `part` starts in `whole`, if it is a slice of it.
pub(crate) fn offset_in(whole: &[u8], part: &[u8]) -> Option<usize> {
    part.as_ptr().addr().checked_sub(whole.as_ptr().addr()).filter(|&offset| offset + part.len() <= whole.len())
}

/// Consuming a slice from its front.
pub(crate) trait Cursor<'a> {
    fn advance(&mut self, length: usize) -> &'a [u8];
    fn eat(&mut self, prefix: impl AsRef<[u8]>) -> bool;
    fn eat_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8];

    fn skip_blanks(&mut self) {
        self.eat_while(is_blank);
    }

    fn eat_number<T: std::str::FromStr>(&mut self) -> Option<T> {
        str::from_utf8(self.eat_while(|byte| byte.is_ascii_digit())).ok()?.parse().ok()
    }
}

impl<'a> Cursor<'a> for &'a [u8] {
    fn advance(&mut self, length: usize) -> &'a [u8] {
        let (front, rest) = self.split_at(length);
        *self = rest;
        front
    }

    fn eat(&mut self, prefix: impl AsRef<[u8]>) -> bool {
        self.strip_prefix(prefix.as_ref()).map(|rest| *self = rest).is_some()
    }

    fn eat_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        self.advance(self.iter().take_while(|&&byte| wanted(byte)).count())
    }
}
