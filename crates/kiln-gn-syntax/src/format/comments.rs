//! Comments, found by the gap between two pieces of code in which they stand.

use kiln_base::ByteSlice;

use crate::Span;

#[derive(Clone, Copy)]
pub(super) struct Comment {
    pub span: Span,
    /// Whether it follows code on its line, or continues such a comment in the same column.
    pub trails: bool,
}

impl Comment {
    pub(super) fn text(&self) -> &'static [u8] {
        self.span.text().trim_ascii_end()
    }
}

pub(super) struct Comments(Vec<Comment>);

impl Comments {
    pub(super) fn new(spans: Vec<Span>) -> Comments {
        let before_on_line = |span: Span| {
            let before = &span.source.text[..span.start()];
            &before[before.rfind_byte(b'\n').map_or(0, |newline| newline + 1)..]
        };
        let mut comments: Vec<Comment> = Vec::with_capacity(spans.len());
        for span in spans {
            let indent = before_on_line(span);
            let continues = comments.last().is_some_and(|last| {
                last.trails
                    && last.span.end() + 1 + indent.len() == span.start()
                    && before_on_line(last.span).len() == indent.len()
            });
            comments.push(Comment { span, trails: continues || !indent.trim_ascii().is_empty() });
        }
        Comments(comments)
    }

    pub(super) fn between(&self, start: usize, end: usize) -> &[Comment] {
        let index = |offset| self.0.partition_point(|comment| comment.span.start() < offset);
        &self.0[index(start)..index(end)]
    }

    /// The comments in a gap: those that trail the code before it, and the rest.
    pub(super) fn split(&self, start: usize, end: usize) -> (&[Comment], &[Comment]) {
        let comments = self.between(start, end);
        comments.split_at(comments.iter().take_while(|comment| comment.trails).count())
    }
}
