//! Commands that have newer forms but still work.

use std::process::Command;

use kiln_base::{ByteSlice, Str, cat, join};
use kiln_cmake_base::{list, list_ops};
use kiln_cmake_lang::{Interpreter, Keywords, Result, abort, usage};
use kiln_os::pipeline::{Pipeline, Sink};

use crate::{file, number};

pub(crate) fn exec_program(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    if interp.policy_or_warn(153, "exec_program() is called; use execute_process().") {
        abort!("exec_program() cannot be called under policy CMP0153; use execute_process().");
    }
    let parsed = Keywords { flags: "", single: "OUTPUT_VARIABLE RETURN_VALUE", multi: "ARGS" }.parse(arguments);
    let [program, directory @ ..] = parsed.leading else { return Err(usage("exec_program(<program> ...)")) };
    let words = parsed.many("ARGS");
    let line =
        if words.is_empty() { program.clone() } else { cat!(program.replace(" ", r"\ "), " ", join(words, " ")) };
    let mut shell = Command::new("/bin/sh");
    shell.arg("-c").arg(line.as_path());
    if let [directory] = directory {
        fs_err::create_dir_all(directory.as_path())?;
        shell.current_dir(directory.as_path());
    }
    let mut output = Vec::new();
    let pipeline = Pipeline { commands: vec![shell], input: None, output: Sink::Capture, errors: None, timeout: None };
    let outcome = pipeline.run(|_, bytes| output.extend_from_slice(bytes))?.into_iter().flatten().next();
    match parsed.one("OUTPUT_VARIABLE") {
        Some(variable) => interp.set(variable, kiln_cmake_base::text::strip(&output.into())),
        None => std::io::Write::write_all(&mut std::io::stdout(), &output)?,
    }
    if let Some(variable) = parsed.one("RETURN_VALUE") {
        interp.set(variable, number(outcome.and_then(|outcome| outcome.ok()?.code()).unwrap_or(-1)));
    }
    Ok(())
}

pub(crate) fn make_directory(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [directory] = arguments else { return Err(usage("make_directory(<directory>)")) };
    crate::permissions::check_may_write(interp, directory)?;
    Ok(fs_err::create_dir_all(directory.as_path())?)
}

pub(crate) fn remove(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    if let [name, unwanted @ ..] = arguments
        && interp.get(name).is_some()
    {
        let mut items = interp.list(name);
        list_ops::remove_items(&mut items, &unwanted.iter().flat_map(list::split).collect::<Vec<_>>());
        interp.set(name, list::join_slice(&items));
    }
    Ok(())
}

pub(crate) fn write_file(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [path, _, ..] = arguments else { return Err(usage("write_file(<file> <text>... [APPEND])")) };
    let (appends, text): (Vec<&Str>, Vec<&Str>) = arguments[1..].iter().partition(|word| **word == "APPEND");
    file::write(interp, path, &cat!(join(text, ""), "\n"), !appends.is_empty())
}
