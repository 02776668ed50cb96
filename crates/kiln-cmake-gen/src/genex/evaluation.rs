//! Walking one expression.

use kiln_base::{ByteSlice, Str, diagnostic};
use kiln_cmake_base::list;
use kiln_cmake_model::TargetId;

use super::parse::{self, Call, Piece, Pieces};
use super::table::{self, Action, Operator};
use super::{Outcome, Scope, has_expression};
use crate::view::View;

/// Values that lead to further values this many times over are taken to do so for ever.
const MOST_INDIRECTIONS: usize = 100;

pub(super) enum Fault {
    /// A message that does not yet say which expression it is about.
    Invalid(String),
    Placed(String),
    /// Only while probing: the value differs from one consumer to another.
    NeedsConsumer,
}

impl<T: Into<String>> From<T> for Fault {
    fn from(message: T) -> Fault {
        Fault::Invalid(message.into())
    }
}

pub(super) type Value<T = Str> = Result<T, Fault>;

pub(super) fn flag(value: bool) -> Value {
    Ok(Str::from_static(if value { "1" } else { "0" }))
}

pub(super) struct Evaluation<'a> {
    pub scope: Scope<'a>,
    pub outcome: Outcome,
    /// What `$<_0>` and `$<_1>` stand for.
    pub operands: Vec<Str>,
    /// The target properties that are being read, outermost first.
    pub reading: Vec<(TargetId, Str)>,
    is_probing: bool,
    depth: usize,
}

impl<'a> Evaluation<'a> {
    pub(super) fn new(scope: Scope<'a>, is_probing: bool) -> Evaluation<'a> {
        let (operands, reading) = Default::default();
        Evaluation { scope, outcome: Outcome::default(), operands, reading, is_probing, depth: 0 }
    }

    pub(super) fn text(&mut self, text: &Str) -> Value {
        if !has_expression(text) {
            return Ok(text.clone());
        }
        let pieces = parse::cached(text).filter(|_| self.depth < MOST_INDIRECTIONS);
        let pieces = pieces.ok_or("Generator expressions are nested too deeply, or lead back to themselves.")?;
        self.depth += 1;
        let value = self.pieces(&pieces);
        self.depth -= 1;
        value
    }

    pub(super) fn text_in(&mut self, scope: Scope<'a>, text: &Str) -> Value {
        let outer = std::mem::replace(&mut self.scope, scope);
        let value = self.text(text);
        self.scope = outer;
        value
    }

    pub(super) fn pieces(&mut self, pieces: &[Piece]) -> Value {
        let mut value = Str::EMPTY;
        for piece in pieces {
            let part = match piece {
                Piece::Text(text) => text.clone(),
                Piece::Call(call) => self.call(call).map_err(|fault| match fault {
                    Fault::Invalid(cause) => Fault::Placed(format!("Cannot evaluate {}\n{cause}", call.written)),
                    fault => fault,
                })?,
            };
            if value.is_empty() { value = part } else { value.push(part) }
        }
        Ok(value)
    }

    /// The arguments as one text, in which their commas are ordinary characters.
    pub(super) fn joined(&mut self, arguments: &[Pieces]) -> Value {
        match arguments {
            [only] => self.pieces(only),
            _ => Ok(kiln_base::join(self.values(arguments)?, ",")),
        }
    }

    pub(super) fn values(&mut self, arguments: &[Pieces]) -> Value<Vec<Str>> {
        let mut values = Vec::with_capacity(arguments.len());
        for argument in arguments {
            let value = self.pieces(argument)?;
            match &argument[..] {
                [Piece::Call(call)] if call.operator.is_some_and(|operator| operator.name == "ARGS") => {
                    values.extend(list::split_all(&value));
                }
                _ => values.push(value),
            }
        }
        Ok(values)
    }

    pub(super) fn condition(&mut self, pieces: &[Piece]) -> Value<bool> {
        match &*self.pieces(pieces)? {
            b"0" => Ok(false),
            b"1" => Ok(true),
            other => {
                Err(format!("A condition must be 0 or 1, not \"{}\"; $<BOOL:...> makes one.", other.as_bstr()).into())
            }
        }
    }

    /// Evaluates `body` with `$<_0>` and `$<_1>` bound.
    pub(super) fn bound<T>(&mut self, operands: Vec<Str>, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.operands, operands);
        let value = body(self);
        self.operands = outer;
        value
    }

    /// Says that the value depends on the consuming target, its directory or its language.
    pub(super) fn varies(&self) -> Value<()> {
        if self.is_probing { Err(Fault::NeedsConsumer) } else { Ok(()) }
    }

    pub(super) fn consumer(&self) -> Value<View<'a>> {
        self.varies()?;
        let id = self.scope.consumer.ok_or("This has a meaning only where a target is being built.")?;
        Ok(self.scope.generator.view(id))
    }

    pub(super) fn variable(&self, name: impl AsRef<[u8]>) -> Value<&'a Str> {
        self.varies()?;
        Ok(self.scope.generator.variable(self.scope.directory, name))
    }

    pub(super) fn is_new(&self, policy: u16) -> bool {
        self.scope.policies.is_new(policy)
    }

    pub(super) fn find_target(&self, name: &Str) -> Value<Option<View<'a>>> {
        let is_valid = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.+-:".contains(byte);
        if name.is_empty() || !name.iter().all(is_valid) {
            return Err(format!("\"{name}\" is not a valid name for a target.").into());
        }
        let (generator, model) = (self.scope.generator, self.scope.generator.model);
        let near_owner = self.scope.owner.and_then(|owner| model.find_target(model.targets[owner].directory, name));
        if near_owner.is_none() {
            self.varies()?;
        }
        Ok(near_owner.or_else(|| model.find_target(self.scope.directory, name)).map(|id| generator.view(id)))
    }

    pub(super) fn target(&self, name: &Str) -> Value<View<'a>> {
        self.find_target(name)?.ok_or_else(|| {
            let names = self.scope.generator.model.global_names.keys();
            format!("There is no target \"{name}\".{}", suggestion(name, names)).into()
        })
    }

    fn call(&mut self, call: &Call) -> Value {
        let operator = match call.operator {
            Some(operator) => operator,
            None => {
                let name = self.pieces(&call.name)?;
                let unknown = || {
                    format!("\"{name}\" is neither a condition nor an expression.{}", suggestion(&name, table::names()))
                };
                table::find(&name).ok_or_else(unknown)?
            }
        };
        self.apply(operator, &call.arguments)
    }

    fn apply(&mut self, operator: &'static Operator, arguments: &[Pieces]) -> Value {
        match operator.action {
            Action::Lazy(action) => {
                operator.check_count(arguments.len())?;
                action(self, arguments)
            }
            Action::Text(action) => {
                operator.check_count(arguments.len().min(1))?;
                let text = self.joined(arguments)?;
                action(self, text)
            }
            Action::Values(action) => {
                let values = self.values(arguments)?;
                operator.check_count(values.len())?;
                action(self, &values)
            }
            Action::Family(action, member) => {
                let values = self.values(arguments)?;
                operator.check_count(values.len())?;
                action(self, operator.name.strip_suffix(member).unwrap_or_default(), member, &values)
            }
        }
    }
}

fn suggestion<T: AsRef<[u8]>>(typed: &Str, candidates: impl IntoIterator<Item = T>) -> String {
    let meant = diagnostic::nearest(typed, candidates);
    meant.map_or_else(String::new, |meant| format!(" Did you mean \"{}\"?", meant.as_ref().as_bstr()))
}
