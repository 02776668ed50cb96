//! Formatted text, with the cost by which layouts are compared.

use kiln_base::ByteSlice;

use super::comments::Comment;
use super::expression::Spot;

pub(super) const WIDTH: usize = 80;
pub(super) const LINE_COST: usize = 500;
const OVERFLOW_COST: usize = 10_000;

#[derive(Clone)]
pub(super) struct Text {
    bytes: Vec<u8>,
    column: usize,
    /// Columns past the limit on the lines that have ended.
    overflow: usize,
    breaks: usize,
    /// The cost of awkward choices.
    cost: usize,
    /// Comments for the ends of lines, each with an offset within its line.
    deferred: Vec<(usize, &'static [u8])>,
}

impl Text {
    pub(super) fn at(column: usize) -> Text {
        Text { bytes: Vec::new(), column, overflow: 0, breaks: 0, cost: 0, deferred: Vec::new() }
    }

    pub(super) fn column(&self) -> usize {
        self.column
    }

    pub(super) fn push(&mut self, piece: impl AsRef<[u8]>) {
        self.bytes.extend_from_slice(piece.as_ref());
        self.column += piece.as_ref().len();
    }

    pub(super) fn new_line(&mut self, margin: usize) {
        self.overflow += self.column.saturating_sub(WIDTH);
        self.breaks += 1;
        self.bytes.push(b'\n');
        self.bytes.resize(self.bytes.len() + margin, b' ');
        self.column = margin;
    }

    /// Adds text that was laid out for the current column.
    pub(super) fn append(&mut self, next: Text) {
        self.deferred.extend(next.deferred.iter().map(|&(offset, comment)| (self.bytes.len() + offset, comment)));
        self.bytes.extend(next.bytes);
        self.column = next.column;
        self.overflow += next.overflow;
        self.breaks += next.breaks;
        self.cost += next.cost;
    }

    /// Puts comments at the end of the current line.
    pub(super) fn defer(&mut self, comments: &[Comment]) {
        self.deferred.extend(comments.iter().map(|comment| (self.bytes.len(), comment.text())));
    }

    /// Puts each comment on a line of its own, starting with the current one.
    pub(super) fn comment_lines(&mut self, comments: &[Comment], margin: usize) {
        for comment in comments {
            self.bytes.extend_from_slice(comment.text());
            self.new_line(margin);
        }
    }

    pub(super) fn penalize(&mut self, cost: usize) {
        self.cost += cost;
    }

    pub(super) fn breaks(&self) -> usize {
        self.breaks
    }

    /// Whether it fits when `tail` more columns follow it.
    pub(super) fn fits(&self, tail: usize) -> bool {
        self.overflow == 0 && self.column + tail <= WIDTH
    }

    /// The cost with what follows the spot: its tail and its note.
    pub(super) fn cost(&self, spot: Spot) -> usize {
        let mut note = Vec::new();
        wrap(spot.note, self.column + 2, b"\n", &mut note);
        let breaks = self.breaks + note.find_iter("\n").count();
        let widest_note = note
            .split_str("\n")
            .filter(|line| !line.is_empty())
            .map(|line| (self.column + 2 + line.len()).saturating_sub(WIDTH));
        let overflow = self.overflow + widest_note.sum::<usize>() + (self.column + spot.tail).saturating_sub(WIDTH);
        self.cost + breaks * spot.depth * LINE_COST + overflow * OVERFLOW_COST
    }

    /// The file, for text in which each line follows a newline.
    pub(super) fn finish(self) -> Vec<u8> {
        let mut output = Vec::with_capacity(self.bytes.len());
        let mut deferred = self.deferred.into_iter().peekable();
        let mut line_end = 0;
        for line in self.bytes.split(|&byte| byte == b'\n') {
            line_end += line.len() + 1;
            let line = line.trim_ascii_end();
            output.extend_from_slice(line);
            let mut separator = b"  ".to_vec();
            while let Some((_, comment)) = deferred.next_if(|&(offset, _)| offset < line_end) {
                let next_line = [b"\n".to_vec(), b" ".repeat(line.len() + 2)].concat();
                output.extend(std::mem::replace(&mut separator, next_line.clone()));
                wrap(comment, line.len() + 2, &next_line, &mut output);
            }
            output.extend((!output.is_empty()).then_some(b'\n'));
        }
        output
    }
}

/// Writes a comment that starts at `column`, over several lines if it is too long .
fn wrap(comment: &[u8], column: usize, next_line: &[u8], output: &mut Vec<u8>) {
    if column + comment.len() <= WIDTH || comment.is_empty() {
        return output.extend_from_slice(comment);
    }
    output.push(b'#');
    let mut width = column + 1;
    for word in comment[1..].split_str(" ").filter(|word| !word.is_empty()) {
        if width + 1 + word.len() > WIDTH && width > column + 1 {
            output.extend([next_line, b"#"].concat());
            width = column + 1;
        }
        output.extend([b" ", word].concat());
        width += 1 + word.len();
    }
}
