//! One `CMakeLists.txt` and what it declared.

use std::sync::Arc;

use kiln_base::{HashMap, IndexMap, Str, define_id};
use kiln_cmake_base::{Moment, Policies, Trace};

use crate::{CustomCommand, GeneratedFile, InstallRule, Properties, SourceFiles, TargetId, Test};

define_id!(
    /// Directories are numbered in the order in which they were entered, so a parent comes before its children.
    pub struct DirectoryId
);

#[derive(Debug, Default)]
pub struct Directory {
    pub source_dir: Str,
    pub binary_dir: Str,
    pub parent: Option<DirectoryId>,
    pub children: Vec<DirectoryId>,
    /// The name that the latest `project` here or above gave.
    pub project_name: Str,
    /// `INCLUDE_DIRECTORIES`, `COMPILE_OPTIONS`, `LINK_OPTIONS`, `LINK_DIRECTORIES` and `LINK_LIBRARIES` are copied
    /// into targets by the commands. `COMPILE_DEFINITIONS` is not: the generator adds it to each target here.
    pub properties: Properties,
    /// What `add_definitions` gave that is no `-D`, as command-line text.
    pub definition_flags: Vec<Str>,
    /// What `include_directories(SYSTEM)` gave, here and above.
    pub system_includes: Vec<Str>,
    /// The targets built here, in order of creation.
    pub targets: Vec<TargetId>,
    /// The imported targets created here.
    pub imported_targets: Vec<TargetId>,
    /// Names of imported targets, and of their aliases, that are visible here but not everywhere.
    pub local_names: Arc<HashMap<Str, TargetId>>,
    pub sources: SourceFiles,
    /// The custom commands with outputs.
    pub commands: Vec<CustomCommand>,
    pub generated_files: Vec<GeneratedFile>,
    pub install_rules: Vec<InstallRule>,
    pub tests: IndexMap<Str, Test>,
    /// When the directory ended; [`Model::variable`](crate::Model::variable) reads its variables as of then.
    pub end: Moment,
    /// As they stood at the end.
    pub policies: Policies,
    /// Names the `CMakeLists.txt`, for diagnostics about the directory as a whole.
    pub origin: Trace,
}
