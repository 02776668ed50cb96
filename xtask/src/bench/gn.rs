//! Generating and querying GN builds.

use std::process::Command;

use anyhow::Result;

use super::{Job, Run};
use crate::gn_trees::{ALL_TARGETS, GN_FILES, Llvm, gn_files, write_synthetic};
use crate::process::CommandExt;
use crate::world::empty;

pub(super) const JOBS: &[Job] = &[
    job("gn-gen", "`gn gen` of LLVM with all back ends, in a new directory", |run| generate(run, true)),
    job("gn-gen-again", "the same, in a directory that is up to date", |run| generate(run, false)),
    job("gn-gen-json", "the same, with compile_commands.json and project.json", |run| {
        let mut command = generate(run, false)?;
        command.args(["--export-compile-commands", "--ide=json"]);
        Ok(command)
    }),
    Job {
        runs: 5,
        ..job("gn-gen-50000", "`gn gen` of a generated project of 50,000 targets, again", |run| synthetic(run, 5000))
    },
    Job { runs: 100, ..job("gn-gen-10", "`gn gen` of a project of 10 targets, again", |run| synthetic(run, 1)) },
    job("gn-desc", "`gn desc` of one of LLVM's libraries", |run| query(run, "desc", &["//llvm/lib/Support"])),
    job("gn-refs", "`gn refs --all` of the same", |run| query(run, "refs", &["//llvm/lib/Support", "--all"])),
    Job { exit_code: 1, ..job("gn-check", "`gn check` of LLVM, which has faults", |run| query(run, "check", &[])) },
    job("gn-format", "`gn format --dry-run` of LLVM's GN files", format),
];

const fn job(name: &'static str, about: &'static str, prepare: fn(&Run) -> Result<Command>) -> Job {
    Job { name, about, warm: "none (kiln gn keeps nothing between runs)", runs: 20, exit_code: 0, prepare }
}

fn llvm<'a>(run: &Run<'a>) -> Result<Llvm<'a>> {
    Llvm::mirror(run.world, &run.world.path("ROCM_SOURCE"), run.directory.clone())
}

fn generate(run: &Run, is_new: bool) -> Result<Command> {
    let tree = llvm(run)?;
    if is_new {
        empty(&tree.out(run.side))?;
    }
    Ok(tree.generate(run.side, ALL_TARGETS))
}

fn query(run: &Run, name: &str, words: &[&str]) -> Result<Command> {
    let tree = llvm(run)?;
    if run.index == 0 {
        tree.generate(run.side, ALL_TARGETS).read()?;
    }
    let mut command = tree.gn(run.side, name, &tree.out(run.side));
    command.args(words);
    Ok(command)
}

fn synthetic(run: &Run, modules: usize) -> Result<Command> {
    if run.index == 0 {
        write_synthetic(&run.directory, modules)?;
    }
    let mut command = run.tool("gn");
    command.args(["gen", "out"]);
    Ok(command)
}

fn format(run: &Run) -> Result<Command> {
    let mut command = run.tool("gn");
    command.args(["format", "--dry-run"]).args(gn_files(&run.world.path("ROCM_SOURCE").join(GN_FILES))?);
    Ok(command)
}
