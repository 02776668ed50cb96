//! Prints a file in GN's standard layout.

mod comments;
mod expression;
mod sequence;
mod sort;
mod text;

use std::cell::RefCell;

use comments::Comments;
use expression::Spot;
use kiln_base::HashMap;
use sequence::Entry;
use sort::Order;
use text::Text;

use crate::ast::{Assignment, Block, Condition, ExpressionKind, Statement};
use crate::parser::{Parser, whole};
use crate::{Result, Source, Span};

/// The formatted file. Every comment is kept.
pub fn format(source: &'static Source) -> Result<Vec<u8>> {
    let mut parser = Parser::new(whole(source)?, true)?;
    let file = parser.file()?;
    let comments = Comments::new(parser.lexer.comments.unwrap_or_default());
    let formatter = Formatter { source, comments, known: RefCell::default() };
    let mut text = Text::at(0);
    formatter.statements(&mut text, &file, 0..source.text.len(), 0);
    Ok(text.finish())
}

struct Formatter {
    source: &'static Source,
    comments: Comments,
    /// The best layout of each nested expression at each spot, which keeps trying alternatives cheap.
    known: RefCell<HashMap<(usize, usize, Spot), Text>>,
}

impl Formatter {
    /// A list or scope opens on the line of the `=`. Other values go to the next line when that reads better.
    fn assignment(&self, text: &mut Text, assignment: &Assignment, entry: &Entry<Statement>, margin: usize) {
        let may_sort = entry.above.first().is_none_or(|comment| comment.text() != b"# NOSORT");
        let Assignment { place, operator, value } = assignment;
        text.append(self.place(place, Spot::new(text.column(), margin)));
        text.push(" ");
        text.push(operator.map_or("", |operator| operator.symbol()));
        text.push("=");
        let order = Order::of(place).filter(|_| may_sort);
        let hangs = self.is_tall(value) || matches!(value.kind, ExpressionKind::Scope(_));
        let spot = Spot {
            order,
            note: entry.trailing.first().map_or(&[], |comment| comment.text()),
            ..Spot::new(text.column(), if hangs { margin } else { margin + 4 })
        };
        let opened = matches!(value.kind, ExpressionKind::List(_)).then_some(margin);
        text.append(self.right_side(place.span.end(), value, spot, opened, margin));
    }

    fn condition(&self, text: &mut Text, condition: &Condition, margin: usize) {
        let mut end = condition.span.start();
        for (index, (test, block)) in condition.branches.iter().enumerate() {
            text.push(if index == 0 { "if (" } else { " else if (" });
            text.defer(self.comments.between(end, test.span.start()));
            text.append(self.expression(test, Spot { tail: 3, ..Spot::new(text.column(), margin) }));
            text.push(") ");
            self.block(text, test.span.end(), block, margin);
            end = block.span.end();
        }
        if let Some(block) = &condition.otherwise {
            text.push(" else ");
            self.block(text, end, block, margin);
        }
    }

    /// A block in braces. What precedes it ends at `after`.
    fn block(&self, text: &mut Text, after: usize, block: &Block, margin: usize) {
        text.push("{");
        text.defer(self.comments.between(after, block.span.start()));
        self.statements(text, block, inside(block.span), margin + 2);
        text.new_line(margin);
        text.push("}");
    }
}

/// What lies between the brackets.
fn inside(span: Span) -> std::ops::Range<usize> {
    span.start() + 1..span.end() - 1
}
