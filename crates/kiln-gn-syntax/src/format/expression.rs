//! Lays out expressions: where there is a choice, each way is tried and the cheapest taken.

use super::sort::Order;
use super::text::{LINE_COST, Text};
use super::{Formatter, inside};
use crate::ast::{Call, Expression, ExpressionKind, Operator, Place, Selector};

/// The cost of each column that the eye must travel from one line to its continuation.
const TRAVEL_COST: usize = 100;
/// The cost of opening a list of one item.
const UNFOLDING_COST: usize = 800;
/// The cost of each break within an argument that another follows on its line.
const BROKEN_ROW_COST: usize = 5000;

/// Where an expression stands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Spot {
    pub column: usize,
    /// Where its further lines start.
    pub margin: usize,
    /// How many columns must follow it on its last line.
    pub tail: usize,
    /// Operators that bind less tightly than this need parentheses.
    pub precedence: u8,
    /// Among several arguments or items, a continued line is indented so as not to look like the next one.
    pub among_others: bool,
    /// Under `||`, an `&&` gets parentheses for clarity.
    pub under_or: bool,
    pub order: Option<Order>,
    /// How deep it lies in its statement. The deeper a line is broken, the more that costs.
    pub depth: usize,
    /// The comment that follows it, if that is to have room.
    pub note: &'static [u8],
}

impl Spot {
    pub(super) fn new(column: usize, margin: usize) -> Spot {
        Spot {
            column,
            margin,
            tail: 0,
            precedence: 0,
            among_others: false,
            under_or: false,
            order: None,
            depth: 2,
            note: &[],
        }
    }
}

impl Formatter {
    pub(super) fn expression(&self, expression: &Expression, spot: Spot) -> Text {
        let span = expression.span;
        let key = (span.start(), span.end(), spot);
        if let Some(text) = self.known.borrow().get(&key) {
            return text.clone();
        }
        let spot = Spot { depth: spot.depth + 1, ..spot };
        let mut text = Text::at(spot.column);
        match &expression.kind {
            ExpressionKind::Place(place) => return self.place(place, spot),
            ExpressionKind::List(items) if self.is_tall(expression) => return self.tall_list(items, span, spot),
            ExpressionKind::List(items) if items.is_empty() => text.push("[]"),
            ExpressionKind::List(items) => {
                text.push("[ ");
                text.append(self.expression(
                    &items[0],
                    Spot { column: text.column(), tail: 0, precedence: 0, among_others: false, note: &[], ..spot },
                ));
                text.push(" ]");
            }
            ExpressionKind::Scope(block) => self.block(&mut text, span.start(), block, spot.margin),
            ExpressionKind::Not(operand) => {
                text.push("!");
                text.defer(self.comments.between(span.start(), operand.span.start()));
                text.append(self.expression(operand, Spot { column: text.column(), precedence: u8::MAX, ..spot }));
            }
            ExpressionKind::Binary(operator, operands) => text = self.binary(*operator, operands, spot),
            ExpressionKind::Call(call) => {
                text = self.call(call, spot);
                self.known.borrow_mut().insert(key, text.clone());
            }
            _ => text.push(span.text()),
        }
        text
    }

    /// Whether it is a list that always takes a line for each item.
    pub(super) fn is_tall(&self, expression: &Expression) -> bool {
        let ExpressionKind::List(items) = &expression.kind else { return false };
        let range = inside(expression.span);
        let has_comments = |start, end| !self.comments.between(start, end).is_empty();
        match &items[..] {
            [] => has_comments(range.start, range.end),
            [only] => {
                matches!(only.kind, ExpressionKind::Scope(_))
                    || has_comments(range.start, only.span.start())
                    || has_comments(only.span.end(), range.end)
            }
            _ => true,
        }
    }

    pub(super) fn place(&self, place: &Place, spot: Spot) -> Text {
        let mut text = Text::at(spot.column);
        text.push(place.variable.text());
        match place.selector.as_deref() {
            None => {}
            Some(Selector::Member(name)) => {
                text.push([b".", name.text()].concat());
                text.defer(self.comments.between(place.span.start(), place.span.end()));
            }
            Some(Selector::Subscript(subscript)) => {
                text.push("[");
                text.defer(self.comments.between(place.span.start(), subscript.span.start()));
                text.append(self.expression(subscript, Spot { tail: 1, ..Spot::new(text.column(), spot.margin) }));
                text.push("]");
                text.defer(self.comments.between(subscript.span.end(), place.span.end()));
            }
        }
        text
    }

