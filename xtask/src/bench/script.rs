//! Scripts and `cmake -E`, with no project around them.

use std::process::Command;

use anyhow::Result;

use super::{Job, Run};

pub(super) const JOBS: &[Job] = &[
    Job {
        name: "script-text",
        about: "cmake -P: 20,000 rounds of calls, lists, regexes and paths",
        warm: "none",
        runs: 5,
        exit_code: 0,
        prepare: text,
    },
    Job {
        name: "script-tool",
        about: "cmake -E copy_if_different",
        warm: "none",
        runs: 50,
        exit_code: 0,
        prepare: tool,
    },
];

const SCRIPT: &str = r#"
function(add_source)
  cmake_parse_arguments(arg "GENERATED" "PATH" "FLAGS" ${ARGN})
  get_filename_component(stem "${arg_PATH}" NAME_WE)
  string(REGEX REPLACE "^file([0-9]+)$" "unit_\\1" unit "${stem}")
  list(REMOVE_DUPLICATES arg_FLAGS)
  list(JOIN arg_FLAGS " " flags)
  if(unit MATCHES "7$" OR NOT arg_GENERATED)
    set(line "${unit} ${flags}" PARENT_SCOPE)
  endif()
endfunction()
foreach(index RANGE 20000)
  math(EXPR group "${index} % 97")
  add_source(PATH "src/${group}/file${index}.cpp" FLAGS -O2 -DGROUP=${group} -O2)
  string(APPEND text "${line}\n")
endforeach()
file(WRITE out.txt "${text}")
"#;

fn text(run: &Run) -> Result<Command> {
    fs_err::write(run.directory.join("main.cmake"), SCRIPT)?;
    let mut command = run.tool("cmake");
    command.args(["-P", "main.cmake"]);
    Ok(command)
}

fn tool(run: &Run) -> Result<Command> {
    fs_err::write(run.directory.join("in"), SCRIPT)?;
    let mut command = run.tool("cmake");
    command.args(["-E", "copy_if_different", "in", "out"]);
    Ok(command)
}
