//! Defining and calling commands: builtins, functions and macros.

use std::cell::Cell;
use std::rc::Rc;

use kiln_base::{ByteSlice, Str, cat, path};
use kiln_cmake_base::{Diagnostic, Site, list};

use crate::report::StackFrame;
use crate::settings::Settings;
use crate::syntax::{self, Argument, Body, Call, Form, Quoting, parameter_index};
use crate::{Interpreter, Key, Name, Result, Stop, abort, bail, name, usage};

const DEFAULT_RECURSION_LIMIT: usize = 1000;
/// What `CMAKE_MAXIMUM_RECURSION_DEPTH` can raise the limit to.
const HIGHEST_RECURSION_LIMIT: usize = 100_000;
/// Room for the deepest blocks that the parser lets one body have.
const STACK_PER_CALL: usize = 2 << 20;

pub(crate) const BLOCK_WORDS: [&str; 14] = [
    "if",
    "elseif",
    "else",
    "endif",
    "foreach",
    "endforeach",
    "while",
    "endwhile",
    "block",
    "endblock",
    "function",
    "endfunction",
    "macro",
    "endmacro",
];

/// Takes the arguments with their variables replaced.
pub type Builtin = fn(&mut Interpreter, &[Str]) -> Result;

/// Sees each command start and end, for tracing and profiling.
pub trait Observer {
    fn start(&mut self, interp: &Interpreter, call: &Call);
    fn end(&mut self);
}

#[derive(Clone)]
pub(crate) enum Command {
    Builtin(Builtin),
    Function(Rc<Definition>),
    Macro(Rc<Definition>),
}

pub(crate) struct Definition {
    name: Str,
    parameters: Vec<Name>,
    body: Rc<Body>,
    settings: Settings,
    site: Site,
    /// For a macro, the names that it replaces, in the order of its values.
    replaced: Vec<Str>,
    /// Whether looking values up gives what pasting them into the body's text would.
    can_look_up: bool,
    has_warned: Cell<bool>,
}

impl Interpreter {
    pub fn define_builtins(&mut self, builtins: &[(&str, Builtin)]) {
        self.commands.extend(builtins.iter().map(|(name, run)| (name.intern(), Command::Builtin(*run))));
    }

    pub fn has_command(&self, name: &Str) -> bool {
        let name = name.to_lower();
        BLOCK_WORDS.iter().any(|word| name == word) || name.find().is_some_and(|name| self.commands.contains_key(&name))
    }

    /// Whether `name` is a function, as opposed to a macro or builtin.
    pub fn is_function(&self, name: &Str) -> bool {
        matches!(name.to_lower().find().and_then(|name| self.commands.get(&name)), Some(Command::Function(_)))
    }

