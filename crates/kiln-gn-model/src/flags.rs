//! The settings that targets and configs share.

use kiln_base::Str;
use kiln_gn_syntax::Span;

use crate::{ConfigId, Label, TargetId, UsedConfig, Visibility, named_enum};

named_enum! {
    pub enum Flag {
        Arflags = "arflags",
        Asmflags = "asmflags",
        Cflags = "cflags",
        CflagsC = "cflags_c",
        CflagsCc = "cflags_cc",
        CflagsObjc = "cflags_objc",
        CflagsObjcc = "cflags_objcc",
        Defines = "defines",
        FrameworkDirs = "framework_dirs",
        Frameworks = "frameworks",
        IncludeDirs = "include_dirs",
        Inputs = "inputs",
        Ldflags = "ldflags",
        LibDirs = "lib_dirs",
        Libs = "libs",
        PrecompiledHeader = "precompiled_header",
        PrecompiledSource = "precompiled_source",
        Rustenv = "rustenv",
        Rustflags = "rustflags",
        Swiftflags = "swiftflags",
        WeakFrameworks = "weak_frameworks",
    }
}

impl Flag {
    /// Those that pass from dependencies to the target that links them.
    pub const INHERITED: [Flag; 5] =
        [Flag::Libs, Flag::LibDirs, Flag::Frameworks, Flag::WeakFrameworks, Flag::FrameworkDirs];

    pub fn holds_directories(self) -> bool {
        matches!(self, Self::FrameworkDirs | Self::IncludeDirs | Self::LibDirs)
    }

    /// Whether only the first of equal values counts.
    pub fn is_unique(self) -> bool {
        self.holds_directories() || matches!(self, Self::Defines | Self::Libs | Self::Frameworks | Self::WeakFrameworks)
    }
}

/// The values of the few flags that are set. Paths are resolved, and a library is a path when it holds a slash.
#[derive(Clone, Debug, Default)]
pub struct Flags(Vec<(Flag, Vec<Str>)>);

impl Flags {
    pub fn get(&self, flag: Flag) -> &[Str] {
        self.0.iter().find(|(known, _)| *known == flag).map_or(&[], |(_, values)| values)
    }

    pub(crate) fn has_inherited(&self) -> bool {
        self.0.iter().any(|(flag, _)| Flag::INHERITED.contains(flag))
    }

    pub fn append(&mut self, flag: Flag, values: Vec<Str>) {
        match self.0.iter_mut().find(|(known, _)| *known == flag) {
            Some((_, known)) => known.extend(values),
            None if values.is_empty() => {}
            None => self.0.push((flag, values)),
        }
    }

    pub fn append_all(&mut self, other: Flags) {
        other.0.into_iter().for_each(|(flag, values)| self.append(flag, values));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FlagOwner {
    Target(TargetId),
    Config(ConfigId),
}

#[derive(Debug)]
pub struct Config {
    pub label: Label,
    pub origin: Span,
    /// Once resolved, its own values and then those of `configs`.
    pub flags: Flags,
    pub configs: Vec<UsedConfig>,
    pub visibility: Visibility,
}
