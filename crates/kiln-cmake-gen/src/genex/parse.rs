//! Text with generator expressions, as a tree.

use std::cell::RefCell;
use std::rc::Rc;

use kiln_base::{HashMap, Str};

use super::table::{self, Operator};

/// Deeper than any real expression, and shallow enough for the stack.
const MOST_NESTED: usize = 200;
const MOST_CACHED: usize = 20_000;

pub(super) type Pieces = Vec<Piece>;

pub(super) enum Piece {
    Text(Str),
    Call(Box<Call>),
}

/// `$<name:argument,argument>`.
pub(super) struct Call {
    pub written: Str,
    pub name: Pieces,
    /// Known already when the name is plain text.
    pub operator: Option<&'static Operator>,
    pub arguments: Vec<Pieces>,
}

/// Parses `text`, or takes it from this thread's cache. `None` when it nests too deeply.
pub(super) fn cached(text: &Str) -> Option<Rc<Pieces>> {
    thread_local!(static CACHE: RefCell<HashMap<Str, Rc<Pieces>>> = RefCell::default());
    CACHE.with_borrow_mut(|cache| {
        if let Some(pieces) = cache.get(text) {
            return Some(pieces.clone());
        }
        let pieces = Rc::new(parse(text)?);
        if cache.len() == MOST_CACHED {
            cache.clear();
        }
        cache.insert(text.clone(), pieces.clone());
        Some(pieces)
    })
}

/// An expression that has not closed yet: its name and the arguments so far.
struct Open {
    start: usize,
    parts: Vec<Pieces>,
}

pub(super) fn parse(text: &Str) -> Option<Pieces> {
    let mut open = vec![Open { start: 0, parts: vec![Vec::new()] }];
    let mut unread = 0;
    for (at, &byte) in text.iter().enumerate() {
        let has_arguments = open.last()?.parts.len() > 1;
        let is_syntax = match byte {
            b'$' => text.get(at + 1) == Some(&b'<'),
            b'>' => open.len() > 1,
            b':' => open.len() > 1 && !has_arguments,
            b',' => has_arguments,
            _ => false,
        };
        if !is_syntax {
            continue;
        }
        let parts = &mut open.last_mut()?.parts;
        parts.last_mut()?.extend((unread < at).then(|| Piece::Text(text.slice(unread..at))));
        unread = at + 1;
        match byte {
            b':' | b',' => parts.push(Vec::new()),
            b'$' if open.len() > MOST_NESTED => return None,
            b'$' => {
                open.push(Open { start: at, parts: vec![Vec::new()] });
                unread += 1;
            }
            _ => {
                let Open { start, parts: mut arguments } = open.pop()?;
                let name = arguments.remove(0);
                let operator = if let [Piece::Text(name)] = &name[..] { table::find(name) } else { None };
                let call = Call { written: text.slice(start..=at), name, operator, arguments };
                open.last_mut()?.parts.last_mut()?.push(Piece::Call(Box::new(call)));
            }
        }
    }
    // What never closed is text, though the complete expressions inside it still count.
    let mut pieces = Vec::new();
    for (depth, unclosed) in open.into_iter().enumerate() {
        for (index, part) in unclosed.parts.into_iter().enumerate() {
            pieces.extend((depth > 0).then(|| Piece::Text(Str::from_static(["$<", ":", ","][index.min(2)]))));
            pieces.extend(part);
        }
    }
    pieces.extend((unread < text.len()).then(|| Piece::Text(text.slice(unread..))));
    Some(pieces)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn print(pieces: &[Piece]) -> Vec<u8> {
        let print_piece = |piece: &Piece| match piece {
            Piece::Text(text) => text.to_vec(),
            Piece::Call(call) => {
                let mut text = [b"$<", &print(&call.name)[..]].concat();
                for (index, argument) in call.arguments.iter().enumerate() {
                    text.push(if index == 0 { b':' } else { b',' });
                    text.extend(print(argument));
                }
                text.push(b'>');
                assert_eq!(call.written, text);
                text
            }
        };
        pieces.iter().flat_map(print_piece).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn parsing_loses_nothing(text in r"(\$<|[$<>:,a]){0,16}") {
            prop_assert_eq!(print(&parse(&text.as_str().into()).unwrap()), text.as_bytes());
        }
    }

    #[test]
    fn runaway_nesting_is_refused() {
        assert!(parse(&"$<1:".repeat(100_000).into()).is_none());
    }
}
