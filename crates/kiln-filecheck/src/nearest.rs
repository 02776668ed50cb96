//! For a pattern that is missing, the line that was most likely meant, and where it goes wrong.

use std::ops::Range;

use kiln_base::ByteSlice;

use crate::directive::Kind;
use crate::regex::{Step, Thread, Threads};
use crate::text::{is_word, line_end};

/// How much of the input is looked through. Further on, a similar line is more likely chance.
const MOST_BYTES: usize = 32 * 1024;
const MOST_WORDS: usize = 32;

pub(crate) struct Nearest {
    /// Where the line stops agreeing with the pattern.
    pub at: usize,
    /// What the pattern has at that point.
    pub expected: String,
}

pub(crate) fn nearest(kind: Kind, steps: &[Step], text: &[u8], within: Range<usize>) -> Option<Nearest> {
    let text = &text[..within.end.min(within.start + MOST_BYTES)];
    let rest_of_line = within.start..line_end(text, within.start);
    let line_after =
        |line: &Range<usize>| (line.end + 1 < text.len()).then(|| line.end + 1..line_end(text, line.end + 1));
    let line = match kind {
        Kind::Empty => {
            return line_after(&rest_of_line).map(|line| Nearest { at: line.start, expected: "an empty line".into() });
        }
        Kind::Same => rest_of_line,
        Kind::Next => line_after(&rest_of_line)?,
        _ => {
            let texts = steps.iter().filter_map(|step| if let Step::Text(text) = step { Some(text) } else { None });
            let words = texts.flat_map(|text| text.split(|&byte| !is_word(byte))).filter(|word| !word.is_empty());
            // Pairs of letters let a misspelt word count for something.
            let pairs: Vec<_> =
                words.take(MOST_WORDS).flat_map(|word| word.windows(2.min(word.len()))).take(128).collect();
            let score = |line: &Range<usize>| pairs.iter().filter(|pair| text[line.clone()].contains_str(pair)).count();
            let lines = std::iter::successors(Some(rest_of_line), line_after).map(|line| (score(&line), line));
            let (best, line) = lines.min_by_key(|(score, _)| std::cmp::Reverse(*score))?;
            (best * 2 >= pairs.len().max(1)).then_some(line)?
        }
    };
    let (at, expected) = divergence(steps, &text[line.clone()])?;
    Some(Nearest { at: line.start + at, expected })
}

/// How far into `line` the pattern gets, and what stops it.
fn divergence(steps: &[Step], line: &[u8]) -> Option<(usize, String)> {
    let mut threads = Threads::starting(0..=line.len());
    let place = |threads: &Threads| threads.0.iter().min_by_key(|thread| thread.origin).map(|Thread { at, .. }| *at);
    for step in steps {
        match step {
            Step::Text(wanted) => {
                for index in 0..wanted.len() {
                    let at = place(&threads)?;
                    threads.match_text(&wanted[index..=index], line);
                    if threads.0.is_empty() {
                        return Some((at, format!("'{}'", wanted[index..].as_bstr())));
                    }
                }
            }
            Step::Node(node) => {
                let at = place(&threads)?;
                threads.match_node(node, line);
                if threads.0.is_empty() {
                    return Some((at, "a match of the next regular expression".into()));
                }
            }
            Step::Again(_) => return Some((place(&threads)?, "what was captured earlier on the line".into())),
        }
    }
    None
}
