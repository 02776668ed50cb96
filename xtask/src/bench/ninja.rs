//! The engine's own time: reading graphs, finding nothing to do, and starting commands.

use std::fmt::Write;
use std::process::Command;

use anyhow::Result;

use super::{Job, Run};
use crate::process::CommandExt;
use crate::projects;
use crate::world::{Side, empty};

const SNAPSHOT: &str = "the graph's snapshot";

#[rustfmt::skip]
pub(super) const JOBS: &[Job] = &[
    job("ninja-dry", "`ninja -n count` on CMake's manifest of the ROCm tree", SNAPSHOT, 20, |run| dry(run, true)),
    job("ninja-dry-cold", "the same, making the snapshot", "none", 10, |run| dry(run, false)),
    job("ninja-idle", "an idle build of `count` in that tree, with its real headers", SNAPSHOT, 20, idle_rocm),
    job("ninja-idle-headers", "an idle build of 5,000 objects with 300 of 6,000 headers each", SNAPSHOT, 10, idle_headers),
    job("ninja-trivial", "build 50,000 steps that run `touch`", "none", 1, trivial),
    job("ninja-50k", "`ninja -n` on 50,000 steps", "none", 5, |run| scale(run, 50_000)),
    job("ninja-500k", "`ninja -n` on 500,000 steps", "none", 3, |run| scale(run, 500_000)),
];

const fn job(
    name: &'static str,
    about: &'static str,
    warm: &'static str,
    runs: usize,
    prepare: fn(&Run) -> Result<Command>,
) -> Job {
    Job { name, about, warm, runs, exit_code: 0, prepare }
}

fn ninja(run: &Run, arguments: &[&str]) -> Command {
    let mut command = run.tool("ninja");
    command.args(arguments);
    command
}

/// Both sides work in one directory that the reference CMake configured, and that is kept from run to run.
fn in_rocm(run: &Run, name: &str, arguments: &[&str]) -> Result<Command> {
    let directory = run.world.directory(name)?;
    if !directory.join("build.ninja").exists() {
        projects::ROCM.configure(run.world, Side::Peer, &directory).read()?;
    }
    let mut command = ninja(run, arguments);
    command.current_dir(directory);
    Ok(command)
}

fn dry(run: &Run, keeps_snapshot: bool) -> Result<Command> {
    if !keeps_snapshot {
        empty(&run.world.directory("ninja-rocm")?.join(".kiln"))?;
    }
    in_rocm(run, "ninja-rocm", &["-n", "count"])
}

/// The untimed run does the building.
fn idle_rocm(run: &Run) -> Result<Command> {
    in_rocm(run, "ninja-rocm-built", &["count"])
}

fn idle_headers(run: &Run) -> Result<Command> {
    if run.index == 0 {
        let header = |number: usize| format!("include/part{}/header_{number}.h", number % 60);
        (0..60).try_for_each(|part| fs_err::create_dir_all(run.directory.join(format!("include/part{part}"))))?;
        (0..6000).try_for_each(|number| fs_err::write(run.directory.join(header(number)), ""))?;
        let mut manifest =
            "rule cc\n  command = cp $in $out.d && touch $out && : $flags\n  depfile = $out.d\n  deps = gcc\n"
                .to_owned();
        let rng = &mut fastrand::Rng::with_seed(1);
        for unit in 0..5000 {
            let headers = Vec::from_iter((0..300).map(|_| header(rng.usize(..6000))));
            fs_err::write(run.directory.join(format!("{unit}.c")), format!("{unit}.o: {}\n", headers.join(" ")))?;
            writeln!(
                manifest,
                "build {unit}.o: cc {unit}.c\n  flags = {}",
                format!("-Iinclude/part{} ", unit / 50).repeat(40)
            )?;
        }
        fs_err::write(run.directory.join("build.ninja"), manifest)?;
    }
    Ok(ninja(run, &[]))
}

/// Each step needs two earlier ones.
fn write_steps(run: &Run, count: usize) -> Result<()> {
    empty(&run.directory)?;
    let mut manifest = "rule touch\n  command = touch $out\nbuild 0/0: touch\n".to_owned();
    let name = |step: usize| format!("{}/{step}", step / 1000);
    (1..count)
        .try_for_each(|step| writeln!(manifest, "build {}: touch {} {}", name(step), name(step / 2), name(step / 3)))?;
    Ok(fs_err::write(run.directory.join("build.ninja"), manifest)?)
}

fn trivial(run: &Run) -> Result<Command> {
    write_steps(run, 50_000).map(|()| ninja(run, &[]))
}

fn scale(run: &Run, count: usize) -> Result<Command> {
    write_steps(run, count).map(|()| ninja(run, &["-n"]))
}
