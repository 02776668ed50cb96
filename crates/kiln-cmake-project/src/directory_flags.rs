//! Commands that give flags to all targets of a directory.

use kiln_base::{ByteSlice, Str, cat, path};
use kiln_cmake_base::{Category, Diagnostic, list, truth};
use kiln_cmake_lang::{Interpreter, Result, bail, usage};
use kiln_cmake_model::Properties;

use crate::ProjectAccess;

pub(crate) fn discourage(interp: &Interpreter, instead: &str) {
    let message = "This command affects every target of the directory.";
    interp.report(Diagnostic::of(Category::NonTargetDirective, message).hint(format!("use {instead}()")));
}

fn append_each(interp: &mut Interpreter, property: &'static str, values: &[Str], instead: &str) -> Result {
    discourage(interp, instead);
    let origin = interp.trace();
    values.iter().for_each(|value| interp.current_mut().properties.append(property, value, &origin));
    Ok(())
}

pub(crate) fn add_compile_definitions(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let definitions: Vec<Str> = arguments.iter().map(crate::usage::without_dash_d).collect();
    append_each(interp, "COMPILE_DEFINITIONS", &definitions, "target_compile_definitions")
}

pub(crate) fn add_compile_options(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    append_each(interp, "COMPILE_OPTIONS", arguments, "target_compile_options")
}

pub(crate) fn add_link_options(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    append_each(interp, "LINK_OPTIONS", arguments, "target_link_options")
}

/// `NAME` or `NAME=VALUE`, when the flag is `-D` and that.
fn definition(flag: &Str) -> Option<Str> {
    let [b'-' | b'/', b'D', definition @ ..] = &**flag else { return None };
    let name = definition.split_str("=").next()?;
    let is_identifier =
        !name.first()?.is_ascii_digit() && name.iter().all(|&it| it.is_ascii_alphanumeric() || it == b'_');
    is_identifier.then(|| flag.slice(2..))
}

pub(crate) fn add_definitions(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let (mut definitions, flags) = (Vec::new(), &mut interp.current_mut().definition_flags);
    for flag in arguments.iter().filter(|flag| !flag.is_empty()) {
        match definition(flag) {
            Some(definition) => definitions.push(definition),
            None => flags.push(flag.replace("\n", " ").replace("\r", " ").into()),
        }
    }
    append_each(interp, "COMPILE_DEFINITIONS", &definitions, "target_compile_definitions")
}

pub(crate) fn remove_definitions(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let directory = interp.current_mut();
    for flag in arguments.iter().filter(|flag| !flag.is_empty()) {
        if let Some(unwanted) = definition(flag) {
            let old = directory.properties.property("COMPILE_DEFINITIONS").cloned().unwrap_or_default();
            directory.properties.remove("COMPILE_DEFINITIONS");
            for (entry, origin) in old.entries() {
                let kept = list::join(list::split(&entry).filter(|item| *item != unwanted));
                directory.properties.append("COMPILE_DEFINITIONS", &kept, origin);
            }
        } else {
            for text in &mut directory.definition_flags {
                *text = cat!(" ", text, " ").replace(cat!(" ", flag, " "), " ").trim_ascii().into();
            }
        }
    }
    Ok(())
}

/// Takes `BEFORE` or `AFTER` off the front and says which holds.
fn goes_before(interp: &Interpreter, arguments: &mut &[Str], default: &str) -> bool {
    match arguments.first().filter(|word| **word == "BEFORE" || **word == "AFTER") {
        Some(word) => {
            *arguments = &arguments[1..];
            *word == "BEFORE"
        }
        None => interp.is_on(default),
    }
}

fn is_expression_or_absolute(directory: &[u8]) -> bool {
    path::is_absolute(directory) || directory.starts_with(b"$<")
}

pub(crate) fn include_directories(interp: &mut Interpreter, mut arguments: &[Str]) -> Result {
    discourage(interp, "target_include_directories");
    let is_before = goes_before(interp, &mut arguments, "CMAKE_INCLUDE_DIRECTORIES_BEFORE");
    let (mut directories, mut system, mut is_system) = (Vec::new(), Vec::new(), false);
    for argument in arguments {
        if argument.is_empty() {
            bail!("An include directory cannot be an empty string.");
        } else if *argument == "SYSTEM" {
            is_system = true;
            continue;
        }
        for line in argument.lines().map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()) {
            let mut directory = if truth::is_off(line) { line.into() } else { path::tidy_slashes(line) };
            if !truth::is_off(line) && !is_expression_or_absolute(&directory) {
                directory = path::join(&interp.directory().source_dir, &directory);
            }
            system.extend(is_system.then(|| directory.clone()));
            directories.push(directory);
        }
    }
    if is_before {
        directories.reverse();
    }
    let (entry, origin) = (list::join_slice(&directories), interp.trace());
    let add = |properties: &mut Properties, known_system: &mut Vec<Str>| {
        let add = if is_before { Properties::prepend } else { Properties::append };
        add(properties, "INCLUDE_DIRECTORIES", &entry, &origin);
        known_system.extend_from_slice(&system);
    };
    let project = interp.project_mut();
    let directory = &mut project.model.directories[project.current];
    add(&mut directory.properties, &mut directory.system_includes);
    for &id in &directory.targets {
        let target = &mut project.model.targets[id];
        add(&mut target.properties, &mut target.system_includes);
    }
    Ok(())
}

pub(crate) fn link_directories(interp: &mut Interpreter, mut arguments: &[Str]) -> Result {
    discourage(interp, "target_link_directories");
    let is_before = goes_before(interp, &mut arguments, "CMAKE_LINK_DIRECTORIES_BEFORE");
    let directories = arguments.iter().map(|argument| path::tidy_slashes(argument)).map(|directory| {
        if is_expression_or_absolute(&directory) {
            directory
        } else {
            cat!(interp.directory().source_dir, "/", directory)
        }
    });
    let (entry, origin) = (list::join(directories), interp.trace());
    let add = if is_before { Properties::prepend } else { Properties::append };
    add(&mut interp.current_mut().properties, "LINK_DIRECTORIES", &entry, &origin);
    Ok(())
}

/// Only CMake's own dependency scanner reads this; here the compiler reports dependencies.
pub(crate) fn include_regular_expression(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let ([pattern] | [pattern, _]) = arguments else {
        return Err(usage("include_regular_expression(<match> [<complain>])"));
    };
    let origin = interp.trace();
    interp.current_mut().properties.set("INCLUDE_REGULAR_EXPRESSION", pattern, &origin);
    Ok(())
}
