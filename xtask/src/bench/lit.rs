//! `kiln lit` beside lit. Both take the tests in order of name, so neither gains from an earlier run.

use std::process::Command;

use anyhow::Result;

use super::{Job, Run};
use crate::world::Side;

const INSTCOMBINE: &str = "llvm/test/Transforms/InstCombine";

pub(super) const JOBS: &[Job] = &[
    job("lit-mlir", "lit, all of MLIR", 1, |run| lit(run, "mlir/test", &[])),
    job("lit-instcombine", "lit, Transforms/InstCombine", 3, |run| lit(run, INSTCOMBINE, &[])),
    job("lit-instcombine-builtin", "the same with `--builtin-tools`", 1, |run| {
        lit(run, INSTCOMBINE, if run.side == Side::Kiln { &["--builtin-tools"] } else { &[] })
    }),
    job("lit-mc", "lit, MC/X86", 3, |run| lit(run, "llvm/test/MC/X86", &[])),
    job("lit-clang-sema", "lit, Clang's Sema", 1, |run| lit(run, "clang/test/Sema", &[])),
    job("lit-list", "lit, listing LLVM's tests", 9, |run| lit(run, "llvm/test", &["--show-tests"])),
    job("lit-one", "lit, one test", 15, |run| lit(run, &format!("{INSTCOMBINE}/and2.ll"), &[])),
];

const fn job(name: &'static str, about: &'static str, runs: usize, prepare: fn(&Run) -> Result<Command>) -> Job {
    Job { name, about, warm: "none", runs, exit_code: 0, prepare }
}

/// Some tests fail on both sides for want of a tool. `cargo xtask conform lit` shows that they are the same ones.
fn lit(run: &Run, tests: &str, options: &[&str]) -> Result<Command> {
    let mut command = crate::conform::lit::lit(run.world, run.side);
    command.arg("--ignore-fail").args(options).arg(run.world.corpus.join("lit").join(tests));
    Ok(command)
}
