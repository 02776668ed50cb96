//! Targets, built and imported.

use kiln_base::{IndexMap, Str, define_id};
use kiln_cmake_base::{Policies, Trace};

use crate::{BuildEvent, CustomCommand, DirectoryId, Properties};

define_id!(
    /// Targets are numbered in order of creation. An alias is a second name, not a target.
    pub struct TargetId
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TargetKind {
    Executable,
    StaticLibrary,
    SharedLibrary,
    ModuleLibrary,
    ObjectLibrary,
    InterfaceLibrary,
    UnknownLibrary,
    Utility,
}

impl TargetKind {
    /// The value of the `TYPE` property.
    pub fn name(self) -> &'static str {
        match self {
            TargetKind::Executable => "EXECUTABLE",
            TargetKind::StaticLibrary => "STATIC_LIBRARY",
            TargetKind::SharedLibrary => "SHARED_LIBRARY",
            TargetKind::ModuleLibrary => "MODULE_LIBRARY",
            TargetKind::ObjectLibrary => "OBJECT_LIBRARY",
            TargetKind::InterfaceLibrary => "INTERFACE_LIBRARY",
            TargetKind::UnknownLibrary => "UNKNOWN_LIBRARY",
            TargetKind::Utility => "UTILITY",
        }
    }

    pub fn compiles_sources(self) -> bool {
        !matches!(self, TargetKind::InterfaceLibrary | TargetKind::UnknownLibrary | TargetKind::Utility)
    }
}

/// A target may be given libraries with scope keywords or without, never both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkSignature {
    Plain,
    Keyword,
}

/// What `target_sources(FILE_SET)` said. The sets' names are also listed in `HEADER_SETS`, `INTERFACE_HEADER_SETS`
/// and their like, and a header set's directories are added to the include properties.
#[derive(Debug)]
pub struct FileSet {
    /// `HEADERS`, `SOURCES` or `CXX_MODULES`.
    pub kind: Str,
    /// `PRIVATE`, `PUBLIC` or `INTERFACE`.
    pub scope: Str,
    /// The files are in `SOURCES` and the directories in `BASE_DIRS`: absolute, unless they start with a generator
    /// expression.
    pub properties: Properties,
}

#[derive(Debug)]
pub struct Target {
    pub name: Str,
    pub kind: TargetKind,
    pub directory: DirectoryId,
    pub is_imported: bool,
    /// Whether every directory can name it.
    pub is_global: bool,
    pub is_installed: bool,
    /// Holds `SOURCES` and the usage requirements too. In the link properties, names that another directory added
    /// stand between the items `::@(N)`, where N is that directory's id, and `::@`.
    pub properties: Properties,
    /// What `add_dependencies` gave, as written.
    pub dependencies: Vec<(Str, Trace)>,
    /// Include directories that were marked `SYSTEM` for this target's own sources.
    pub system_includes: Vec<Str>,
    pub file_sets: IndexMap<Str, FileSet>,
    pub events: Vec<(BuildEvent, CustomCommand)>,
    /// A custom target's commands and dependencies.
    pub utility: Option<Box<CustomCommand>>,
    pub link_signature: Option<(LinkSignature, Trace)>,
    /// As they stood at its creation.
    pub policies: Policies,
    pub origin: Trace,
}

impl Target {
    /// The file set and its property that `HEADER_SET_<name>`, `HEADER_DIRS` and their like stand for.
    pub fn file_set_property(name: &[u8]) -> Option<(&[u8], &'static str)> {
        let kinds = [("HEADER_", "HEADERS"), ("SOURCE_", "SOURCES"), ("CXX_MODULE_", "CXX_MODULES")];
        let (rest, default) =
            kinds.iter().find_map(|(prefix, set)| Some((name.strip_prefix(prefix.as_bytes())?, set)))?;
        let (rest, property) = match rest.strip_prefix(b"SET") {
            Some(rest) => (rest, "SOURCES"),
            None => (rest.strip_prefix(b"DIRS")?, "BASE_DIRS"),
        };
        Some((if rest.is_empty() { default.as_bytes() } else { rest.strip_prefix(b"_")? }, property))
    }
}
