//! Turns a finished CMake model into a build graph, and into the files that go with it.
//!
//! Every question about a target (its sources, its libraries, its file name) is a pure function of the model, so
//! answers are remembered once and targets are worked on in parallel. A bad value is recorded as a diagnostic and
//! gives an empty answer, so that one run reports every fault.
//!
//! - `genex` evaluates generator expressions;
//! - `resolve` answers the questions about one target;
//! - `link` orders libraries and directories into a link line;
//! - `steps` writes the graph, and `files` what is not in it.
//!
//! Knows nothing of the interpreter, and runs no command.

mod components;
mod disk;
mod files;
mod generator;
mod genex;
mod link;
mod memo;
mod queries;
mod resolve;
mod shell;
mod steps;
mod view;

pub use files::SideFile;
pub use generator::{Generated, Generator, SideFiles};
pub use genex::for_export;
pub use resolve::{Artifact, ObjectFile, imported_location};

/// Where a target's files are used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tree {
    Build,
    Install,
}
