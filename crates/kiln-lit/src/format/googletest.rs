//! GoogleTest: a test is a shard of a program's tests, and is reported as the tests in it.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::time::Duration;

use kiln_base::ByteSlice;
use kiln_testing::Supervisor;
use serde::Deserialize;

use super::{Case, with_failure_expected};
use crate::config::{Environment, GoogleFormat, Origin, Settings, Test, set_variable};
use crate::discovery::{entries, join};
use crate::launch::Launcher;
use crate::options::{Options, Order};
use crate::outcome::{Code, Outcome, Timing};
use crate::python::Python;
use crate::shell::{command_line, command_to_paste};

/// The most tests in a shard. Shards shrink by halves until there is one for each core.
const LARGEST_SHARD: usize = 512;

#[derive(Clone)]
pub(crate) struct Shard {
    /// From the top of the suite.
    program: String,
    index: usize,
    count: usize,
    /// Why the program's tests could not be listed.
    problem: Option<String>,
}

/// The programs that the format finds from one directory, each as a test.
pub(crate) fn programs(format: &GoogleFormat, directory: &Test) -> Vec<Test> {
    let is_program = |name: &str| {
        !name.starts_with('.')
            && format.suffixes.iter().any(|suffix| name.ends_with(suffix))
            && (format.prefixes.is_empty() || format.prefixes.iter().any(|prefix| name.starts_with(prefix)))
    };
    let mut programs = Vec::new();
    for below in &format.directories {
        let path = join(directory.path(), below);
        let files = entries(&directory.suite.source_root.join(&path)).into_iter().flatten();
        let files = files.filter(|entry| !entry.is_directory && is_program(&entry.name));
        let test = |name: &str| Test::new(&directory.suite, &directory.config, &join(&path, name), Origin::File);
        programs.extend(files.map(|entry| test(&entry.name)));
    }
    programs
}

pub(crate) fn shards(
    format: &GoogleFormat,
    programs: Vec<Test>,
    settings: &Settings,
    options: &Options,
    python: &Python,
) -> Vec<Test> {
    let mut tests = Vec::new();
    for program in programs {
        let shard = |name: &str, index, count, problem| {
            let origin = Origin::Shard(Box::new(Shard { program: program.path().into(), index, count, problem }));
            Test::new(&program.suite, &program.config, &join(program.path(), name), origin)
        };
        match count_tests(&command(format, &program.source_path(), python), &settings.environment) {
            Err(error) => {
                options.warn(format_args!("cannot list the tests of {}: {error}", program.name));
                tests.push(shard("failed_to_discover_tests_from_gtest", 0, 1, Some(error.to_string())));
            }
            Ok(_) if options.no_gtest_sharding => tests.push(program),
            Ok(total) => {
                let mut counts = (0..=LARGEST_SHARD.ilog2()).map(|halving| total.div_ceil(LARGEST_SHARD >> halving));
                let count = counts.find(|&count| count >= kiln_testing::cores()).unwrap_or(total);
                tests.extend((0..count).map(|index| shard(&format!("{index}/{count}"), index, count, None)));
            }
        }
    }
    tests
}

fn command(format: &GoogleFormat, program: &Path, python: &Python) -> Vec<OsString> {
    let interpreter = program.extension().is_some_and(|extension| extension == "py").then_some(&python.interpreter);
    format.wrapper.iter().map(Into::into).chain(interpreter.map(Into::into)).chain([program.into()]).collect()
}

fn count_tests(command: &[OsString], environment: &Environment) -> io::Result<usize> {
    let arguments = [command, &["--gtest_list_tests".into(), "--gtest_filter=-*DISABLED_*".into()]].concat();
    let listed =
        Launcher::new(Supervisor::default().watch(None), None).run(&arguments, environment, ".".as_ref(), false)?;
    if listed.code != 0 {
        return Err(io::Error::other(format!("it exited with {}\n{}", listed.code, listed.stderr.as_bstr())));
    }
    Ok(listed.stdout.lines().filter(|line| line.starts_with(b"  ")).count())
}

pub(super) fn run(case: &Case, format: &GoogleFormat) -> Outcome {
    let shard = if let Origin::Shard(shard) = &case.test.origin { Some(&**shard) } else { None };
    let mut outcome = match shard.and_then(|shard| shard.problem.as_ref()) {
        Some(problem) => Outcome::new(Code::FAIL, format!("Cannot list this program's tests: {problem}")),
        None if case.runner.options.no_execute => Outcome::new(Code::PASS, ""),
        None => {
            run_shard(case, format, shard).unwrap_or_else(|error| Outcome::new(Code::UNRESOLVED, error.to_string()))
        }
    };
    if case.expects_failure(false) {
        outcome.code = with_failure_expected(outcome.code);
    }
    outcome
}

