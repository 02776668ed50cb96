//! Real uses of FileCheck, taken from the RUN lines of LLVM's, MLIR's and Clang's tests, with the input that each got.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::Result;

use crate::process::in_parallel;
use crate::world::{Side, World};

pub(crate) struct Sample {
    pub arguments: Vec<String>,
    pub input: PathBuf,
}

/// Programs that only read their input and print.
const PRODUCERS: &[&str] =
    &["opt ", "llc ", "llvm-mc ", "llvm-mca ", "llvm-as ", "mlir-opt ", "mlir-translate ", "clang "];

pub(super) fn hash(value: impl std::hash::Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// `count` samples, each from a different test file. They are recorded on first use.
pub(crate) fn samples(world: &World, count: usize) -> Result<Vec<Sample>> {
    let directory = world.directory("filecheck-samples")?;
    let source = world.corpus.join("llvm-22");
    let mut tests = Vec::new();
    for suite in ["llvm", "mlir", "clang"] {
        add_files(&source.join(suite).join("test"), &mut tests)?;
    }
    let number = |test: &PathBuf| hash(test.strip_prefix(&source).ok());
    tests.sort_by_cached_key(number);
    // Large tests take long to record, so only one in ten is used.
    let is_affordable = |test: &PathBuf| {
        test.metadata().is_ok_and(|file| file.len() < if number(test) % 10 == 0 { 200_000 } else { 8_000 })
    };
    let mut samples = Vec::new();
    for batch in tests.chunks(256) {
        let found = in_parallel(batch, |test| {
            is_affordable(test).then(|| sample(world, test, number(test), &directory)).flatten()
        });
        samples.extend(found.into_iter().flatten());
        if samples.len() >= count {
            break;
        }
    }
    samples.truncate(count);
    Ok(samples)
}

fn add_files(directory: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    for entry in fs_err::read_dir(directory)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() { add_files(&entry.path(), files)? } else { files.push(entry.path()) }
    }
    Ok(())
}

fn sample(world: &World, test: &Path, number: u64, directory: &Path) -> Option<Sample> {
    let stem = directory.join(format!("{number:016x}"));
    let (arguments, input) = (stem.with_extension("arguments"), stem.with_extension("input"));
    if !arguments.exists() {
        let commands = pipelines(test)?;
        let command = commands.get((number as usize / 10).checked_rem(commands.len())?)?;
        let script =
            format!("FileCheck() {{ cat >$INPUT; printf '%s\\0' \"$@\" >$ARGUMENTS; }}; ulimit -t 5; {command}");
        let mut shell = world.command(Side::Peer, "/bin/sh");
        shell.args(["-c", &script]).env("PATH", format!("{}:/usr/bin", world.path("LLVM_BIN").display()));
        shell.env("INPUT", &input).env("ARGUMENTS", &arguments).env("LLVM_DISABLE_SYMBOLIZATION", "1");
        shell.current_dir(directory).stdin(Stdio::null()).output().ok()?;
    }
    let arguments = std::fs::read_to_string(arguments).ok()?.split_terminator('\0').map(str::to_owned).collect();
    (input.metadata().ok()?.len() > 0).then_some(Sample { arguments, input })
}

/// The test's RUN lines that pipe a producer into FileCheck and need no substitution but the simplest.
fn pipelines(test: &Path) -> Option<Vec<String>> {
    let text = std::fs::read_to_string(test).ok()?;
    let lines = text.lines().filter_map(|line| Some(line.split_once("RUN:")?.1.trim()));
    let script = lines.collect::<Vec<_>>().join("\n").replace("\\\n", " ").replace("%clang_cc1", "clang -cc1");
    let script = script.replace("%s", test.to_str()?).replace("%S", test.parent()?.to_str()?);
    let is_usable = |line: &&str| {
        PRODUCERS.iter().any(|producer| line.trim_start_matches("not ").starts_with(producer))
            && line.rsplit_once('|').is_some_and(|(_, last)| last.trim_start().starts_with("FileCheck "))
            && line.matches("FileCheck ").count() == 1
            && !line.contains('%')
    };
    Some(script.lines().filter(is_usable).map(str::to_owned).collect())
}
