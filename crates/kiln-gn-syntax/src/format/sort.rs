//! The standard order of sources, dependencies and imports.

use kiln_base::ByteSlice;

use super::sequence::Entry;
use crate::ast::{Expression, ExpressionKind, Place, Statement};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Order {
    Files,
    Labels,
}

impl Order {
    /// The order of the lists that are assigned to this variable, if they have one.
    pub(super) fn of(place: &Place) -> Option<Order> {
        match place.variable.text() {
            _ if place.selector.is_some() => None,
            name if name == b"public" || name.ends_with(b"sources") => Some(Order::Files),
            name if name == b"visibility" || name.ends_with(b"deps") => Some(Order::Labels),
            _ => None,
        }
    }

    /// Sorts each section of a list. A comment after a blank line starts a section.
    pub(super) fn sort(self, entries: &mut [Entry<Expression>]) {
        let continues = |before: &Entry<_>, entry: &Entry<_>| {
            before.item.is_some() && entry.item.is_some() && (entry.above.is_empty() || !entry.follows_blank)
        };
        for section in entries.chunk_by_mut(continues) {
            sort_section(section, |item| self.key(item));
        }
    }

    fn key(self, item: &Expression) -> Option<(u8, &'static [u8], &'static [u8])> {
        let text = match &item.kind {
            ExpressionKind::Place(place) => place.variable.text(),
            ExpressionKind::String(_) | ExpressionKind::Interpolation(_) => item.span.text(),
            _ => return None,
        };
        Some(match text {
            _ if self == Order::Files => (0, text, b""),
            [b'"', label @ .., b'"'] => {
                let (directory, name) = label.split_once_str(":").unwrap_or((label, b""));
                (if label.starts_with(b":") { 0 } else { 1 + u8::from(label.starts_with(b"/")) }, directory, name)
            }
            _ => (3, text, b""),
        })
    }
}

/// Sorts each run of imports, those with absolute paths first.
pub(super) fn imports(entries: &mut [Entry<Statement>]) {
    let key = |statement: &Statement| match statement {
        Statement::Call(call) if call.function.text() == b"import" && call.arguments.len() == 1 => {
            let file = call.arguments[0].span.text();
            Some((!file.starts_with(b"\"/"), file))
        }
        _ => None,
    };
    let is_import = |entry: &Entry<Statement>| entry.item.and_then(key).is_some();
    let continues = |before: &Entry<_>, entry: &Entry<_>| {
        is_import(before) && is_import(entry) && !entry.follows_blank && entry.above.is_empty()
    };
    for section in entries.chunk_by_mut(continues) {
        let follows_blank = std::mem::take(&mut section[0].follows_blank);
        section.sort_by_key(|entry| entry.item.and_then(key));
        section[0].follows_blank = follows_blank;
    }
}

/// Sorts unless some item has no key. What stands above the first item heads the section, and stays.
fn sort_section<K: Ord>(section: &mut [Entry<Expression>], key: impl Fn(&Expression) -> Option<K>) {
    if section.iter().all(|entry| entry.item.and_then(&key).is_some()) {
        let (heading, follows_blank) = (std::mem::take(&mut section[0].above), section[0].follows_blank);
        let first = section[0].item;
        section.sort_by_key(|entry| entry.item.and_then(&key));
        let is_first = |entry: &&mut Entry<_>| entry.item.map(std::ptr::from_ref) == first.map(std::ptr::from_ref);
        // An item that moves to the top may bring a comment of its own; the heading then stays with its item.
        let keeper = if section[0].above.is_empty() { section.first_mut() } else { section.iter_mut().find(is_first) };
        keeper.into_iter().for_each(|entry| entry.above = heading);
        section.iter_mut().for_each(|entry| entry.follows_blank = false);
        section[0].follows_blank = follows_blank;
    }
}
