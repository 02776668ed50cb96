//! The built-in functions: their table, and the checks that all calls share.

mod import;
mod input;
mod paths;
mod scopes;
mod strings;
mod system;

use std::ops::RangeInclusive;

use kiln_base::Str;
use kiln_gn_model::{Data, Named, TargetKind, Value};
use kiln_gn_syntax::ast::{Block, Call};
use kiln_gn_syntax::{Error, Result, bail};

use crate::interpreter::Interpreter;

type Outcome = Result<Option<Data>>;

/// How a function takes its arguments.
enum Body {
    /// As values.
    Values(fn(&mut Interpreter, &Call, &[Value]) -> Outcome),
    /// As they are written.
    Expressions(fn(&mut Interpreter, &Call) -> Outcome),
    /// As values, with a block after them.
    Block(fn(&mut Interpreter, &Call, &[Value], &Block) -> Result<()>),
    /// As they are written, with a block after them.
    Loop(fn(&mut Interpreter, &Call, &Block) -> Result<()>),
}

pub struct Function {
    pub name: &'static str,
    /// What stands between the parentheses.
    pub parameters: &'static str,
    pub about: &'static str,
    arity: RangeInclusive<usize>,
    body: Body,
}

macro_rules! functions {
    ($($name:literal ($parameters:literal), $arity:expr, $form:ident($body:path), $about:literal;)+) => {
        /// Sorted by name.
        pub const ALL: &[Function] = &[$(
            Function { name: $name, parameters: $parameters, about: $about, arity: $arity, body: Body::$form($body) },
        )+];
    };
}

impl Function {
    functions! {
        "assert" ("condition, [message]"), 1..=2, Values(system::assert), "Fails unless the condition holds.";
        "config" ("name"), 1..=1, Block(crate::declare::config), "Declares a named set of flags.";
        "declare_args" (""), 0..=0, Block(scopes::declare_args), "Declares build arguments with their defaults.";
        "defined" ("variable"), 1..=1, Expressions(scopes::defined), "Whether a variable or member has a value.";
        "exec_script" ("script, [arguments], [conversion], [files]"), 1..=4, Values(system::exec_script), "Runs a script now and gives its output.";
        "filter_exclude" ("strings, patterns"), 2..=2, Values(strings::filter::<false>), "The strings that match no file pattern.";
        "filter_include" ("strings, patterns"), 2..=2, Values(strings::filter::<true>), "The strings that match a file pattern.";
        "filter_labels_exclude" ("labels, patterns"), 2..=2, Values(paths::filter_labels::<false>), "The labels that match no pattern.";
        "filter_labels_include" ("labels, patterns"), 2..=2, Values(paths::filter_labels::<true>), "The labels that match a pattern.";
        "foreach" ("variable, list"), 2..=2, Loop(scopes::foreach), "Runs the block for each item.";
        "forward_variables_from" ("scope, names or \"*\", [exceptions]"), 2..=3, Expressions(scopes::forward_variables_from), "Copies variables into this scope.";
        "get_label_info" ("label, what"), 2..=2, Values(paths::get_label_info), "A part of a label, or one of its directories.";
        "get_path_info" ("paths, what"), 2..=2, Values(paths::get_path_info), "A part of a path, or one of its directories.";
        "get_target_outputs" ("label"), 1..=1, Values(paths::get_target_outputs), "The outputs of an earlier action, copy or generated file.";
        "getenv" ("name"), 1..=1, Values(system::getenv), "An environment variable, or \"\".";
        "import" ("file"), 1..=1, Values(import::import), "Takes in the variables and templates of a file.";
        "label_matches" ("label, patterns"), 2..=2, Values(paths::label_matches), "Whether a label matches a pattern.";
        "not_needed" ("[scope], names or \"*\", [exceptions]"), 1..=3, Expressions(scopes::not_needed), "Allows variables to stay unread.";
        "path_exists" ("path"), 1..=1, Values(system::path_exists), "Whether a file or directory exists.";
        "pool" ("name"), 1..=1, Block(crate::declare::pool), "Declares a limit on steps that run at once.";
        "print" ("values..."), 0..=usize::MAX, Values(system::print), "Prints a line.";
        "print_stack_trace" (""), 0..=0, Values(system::print_stack_trace), "Prints the templates that are running.";
        "process_file_template" ("files, patterns"), 2..=2, Values(paths::process_file_template), "Fills each pattern for each file.";
        "read_file" ("file, conversion"), 2..=2, Values(system::read_file), "The content of a file.";
        "rebase_path" ("paths, [new_base], [current_base]"), 1..=3, Values(paths::rebase_path), "Paths as seen from another directory.";
        "set_default_toolchain" ("label"), 1..=1, Values(scopes::set_default_toolchain), "Names the default toolchain.";
        "set_defaults" ("target_type"), 1..=1, Block(scopes::set_defaults), "Sets the variables that targets of a type start with.";
        "split_list" ("list, count"), 2..=2, Values(strings::split_list), "Cuts a list into parts of nearly equal length.";
        "string_join" ("separator, strings"), 2..=2, Values(strings::join), "Joins strings.";
        "string_replace" ("string, old, new, [most]"), 3..=4, Values(strings::replace), "Replaces text in a string.";
        "string_split" ("string, [separator]"), 1..=2, Values(strings::split), "Splits a string, by default at blanks.";
        "target" ("type, name"), 2..=2, Block(target), "Declares a target whose type is computed.";
        "template" ("name"), 1..=1, Block(template), "Defines a new type of target.";
        "tool" ("kind"), 1..=1, Block(crate::declare::tool), "Gives a toolchain one of its commands.";
        "toolchain" ("name"), 1..=1, Block(crate::declare::toolchain), "Declares a set of tools.";
        "write_file" ("file, value, [conversion]"), 2..=3, Values(system::write_file), "Writes a file now, if it would change.";
    }

