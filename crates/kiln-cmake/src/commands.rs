//! The full set of commands, and those that join parts which know nothing of each other.

use kiln_base::{ByteSlice, Str, cat};
use kiln_cmake_lang::{Builtin, CacheKind, Interpreter, Keywords, Mode, Result, abort, bail, usage};
use kiln_cmake_model::{GeneratedFile, GeneratedFileBody};
use kiln_cmake_project::{DependencyProvider, ProjectAccess};
use kiln_cmake_script::{Newline, permissions};

use crate::{cache_file, checks};

const ANYWHERE: &[(&str, Builtin)] = &[("cmake_language", cmake_language), ("file", file), ("load_cache", load_cache)];
const CHECKS: &[(&str, Builtin)] = &[("try_compile", checks::try_compile), ("try_run", checks::try_run)];

pub(crate) fn define(interp: &mut Interpreter) {
    for table in [kiln_cmake_script::COMMANDS, kiln_cmake_project::SCRIPT_COMMANDS, kiln_cmake_find::COMMANDS, ANYWHERE]
    {
        interp.define_builtins(table);
    }
    for table in [kiln_cmake_project::COMMANDS, kiln_cmake_install::COMMANDS, CHECKS] {
        match interp.mode {
            Mode::Project => interp.define_builtins(table),
            Mode::Script => table.iter().for_each(|(name, _)| interp.define_builtins(&[(name, needs_a_project)])),
        }
    }
    if interp.mode == Mode::Project {
        interp.define_builtins(&[("execute_process", checks::execute_process)]);
    }
}

fn needs_a_project(_: &mut Interpreter, _: &[Str]) -> Result {
    bail!("This command describes a project, so a script run by -P cannot use it.")
}

fn file(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    const KEYWORDS: Keywords = Keywords {
        flags: "NO_SOURCE_PERMISSIONS USE_SOURCE_PERMISSIONS",
        single: "OUTPUT INPUT CONTENT CONDITION TARGET NEWLINE_STYLE",
        multi: "FILE_PERMISSIONS",
    };
    let Some((_, rest)) = arguments.split_first().filter(|(mode, _)| **mode == "GENERATE") else {
        return kiln_cmake_script::file(interp, arguments);
    };
    if interp.mode == Mode::Script {
        return needs_a_project(interp, arguments);
    }
    let parsed = KEYWORDS.parse_strictly(rest)?;
    let body = match (parsed.one("INPUT"), parsed.one("CONTENT")) {
        (Some(input), None) => GeneratedFileBody::Input(input.clone()),
        (None, Some(content)) if !parsed.has("USE_SOURCE_PERMISSIONS") => GeneratedFileBody::Content(content.clone()),
        _ => bail!("file(GENERATE) needs either INPUT or CONTENT, and only an INPUT has permissions to use."),
    };
    if let Some(keyword) =
        ["CONDITION", "TARGET"].into_iter().find(|it| parsed.one(it).is_some_and(|value| value.is_empty()))
    {
        bail!("{keyword} cannot be empty.");
    }
    let file = GeneratedFile {
        output: parsed.required("OUTPUT")?.clone(),
        body,
        condition: parsed.one("CONDITION").cloned(),
        target: parsed.one("TARGET").cloned(),
        newline: Newline::chosen(&parsed)?.map(Newline::text),
        mode: permissions::chosen(&parsed)?,
        policies: *interp.policies(),
        origin: interp.trace(),
    };
    interp.current_mut().generated_files.push(file);
    Ok(())
}

fn cmake_language(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    match arguments {
        [mode, rest @ ..] if *mode == "SET_DEPENDENCY_PROVIDER" => set_dependency_provider(interp, rest),
        [mode, rest @ ..] if *mode == "PRINT_VARIABLES" => print_variables(interp, rest),
        [mode, rest @ ..] if *mode == "TRACE" => {
            crate::observers::switch_trace(interp, rest).map_err(kiln_cmake_lang::Stop::fatal)
        }
        [mode, ..] if mode.starts_with(b"PRINT_") => {
            abort!("kiln does not support cmake_language({mode}).")
        }
        _ => kiln_cmake_lang::commands::cmake_language(interp, arguments),
    }
}

