//! `kiln ctest` beside CTest.

use std::process::Command;

use anyhow::Result;

use super::{Job, Run};

pub(super) const JOBS: &[Job] = &[Job {
    name: "ctest-trivial",
    about: "ctest, 5,000 tests that do nothing",
    warm: "none",
    runs: 3,
    exit_code: 0,
    prepare: trivial,
}];

fn trivial(run: &Run) -> Result<Command> {
    let test =
        |number| format!("add_test(t{number} /bin/true)\nset_tests_properties(t{number} PROPERTIES TIMEOUT 60)\n");
    fs_err::write(run.directory.join("CTestTestfile.cmake"), String::from_iter((0..5000).map(test)))?;
    let mut command = run.tool("ctest");
    command.arg("-j");
    Ok(command)
}