fn run_shard(case: &Case, format: &GoogleFormat, shard: Option<&Shard>) -> io::Result<Outcome> {
    let scratch = tempfile::tempdir_in(case.runner.scratch)?;
    let (results, directory) = (scratch.path().join("results.json"), std::env::current_dir()?);
    let mut environment = case.environment();
    set_variable(&mut environment, "GTEST_SHUFFLE", if case.runner.options.order == Order::Random { "1" } else { "0" });
    for (name, value) in shard.iter().flat_map(|it| [("GTEST_TOTAL_SHARDS", it.count), ("GTEST_SHARD_INDEX", it.index)])
    {
        set_variable(&mut environment, name, std::env::var_os(name).unwrap_or(value.to_string().into()));
    }
    let program = shard.map_or(case.test.path(), |shard| &shard.program);
    let arguments = command(format, &case.test.suite.source_root.join(program), case.runner.python);
    let arguments: Vec<_> = case.runner.globals.valgrind.iter().map(OsString::from).chain(arguments).collect();
    let again = command_to_paste(&directory, &environment, &command_line(&arguments));
    set_variable(&mut environment, "GTEST_OUTPUT", format!("json:{}", results.display()));

    let launcher = case.launcher(false);
    let finished = launcher.run(&arguments, &environment, &directory, true)?;
    let printed = finished.stdout.to_str_lossy();
    let whole = format!("Exit Code: {}\n\n{printed}\nTo run this shard again:\n{again}\n", finished.code);
    if let Some(ending) = launcher.watch.ending() {
        return Ok(case.cut_short(ending, &whole));
    }
    let verdict = if finished.code == 0 { Code::PASS } else { Code::FAIL };
    let Ok(report) = serde_json::from_str::<Report>(&std::fs::read(&results).unwrap_or_default().to_str_lossy()) else {
        return Ok(Outcome::new(verdict, whole + "It wrote no results, so it may have crashed.\n"));
    };
    // As in lit, the tests of a program that runs whole are named from its grandparent directory.
    let above = if shard.is_some() { program } else { program.rsplitn(3, '/').nth(2).unwrap_or_default() };
    let mut parts = report.parts(above, &command_line(&arguments), &printed);
    let failures: Vec<&str> =
        parts.iter().filter(|(_, part)| part.code.is_failure).map(|(_, part)| &*part.output).collect();
    let output = if failures.is_empty() { whole } else { failures.join("\n") };
    if failures.is_empty() && verdict.is_failure {
        // A sanitizer's report at exit, say, which belongs to no one test.
        parts.push((case.test.path().into(), Outcome::new(Code::FAIL, &output)));
    }
    Ok(Outcome { parts: Some(parts), ..Outcome::new(verdict, output) })
}

/// The parts of GoogleTest's JSON output that matter here.
#[derive(Deserialize)]
struct Report {
    testsuites: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    name: String,
    testsuite: Vec<Reported>,
}

#[derive(Deserialize)]
struct Reported {
    name: String,
    result: String,
    time: String,
    #[serde(default)]
    failures: Vec<Failure>,
}

#[derive(Deserialize)]
struct Failure {
    failure: String,
}

impl Report {
    fn parts(&self, above: &str, command: &str, printed: &str) -> Vec<(String, Outcome)> {
        let part = |(group, test): (&Group, &Reported)| {
            let (name, mut outcome) = (format!("{}.{}", group.name, test.name), test.outcome());
            if outcome.code.is_failure {
                let after = printed.split_once(&format!("[ RUN      ] {name}\n")).map_or("", |(_, after)| after);
                let own = after.split_once("[  FAILED  ]").map_or(after, |(own, _)| own);
                let again = format!("{command} --gtest_filter={}", command_line(&[&name]));
                outcome.output = format!("{name} did not pass. To run it again:\n{again}\n{own}{}\n", outcome.output);
            }
            (join(above, &format!("{}/{}", group.name, test.name)), outcome)
        };
        self.testsuites
            .iter()
            .flat_map(|group| group.testsuite.iter().map(move |test| (group, test)))
            .map(part)
            .collect()
    }
}

impl Reported {
    fn outcome(&self) -> Outcome {
        let code = match self.result.as_str() {
            "SKIPPED" | "SUPPRESSED" => Code::SKIPPED,
            _ if !self.failures.is_empty() => Code::FAIL,
            "COMPLETED" => Code::PASS,
            _ => Code::UNRESOLVED,
        };
        let seconds = self.time.trim_end_matches('s').parse().unwrap_or(0.0);
        let timing = Timing { elapsed: Duration::try_from_secs_f64(seconds).unwrap_or_default(), ..Timing::default() };
        let output = Vec::from_iter(self.failures.iter().map(|failure| &*failure.failure)).join("\n");
        Outcome { timing: Some(timing), ..Outcome::new(code, output) }
    }
}
