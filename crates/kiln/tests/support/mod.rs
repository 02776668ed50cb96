//! What every command-line test is built on: a [`Sandbox`] to run programs in, and [`run_cases`] for case files.
//!
//! A case file is a transcript followed by the files that it starts with:
//!
//! ```text
//! # A comment says what the case shows.
//! $ ninja -n out                       a shell command, run in a temporary directory
//! > && cat out                         more lines of that command
//! | [1/1] touch <DIR>/out              its output, both streams together
//! ? 1                                  its exit code, unless 0
//! % ninja missing                      a command whose output is in kiln's own words
//! -- build.ninja --
//! the file's content
//! ```
//!
//! Tools are called by their usual names. These variables change how cases run:
//!
//! | variable | effect |
//! | --- | --- |
//! | `KILN_TEST_CASE=text` | run only the cases whose path contains the text |
//! | `KILN_TEST_RECORD=1` | write the answers into the case files instead of comparing |
//! | `KILN_TEST_REFERENCE=1` | run the reference tools of `$KILN_CORPUS`; of a `%` command only the exit code counts, and a case with the line `# kiln only` is skipped |
//!
//! To write a case, record it under the reference, then once more under kiln if it has `%` commands, and read the diff.

// Each test binary uses its own part of this module.
#![allow(dead_code, unused_imports)]

mod case;
mod sandbox;

pub(crate) use case::run_cases;
pub(crate) use sandbox::{Outcome, Sandbox};

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0")
}

/// Whether the reference tools are running in kiln's place.
pub(crate) fn under_reference() -> bool {
    is_set("KILN_TEST_REFERENCE")
}
