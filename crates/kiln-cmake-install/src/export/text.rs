//! Lists whose generator expressions must reach the importing project unevaluated.

use kiln_base::{ByteSlice, Str, cat, path};
use kiln_cmake_base::list;

/// The variable that holds the installation's prefix while an export file runs. Projects mention it by this name.
pub(super) const PREFIX: &str = "${_IMPORT_PREFIX}";

/// Where `stop` first stands outside any generator expression.
fn find_outside(text: &[u8], stop: u8) -> Option<usize> {
    let mut depth = 0_usize;
    text.iter().enumerate().position(|(index, &byte)| {
        let is_found = byte == stop && depth == 0;
        depth += usize::from(text[index..].starts_with(b"$<"));
        depth = depth.saturating_sub(usize::from(byte == b'>'));
        is_found
    })
}

/// The items that are not empty. A `;` inside an expression parts nothing.
pub(super) fn items(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let next = move || {
        let (item, rest) = text.split_at(find_outside(text, b';').unwrap_or(text.len()));
        let was_empty = std::mem::replace(&mut text, rest.get(1..).unwrap_or_default()).is_empty();
        (!was_empty).then_some(item)
    };
    std::iter::from_fn(next).filter(|item| !item.is_empty())
}

/// Puts the prefix before each relative path of a list.
pub(super) fn under_prefix(paths: &[u8]) -> Str {
    let stays = |item: &[u8]| path::is_absolute(item) || item.starts_with(b"$<") || item.starts_with(PREFIX.as_bytes());
    list::join(items(paths).map(|item| if stays(item) { item.into() } else { cat!(PREFIX, "/", item) }))
}

/// Applies [`under_prefix`] inside each `$<INSTALL_INTERFACE:…>`.
pub(super) fn anchor_install_paths(mut text: &[u8]) -> Str {
    const OPENING: &str = "$<INSTALL_INTERFACE:";
    let mut done = Str::EMPTY;
    while let Some((before, after)) = text.split_once_str(OPENING) {
        let inside;
        (inside, text) = after.split_at(find_outside(after, b'>').unwrap_or(after.len()));
        done.push(cat!(before, OPENING, under_prefix(inside)));
    }
    cat!(done, text)
}

/// An argument for exactly this text, except that the prefix is filled in.
pub(super) fn argument(text: &[u8]) -> Str {
    crate::code::literal(text).replace(cat!("\\", PREFIX), PREFIX).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_relative_install_paths_get_the_prefix() {
        let text = anchor_install_paths(b"a;$<INSTALL_INTERFACE:b;/c;$<1:d;e>;f>;g");
        assert_eq!(text, "a;$<INSTALL_INTERFACE:${_IMPORT_PREFIX}/b;/c;$<1:d;e>;${_IMPORT_PREFIX}/f>;g");
    }
}
