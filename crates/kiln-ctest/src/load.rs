//! Reading `CTestTestfile.cmake` and the settings beside it.

use std::cell::RefCell;
use std::time::Duration;

use kiln_base::{ByteSlice, HashMap, Str, path};
use kiln_cmake_lang::{Builtin, FileScope, Interpreter, Result, usage};

use crate::options::Options;
use crate::test::Test;

pub(crate) struct Project {
    pub top: Str,
    pub tests: Vec<Test>,
    /// For tests that have none, unless the command line gives one.
    pub timeout: Option<Duration>,
    /// From `CTestCustom.cmake`, as are the rest.
    pub before: Vec<Str>,
    pub after: Vec<Str>,
    pub passed_output_size: usize,
    pub failed_output_size: usize,
}

#[derive(Default)]
struct Declared {
    tests: Vec<Test>,
    by_name: HashMap<Str, Vec<usize>>,
}

// The interpreter's host is taken by the commands that every script has.
thread_local!(static DECLARED: RefCell<Declared> = RefCell::default());

const COMMANDS: &[(&str, Builtin)] = &[
    ("add_test", add_test),
    ("set_tests_properties", set_tests_properties),
    ("set_directory_properties", set_directory_properties),
    ("subdirs", |interp, names| names.iter().try_for_each(|name| enter(interp, name))),
    ("add_subdirectory", |interp, words| words.first().map_or(Ok(()), |name| enter(interp, name))),
];

pub(crate) fn test_file(directory: &[u8]) -> Option<Str> {
    let names: [&[u8]; 2] = [b"CTestTestfile.cmake", b"DartTestfile.txt"];
    names.into_iter().map(|name| path::join(directory, name)).find(|file| file.as_path().is_file())
}

pub(crate) fn load(mut interp: Interpreter, top: &Str, options: &Options) -> Result<Project> {
    interp.define_builtins(COMMANDS);
    interp.set("CTEST_CONFIGURATION_TYPE", &options.configuration);
    let custom = ["CTestCustom.cmake", "CTestCustom.ctest"].map(|name| path::join(top, name.as_bytes()));
    let custom = custom.into_iter().find(|file| file.as_path().is_file());
    for file in custom.into_iter().chain(test_file(top)) {
        std::env::set_current_dir(top.as_path())?;
        interp.run_file(&file, FileScope::SHARED)?;
    }
    let (mut tests, ignored) = (DECLARED.take().tests, interp.list("CTEST_CUSTOM_TESTS_IGNORE"));
    tests.retain(|test| !ignored.contains(&test.name));
    tests.iter_mut().zip(1..).for_each(|(test, number)| test.number = number);
    let allocates = !interp.value("CTEST_RESOURCE_SPEC_FILE").is_empty()
        || tests.iter().any(|test| test.get("GENERATED_RESOURCE_SPEC_FILE").is_some());
    if allocates && !options.shows_tests {
        return Err("These tests have a resource specification, and kiln does not allocate resources."
            .to_owned()
            .into());
    }
    let size = |name| interp.value(name).parse();
    Ok(Project {
        top: top.clone(),
        tests,
        timeout: configured_timeout(top),
        before: interp.list("CTEST_CUSTOM_PRE_TEST"),
        after: interp.list("CTEST_CUSTOM_POST_TEST"),
        passed_output_size: size("CTEST_CUSTOM_MAXIMUM_PASSED_TEST_OUTPUT_SIZE").unwrap_or(1 << 10),
        failed_output_size: size("CTEST_CUSTOM_MAXIMUM_FAILED_TEST_OUTPUT_SIZE").unwrap_or(300 << 10),
    })
}

/// What `include(CTest)` wrote.
fn configured_timeout(top: &Str) -> Option<Duration> {
    let read = |name| std::fs::read(top.as_path().join(name));
    let text = read("CTestConfiguration.ini").or_else(|_| read("DartConfiguration.tcl")).ok()?;
    let seconds = text.lines().find_map(|line| line.strip_prefix(b"TimeOut:"))?;
    Duration::try_from_secs_f64(seconds.to_str().ok()?.trim().parse().ok()?).ok()
}

/// Scripts that discover tests expect to be in their own directory.
fn enter(interp: &mut Interpreter, name: &Str) -> Result {
    let (directory, outer) = (interp.binary_path(name), interp.directory().binary_dir.clone());
    let Some(file) = test_file(&directory) else { return Ok(()) };
    std::env::set_current_dir(directory.as_path())?;
    interp.in_directory(directory.clone(), directory, |interp| interp.run_file(&file, FileScope::OWN))?;
    Ok(std::env::set_current_dir(outer.as_path())?)
}

fn add_test(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [name, command @ ..] = arguments else { return Err(usage("add_test(<name> <command>...)")) };
    if command.is_empty() {
        return Err(format!("The test {name} has no command.").into());
    }
    DECLARED.with_borrow_mut(|Declared { tests, by_name }| {
        by_name.entry(name.clone()).or_default().push(tests.len());
        tests.push(Test {
            number: 0,
            name: name.clone(),
            command: command.to_vec(),
            directory: interp.directory().binary_dir.clone(),
            properties: Default::default(),
        });
    });
    Ok(())
}

/// The words before `PROPERTIES`, and the pairs after it.
fn split(arguments: &[Str]) -> Result<(&[Str], &[[Str; 2]])> {
    let keyword = arguments.iter().position(|word| *word == "PROPERTIES");
    let (before, after) = arguments.split_at(keyword.ok_or_else(|| "PROPERTIES is missing.".to_owned())?);
    Ok((before, after[1..].as_chunks().0))
}

fn set_tests_properties(_: &mut Interpreter, arguments: &[Str]) -> Result {
    let (names, pairs) = split(arguments)?;
    DECLARED.with_borrow_mut(|Declared { tests, by_name }| {
        for &index in names.iter().filter_map(|name| by_name.get(name)).flatten() {
            pairs.iter().for_each(|[property, value]| tests[index].set(property, value));
        }
    });
    Ok(())
}

fn set_directory_properties(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let (pairs, here) = (split(arguments)?.1, &interp.directory().binary_dir);
    DECLARED.with_borrow_mut(|declared| {
        for [property, value] in pairs.iter().filter(|[property, _]| *property == "LABELS") {
            declared.tests.iter_mut().filter(|test| test.directory == *here).for_each(|test| test.set(property, value));
        }
    });
    Ok(())
}
