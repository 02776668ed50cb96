//! Functions that reach outside the interpreter: files, scripts, the environment and the terminal.

use std::io::Write;
use std::process::{Command, Stdio};

use kiln_base::{ByteSlice, Str, cat, shell};
use kiln_gn_model::{Conversion, Data, Value};
use kiln_gn_syntax::ast::Call;
use kiln_gn_syntax::{Error, Result, bail};

use super::Outcome;
use super::input::InputConversion;
use crate::interpreter::Interpreter;
use crate::session::lock;

pub(super) fn assert(_: &mut Interpreter, call: &Call, arguments: &[Value]) -> Outcome {
    let message = arguments.get(1).map(Value::string).transpose()?;
    if arguments[0].boolean()? {
        return Ok(None);
    }
    let mut error = Error::at(call.head, "Assertion failed.");
    if let Some(message) = message {
        error = error.help(message.to_string());
    }
    let origin = arguments[0].origin;
    Err(if call.head.contains(origin) { error } else { error.see(origin, "The value comes from here.") })
}

pub(super) fn print(_: &mut Interpreter, _: &Call, arguments: &[Value]) -> Outcome {
    let mut line = Vec::new();
    for (index, argument) in arguments.iter().enumerate() {
        line.extend((index > 0).then_some(b' '));
        argument.write_bare(&mut line);
    }
    line.push(b'\n');
    std::io::stdout().write_all(&line)?;
    Ok(None)
}

pub(super) fn print_stack_trace(interpreter: &mut Interpreter, call: &Call, _: &[Value]) -> Outcome {
    let mut report =
        format!("The calls that lead to {}, in the toolchain {}:\n", call.head, interpreter.context.toolchain.text());
    for span in interpreter.invocations().chain([call.head]) {
        report += &format!("  {}  {span}\n", span.text().as_bstr());
    }
    std::io::stdout().write_all(report.as_bytes())?;
    Ok(None)
}

pub(super) fn getenv(_: &mut Interpreter, _: &Call, arguments: &[Value]) -> Outcome {
    let name = arguments[0].string()?;
    let other_case = if name.first().is_some_and(u8::is_ascii_lowercase) { name.to_upper() } else { name.to_lower() };
    let value = std::env::var_os(name.as_path()).or_else(|| std::env::var_os(other_case.as_path()));
    Ok(Some(Data::String(value.unwrap_or_default().into())))
}

pub(super) fn path_exists(interpreter: &mut Interpreter, _: &Call, arguments: &[Value]) -> Outcome {
    let layout = interpreter.layout();
    let path = layout.system(&layout.resolve(&interpreter.directory, arguments[0].string()?));
    Ok(Some(Data::Boolean(path.as_path().exists())))
}

pub(super) fn read_file(interpreter: &mut Interpreter, call: &Call, arguments: &[Value]) -> Outcome {
    let (layout, conversion) = (interpreter.layout(), InputConversion::parse(&arguments[1])?);
    let file = layout.file(&interpreter.directory, &arguments[0])?;
    let text = interpreter.session.files.data(layout, &file, arguments[0].origin)?;
    conversion.convert(interpreter, file, text, call.head)
}

pub(super) fn write_file(interpreter: &mut Interpreter, _: &Call, arguments: &[Value]) -> Outcome {
    let (layout, files) = (interpreter.layout(), &interpreter.session.files);
    let file = layout.output_file(&interpreter.directory, &arguments[0])?;
    let content = arguments[1].convert(arguments.get(2).map_or(Ok(Conversion::Default), Value::choice)?)?;
    kiln_os::atomic::write_if_changed(layout.system(&file).as_path(), &content)?;
    // As an input, it is written again when it has been deleted.
    files.depend_on(layout.system(&file));
    lock(&files.written).insert(file);
    Ok(None)
}

pub(super) fn exec_script(interpreter: &mut Interpreter, call: &Call, arguments: &[Value]) -> Outcome {
    let (layout, session) = (interpreter.layout(), interpreter.session);
    let caller = &call.head.source.name;
    if session.exec_script_allowlist.as_ref().is_some_and(|allowed| !allowed.contains(caller)) {
        bail!(call.head, "{caller} may not run scripts: it is not in the dotfile's exec_script_allowlist.");
    }
    let name = layout.file(&interpreter.directory, &arguments[0])?;
    let Some(script) = session.files.candidates(layout, &name).find(|path| path.as_path().exists()) else {
        bail!(arguments[0].origin, "There is no script {name}.");
    };
    let conversion = arguments.get(2).map(InputConversion::parse).transpose()?.unwrap_or_default();
    let mut files =
        arguments.get(3).map_or(Ok(Vec::new()), |list| list.each(|file| layout.file(&interpreter.directory, file)))?;
    files.push(script.clone());
    files.iter().for_each(|file| session.files.depend_on(layout.system(file)));

    let mut words: Vec<Str> =
        [session.script_executable.clone(), script].into_iter().filter(|word| !word.is_empty()).collect();
    words.extend(arguments.get(1).map_or(Ok(Vec::new()), Value::strings)?);
    let output = run(&words, &layout.system(&layout.build_dir))?;
    conversion.convert(interpreter, cat!("the output of ", name), output, call.head)
}

fn run(words: &[Str], directory: &Str) -> Result<Vec<u8>> {
    fs_err::create_dir_all(directory.as_path())?;
    let mut command = Command::new(words[0].as_path());
    command.args(words[1..].iter().map(Str::as_path)).current_dir(directory.as_path()).stdin(Stdio::null());
    let output = command.output().map_err(|error| Error::new(format!("Cannot run {}: {error}.", words[0])))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let printed = [output.stdout, output.stderr].concat();
    Err(Error::new(format!("The script failed with {}.", output.status))
        .help(format!("In {directory}: {}", shell::command_line(words).as_bstr()))
        .help(printed.trim_ascii_end().to_str_lossy()))
}
