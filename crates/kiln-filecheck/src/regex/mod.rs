//! POSIX extended regular expressions.
//!
//! No library fits: the match must be the leftmost longest, each group must be as long as it can be, and a variable
//! used on the line that defines it is a back-reference. Also, most patterns run once over a single line, so
//! compiling one to an automaton would cost more than it saves. The syntax tree is matched directly instead.

mod parse;
mod search;
mod threads;

use std::rc::Rc;

pub(crate) use parse::parse;
pub(crate) use search::{Haystack, Step};
pub(crate) use threads::{Thread, Threads};

#[derive(Debug)]
pub(crate) enum Node {
    Byte(ByteSet),
    Anchor(Anchor),
    Sequence(Vec<Rc<Node>>),
    Choice(Vec<Rc<Node>>),
    Repeat { node: Rc<Node>, min: usize, max: Option<usize> },
    Group(Rc<Node>),
    Backreference(usize),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Anchor {
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
}

impl Node {
    /// How many nodes of this tree pass `test`.
    pub(crate) fn count(&self, test: fn(&Node) -> bool) -> usize {
        usize::from(test(self))
            + match self {
                Node::Sequence(nodes) | Node::Choice(nodes) => nodes.iter().map(|node| node.count(test)).sum(),
                Node::Repeat { node, .. } | Node::Group(node) => node.count(test),
                _ => 0,
            }
    }

    /// The bytes that this matches, if it always matches exactly one.
    fn as_byte_set(&self) -> Option<ByteSet> {
        match self {
            Node::Byte(set) => Some(*set),
            Node::Group(node) => node.as_byte_set(),
            Node::Sequence(nodes) if nodes.len() == 1 => nodes[0].as_byte_set(),
            Node::Choice(nodes) => nodes.iter().try_fold(ByteSet::NONE, |all, node| Some(all.or(node.as_byte_set()?))),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ByteSet([u64; 4]);

impl ByteSet {
    const NONE: ByteSet = ByteSet([0; 4]);
    const ALL: ByteSet = ByteSet([u64::MAX; 4]);

    fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 != 0
    }

    fn with(mut self, bytes: impl IntoIterator<Item = u8>) -> ByteSet {
        bytes.into_iter().for_each(|byte| self.0[usize::from(byte / 64)] |= 1 << (byte % 64));
        self
    }

    fn or(self, other: ByteSet) -> ByteSet {
        ByteSet(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }

    /// Every other byte but the newline, which only a class that names it can match.
    fn negated(self) -> ByteSet {
        ByteSet(self.with([b'\n']).0.map(|word| !word))
    }
}
