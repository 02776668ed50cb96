//! Runs `=`, `+=` and `-=`.

use std::sync::Arc;

use kiln_gn_model::{Data, Value};
use kiln_gn_syntax::ast::{Assignment, Name, Selector};
use kiln_gn_syntax::{Error, Result, Span};

use super::expression::{combine, index};
use super::{FrameKind, Interpreter, Mode};

impl Interpreter<'_> {
    pub(super) fn assign(&mut self, assignment: &Assignment) -> Result<()> {
        let mut value = self.evaluate(&assignment.value)?;
        // `gn args --list` shows where each argument is assigned, and the comment there.
        if self.mode == Mode::Settings || matches!(self.frames[self.top()].kind, FrameKind::Arguments) {
            value.origin = assignment.value.span;
        }
        let variable = assignment.place.variable;
        let name = match assignment.place.selector.as_deref() {
            None => return self.assign_in_frame(self.top(), variable, assignment, value),
            Some(Selector::Member(name)) => *name,
            Some(Selector::Subscript(subscript)) => {
                let subscript = (self.evaluate(subscript)?, subscript.span);
                let list = self.own_variable(variable)?;
                let Data::List(items) = &mut list.data else {
                    return Err(list.wrong_type("a list").used_at(variable.0));
                };
                let index = index(&subscript, items.len())?;
                return update(&mut Arc::make_mut(items)[index], assignment, value);
            }
        };
        if let Some(invoker) = self.use_invoker(self.top(), variable.text()) {
            self.read(invoker, name.text());
            return self.assign_in_frame(invoker, name, assignment, value);
        }
        let scope = self.own_variable(variable)?;
        let Data::Scope(members) = &mut scope.data else { return Err(scope.wrong_type("a scope").used_at(variable.0)) };
        let members = Arc::make_mut(members);
        match members.get_mut(name.text()) {
            Some(member) => return update(member, assignment, value),
            None if assignment.operator.is_none() => members.insert(name.to_str(), value),
            None => return Err(Error::at(name.0, format!("{variable} has no member named {name}."))),
        };
        Ok(())
    }

    fn assign_in_frame(&mut self, frame: usize, name: Name, assignment: &Assignment, value: Value) -> Result<()> {
        if let Some(variable) = self.frames[frame].scope.get_mut(name.text()) {
            return update(&mut variable.value, assignment, value);
        }
        let result = match self.read(frame, name.text()).cloned() {
            Some(mut outer) => update(&mut outer, assignment, value).map(|()| outer)?,
            None if assignment.operator.is_none() => value,
            None => return Err(self.undefined(name)),
        };
        self.frames[frame].scope.assign(name.to_str(), result);
        Ok(())
    }

    /// A variable whose member or item is to change, which only the current scope's may.
    fn own_variable(&mut self, name: Name) -> Result<&mut Value> {
        if self.scope().get(name.text()).is_none() {
            let outer = self.variable(name)?;
            return Err(Error::at(
                name.0,
                format!("{name} belongs to an outer scope, so its parts cannot change here."),
            )
            .see(outer.origin, "It is set here.")
            .help(format!("To change a copy, say {name} = {name} first.")));
        }
        let variable = self.scope().get_mut(name.text()).expect("just found");
        variable.is_used = true;
        Ok(&mut variable.value)
    }
}

fn update(old: &mut Value, assignment: &Assignment, new: Value) -> Result<()> {
    let span = assignment.place.span;
    if let Some(operator) = assignment.operator {
        return combine(old, operator, new, span.to(assignment.value.span));
    }
    match (&old.data, &new.data) {
        (Data::List(before), Data::List(after)) if !before.is_empty() && !after.is_empty() => {
            Err(clobbers(span, old, "list", "[]"))
        }
        (Data::Scope(before), Data::Scope(after)) if !before.is_empty() && !after.is_empty() => {
            Err(clobbers(span, old, "scope", "{}"))
        }
        _ => {
            *old = new;
            Ok(())
        }
    }
}

fn clobbers(span: Span, old: &Value, kind: &str, empty: &str) -> Error {
    Error::at(span, format!("This would replace a {kind} that is not empty."))
        .see(old.origin, "The old value comes from here.")
        .help(format!("To replace it on purpose, assign {empty} first."))
}
