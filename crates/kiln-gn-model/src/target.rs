//! Targets.

use kiln_base::Str;
use kiln_gn_syntax::Span;

use crate::{
    ConfigId, Conversion, FlagOwner, Flags, Label, LabelPattern, Members, Pattern, PoolId, TargetId, ToolKind,
    ToolchainId, Value, Visibility, named_enum,
};

named_enum! {
    pub enum TargetKind {
        Group = "group",
        Executable = "executable",
        SharedLibrary = "shared_library",
        LoadableModule = "loadable_module",
        StaticLibrary = "static_library",
        SourceSet = "source_set",
        Action = "action",
        ActionForeach = "action_foreach",
        Copy = "copy",
        GeneratedFile = "generated_file",
    }
}

impl TargetKind {
    /// Whether it compiles sources.
    pub fn is_binary(self) -> bool {
        (Self::Executable..=Self::SourceSet).contains(&self)
    }

    pub fn is_action(self) -> bool {
        matches!(self, Self::Action | Self::ActionForeach)
    }

    /// Whether it lists its own outputs, which dependents may include and so must wait for.
    pub fn generates_files(self) -> bool {
        self >= Self::Action
    }

    pub fn linker(self) -> Option<ToolKind> {
        match self {
            Self::Executable => Some(ToolKind::Link),
            Self::SharedLibrary => Some(ToolKind::Solink),
            Self::LoadableModule => Some(ToolKind::SolinkModule),
            Self::StaticLibrary => Some(ToolKind::Alink),
            _ => None,
        }
    }
}

/// A resolved path, and where a build file names it.
#[derive(Clone, Debug)]
pub struct File {
    pub path: Str,
    pub origin: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DependencyKind {
    Public,
    Private,
    Data,
}

#[derive(Clone, Copy, Debug)]
pub struct Dependency {
    pub target: TargetId,
    pub kind: DependencyKind,
    pub origin: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct UsedConfig {
    pub config: ConfigId,
    pub origin: Span,
}

#[derive(Debug, Default)]
pub struct Action {
    pub script: Str,
    pub arguments: Vec<Pattern>,
    pub depfile: Pattern,
    pub response_file: Vec<Pattern>,
    pub mnemonic: Option<Str>,
}

#[derive(Debug)]
pub struct GeneratedFile {
    pub contents: Contents,
    pub conversion: Conversion,
}

#[derive(Debug)]
pub enum Contents {
    Value(Value),
    Metadata(crate::MetadataWalk),
}

#[derive(Debug)]
pub struct Target {
    pub label: Label,
    pub kind: TargetKind,
    /// The call that declared it.
    pub origin: Span,
    /// The outermost call that led there, which is in the target's own build file.
    pub invocation: Span,
    pub toolchain: ToolchainId,
    pub sources: Vec<File>,
    /// Where the list of sources was first assigned.
    pub sources_origin: Option<Span>,
    /// Without this list, all headers among the sources are public.
    pub public: Option<Vec<File>>,
    pub flags: Flags,
    pub data: Vec<Str>,
    pub metadata: Option<std::sync::Arc<Members>>,
    pub write_runtime_deps: Option<Str>,
    pub pool: Option<PoolId>,

    /// Public ones first, then private ones, then data.
    pub deps: Vec<Dependency>,
    /// Once resolved, these three also hold what dependencies add.
    pub configs: Vec<UsedConfig>,
    pub public_configs: Vec<UsedConfig>,
    pub all_dependent_configs: Vec<UsedConfig>,

    pub visibility: Visibility,
    pub testonly: bool,
    pub assert_no_deps: Vec<LabelPattern>,
    pub check_includes: bool,
    pub friends: Vec<LabelPattern>,
    pub allow_circular_includes_from: Vec<TargetId>,

    pub complete_static_lib: bool,
    pub output_name: Option<Str>,
    pub output_dir: Option<Str>,
    pub output_extension: Option<Str>,
    pub output_prefix_override: bool,
    pub output_patterns: Vec<Pattern>,
    pub action: Option<Box<Action>>,
    pub generated_file: Option<Box<GeneratedFile>>,

    // The rest is filled by resolving. Its paths start at the build directory.
    /// The files that linking, or the action or copy, makes.
    pub outputs: Vec<Str>,
    /// What a dependent waits for. A target with nothing to do may have none.
    pub dependency_output: Option<Str>,
    /// What a dependent links.
    pub link_output: Option<Str>,
    /// The targets that must be built before any step of this one runs.
    pub hard_deps: Vec<TargetId>,
    /// The libraries that pass through this one although it is final.
    pub forwarded_libraries: Vec<TargetId>,
    /// Whatever gives this target values of [`Flag::INHERITED`](crate::Flag::INHERITED), in order.
    pub link_settings: Vec<FlagOwner>,
}

impl Target {
    pub fn new(label: Label, kind: TargetKind, origin: Span) -> Target {
        Target {
            label,
            kind,
            origin,
            invocation: origin,
            toolchain: kiln_base::Id::new(0),
            sources: Vec::new(),
            sources_origin: None,
            public: None,
            flags: Flags::default(),
            data: Vec::new(),
            metadata: None,
            write_runtime_deps: None,
            pool: None,
            deps: Vec::new(),
            configs: Vec::new(),
            public_configs: Vec::new(),
            all_dependent_configs: Vec::new(),
            visibility: Visibility::default(),
            testonly: false,
            assert_no_deps: Vec::new(),
            check_includes: true,
            friends: Vec::new(),
            allow_circular_includes_from: Vec::new(),
            complete_static_lib: false,
            output_name: None,
            output_dir: None,
            output_extension: None,
            output_prefix_override: false,
            output_patterns: Vec::new(),
            action: None,
            generated_file: None,
            outputs: Vec::new(),
            dependency_output: None,
            link_output: None,
            hard_deps: Vec::new(),
            forwarded_libraries: Vec::new(),
            link_settings: Vec::new(),
        }
    }

    /// Whether libraries stop here, instead of passing on to dependents.
    pub fn is_final(&self) -> bool {
        match self.kind {
            TargetKind::Group | TargetKind::SourceSet | TargetKind::GeneratedFile => false,
            TargetKind::StaticLibrary => self.complete_static_lib,
            _ => true,
        }
    }

    /// Public and private dependencies.
    pub fn linked_deps(&self) -> &[Dependency] {
        &self.deps[..self.deps.partition_point(|dependency| dependency.kind != DependencyKind::Data)]
    }

    pub fn data_deps(&self) -> &[Dependency] {
        &self.deps[self.linked_deps().len()..]
    }
}