fn set_dependency_provider(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    const FETCH: &str = "FETCHCONTENT_MAKEAVAILABLE_SERIAL";
    if !interp.project().in_top_level_includes {
        abort!("A dependency provider can be set only by a file in CMAKE_PROJECT_TOP_LEVEL_INCLUDES.");
    }
    let (command, methods) = match arguments {
        [command] if command.is_empty() => (command, &[][..]),
        [command, keyword, methods @ ..]
            if *keyword == "SUPPORTED_METHODS" && !methods.is_empty() && interp.has_command(command) =>
        {
            (command, methods)
        }
        _ => {
            return Err(usage(
                "cmake_language(SET_DEPENDENCY_PROVIDER <existing command> SUPPORTED_METHODS <method>...)",
            )
            .fatal());
        }
    };
    if let Some(unknown) = methods.iter().find(|method| **method != "FIND_PACKAGE" && **method != FETCH) {
        abort!("\"{unknown}\" is neither FIND_PACKAGE nor {FETCH}.");
    }
    let supports = |method| methods.iter().any(|given| *given == method);
    // The FetchContent module reads this property.
    let fetcher = if supports(FETCH) { command.clone() } else { Str::EMPTY };
    interp.model_mut().properties.set(cat!("__", FETCH, "_PROVIDER"), fetcher, &Default::default());
    interp.project_mut().dependency_provider = (!command.is_empty())
        .then(|| DependencyProvider { command: command.clone(), finds_packages: supports("FIND_PACKAGE") });
    Ok(())
}

fn print_variables(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    // CMakePrintHelpers passes the second flag to ask for its own one-line layout.
    let keywords = Keywords { flags: "ALL __CMAKE_PRINT_VARIABLES", single: "", multi: "NAMED" };
    let parsed = keywords.parse_strictly(arguments)?;
    let mut names = parsed.many("NAMED");
    if !parsed.has("NAMED") {
        names.extend(
            interp
                .variables
                .names()
                .map(|name| name.text())
                .chain(interp.cache.iter().map(|(name, _)| name))
                .map(Str::from),
        );
        names.sort();
        names.dedup();
    }
    if parsed.has("__CMAKE_PRINT_VARIABLES") {
        interp.status(kiln_base::join(names.iter().map(|name| cat!(name, "=\"", interp.value(name), "\"")), " ; "));
    } else {
        let line = |name: &Str| {
            cat!("\n   ", name, " = ", interp.get(name).map_or("<NOTFOUND>".into(), |value| cat!("\"", value, "\"")))
        };
        interp.status(cat!("Printing variables...", kiln_base::join(names.iter().map(line), "")));
    }
    Ok(())
}

fn load_cache(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let parsed =
        Keywords { flags: "", single: "", multi: "READ_WITH_PREFIX EXCLUDE INCLUDE_INTERNALS" }.parse(arguments);
    let [directory, ..] = parsed.leading else {
        return Err(usage("load_cache(<build directory> READ_WITH_PREFIX <prefix> <entry>...)"));
    };
    let other = cache_file::read(directory)?;
    if let [prefix, names @ ..] = &parsed.many("READ_WITH_PREFIX")[..] {
        let Some(other) = other else { bail!("There is no CMakeCache.txt in {directory}.") };
        for (name, entry) in names.iter().filter_map(|name| Some((name, other.entry(name)?))) {
            interp.assign(cat!(prefix, name), Some(entry.value.clone()).filter(|value| !value.is_empty()));
        }
        return Ok(());
    }
    let (excluded, included) = (parsed.many("EXCLUDE"), parsed.many("INCLUDE_INTERNALS"));
    for (name, entry) in other.iter().flat_map(|other| other.iter()) {
        let is_named = |names: &[Str]| names.iter().any(|it| *it == name);
        if !is_named(&excluded) && (entry.kind != CacheKind::Internal || is_named(&included)) {
            interp.cache.set(name, &entry.value, CacheKind::Internal, format!("Loaded from {}", directory.as_bstr()));
        }
    }
    Ok(())
}
