//! FileCheck on real tests, and on one large test of `CHECK-DAG`.

use std::fmt::Write;
use std::process::Command;

use anyhow::Result;

use super::{Job, Run};
use crate::conform::filecheck::samples::samples;

pub(super) const JOBS: &[Job] = &[
    Job {
        name: "filecheck-corpus",
        about: "FileCheck, 1,000 real tests",
        warm: "none",
        runs: 5,
        exit_code: 0,
        prepare: corpus,
    },
    Job {
        name: "filecheck-dag",
        about: "FileCheck, 2,000 CHECK-DAG lines",
        warm: "none",
        runs: 5,
        exit_code: 0,
        prepare: dag,
    },
];

fn corpus(run: &Run) -> Result<Command> {
    let script = run.directory.join("script");
    if run.index == 0 {
        let mut text = String::new();
        for sample in samples(run.world, 1000)? {
            let words: Vec<_> = sample.arguments.iter().map(|word| word.replace('\'', r"'\''")).collect();
            writeln!(text, "\"$1\" '{}' < '{}'", words.join("' '"), sample.input.display())?;
        }
        // A few fail under both, for want of something that lit would have set up; `conform` compares verdicts.
        fs_err::write(&script, text + "\"$1\" --version\n")?;
    }
    let mut command = run.world.command(run.side, "sh");
    command.arg(script).arg(run.world.program(run.side, "FileCheck"));
    Ok(command)
}

fn dag(run: &Run) -> Result<Command> {
    const LINES: usize = 2_000;
    let (mut checks, mut input) = (String::new(), String::new());
    for line in 0..LINES {
        writeln!(input, "  %v{line} = load i32, ptr @global{line}, align 4")?;
        let shuffled = line * 7919 % LINES;
        match line % 10 {
            0 => writeln!(checks, "CHECK-DAG: [[V{line}:%v[0-9]+]] = load i32, ptr @global{shuffled},")?,
            _ => writeln!(checks, "CHECK-DAG: = load i32, ptr @global{shuffled},")?,
        }
    }
    fs_err::write(run.directory.join("checks"), checks)?;
    fs_err::write(run.directory.join("input"), input)?;
    let mut command = run.tool("FileCheck");
    command.args(["checks", "--input-file=input"]);
    Ok(command)
}
