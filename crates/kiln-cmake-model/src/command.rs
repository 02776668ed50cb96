//! Things that a project asks to be run or written: custom commands, tests and `file(GENERATE)`.

use kiln_base::Str;
use kiln_cmake_base::{Policies, Trace};

use crate::Properties;

/// What `add_custom_command` or `add_custom_target` said.
#[derive(Clone, Debug, Default)]
pub struct CustomCommand {
    /// Absolute and normalized, except those that hold a generator expression, which stand as written.
    /// A custom target's command has none.
    pub outputs: Vec<Str>,
    /// Like `outputs`.
    pub byproducts: Vec<Str>,
    /// Targets and files, as written.
    pub depends: Vec<Str>,
    pub main_dependency: Option<Str>,
    pub lines: Vec<Vec<Str>>,
    /// As written.
    pub working_directory: Option<Str>,
    pub comment: Option<Str>,
    /// As written.
    pub depfile: Option<Str>,
    pub job_pool: Option<Str>,
    pub verbatim: bool,
    pub uses_terminal: bool,
    pub expand_lists: bool,
    pub codegen: bool,
    pub depends_explicit_only: bool,
    pub policies: Policies,
    pub origin: Trace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildEvent {
    PreBuild,
    PreLink,
    PostBuild,
}

#[derive(Debug, Default)]
pub struct Test {
    pub command: Vec<Str>,
    /// Written without `NAME`, so neither target names nor generator expressions are replaced.
    pub is_literal: bool,
    pub configurations: Vec<Str>,
    /// Targets and files, as written.
    pub build_depends: Vec<Str>,
    pub expand_lists: bool,
    pub properties: Properties,
    pub policies: Policies,
    pub origin: Trace,
}

#[derive(Debug)]
pub enum GeneratedFileBody {
    Content(Str),
    /// A path, as written.
    Input(Str),
}

/// What `file(GENERATE)` said.
#[derive(Debug)]
pub struct GeneratedFile {
    pub output: Str,
    pub body: GeneratedFileBody,
    pub condition: Option<Str>,
    pub target: Option<Str>,
    /// The line ending to write, when one was chosen.
    pub newline: Option<&'static str>,
    /// `None` takes the input's permissions, or the default for content.
    pub mode: Option<u32>,
    pub policies: Policies,
    pub origin: Trace,
}
