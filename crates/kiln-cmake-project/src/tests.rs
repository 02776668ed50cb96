//! Declaring tests, and the commands that help to.

use kiln_base::{ByteSlice, Str, cat, path};
use kiln_cmake_base::list;
use kiln_cmake_lang::{Interpreter, Keywords, Result, bail, usage};
use kiln_cmake_model::Test;

use crate::ProjectAccess;

pub(crate) fn enable_testing(interp: &mut Interpreter, _: &[Str]) -> Result {
    interp.set("CMAKE_TESTING_ENABLED", "1");
    Ok(())
}

pub(crate) fn add_test(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    const KEYWORDS: Keywords = Keywords {
        flags: "COMMAND_EXPAND_LISTS",
        single: "WORKING_DIRECTORY",
        multi: "COMMAND CONFIGURATIONS BUILD_DEPENDS",
    };
    let mut test = Test { policies: *interp.policies(), origin: interp.trace(), ..Test::default() };
    let name = match arguments {
        [keyword, name, rest @ ..] if *keyword == "NAME" => {
            let parsed = KEYWORDS.parse_strictly(rest)?;
            (test.command, test.configurations) = (parsed.many("COMMAND"), parsed.many("CONFIGURATIONS"));
            test.expand_lists = parsed.has("COMMAND_EXPAND_LISTS");
            test.build_depends = parsed.many("BUILD_DEPENDS");
            if name.is_empty() || test.command.is_empty() || parsed.groups("COMMAND").count() > 1 {
                bail!("A test needs a NAME and one COMMAND, neither of them empty.");
            }
            if let Some(directory) = parsed.one("WORKING_DIRECTORY").filter(|directory| !directory.is_empty()) {
                test.properties.set("WORKING_DIRECTORY", directory, &test.origin);
            }
            name
        }
        [name, command @ ..] if !command.is_empty() => {
            (test.command, test.is_literal) = (command.to_vec(), true);
            name
        }
        _ => return Err(usage("add_test(NAME <name> COMMAND <command>...)")),
    };
    match interp.current_mut().tests.get_mut(name) {
        Some(earlier) if earlier.is_literal && test.is_literal => earlier.command = test.command,
        Some(_) => bail!("This directory already has a test named \"{name}\"."),
        None => drop(interp.current_mut().tests.insert(name.clone(), test)),
    }
    Ok(())
}

pub(crate) fn build_command(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [variable, rest @ ..] = arguments else { return Err(usage("build_command(<variable> ...)")) };
    let keywords = Keywords { flags: "", single: "CONFIGURATION PARALLEL_LEVEL PROJECT_NAME TARGET", multi: "" };
    let parsed = keywords.parse_strictly(if rest.len() == 1 { &[] } else { rest })?;
    let from_environment = kiln_os::environment::get("CMAKE_CONFIG_TYPE").filter(|it| !it.is_empty());
    let configuration = parsed.one("CONFIGURATION").cloned().or(from_environment).unwrap_or("Release".into());
    let mut command = cat!(
        kiln_base::shell::command_line([interp.value("CMAKE_COMMAND")]),
        " --build . --config \"",
        configuration,
        "\""
    );
    for (keyword, flag) in [("PARALLEL_LEVEL", " --parallel \""), ("TARGET", " --target \"")] {
        if let Some(value) = parsed.one(keyword) {
            command.push(cat!(flag, value, "\""));
        }
    }
    interp.set(variable, command);
    Ok(())
}

pub(crate) fn create_test_sourcelist(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [variable, driver, rest @ ..] = arguments else {
        return Err(usage("create_test_sourcelist(<variable> <driver> <test>...)"));
    };
    let parsed = Keywords { flags: "", single: "EXTRA_INCLUDE FUNCTION", multi: "" }.parse(rest);
    parsed.require_values()?;
    if path::split_extension(driver).1.len() < 2 {
        bail!("The driver \"{driver}\" needs an extension, such as .c or .cxx.");
    }
    let (mut declarations, mut entries, mut declared) = (Str::EMPTY, Str::EMPTY, Vec::new());
    for test in parsed.unparsed() {
        let name = path::split_extension(test).0;
        let function: Str =
            name.iter().map(|byte| if b" /:".contains(byte) { b'_' } else { *byte }).collect::<Vec<_>>().into();
        if !declared.contains(&function) {
            declarations.push(cat!("int ", function, "(int, char*[]);\n"));
            declared.push(function.clone());
        }
        entries.push(cat!("  {\n    \"", name.replace("\\", "/"), "\",\n    ", function, "\n  },\n"));
    }
    if let Some(header) = parsed.one("EXTRA_INCLUDE") {
        interp.set("CMAKE_TESTDRIVER_EXTRA_INCLUDES", cat!("#include \"", header, "\"\n"));
    }
    if let Some(function) = parsed.one("FUNCTION") {
        interp.set("CMAKE_TESTDRIVER_ARGVC_FUNCTION", cat!(function, "(&ac, &av);\n"));
    }
    interp.set("CMAKE_FORWARD_DECLARE_TESTS", declarations);
    interp.set("CMAKE_FUNCTION_TABLE_ENTRIES", entries);
    let (template, driver) = (cat!(interp.module_root()?, "/Templates/TestDriver.cxx.in"), interp.binary_path(driver));
    interp.call(&"configure_file".into(), &[template, driver.clone(), "@ONLY".into()])?;
    interp.set(variable, list::join([&driver].into_iter().chain(parsed.unparsed())));
    Ok(())
}
