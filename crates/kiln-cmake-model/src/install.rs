//! What `install` and `export` said.

use kiln_base::{IndexMap, Str};
use kiln_cmake_base::Trace;

use crate::{DirectoryId, TargetId};

#[derive(Debug)]
pub struct InstallRule {
    pub action: InstallAction,
    pub placement: Placement,
    /// How many of the directory's children are installed before this rule.
    pub children_before: usize,
    pub origin: Trace,
}

/// Where and when a rule installs.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    /// Relative to the prefix, or absolute. May hold generator expressions.
    pub destination: Str,
    pub permissions: Vec<Str>,
    /// None means all.
    pub configurations: Vec<Str>,
    /// `None` runs with every component.
    pub component: Option<Str>,
    pub is_excluded_from_all: bool,
    pub is_optional: bool,
    /// `ALWAYS`, `LAZY`, `NEVER` or empty.
    pub message_level: Str,
}

/// Paths are absolute, unless they hold a generator expression.
#[derive(Debug)]
pub enum InstallAction {
    /// A program or library, built or imported, without a shared library's name link.
    Binary(TargetId),
    NameLink(TargetId),
    Objects(TargetId),
    FileSet(TargetId, Str),
    /// The project's shared libraries that these targets need in order to run.
    NeededLibraries(Vec<TargetId>),
    /// Whatever libraries the members of a set turn out to need, with options of `file(GET_RUNTIME_DEPENDENCIES)`.
    RuntimeDependencies {
        set: Str,
        options: Vec<(Str, Vec<Str>)>,
    },
    Files {
        files: Vec<Str>,
        are_programs: bool,
        new_name: Option<Str>,
    },
    /// `options` are words for `file(INSTALL)`.
    Directories {
        directories: Vec<Str>,
        options: Vec<Str>,
    },
    Code {
        text: Str,
        has_expressions: bool,
    },
    Export(ExportFile),
}

/// A file that imports targets into another project.
#[derive(Clone, Debug)]
pub struct ExportFile {
    pub members: ExportMembers,
    /// A bare name when installed, else absolute.
    pub file: Str,
    pub namespace: Str,
    pub directory: DirectoryId,
    pub origin: Trace,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExportMembers {
    Set(Str),
    Targets(Vec<TargetId>),
}

/// What `install(TARGETS … EXPORT)` said of one target.
#[derive(Clone, Debug)]
pub struct ExportedTarget {
    pub target: TargetId,
    /// Of its binary or objects, if they are installed.
    pub placement: Option<Placement>,
    /// From `INCLUDES DESTINATION`.
    pub includes: Vec<Str>,
    /// The destination of each file set.
    pub file_sets: IndexMap<Str, Str>,
}

/// Something that must be built before a component can be installed.
#[derive(Debug)]
pub struct InstallNeed {
    pub component: Str,
    pub is_in_full_install: bool,
    pub directory: DirectoryId,
    /// A target's name or a file, perhaps with generator expressions. Empty only declares the component.
    pub item: Str,
    /// From `BUILD_DEPENDS`. Otherwise a file counts only if the build produces it.
    pub is_explicit: bool,
    pub origin: Trace,
}
