//! `kiln why NAME`: what gave a CMake variable its value, and which other settings lost.

use std::ffi::OsString;
use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use kiln_base::{Str, diagnostic};
use kiln_cmake_record::{Origin, Place, Record, Setting, Variable};
use lexopt::Arg::{Long, Short, Value};
use serde_json::json;

const USAGE: &str = "\
Says what gave a CMake variable its value in the last configure, and which other settings lost.

Usage: kiln why [-C BUILD] [--json] NAME

Example:
  kiln why -C build CMAKE_BUILD_TYPE
";

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    match answer(arguments) {
        Ok(text) => {
            // A reader that closes the pipe has seen what it wanted.
            let _ = std::io::Write::write_all(&mut std::io::stdout(), text.as_bytes());
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("kiln why: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn answer(arguments: Vec<OsString>) -> Result<String> {
    let (mut build, mut name, mut wants_json) = (PathBuf::from("."), None, false);
    let mut parser = lexopt::Parser::from_args(arguments);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('C') => build = parser.value()?.into(),
            Long("json") => wants_json = true,
            Short('h') | Long("help") => return Ok(USAGE.into()),
            Value(word) if name.is_none() => name = Some(word.to_string_lossy().into_owned()),
            other => bail!(other.unexpected()),
        }
    }
    let name = name.context("name a variable, as in `kiln why -C build CMAKE_BUILD_TYPE`")?;
    let record = Record::read(&Str::from(&*build))
        .with_context(|| format!("kiln has not configured {}; name the build directory with -C", build.display()))?;
    let Some(variable) = record.variables.get(&name) else {
        let meant = diagnostic::nearest(&name, record.variables.keys()).map(|it| format!("; did you mean {it}?"));
        bail!("no script or flag set {name} in the cache or the top directory{}", meant.unwrap_or_default());
    };
    Ok(if wants_json { as_json(&record, &name, variable) } else { as_text(&record, &name, variable)? })
}

fn frames(record: &Record, place: &Place) -> Vec<String> {
    let frame = |&(file, line): &(u32, u32)| Some(format!("{}:{line}", record.files.get(file as usize)?));
    place.iter().filter_map(frame).collect()
}

/// The kind of origin, as JSON and as a sentence name it, and its call stack.
fn describe(record: &Record, origin: &Origin) -> (&'static str, &'static str, Vec<String>) {
    match origin {
        Origin::Flag => ("flag", "by -D on the command line or in a preset", Vec::new()),
        Origin::Environment => ("environment", "by the environment variable of that name", Vec::new()),
        Origin::Preload(place) => ("preload", "by a -C script at ", frames(record, place)),
        Origin::Script(place) => ("script", "at ", frames(record, place)),
    }
}

fn as_text(record: &Record, name: &str, variable: &Variable) -> Result<String> {
    let stack = |frames: Vec<String>| frames.join("\n      called from ");
    let origin = |setting: &Setting| {
        let (_, words, frames) = describe(record, &setting.origin);
        format!("{words}{}", stack(frames))
    };
    let mut text = String::new();
    if let Some((value, places)) = &variable.normal {
        writeln!(text, "{name} is {value:?} at the end of the top directory, as a normal variable")?;
        for (index, place) in places.iter().rev().enumerate() {
            writeln!(text, "  {} at {}", if index == 0 { "set" } else { "before that" }, stack(frames(record, place)))?;
        }
    }
    if let Some(setting) = &variable.cached {
        let hidden = if variable.normal.is_some() { ", which the normal variable hides" } else { "" };
        writeln!(text, "{name} is {:?} in the cache{hidden}\n  set {}", setting.value, origin(setting))?;
    }
    if text.is_empty() {
        writeln!(text, "{name} has a value in the cache that no script or flag gave it; was CMakeCache.txt edited?")?;
    }
    for setting in &variable.lost {
        writeln!(text, "  {:?} lost; it was given {}", setting.value, origin(setting))?;
    }
    Ok(text)
}

fn as_json(record: &Record, name: &str, variable: &Variable) -> String {
    let setting = |setting: &Setting| {
        let (origin, _, stack) = describe(record, &setting.origin);
        json!({"value": setting.value, "origin": origin, "stack": stack})
    };
    let normal = variable.normal.as_ref().map(|(value, places)| {
        json!({"value": value, "stacks": places.iter().rev().map(|place| frames(record, place)).collect::<Vec<_>>()})
    });
    let lost: Vec<_> = variable.lost.iter().map(setting).collect();
    let answer = json!({"version": 1, "name": name, "normal": normal, "cache": variable.cached.as_ref().map(setting), "lost": lost});
    format!("{answer:#}\n")
}