    /// In lower case and in no order.
    pub fn command_names(&self) -> impl Iterator<Item = &'static [u8]> {
        self.commands.keys().map(|name| name.text()).chain(BLOCK_WORDS.map(str::as_bytes))
    }

    /// As they were defined, in no order.
    pub fn macro_names(&self) -> impl Iterator<Item = &Str> {
        self.commands.values().filter_map(|command| match command {
            Command::Macro(definition) => Some(&definition.name),
            _ => None,
        })
    }

    /// The arguments of a call with their variables replaced, for an [`Observer`].
    pub fn expanded_arguments(&self, call: &Call) -> Vec<Str> {
        let expand = |argument: &Argument| match &argument.form {
            Form::Pieces(pieces) => self.join_pieces(pieces),
            _ => argument.raw.clone(),
        };
        call.arguments.iter().map(expand).collect()
    }

    pub(crate) fn run_call(&mut self, call: &Rc<Call>) -> Result {
        self.with_arguments(call, |interp, arguments| interp.dispatch(call.name, arguments))
    }

    /// Makes `call` the current command, gives `run` its arguments, and reports an error that it returns.
    #[inline]
    pub(crate) fn with_arguments(&mut self, call: &Rc<Call>, run: impl FnOnce(&mut Self, &[Str]) -> Result) -> Result {
        self.set_current_call(call);
        let mut arguments = self.spare_vectors.pop().unwrap_or_default();
        let result = self.observed(call, |interp| {
            interp.expand_all(&call.arguments, &mut arguments)?;
            interp.run_watches()?;
            run(interp, &arguments)?;
            interp.run_watches()
        });
        arguments.clear();
        self.spare_vectors.push(arguments);
        self.settle(result)
    }

    #[inline]
    pub(crate) fn observed(&mut self, call: &Call, run: impl FnOnce(&mut Self) -> Result) -> Result {
        let is_observed = self.observer.is_some();
        if let Some(mut observer) = self.observer.take() {
            observer.start(self, call);
            self.observer = Some(observer);
        }
        let result = run(self);
        if let Some(observer) = self.observer.as_mut().filter(|_| is_observed) {
            observer.end();
        }
        result
    }

    /// Calls a command on behalf of the current one.
    pub fn call(&mut self, name: &Str, arguments: &[Str]) -> Result {
        self.in_frame(|interp| interp.dispatch(name.to_lower().intern(), arguments))
    }

    fn dispatch(&mut self, name: Name, arguments: &[Str]) -> Result {
        match self.commands.get(&name) {
            Some(&Command::Builtin(run)) => run(self, arguments),
            Some(Command::Function(function)) => self.call_function(&function.clone(), arguments),
            Some(Command::Macro(definition)) => self.call_macro(&definition.clone(), arguments),
            None => {
                let error = Diagnostic::error(cat!("Unknown CMake command \"", name.text(), "\"."));
                Err(Stop::from(error.suggest(name.text(), self.command_names())).fatal())
            }
        }
    }

    /// Runs `body` one level further down the call stack.
    pub(crate) fn in_frame(&mut self, body: impl FnOnce(&mut Self) -> Result) -> Result {
        let chosen = self.get(name!("CMAKE_MAXIMUM_RECURSION_DEPTH")).and_then(Str::parse);
        let limit = chosen.unwrap_or(DEFAULT_RECURSION_LIMIT).min(HIGHEST_RECURSION_LIMIT);
        if self.stack.get_mut().len() >= limit {
            abort!("Maximum recursion depth of {limit} exceeded: commands or files call each other without end.");
        }
        self.stack.get_mut().push(StackFrame::default());
        let result = stacker::maybe_grow(STACK_PER_CALL, 16 * STACK_PER_CALL, || body(self));
        self.stack.get_mut().pop();
        result
    }

    pub(crate) fn define(&mut self, arguments: &[Str], body: &Rc<Body>, is_macro: bool) -> Result {
        let ([name, parameters @ ..], Some(call)) = (arguments, self.current_call()) else {
            return Err(usage("function(<name> [<parameter>...]) or macro(<name> [<parameter>...])"));
        };
        let key = name.to_lower();
        if BLOCK_WORDS.iter().chain(&["break", "continue", "return"]).any(|word| key == word) {
            abort!("\"{name}\" controls the flow of a script and cannot be redefined.");
        }
        let mut definition = Definition {
            name: name.clone(),
            parameters: parameters.iter().map(Key::intern).collect(),
            body: body.clone(),
            settings: self.settings(),
            site: call.site.clone(),
            replaced: Vec::new(),
            can_look_up: false,
            has_warned: Cell::new(false),
        };
        let command = if is_macro {
            definition.replaced = [&["ARGC", "ARGN", "ARGV"].map(Str::from), parameters].concat();
            // The compiled body is shared by every run of this definition, so its parameters must be fixed.
            definition.can_look_up = call.arguments.iter().skip(1).all(|it| matches!(it.form, Form::Verbatim))
                && body.calls.iter().all(|call| !keeps_text(call));
            Command::Macro(Rc::new(definition))
        } else {
            Command::Function(Rc::new(definition))
        };
        if let Some(old) = self.commands.insert(key.clone().intern(), command) {
            self.commands.insert(cat!("_", key).intern(), old);
        }
        Ok(())
    }

    fn call_function(&mut self, function: &Definition, arguments: &[Str]) -> Result {
        let extra = function.extra_arguments(arguments)?;
        let block = function.body.compiled.get_or_init(|| syntax::compile(&function.body.calls));
        let loop_depth = std::mem::take(&mut self.loop_depth);
        let held = self.held_by_function.len();
        let result = self.in_variable_scope(|interp| {
            let file = &function.site.source.path;
            interp.set(name!("ARGC"), number(arguments.len()));
            for (index, argument) in arguments.iter().enumerate() {
                interp.set(interp.argument_name(index), argument);
            }
            function.parameters.iter().zip(arguments).for_each(|(name, argument)| interp.set(*name, argument));
            let all = list::join_slice(arguments);
            interp
                .set(name!("ARGN"), if extra.len() == arguments.len() { all.clone() } else { list::join_slice(extra) });
            interp.set(name!("ARGV"), all);
            interp.set(name!("ARGNC"), number(extra.len()));
            interp.set(name!("CMAKE_CURRENT_FUNCTION"), &function.name);
            interp.set(name!("CMAKE_CURRENT_FUNCTION_LIST_FILE"), file);
            interp.set(name!("CMAKE_CURRENT_FUNCTION_LIST_DIR"), file.share(path::parent(file)));
            interp.set(name!("CMAKE_CURRENT_FUNCTION_LIST_LINE"), number(function.site.line as usize));
            interp.with_settings(&function.settings, |interp| interp.in_frame(|interp| interp.run_body(block)))
        });
        self.loop_depth = loop_depth;
        self.held_by_function.truncate(held);
        if matches!(result, Err(Stop::Return)) { Ok(()) } else { result }
    }

    fn call_macro(&mut self, definition: &Definition, arguments: &[Str]) -> Result {
        let extra = definition.extra_arguments(arguments)?;
        let mut values = vec![number(arguments.len()), list::join_slice(extra), list::join_slice(arguments)];
        values.extend_from_slice(arguments);
        let (calls, replaced) = (&definition.body.calls, &definition.replaced);
        let pasted;
        let block = if definition.can_look_up && values[2].find_byteset(b"\\{}").is_none() {
            definition.body.compiled.get_or_init(|| recompile(calls, replaced, Str::clone))
        } else {
            if self.policies().is_unset(219) && values[2].contains(&b'\\') && !definition.has_warned.replace(true) {
                self.policy_or_warn(219, "the macro reads the backslashes in its arguments as escapes again.");
            }
            if self.policies().is_new(219) {
                values.iter_mut().for_each(|value| *value = value.replace("\\", "\\\\").into());
            }
            pasted = recompile(calls, &[], |raw| paste(raw, replaced, &values));
            &pasted
        };
        let outer_values = std::mem::replace(&mut self.macro_values, values);
        let result =
            self.with_settings(&definition.settings, |interp| interp.in_frame(|interp| interp.run_body(block)));
        self.macro_values = outer_values;
        result
    }
}

