//! Running a node from many positions at once, in time linear in the text that they cover.

use std::collections::BTreeMap;

use super::{Anchor, ByteSet, Node};
use crate::text::is_word;

/// A partial match.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Thread {
    pub at: usize,
    pub origin: usize,
}

/// Threads in order of position. Of two that meet, only the one that began earlier goes on.
#[derive(Clone, PartialEq)]
pub(crate) struct Threads(pub Vec<Thread>);

impl Threads {
    pub(crate) fn starting(positions: impl IntoIterator<Item = usize>) -> Threads {
        Threads(positions.into_iter().map(|at| Thread { at, origin: at }).collect())
    }

    pub(crate) fn match_text(&mut self, wanted: &[u8], text: &[u8]) {
        let Some(first) = wanted.first() else { return };
        self.0.retain(|thread| text.get(thread.at) == Some(first) && text[thread.at..].starts_with(wanted));
        self.0.iter_mut().for_each(|thread| thread.at += wanted.len());
    }

    pub(crate) fn match_node(&mut self, node: &Node, text: &[u8]) {
        if self.0.is_empty() {
            return;
        }
        match node {
            Node::Byte(set) => {
                self.0.retain(|thread| text.get(thread.at).is_some_and(|&byte| set.contains(byte)));
                self.0.iter_mut().for_each(|thread| thread.at += 1);
            }
            Node::Anchor(anchor) => self.0.retain(|thread| holds(*anchor, text, thread.at)),
            Node::Group(inner) => self.match_node(inner, text),
            Node::Sequence(nodes) => nodes.iter().for_each(|node| self.match_node(node, text)),
            Node::Choice(branches) => {
                let all = branches.iter().flat_map(|branch| self.clone().after(branch, text).0);
                self.0 = all.collect();
                self.merge();
            }
            Node::Repeat { node, min, max } => {
                self.repeat_while_changing(*min, |threads| threads.match_node(node, text));
                match (max, node.as_byte_set()) {
                    (None, Some(set)) => self.match_run(set, text),
                    (None, None) => self.match_closure(node, text),
                    (Some(max), _) => self.repeat_while_changing(max - min, |threads| {
                        let further = threads.clone().after(node, text);
                        threads.0.extend(further.0);
                        threads.merge();
                    }),
                }
            }
            Node::Backreference(_) => unreachable!("back-references are steps of their own"),
        }
    }

    fn after(mut self, node: &Node, text: &[u8]) -> Threads {
        self.match_node(node, text);
        self
    }

    fn merge(&mut self) {
        self.0.sort();
        self.0.dedup_by_key(|thread| thread.at);
    }

    /// Stopping early keeps nested counts from multiplying.
    fn repeat_while_changing(&mut self, times: usize, action: impl Fn(&mut Threads)) {
        for remaining in (0..times).rev() {
            let before = (remaining > 0).then(|| self.clone());
            action(self);
            if before.as_ref() == Some(self) {
                break;
            }
        }
    }

    /// Matches any number of bytes of `set`.
    pub(super) fn match_run(&mut self, set: ByteSet, text: &[u8]) {
        let mut waiting = std::mem::replace(&mut self.0, Vec::with_capacity(128)).into_iter().peekable();
        while let Some(mut thread) = waiting.next() {
            self.0.push(thread);
            while text.get(thread.at).is_some_and(|&byte| set.contains(byte)) {
                thread.at += 1;
                if let Some(met) = waiting.next_if(|next| next.at == thread.at) {
                    thread = thread.min(met);
                }
                self.0.push(thread);
            }
        }
    }

    /// Matches `node` any number of times.
    fn match_closure(&mut self, node: &Node, text: &[u8]) {
        let mut reached = BTreeMap::new();
        // Earlier origins go first, so whichever thread reaches a position first is the one to keep.
        self.0.sort_by_key(|thread| thread.origin);
        for group in self.0.chunk_by(|left, right| left.origin == right.origin) {
            let mut front = Threads(group.to_vec());
            while !front.0.is_empty() {
                front.0.retain(|new| !reached.contains_key(&new.at) && reached.insert(new.at, *new).is_none());
                front.match_node(node, text);
            }
        }
        self.0 = reached.into_values().collect();
    }
}

fn holds(anchor: Anchor, text: &[u8], at: usize) -> bool {
    let (before, after) = (text[..at].last().copied(), text.get(at).copied());
    match anchor {
        Anchor::LineStart => before.is_none_or(|byte| byte == b'\n'),
        Anchor::LineEnd => after.is_none_or(|byte| byte == b'\n'),
        Anchor::WordStart => !before.is_some_and(is_word) && after.is_some_and(is_word),
        Anchor::WordEnd => before.is_some_and(is_word) && !after.is_some_and(is_word),
    }
}
