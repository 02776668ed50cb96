//! What every tool's diagnostics share: positions, source excerpts and spelling suggestions.
//!
//! Each tool writes its own first line, because editors and scripts parse it.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use bstr::ByteSlice;

/// The line and column of a byte offset, both counted from 1.
pub fn position(source: &[u8], offset: usize) -> (usize, usize) {
    let before = &source[..offset.min(source.len())];
    (memchr::memchr_iter(b'\n', before).count() + 1, before.len() - line_start(before) + 1)
}

fn line_start(before: &[u8]) -> usize {
    before.rfind_byte(b'\n').map_or(0, |newline| newline + 1)
}

/// The numbered source line on which `span` starts, with the span underlined and labelled. Ends in a newline.
pub fn excerpt(source: &[u8], span: Range<usize>, label: &str) -> String {
    let start = span.start.min(source.len());
    let line_end = source[start..].find_byteset(b"\r\n").map_or(source.len(), |length| start + length);
    let end = span.end.clamp(start, line_end);
    let mut line = source[line_start(&source[..start])..start].to_str_lossy().into_owned();
    let from = line.len();
    line.push_str(&source[start..end].to_str_lossy());
    let marked = AnnotationKind::Primary.span(from..line.len()).label((!label.is_empty()).then_some(label));
    line.push_str(&source[end..line_end].to_str_lossy());
    let snippet = Snippet::source(line).line_start(position(source, start).0).annotation(marked);
    Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]) + "\n"
}

/// The candidate that `typed` most likely meant, if one is close enough to be a slip.
pub fn nearest<T: AsRef<[u8]>>(typed: impl AsRef<[u8]>, candidates: impl IntoIterator<Item = T>) -> Option<T> {
    let typed = typed.as_ref().to_ascii_lowercase();
    let limit = (typed.len() / 3).clamp(1, 4);
    candidates
        .into_iter()
        .filter(|candidate| candidate.as_ref().len().abs_diff(typed.len()) <= limit)
        .map(|candidate| {
            (strsim::generic_damerau_levenshtein(&typed, &candidate.as_ref().to_ascii_lowercase()), candidate)
        })
        .filter(|(distance, _)| *distance <= limit)
        .min_by(|left, right| (left.0, left.1.as_ref()).cmp(&(right.0, right.1.as_ref())))
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_marks_the_span_after_latin_1_text() {
        assert_eq!(excerpt(b"one\r\n\xe9 two x\r\n", 7..10, "here"), "  |\n2 | \u{fffd} two x\n  |   ^^^ here\n");
    }

    #[test]
    fn only_near_names_are_suggested() {
        assert_eq!(nearest("isntall", ["all", "install"]), Some("install"));
        assert_eq!(nearest("check", ["all", "install"]), None);
    }
}
