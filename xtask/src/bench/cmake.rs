//! Configuring real projects, and the small commands that builds run thousands of times.

use std::process::Command;

use anyhow::Result;

use super::{Job, Run};
use crate::process::CommandExt;
use crate::projects::{self, Project};
use crate::world::{Side, empty};

const NOTHING: &str = "none (the module library is installed)";
const CHECKS: &str = "compiler checks";

/// Two jobs that configure a new directory: with nothing remembered, and with what the last run left.
macro_rules! new_directory {
    ($name:literal, $about:literal, $project:expr) => {
        [
            job(concat!($name, "-cold"), concat!("configure ", $about), NOTHING, |run| fresh(run, &$project, true)),
            job(concat!($name, "-warm"), concat!("configure ", $about, " in a second directory"), CHECKS, |run| {
                fresh(run, &$project, false)
            }),
        ]
    };
}

pub(super) const JOBS: &[Job] = &[
    job("cmake-rocm-again", "configure the ROCm tree again after an option changed", "the build directory", again),
    Job { runs: 200, ..job("cmake-touch", "`cmake -E touch`", NOTHING, touch) },
    Job { runs: 200, ..job("cmake-script", "a small `cmake -P` script", NOTHING, script) },
];

pub(super) const NEW_DIRECTORIES: &[Job] = [
    new_directory!("cmake-rocm", "the ROCm tree", projects::ROCM),
    new_directory!("cmake-runtimes", "LLVM's runtimes", projects::RUNTIMES),
    new_directory!("cmake-curl", "curl", projects::CURL),
    new_directory!("cmake-libarchive", "libarchive", projects::LIBARCHIVE),
    new_directory!("cmake-sdl", "SDL", projects::SDL),
    new_directory!("cmake-example", "examples/greet", projects::EXAMPLE),
]
.as_flattened();

const fn job(name: &'static str, about: &'static str, warm: &'static str, prepare: fn(&Run) -> Result<Command>) -> Job {
    Job { name, about, warm, runs: 3, exit_code: 0, prepare }
}

fn fresh(run: &Run, project: &Project, forget: bool) -> Result<Command> {
    if forget && run.side == Side::Kiln {
        run.world.command(run.side, &run.world.kiln).args(["cache", "clear"]).read()?;
    }
    empty(&run.directory)?;
    Ok(project.configure(run.world, run.side, &run.directory.join(run.index.to_string())))
}

fn again(run: &Run) -> Result<Command> {
    if run.index == 0 {
        return Ok(projects::ROCM.configure(run.world, run.side, &run.directory));
    }
    let mut command = run.tool("cmake");
    command.arg(format!("-DLLVM_ENABLE_ASSERTIONS={}", run.index % 2)).arg(&run.directory);
    Ok(command)
}

fn touch(run: &Run) -> Result<Command> {
    let mut command = run.tool("cmake");
    command.args(["-E", "touch", "stamp"]);
    Ok(command)
}

fn script(run: &Run) -> Result<Command> {
    let text = "string(TOUPPER \"${NAME}\" upper)\nfile(WRITE version.h \"#define ${upper} 1\\n\")\n";
    fs_err::write(run.directory.join("script.cmake"), text)?;
    let mut command = run.tool("cmake");
    command.args(["-DNAME=version", "-P", "script.cmake"]);
    Ok(command)
}
