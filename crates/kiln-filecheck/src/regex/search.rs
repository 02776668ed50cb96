//! Finding the leftmost longest match of a sequence of steps, and where each step falls within it.

use std::borrow::Cow;
use std::ops::Range;

use kiln_base::HashSet;
use memchr::memmem;

use super::{ByteSet, Node, Threads};
use crate::text::line_start;

/// One element of a pattern whose variables have been replaced by their values.
pub(crate) enum Step<'a> {
    Text(Cow<'a, [u8]>),
    Node(&'a Node),
    /// Matches again what this range of earlier steps matched.
    Again(Range<usize>),
}

impl Step<'_> {
    fn may_cross_lines(&self) -> bool {
        match self {
            Step::Text(text) => text.contains(&b'\n'),
            Step::Node(node) => node.count(|node| matches!(node, Node::Byte(set) if set.contains(b'\n'))) > 0,
            Step::Again(_) => false,
        }
    }
}

/// The text to search. Its start counts as the start of a line, and its end as the end of one.
#[derive(Clone, Copy)]
pub(crate) struct Haystack<'a> {
    pub original: &'a [u8],
    /// In lower case if case is ignored.
    pub folded: &'a [u8],
}

pub(crate) struct Match {
    pub range: Range<usize>,
    /// Where each step starts, then where the last ends. Empty unless asked for.
    pub boundaries: Vec<usize>,
}

impl<'a> Haystack<'a> {
    pub(crate) fn slice(self, range: Range<usize>) -> Haystack<'a> {
        Haystack { original: &self.original[range.clone()], folded: &self.folded[range] }
    }

    pub(crate) fn find(self, steps: &[Step], needs_boundaries: bool) -> Option<Match> {
        let text = self.folded;
        if let ([Step::Text(wanted)], false) = (steps, needs_boundaries) {
            return memmem::find(text, wanted).map(|at| Match { range: at..at + wanted.len(), boundaries: Vec::new() });
        }
        let needs_boundaries = needs_boundaries || steps.iter().any(|step| matches!(step, Step::Again(_)));
        // The longest text that must occur on the line where a match starts.
        let clue = steps.iter().take_while(|step| !step.may_cross_lines());
        let clue = clue.filter_map(|step| if let Step::Text(text) = step { Some(text) } else { None });
        let clue = clue.max_by_key(|text| text.len()).map(memmem::Finder::new);
        // Batches of starting points double in size, so that a near match is cheap and a far one linear.
        let (mut from, mut batch) = (0, 16);
        while from <= text.len() {
            let mut to = (from + batch).min(text.len());
            if let Some(clue) = &clue {
                let found = from + clue.find(&text[from..])?;
                from += line_start(&text[from..], found - from);
                to = (found + batch - 16).min(text.len());
                to = memchr::memchr(b'\n', &text[found..to]).map_or(to, |length| found + length);
            }
            (from, batch) = match self.first_candidate(steps, from..to + 1) {
                None => (to + 1, (batch * 2).min(text.len() + 16)),
                Some(range) if !needs_boundaries => return Some(Match { range, boundaries: Vec::new() }),
                Some(range) => match self.divide(steps, range.clone()) {
                    None => (range.start + 1, 16),
                    found => return found,
                },
            };
        }
        None
    }

    /// The leftmost longest match that starts in `starts`, if back-references could match anything.
    fn first_candidate(self, steps: &[Step], starts: Range<usize>) -> Option<Range<usize>> {
        let mut threads = Threads::starting(starts);
        for (index, step) in steps.iter().enumerate() {
            match step {
                Step::Text(wanted) => threads.match_text(wanted, self.folded),
                Step::Node(node) => threads.match_node(node, self.folded),
                Step::Again(_) => {
                    let crosses_lines = steps[..index].iter().any(Step::may_cross_lines);
                    threads.match_run(if crosses_lines { ByteSet::ALL } else { ByteSet::NONE.negated() }, self.folded);
                }
            }
        }
        let best = threads.0.iter().rev().min_by_key(|thread| thread.origin)?;
        Some(best.origin..best.at)
    }

    /// The longest match that starts where `bound` does, giving each step in turn as much as it can take.
    fn divide(self, steps: &[Step], bound: Range<usize>) -> Option<Match> {
        let mut boundaries = vec![0; steps.len() + 1];
        let mut best: Option<Match> = None;
        let (mut pending, mut tried) = (vec![(0, bound.start)], HashSet::default());
        while let Some((index, at)) = pending.pop() {
            boundaries[index] = at;
            match steps.get(index) {
                None if at == bound.end => return Some(Match { range: bound, boundaries }),
                None if best.as_ref().is_some_and(|best| best.range.end >= at) => {}
                None => best = Some(Match { range: bound.start..at, boundaries: boundaries.clone() }),
                Some(Step::Text(wanted)) => {
                    pending.extend(self.folded[at..].starts_with(wanted).then_some((index + 1, at + wanted.len())));
                }
                Some(Step::Again(earlier)) => {
                    let wanted = &self.original[boundaries[earlier.start]..boundaries[earlier.end]];
                    pending.extend(self.original[at..].starts_with(wanted).then_some((index + 1, at + wanted.len())));
                }
                Some(Step::Node(node)) => {
                    let remembers = |step: &Step| matches!(step, Step::Again(earlier) if earlier.start < index);
                    if tried.insert((index, at)) || steps[index..].iter().any(remembers) {
                        let mut ends = Threads::starting([at]);
                        ends.match_node(node, self.folded);
                        pending.extend(ends.0.iter().filter(|end| end.at <= bound.end).map(|end| (index + 1, end.at)));
                    }
                }
            }
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn expression() -> impl Strategy<Value = String> {
        prop::sample::select(vec!["a", "b", ".", "[ab]", "[^a\n]", "(^)", "($)"]).prop_map(String::from).prop_recursive(
            4,
            12,
            2,
            |inner| {
                let repeat = prop::sample::select(vec!["*", "+", "?", "{2}", "{1,3}", "{2,}"]);
                prop_oneof![
                    (inner.clone(), inner.clone()).prop_map(|(left, right)| left + &right),
                    (inner.clone(), inner.clone()).prop_map(|(left, right)| format!("({left}|{right})")),
                    (inner, repeat).prop_map(|(node, repeat)| format!("({node}){repeat}")),
                ]
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_match_is_the_leftmost_longest(source in expression(), clue in "c?", text in "[abc\n]{0,40}") {
            let ends_at = |end: usize| {
                let tail = regex::escape(&text[end..]);
                regex::Regex::new(&format!("(?m){source}{clue}{tail}\\z")).unwrap().find(&text).map(|found| found.start()..end)
            };
            let expected = (0..=text.len()).rev().filter_map(ends_at).min_by_key(|range| range.start);
            let node = crate::regex::parse(source.as_bytes(), false).unwrap();
            let steps = [Step::Node(&node), Step::Text(clue.as_bytes().into())];
            let haystack = Haystack { original: text.as_bytes(), folded: text.as_bytes() };
            for needs_boundaries in [false, true] {
                prop_assert_eq!(haystack.find(&steps, needs_boundaries).map(|found| found.range), expected.clone());
            }
        }
    }
}