    fn find(name: &[u8]) -> Option<&'static Function> {
        Self::ALL.binary_search_by(|function| function.name.as_bytes().cmp(name)).ok().map(|index| &Self::ALL[index])
    }
}

const UNSUPPORTED_TARGETS: [&str; 4] = ["bundle_data", "create_bundle", "rust_library", "rust_proc_macro"];

impl Interpreter<'_> {
    pub(crate) fn call(&mut self, call: &Call) -> Result<Option<Value>> {
        let name = call.function.text();
        let Some(function) = Function::find(name).filter(|_| call.block.is_none() || self.template(name).is_none())
        else {
            let arguments = self.evaluate_all(&call.arguments)?;
            return self.declare(name, call, &arguments).map(|()| None);
        };
        if !function.arity.contains(&call.arguments.len()) {
            bail!(call.head, "The arguments are {}({}).", function.name, function.parameters);
        }
        let data = match (&function.body, &call.block) {
            (Body::Values(body), None) => {
                let arguments = self.evaluate_all(&call.arguments)?;
                let result = body(self, call, &arguments);
                result.map_err(|error| if name == b"import" { error } else { error.used_at(call.head) })?
            }
            (Body::Expressions(body), None) => body(self, call).map_err(|error| error.used_at(call.head))?,
            (Body::Block(body), Some(block)) => {
                let arguments = self.evaluate_all(&call.arguments)?;
                arguments
                    .iter()
                    .try_for_each(|name| name.string().map(drop).map_err(|error| error.used_at(call.head)))?;
                body(self, call, &arguments, block).map(|()| None)?
            }
            (Body::Loop(body), Some(block)) => body(self, call, block).map(|()| None)?,
            (_, None) => bail!(call.head, "{}() needs a {{ block }} after it.", function.name),
            (_, Some(_)) => bail!(call.head, "{}() takes no {{ block }}.", function.name),
        };
        Ok(data.map(|data| data.at(call.head)))
    }

    /// Invokes a template, or declares a target of a built-in kind.
    fn declare(&mut self, kind: &[u8], call: &Call, arguments: &[Value]) -> Result<()> {
        let shown = Str::from(kind);
        let parts = || match (arguments, &call.block) {
            ([name], Some(block)) => name.string().map(|_| (name, block)).map_err(|error| error.used_at(call.head)),
            _ => bail!(call.head, "The form is {shown}(name) {{ ... }}."),
        };
        if let Some(template) = self.template(kind).cloned() {
            let (name, block) = parts()?;
            return self.invoke(template, kind, name, call, block);
        }
        if let Some(kind) = TargetKind::from_name(kind) {
            let (name, block) = parts()?;
            return crate::declare::target(self, kind, name, call, block);
        }
        if UNSUPPORTED_TARGETS.iter().any(|name| name.as_bytes() == kind) {
            bail!(call.head, "kiln does not support {shown} targets.");
        }
        let built_in = Function::ALL.iter().map(|function| function.name).chain(TargetKind::names()).map(Str::from);
        let known = built_in.chain(self.template_names().cloned());
        Err(Error::at(call.function.0, format!("Unknown function: {shown}.")).suggest(kind, known))
    }
}

fn target(interpreter: &mut Interpreter, call: &Call, arguments: &[Value], _: &Block) -> Result<()> {
    interpreter.declare(arguments[0].string()?, call, &arguments[1..])
}

fn template(interpreter: &mut Interpreter, call: &Call, arguments: &[Value], _: &Block) -> Result<()> {
    call.block.iter().try_for_each(|body| interpreter.define_template(arguments[0].string()?, call, body))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_table_is_sorted_for_searching() {
        assert!(super::Function::ALL.is_sorted_by_key(|function| function.name));
    }
}
