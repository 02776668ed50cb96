//! Statements and list items, one under the other, with the comments and blank lines between them.

use std::ops::Range;

use kiln_base::ByteSlice;

use super::comments::Comment;
use super::expression::Spot;
use super::text::Text;
use super::{Formatter, inside, sort};
use crate::Span;
use crate::ast::{Block, Expression, Statement};

/// A statement or item with its comments, or comments that stand apart.
pub(super) struct Entry<'a, T> {
    pub item: Option<&'a T>,
    pub above: &'a [Comment],
    pub trailing: &'a [Comment],
    pub follows_blank: bool,
    /// Whether it is the comments just before the closing bracket.
    pub is_last_word: bool,
}

impl Formatter {
    fn has_blank_line(&self, start: usize, end: usize) -> bool {
        let mut whole_lines = self.source.text[start..end].lines_with_terminator().skip(1);
        whole_lines.any(|line| line.ends_with(b"\n") && line.trim_ascii().is_empty())
    }

    /// Sorts the comments in `range` to the items. Those that trail the opening bracket go to `text`.
    fn entries<'a, T>(
        &'a self,
        text: &mut Text,
        items: &'a [T],
        span: fn(&T) -> Span,
        range: Range<usize>,
    ) -> Vec<Entry<'a, T>> {
        let mut entries: Vec<Entry<T>> = Vec::with_capacity(items.len());
        let mut end = range.start;
        for item in items.iter().map(Some).chain([None]) {
            let start = item.map_or(range.end, |item| span(item).start());
            let (trailing, mut rest) = self.comments.split(end, start);
            match entries.last_mut() {
                Some(last) => last.trailing = trailing,
                None => text.defer(trailing),
            }
            end = trailing.last().map_or(end, |comment| comment.span.end());
            loop {
                let start_of = |index: usize| rest.get(index).map_or(start, |comment| comment.span.start());
                let follows_blank = self.has_blank_line(end, start_of(0));
                let apart =
                    (0..rest.len()).find(|&index| self.has_blank_line(rest[index].span.end(), start_of(index + 1)));
                let Some(last) = apart else {
                    let entry = Entry { item, above: rest, trailing: &[], follows_blank, is_last_word: item.is_none() };
                    entries.extend((item.is_some() || !rest.is_empty()).then_some(entry));
                    break;
                };
                entries.push(Entry {
                    item: None,
                    above: &rest[..=last],
                    trailing: &[],
                    follows_blank,
                    is_last_word: false,
                });
                (end, rest) = (rest[last].span.end(), &rest[last + 1..]);
            }
            end = item.map_or(end, |item| span(item).end());
        }
        entries
    }

    fn stack<T>(&self, text: &mut Text, entries: &[Entry<T>], margin: usize, print: impl Fn(&mut Text, &T, &Entry<T>)) {
        for (index, entry) in entries.iter().enumerate() {
            let needs_room = |previous: &Entry<T>| match entry.is_last_word {
                true => entry.follows_blank,
                false => previous.item.is_none() || !entry.above.is_empty() || entry.follows_blank,
            };
            if entries[..index].last().is_some_and(needs_room) {
                text.new_line(0);
            }
            for comment in entry.above {
                text.new_line(margin);
                text.push(comment.text());
            }
            if let Some(item) = entry.item {
                text.new_line(margin);
                print(text, item, entry);
                text.defer(entry.trailing);
            }
        }
    }

    pub(super) fn statements(&self, text: &mut Text, block: &Block, range: Range<usize>, margin: usize) {
        let mut entries = self.entries(text, &block.statements, |statement| statement.span(), range);
        sort::imports(&mut entries);
        self.stack(text, &entries, margin, |text, statement, entry| match statement {
            Statement::Assignment(assignment) => self.assignment(text, assignment, entry, margin),
            Statement::Call(call) => text.append(self.call(call, Spot::new(margin, margin))),
            Statement::Condition(condition) => self.condition(text, condition, margin),
        });
    }

    /// A list with each item on its own line.
    pub(super) fn tall_list(&self, items: &[Expression], span: Span, spot: Spot) -> Text {
        let mut text = Text::at(spot.column);
        text.push("[");
        let mut entries = self.entries(&mut text, items, |item| item.span, inside(span));
        spot.order.into_iter().for_each(|order| order.sort(&mut entries));
        let margin = spot.margin + 2;
        self.stack(&mut text, &entries, margin, |text, item, _| {
            text.append(self.expression(
                item,
                Spot { tail: 1, among_others: true, depth: spot.depth, ..Spot::new(margin, margin) },
            ));
            text.push(",");
        });
        text.new_line(spot.margin);
        text.push("]");
        text
    }
}
