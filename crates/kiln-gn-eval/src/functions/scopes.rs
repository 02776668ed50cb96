//! Functions that work on scopes and their variables.

use std::sync::Arc;

use kiln_base::Str;
use kiln_gn_model::{Data, Label, ToolchainLabel, Value};
use kiln_gn_syntax::ast::{Block, Call, Expression, ExpressionKind};
use kiln_gn_syntax::{Error, Result, bail};

use super::Outcome;
use crate::interpreter::{FrameKind, INVOKER, Interpreter, Mode, ScopeSource, Variable, is_private};

pub(super) fn declare_args(interpreter: &mut Interpreter, call: &Call, _: &[Value], block: &Block) -> Result<()> {
    for (name, default) in interpreter.run_apart(FrameKind::Arguments, block)?.into_members() {
        let value = interpreter.session.arguments.declare(interpreter.context, &name, default, call.head)?;
        interpreter.scope().provide(name, value);
    }
    Ok(())
}

pub(super) fn set_defaults(interpreter: &mut Interpreter, _: &Call, arguments: &[Value], block: &Block) -> Result<()> {
    let defaults = interpreter.run_apart(FrameKind::Plain, block)?.into_members();
    interpreter.scope().defaults.insert(arguments[0].string()?.clone(), Arc::new(defaults));
    Ok(())
}

pub(super) fn set_default_toolchain(interpreter: &mut Interpreter, call: &Call, arguments: &[Value]) -> Outcome {
    if interpreter.mode != Mode::BuildConfig {
        bail!(call.head, "Only the build config file can set the default toolchain.");
    }
    let label = Label::parse(interpreter.layout(), &interpreter.directory, ToolchainLabel::UNSET, &arguments[0])?;
    interpreter.default_toolchain = Some((ToolchainLabel::new(&label), arguments[0].origin));
    Ok(None)
}

pub(super) fn defined(interpreter: &mut Interpreter, call: &Call) -> Outcome {
    let ExpressionKind::Place(place) = &call.arguments[0].kind else {
        bail!(call.arguments[0].span, "defined() takes a variable, or a member of a scope.");
    };
    let is_seen = |interpreter: &Interpreter, frame, name: &[u8]| {
        interpreter.peek(frame, name).is_some() || (name == INVOKER && interpreter.invoker(frame).is_some())
    };
    let name = place.variable.text();
    Ok(Some(Data::Boolean(match &place.selector {
        None => is_seen(interpreter, interpreter.top(), name) || interpreter.built_in(name).is_some(),
        Some(selector) => match (interpreter.scope_named(place.variable)?, interpreter.member_name(selector)?) {
            (ScopeSource::Frame(frame), member) => is_seen(interpreter, frame, &member),
            (ScopeSource::Value(members), member) => members.contains_key(&member),
        },
    })))
}

pub(super) fn foreach(interpreter: &mut Interpreter, call: &Call, block: &Block) -> Result<()> {
    let Some(name) = call.arguments[0].as_variable() else {
        bail!(call.arguments[0].span, "The name of the loop's variable must stand here.");
    };
    let list = interpreter.evaluate(&call.arguments[1])?;
    let hidden = interpreter.scope().get(name.text()).cloned();
    for item in list.list().map_err(|error| error.used_at(call.arguments[1].span))? {
        interpreter.scope().provide(name.to_str(), item.clone());
        interpreter.run(block)?;
    }
    match hidden {
        Some(variable) => interpreter.scope().provide(name.to_str(), variable.value),
        None => interpreter.scope().remove(name.text()),
    }
    Ok(())
}

/// Some variables of a scope: those listed or, without a list, all; in both cases less the exceptions.
struct Selection {
    listed: Option<Vec<Value>>,
    exceptions: Vec<Str>,
}

impl Selection {
    fn new(interpreter: &mut Interpreter, which: Value, exceptions: Option<&Expression>) -> Result<Selection> {
        let exceptions = exceptions.map_or(Ok(Vec::new()), |list| interpreter.evaluate(list)?.strings())?;
        let listed = match &which.data {
            Data::String(text) if text == "*" => None,
            Data::List(names) => {
                which.each(|name| name.string().map(drop))?;
                let is_wanted = |name: &&Value| name.string().is_ok_and(|name| !exceptions.contains(name));
                Some(names.iter().filter(is_wanted).cloned().collect())
            }
            _ => return Err(which.wrong_type("a list of names, or \"*\"")),
        };
        Ok(Selection { listed, exceptions })
    }
}

pub(super) fn forward_variables_from(interpreter: &mut Interpreter, call: &Call) -> Outcome {
    let source = interpreter.scope_source(&call.arguments[0])?;
    let which = interpreter.evaluate(&call.arguments[1])?;
    let Selection { listed, exceptions } = Selection::new(interpreter, which, call.arguments.get(2))?;
    let Some(listed) = listed else {
        let is_wanted = |name: &Str| !exceptions.contains(name);
        let copies: Vec<(Str, Variable)> = match source {
            ScopeSource::Frame(frame) => {
                let wanted = interpreter.frames[frame].scope.variables_mut().filter(|(name, _)| is_wanted(name));
                let take = |Variable { value, is_used }: &mut Variable| Variable {
                    value: value.clone(),
                    is_used: std::mem::replace(is_used, true),
                };
                wanted.map(|(name, variable)| (name.clone(), take(variable))).collect()
            }
            ScopeSource::Value(members) => {
                let wanted = members.iter().filter(|(name, _)| is_wanted(name));
                wanted.map(|(name, value)| (name.clone(), Variable { value: value.clone(), is_used: true })).collect()
            }
        };
        for (name, variable) in copies.into_iter().filter(|(name, _)| !is_private(name)) {
            interpreter.scope().insert(name, variable);
        }
        return Ok(None);
    };
    for item in listed {
        let name = item.string()?;
        let Some(value) = interpreter.member(&source, name, item.origin) else { continue };
        if let Some(old) = interpreter.peek(interpreter.top(), name) {
            return Err(Error::at(item.origin, format!("Forwarding {name} would replace the value that it has here."))
                .see(old.origin, "That value comes from here."));
        }
        interpreter.scope().assign(name.clone(), value);
    }
    Ok(None)
}

pub(super) fn not_needed(interpreter: &mut Interpreter, call: &Call) -> Outcome {
    let first = &call.arguments[0];
    let invoker = first.as_variable().and_then(|name| interpreter.use_invoker(interpreter.top(), name.text()));
    let first = if invoker.is_some() { None } else { Some(interpreter.evaluate(first)?) };
    let (frame, which, rest) = match (first, &call.arguments[1..]) {
        (Some(which), rest) if which.scope().is_err() => (Some(interpreter.top()), which, rest),
        (_, [which, rest @ ..]) => (invoker, interpreter.evaluate(which)?, rest),
        (_, []) => bail!(call.head, "After the scope must come a list of names, or \"*\"."),
    };
    let Selection { listed, exceptions } = Selection::new(interpreter, which, rest.first())?;
    // Nothing checks that the members of a plain scope are used.
    let Some(frame) = frame else { return Ok(None) };
    let Some(listed) = listed else {
        let variables = interpreter.frames[frame].scope.variables_mut();
        variables.filter(|(name, _)| !exceptions.contains(name)).for_each(|(_, variable)| variable.is_used = true);
        interpreter.use_invoker(frame, INVOKER);
        return Ok(None);
    };
    for name in listed {
        interpreter.use_invoker(frame, name.string()?);
        interpreter.read(frame, name.string()?);
    }
    Ok(None)
}