    fn binary(&self, operator: Operator, [left, right]: &[Expression; 2], spot: Spot) -> Text {
        let mut text = Text::at(spot.column);
        let is_wrapped = operator.precedence() < spot.precedence || (operator == Operator::And && spot.under_or);
        text.push(if is_wrapped { "(" } else { "" });
        let start = text.column();
        let inner = Spot {
            column: start,
            margin: start + if spot.among_others { 4 } else { 0 },
            tail: 1 + operator.symbol().len(),
            precedence: operator.precedence(),
            under_or: operator == Operator::Or,
            note: &[],
            ..spot
        };
        text.append(self.expression(left, inner));
        text.push([" ", operator.symbol()].concat());
        let tail = spot.tail + usize::from(is_wrapped);
        let inner = Spot { column: text.column(), tail, precedence: inner.precedence + 1, ..inner };
        let are_lists = [left, right].iter().all(|side| matches!(side.kind, ExpressionKind::List(_)));
        if are_lists && self.is_tall(left) && self.comments.between(left.span.end(), right.span.start()).is_empty() {
            text.new_line(inner.margin);
            text.append(self.expression(right, Spot { column: inner.margin, ..inner }));
        } else {
            text.append(self.right_side(left.span.end(), right, inner, None, start));
        }
        text.push(if is_wrapped { ")" } else { "" });
        text
    }

    /// What follows an operator, on its line or the next. The left side starts at the column `start` and ends at the
    /// offset `after`. With `opened`, a short list may instead open, with its closing bracket at that margin.
    pub(super) fn right_side(
        &self,
        after: usize,
        right: &Expression,
        spot: Spot,
        opened: Option<usize>,
        start: usize,
    ) -> Text {
        let (trailing, above) = self.comments.split(after, right.span.start());
        let mut below = Text::at(spot.column);
        below.defer(trailing);
        let mut beside = below.clone();
        beside.push(" ");
        let mut unfolded = beside.clone();
        if above.is_empty() {
            beside.append(self.expression(right, Spot { column: beside.column(), ..spot }));
            if beside.fits(spot.tail + spot.note.len() + 2 * usize::from(!spot.note.is_empty()))
                && (beside.breaks() == 0 || self.is_tall(right))
            {
                return beside;
            }
        }
        below.new_line(spot.margin);
        below.comment_lines(above, spot.margin);
        below.append(self.expression(right, Spot { column: spot.margin, ..spot }));
        if !above.is_empty() {
            return below;
        }
        if let (Some(margin), ExpressionKind::List(items)) = (opened, &right.kind) {
            unfolded.append(self.tall_list(items, right.span, Spot { column: unfolded.column(), margin, ..spot }));
            if unfolded.fits(spot.tail)
                && unfolded.cost(spot) + UNFOLDING_COST < below.cost(spot).min(beside.cost(spot))
            {
                return unfolded;
            }
        }
        if beside.cost(spot) < below.cost(spot) || !(beside.fits(spot.tail) || below.fits(spot.tail)) {
            return beside;
        }
        below.penalize(spot.margin.abs_diff(start) * TRAVEL_COST);
        below
    }

    pub(super) fn call(&self, call: &Call, spot: Spot) -> Text {
        let mut text = Text::at(spot.column);
        text.push([call.function.text(), b"("].concat());
        let inner = Spot {
            column: text.column(),
            margin: text.column(),
            tail: 1 + if call.block.is_some() { 2 } else { spot.tail },
            ..spot
        };
        let mut best = self.arguments(call, inner, false);
        if best.breaks() > 0 || !best.fits(inner.tail) {
            let mut indented = self.arguments(call, Spot { margin: spot.margin + 4, ..inner }, true);
            indented.penalize(spot.column.abs_diff(spot.margin + 4) * TRAVEL_COST);
            let is_tall =
                |argument: &Expression| self.is_tall(argument) || matches!(argument.kind, ExpressionKind::Scope(_));
            let in_a_row = Some(best).filter(|_| !call.arguments.iter().any(is_tall));
            let choices = [indented].into_iter().chain(in_a_row).chain([self.arguments(call, inner, true)]);
            best = choices.min_by_key(|choice| choice.cost(inner)).expect("there are choices");
            // These breaks count again for whatever holds the call, which makes that the better place to break.
            best.penalize(best.breaks() * spot.depth * LINE_COST);
        }
        text.append(best);
        text.push(")");
        if let Some(block) = &call.block {
            text.push(" ");
            self.block(&mut text, call.head.end(), block, spot.margin);
        }
        text
    }

    /// The arguments after a parenthesis: in a row, or stacked at the margin.
    fn arguments(&self, call: &Call, spot: Spot, stacks: bool) -> Text {
        let Spot { column, margin, tail, depth, .. } = spot;
        let mut text = Text::at(column);
        let mut end = call.head.start();
        for (index, argument) in call.arguments.iter().enumerate() {
            let (trailing, above) = self.comments.split(end, argument.span.start());
            text.push(if index > 0 { "," } else { "" });
            text.defer(trailing);
            if (stacks && (index > 0 || margin != column)) || !above.is_empty() {
                text.new_line(margin);
            } else if index > 0 {
                text.push(" ");
            }
            text.comment_lines(above, margin);
            let tail = if index + 1 == call.arguments.len() { tail } else { 1 };
            let among_others = call.arguments.len() > 1;
            let laid_out =
                self.expression(argument, Spot { tail, among_others, depth, ..Spot::new(text.column(), margin) });
            if !stacks && index + 1 < call.arguments.len() {
                text.penalize(laid_out.breaks() * BROKEN_ROW_COST);
            }
            text.append(laid_out);
            end = argument.span.end();
        }
        text.defer(self.comments.between(end, call.head.end()));
        text
    }
}
