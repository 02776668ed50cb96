//! Installing many files.

use std::process::Command;

use anyhow::Result;

use super::{Job, Run};
use crate::process::CommandExt;
use crate::world::empty;

const INSTALL: Job = Job {
    name: "install-files",
    about: "install 20,000 files of 4 kB, from 200 rules, into an empty prefix",
    warm: "none",
    runs: 5,
    exit_code: 0,
    prepare: |run| empty(&run.directory.join("prefix")).and_then(|()| install(run)),
};

pub(super) const JOBS: &[Job] = &[
    INSTALL,
    Job { name: "install-files-again", about: "the same when all are up to date", prepare: install, ..INSTALL },
];

/// Half of the directories are installed whole, and half by listing their files.
const PROJECT: &str = "
cmake_minimum_required(VERSION 4.0)
project(Many NONE)
foreach(number RANGE 0 198 2)
  install(DIRECTORY files/${number} DESTINATION share)
  math(EXPR number \"${number} + 1\")
  file(GLOB files files/${number}/*)
  install(FILES ${files} DESTINATION include/${number})
endforeach()
";

fn install(run: &Run) -> Result<Command> {
    if run.index == 0 {
        for directory in (0..200).map(|number| run.directory.join(format!("files/{number}"))) {
            fs_err::create_dir_all(&directory)?;
            (0..100).try_for_each(|number| fs_err::write(directory.join(format!("{number}.h")), [b'x'; 4000]))?;
        }
        fs_err::write(run.directory.join("CMakeLists.txt"), PROJECT)?;
        run.tool("cmake").args(["-S", ".", "-B", "build", "-G", "Ninja"]).read()?;
    }
    let mut command = run.tool("cmake");
    command.args(["--install", "build", "--prefix", "prefix"]);
    Ok(command)
}
