//! `kiln lit` against lit: verdict by verdict, on LLVM's suites and on the suites that lit is tested with.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use super::Suite;
use crate::process::CommandExt;
use crate::world::{Side, World};

pub(super) const SUITES: &[Suite] = &[
    Suite { name: "lit-inputs", about: "the suites in lit's tests/Inputs", run: inputs },
    Suite { name: "lit-mlir", about: "MLIR's tests", run: |world, quick| project(world, "mlir", 4, quick) },
    Suite { name: "lit-clang", about: "Clang's tests", run: |world, quick| project(world, "clang", 24, quick) },
    Suite { name: "lit-llvm", about: "LLVM's tests", run: |world, quick| project(world, "llvm", 48, quick) },
];

/// Tests of the words in FileCheck's and `split-file`'s messages, which under `--builtin-tools` are kiln's own.
const OF_WORDING: &str = include_str!("lit-wording.txt");

/// Either side's lit, in one environment. kiln's links stay off `PATH`, where tests would find them.
pub(crate) fn lit(world: &World, side: Side) -> Command {
    let mut command = match side {
        Side::Peer => world.tool(side, "lit"),
        Side::Kiln => world.command(Side::Peer, world.program(side, "lit")),
    };
    command.env("KILN_PYTHON", world.corpus.join("venv/bin/python")).stdin(Stdio::null());
    command.args(["--order=lexical", "--skip-test-time-recording"]);
    command
}

/// Each `CODE: name (1 of 2)` line, as the name and the code.
fn verdicts(output: &str) -> BTreeMap<&str, &str> {
    output.lines().filter_map(verdict).collect()
}

fn verdict(line: &str) -> Option<(&str, &str)> {
    let (code, rest) = line.split_once(": ").filter(|_| !line.starts_with(' '))?;
    Some((rest.rsplit_once(" (").filter(|(name, _)| name.contains(" :: "))?.0, code))
}

fn differences(expected: &str, actual: &str, is_exempt: impl Fn(&str) -> bool) -> Vec<String> {
    let (expected, actual) = (verdicts(expected), verdicts(actual));
    let names: BTreeSet<_> = expected.keys().chain(actual.keys()).collect();
    let differing = names.into_iter().filter(|&name| expected.get(name) != actual.get(name) && !is_exempt(name));
    differing.map(|name| format!("{name}: lit {:?}, kiln {:?}", expected.get(name), actual.get(name))).collect()
}

/// The reference's verdicts are recorded once, shard by shard, beside the suites. Delete them to record afresh.
fn project(world: &World, name: &str, shards: usize, quick: bool) -> Result<String> {
    let (mut compared, mut differing) = (0, Vec::new());
    for shard in 1..=if quick { 1 } else { shards } {
        let run = |side, options: &[&str]| {
            let selection = [format!("--num-shards={shards}"), format!("--run-shard={shard}")];
            let tests = world.corpus.join(format!("lit/{name}/test"));
            lit(world, side).args(["--timeout=900", "--ignore-fail"]).args(selection).args(options).arg(tests).read()
        };
        let record = world.corpus.join(format!("lit/verdicts/{name}-{shard}-of-{shards}.txt"));
        if !record.exists() {
            fs_err::create_dir_all(world.corpus.join("lit/verdicts"))?;
            fs_err::write(&record, run(Side::Peer, &[])?)?;
        }
        let expected = fs_err::read_to_string(&record)?;
        ensure!(!verdicts(&expected).is_empty(), "{} holds no verdicts", record.display());
        compared += verdicts(&expected).len();
        differing.extend(differences(&expected, &run(Side::Kiln, &[])?, |_| false));
        let is_of_wording = |name: &str| OF_WORDING.lines().any(|line| line == name);
        let builtin = differences(&expected, &run(Side::Kiln, &["--builtin-tools"])?, is_of_wording);
        differing.extend(builtin.into_iter().map(|line| line + " with --builtin-tools"));
    }
    ensure!(differing.is_empty(), "{} differences in {compared} tests:\n{}", differing.len(), differing.join("\n"));
    Ok(format!("{compared} verdicts agree, with and without --builtin-tools"))
}