impl Definition {
    fn extra_arguments<'a>(&self, arguments: &'a [Str]) -> Result<&'a [Str]> {
        let Some(extra) = arguments.get(self.parameters.len()..) else {
            let (missing, place) = (self.parameters[arguments.len()].text().as_bstr(), &self.site);
            bail!(
                "{}() has no argument for \"{missing}\"; it is defined at {}:{}.",
                self.name,
                place.source.path,
                place.line
            );
        };
        Ok(extra)
    }
}

fn number(value: usize) -> Str {
    itoa::Buffer::new().format(value).into()
}

/// Whether a call in a macro's body could tell pasted text from a value that is looked up as the call runs.
fn keeps_text(call: &Call) -> bool {
    matches!(call.name.text(), b"function" | b"macro" | b"cmake_language")
        || call.arguments.iter().any(|it| matches!(it.form, Form::Malformed(_)) || it.raw.contains_str("\\${"))
}

fn recompile(calls: &[Rc<Call>], parameters: &[Str], rewrite: impl Fn(&Str) -> Str) -> syntax::Block {
    let argument = |old: &Argument| match old.quoting {
        Quoting::Bare | Quoting::Quoted if old.raw.contains(&b'$') => {
            Argument::new(rewrite(&old.raw), old.quoting, old.start, old.line, parameters)
        }
        _ => old.clone(),
    };
    let call = |old: &Rc<Call>| {
        Rc::new(Call {
            name: old.name,
            arguments: old.arguments.iter().map(argument).collect(),
            site: old.site.clone(),
        })
    };
    syntax::compile(&calls.iter().map(call).collect::<Vec<_>>())
}

/// Replaces each `${parameter}` in the text of an argument.
fn paste(raw: &Str, parameters: &[Str], values: &[Str]) -> Str {
    let (mut text, mut rest) = (Vec::new(), raw.as_bytes());
    while let Some((before, after)) = rest.split_once_str("${") {
        let value = after
            .split_once_str("}")
            .and_then(|(name, after)| Some((values.get(parameter_index(parameters, name)?)?, after)));
        text.extend(before);
        text.extend(value.map_or(&b"${"[..], |(value, _)| value));
        rest = value.map_or(after, |(_, after)| after);
    }
    text.extend(rest);
    text.into()
}
