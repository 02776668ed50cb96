//! Evaluates expressions.

use std::sync::Arc;

use kiln_base::{HashSet, Str};
use kiln_gn_model::{Data, Value};
use kiln_gn_syntax::ast::{Expression, ExpressionKind, Operator, Place, Selector};
use kiln_gn_syntax::{Error, Result, Span, bail};

use super::{FrameKind, INVOKER, Interpreter};

impl Interpreter<'_> {
    pub(crate) fn evaluate(&mut self, expression: &Expression) -> Result<Value> {
        let span = expression.span;
        let data = match &expression.kind {
            ExpressionKind::Boolean(value) => Data::Boolean(*value),
            ExpressionKind::Integer(value) => Data::Integer(*value),
            ExpressionKind::String(text) => Data::String(text.clone()),
            ExpressionKind::Interpolation(pieces) => {
                let mut text = Vec::with_capacity(64);
                for piece in pieces {
                    self.evaluate(piece)?.write_bare(&mut text);
                }
                Data::String(text.into())
            }
            ExpressionKind::Place(place) => return self.fetch(place),
            ExpressionKind::List(items) => Data::list(self.evaluate_all(items)?),
            ExpressionKind::Scope(block) => {
                Data::Scope(Arc::new(self.run_apart(FrameKind::Plain, block)?.into_members()))
            }
            ExpressionKind::Not(operand) => Data::Boolean(!self.test(operand)?),
            ExpressionKind::Binary(operator, operands) => self.binary(*operator, operands, span)?,
            ExpressionKind::Call(call) => {
                return self.call(call)?.ok_or_else(|| Error::at(call.head, "This call gives no value."));
            }
        };
        Ok(data.at(span))
    }

    pub(crate) fn evaluate_all(&mut self, expressions: &[Expression]) -> Result<Vec<Value>> {
        let mut values = Vec::with_capacity(expressions.len());
        for expression in expressions {
            values.push(self.evaluate(expression)?);
        }
        Ok(values)
    }

    pub(crate) fn test(&mut self, expression: &Expression) -> Result<bool> {
        self.evaluate(expression)?.boolean().map_err(|error| error.used_at(expression.span))
    }

    fn integer(&mut self, expression: &Expression) -> Result<i64> {
        self.evaluate(expression)?.integer().map_err(|error| error.used_at(expression.span))
    }

    fn binary(&mut self, operator: Operator, [left, right]: &[Expression; 2], span: Span) -> Result<Data> {
        Ok(Data::Boolean(match operator {
            Operator::Or => self.test(left)? || self.test(right)?,
            Operator::And => self.test(left)? && self.test(right)?,
            Operator::Equal => self.evaluate(left)? == self.evaluate(right)?,
            Operator::NotEqual => self.evaluate(left)? != self.evaluate(right)?,
            Operator::Less => self.integer(left)? < self.integer(right)?,
            Operator::LessOrEqual => self.integer(left)? <= self.integer(right)?,
            Operator::Greater => self.integer(left)? > self.integer(right)?,
            Operator::GreaterOrEqual => self.integer(left)? >= self.integer(right)?,
            Operator::Add | Operator::Subtract => {
                let (mut left, right) = (self.evaluate(left)?, self.evaluate(right)?);
                if let (Operator::Add, Data::Integer(number), Data::String(_)) = (operator, &left.data, &right.data) {
                    left.data = Data::String(Str::display(number));
                }
                combine(&mut left, operator, right, span)?;
                return Ok(left.data);
            }
        }))
    }

    fn fetch(&mut self, place: &Place) -> Result<Value> {
        let Some(selector) = &place.selector else { return self.variable(place.variable) };
        if let Selector::Subscript(subscript) = &**selector
            && place.variable.text() != INVOKER
            && let Data::List(items) = self.variable(place.variable)?.data
        {
            let subscript = (self.evaluate(subscript)?, subscript.span);
            return Ok(items[index(&subscript, items.len())?].clone());
        }
        let (scope, name) = (self.scope_named(place.variable)?, self.member_name(selector)?);
        self.member(&scope, &name, place.span).ok_or_else(|| {
            Error::at(place.span, format!("{} has no member named {name}.", place.variable))
                .suggest(&name, self.member_names(&scope))
        })
    }

    pub(crate) fn member_name(&mut self, selector: &Selector) -> Result<Str> {
        match selector {
            Selector::Member(name) => Ok(name.to_str()),
            Selector::Subscript(subscript) => match self.evaluate(subscript)?.string() {
                Ok(name) if name.is_empty() => bail!(subscript.span, "The name of a member cannot be empty."),
                name => name.cloned().map_err(|error| error.used_at(subscript.span)),
            },
        }
    }
}

/// A subscript's value as an index into a list of this length.
pub(super) fn index((value, span): &(Value, Span), length: usize) -> Result<usize> {
    let number = value.integer().map_err(|error| error.used_at(*span))?;
    usize::try_from(number).ok().filter(|&index| index < length).ok_or_else(|| {
        Error::at(value.origin, format!("There is no item {number} in a list of {length}.")).used_at(*span)
    })
}

/// Adds `right` to `left` or subtracts it, in place.
pub(super) fn combine(left: &mut Value, operator: Operator, right: Value, span: Span) -> Result<()> {
    let adds = operator == Operator::Add;
    match (&mut left.data, &right.data) {
        (Data::Integer(left), &Data::Integer(right)) => {
            let result = if adds { left.checked_add(right) } else { left.checked_sub(right) };
            *left = result.ok_or_else(|| Error::at(span, "The result does not fit in 64 bits."))?;
        }
        (Data::String(left), Data::String(right)) if adds => left.push(right),
        (Data::String(left), Data::Integer(right)) if adds => left.push(right.to_string()),
        (Data::List(left), Data::List(right)) if adds => Arc::make_mut(left).extend_from_slice(right),
        (Data::List(items), _) if !adds => {
            remove(Arc::make_mut(items), &right)
                .map_err(|error| error.used_at(span).see(left.origin, "The list comes from here."))?;
        }
        _ => {
            let message =
                format!("{} does not work on {} and {}.", operator.symbol(), left.type_name(), right.type_name());
            let mut error = Error::at(span, message);
            for (side, value) in
                [("left", &*left), ("right", &right)].into_iter().filter(|(_, value)| !span.contains(value.origin))
            {
                error = error.see(value.origin, format!("The {side} value comes from here."));
            }
            let is_list = matches!(left.data, Data::List(_));
            return Err(if is_list { error.help("To add one item to a list, put it in [ ].") } else { error });
        }
    }
    Ok(())
}

/// Removes every item that equals `unwanted` or, when that is a list, any value within it.
fn remove(items: &mut Vec<Value>, unwanted: &Value) -> Result<()> {
    fn flatten<'a>(value: &'a Value, leaves: &mut Vec<&'a Value>) {
        match &value.data {
            Data::List(items) => items.iter().for_each(|item| flatten(item, leaves)),
            _ => leaves.push(value),
        }
    }
    let mut leaves = Vec::new();
    flatten(unwanted, &mut leaves);
    // A literal stands for its value, which lets long lists be subtracted in linear time.
    let key = |value: &Value| value.string().map_or_else(|_| (false, value.literal()), |text| (true, text.clone()));
    let mut present: HashSet<_> = items.iter().map(key).collect();
    if let Some(absent) = leaves.into_iter().find(|leaf| !present.remove(&key(leaf))) {
        bail!(absent.origin, "{} cannot be removed, because it is not in the list.", absent.literal());
    }
    items.retain(|item| present.contains(&key(item)));
    Ok(())
}