/// Each run is a directory and its options. Those not here run once, with none.
const RUNS: &[(&str, &[&str])] = &[
    ("allow-retries", &["-Dpython=python3", "-Dcounter=counter", "-j1"]),
    ("diff-test-update", &["--update-tests"]),
    ("googletest-no-sharding", &["--no-gtest-sharding"]),
    ("googletest-prefix", &["--no-gtest-sharding", "--no-execute"]),
    ("googletest-timeout", &["-Dgtest_filter=InfiniteLoopSubTest", "-Dset_timeout=1"]),
    ("googletest-timeout", &["-Dgtest_filter=QuickSubTest"]),
    ("max-retries-per-test/allow-retries-no-test_retry_attempts", RETRYING),
    ("max-retries-per-test/allow-retries-test_retry_attempts", RETRYING),
    ("max-retries-per-test/no-allow-retries-no-test_retry_attempts", RETRYING),
    ("max-retries-per-test/no-allow-retries-test_retry_attempts", RETRYING),
    ("max-time", &["--max-time=5", "-j1"]),
    ("pass-test-update", &["--update-tests"]),
    ("per-test-coverage", &["--per-test-coverage", "-Dexecute_external=False"]),
    ("per-test-coverage", &["--per-test-coverage", "-Dexecute_external=True"]),
    ("per-test-coverage-by-lit-cfg", &["-Dexecute_external=False"]),
    ("shtest-define", &[]),
    ("shtest-define", &["-Drecur=2"]),
    ("shtest-shell", &["-j1"]),
    ("shtest-timeout", &["--timeout=5", "-Dexternal=0"]),
    ("shtest-timeout", &["--timeout=5", "-Dexternal=1"]),
    ("standalone-tests/true.txt", &[]),
    ("test_retry_attempts", &["-Dpython=python3", "-Dcounter=counter"]),
    ("xfail-cl", &[]),
    ("xfail-cl", &["--xfail=false.txt;top-level-suite :: b :: test.txt", "--xfail-not=true-xfail.txt"]),
    ("xfail-cl", &["--exclude-xfail"]),
];

const RETRYING: &[&str] = &["-Dpython=python3", "-Dcounter=counter", "--max-retries-per-test=3"];

fn inputs(world: &World, _quick: bool) -> Result<String> {
    let package = world.corpus.join("llvm-22/llvm/utils/lit");
    let copies = world.scratch("lit-inputs")?;
    // Some of these tests rewrite their own files.
    for side in Side::BOTH {
        Command::new("cp").arg("-r").arg(package.join("tests/Inputs")).arg(copies.join(side.name())).run()?;
    }
    let mut runs: Vec<(String, &[&str])> = RUNS.iter().map(|&(path, options)| (path.into(), options)).collect();
    for directory in suites_below(&copies.join("peer"), &copies.join("peer"))? {
        runs.extend((!RUNS.iter().any(|(path, _)| *path == directory)).then_some((directory, &[][..])));
    }
    // lit itself stops with an exception here: it cannot send a format that a config defines to its workers.
    runs.retain(|(path, _)| path != "testrunner-custom-parsers");
    let (mut compared, mut differing) = (0, Vec::new());
    for (path, options) in &runs {
        let run = |side: Side| -> Result<_> {
            let mut command = lit(world, side);
            command.current_dir(copies.join(side.name())).env("KILN_LIT_ROOT", &package).arg(path).args(*options);
            let output = command.arg("--path").arg(world.path("LLVM_BIN")).output()?;
            let text = String::from_utf8_lossy(&output.stdout).replace(&format!("lit-inputs/{}/", side.name()), "");
            Ok((text, output.status.code()))
        };
        let (expected, actual) = (run(Side::Peer)?, run(Side::Kiln)?);
        compared += verdicts(&expected.0).len();
        differing.extend(differences(&expected.0, &actual.0, |_| false));
        let [expected, actual] = [&expected, &actual].map(|(output, code)| (summary(output), code));
        if expected != actual {
            differing.push(format!("{path} {options:?}: lit ends {expected:?}, kiln {actual:?}"));
        }
    }
    ensure!(differing.is_empty(), "{} differences in {compared} verdicts:\n{}", differing.len(), differing.join("\n"));
    Ok(format!("{compared} verdicts, and the summaries and exit codes of {} runs, agree", runs.len()))
}

/// The lists of failures and the counts, which for GoogleTest name the tests inside each shard.
fn summary(output: &str) -> Vec<&str> {
    output.lines().filter(|line| line.starts_with("  ") && (line.contains(" :: ") || line.ends_with("%)"))).collect()
}

/// The outermost directories that have a config.
fn suites_below(root: &Path, directory: &Path) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for entry in fs_err::read_dir(directory)? {
        let path = entry?.path();
        if ["lit.cfg", "lit.site.cfg", "lit.site.cfg.py"].iter().any(|name| path.join(name).exists()) {
            found.push(path.strip_prefix(root)?.display().to_string());
        } else if path.is_dir() {
            found.extend(suites_below(root, &path)?);
        }
    }
    Ok(found)
}
