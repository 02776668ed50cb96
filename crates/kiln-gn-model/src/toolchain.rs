//! Toolchains, their tools, and pools.

use std::sync::Arc;

use kiln_base::Str;
use kiln_gn_syntax::Span;

use crate::{Label, Members, Pattern, PoolId, TargetId, ToolchainLabel, named_enum};

named_enum! {
    pub enum ToolKind {
        Cc = "cc",
        Cxx = "cxx",
        Objc = "objc",
        Objcxx = "objcxx",
        Rc = "rc",
        Asm = "asm",
        Alink = "alink",
        Solink = "solink",
        SolinkModule = "solink_module",
        Link = "link",
        Stamp = "stamp",
        Copy = "copy",
        Action = "action",
    }
}

impl ToolKind {
    pub fn is_compiler(self) -> bool {
        self <= Self::Asm
    }

    pub fn is_linker(self) -> bool {
        (Self::Alink..=Self::Link).contains(&self)
    }
}

named_enum! {
    pub enum PrecompiledStyle {
        None = "",
        Gcc = "gcc",
        Msvc = "msvc",
    }
}

#[derive(Debug)]
pub struct Tool {
    pub kind: ToolKind,
    pub origin: Span,
    pub command: Pattern,
    pub command_launcher: Str,
    pub description: Pattern,
    pub depfile: Pattern,
    pub deps_format: Str,
    pub rspfile: Pattern,
    pub rspfile_content: Pattern,
    pub restat: bool,
    pub pool: Option<PoolId>,
    pub outputs: Vec<Pattern>,
    pub runtime_outputs: Vec<Pattern>,
    pub link_output: Pattern,
    pub depend_output: Pattern,
    pub default_output_dir: Pattern,
    pub default_output_extension: Str,
    pub output_prefix: Str,
    pub lib_switch: Str,
    pub lib_dir_switch: Str,
    pub framework_switch: Str,
    pub weak_framework_switch: Str,
    pub framework_dir_switch: Str,
    pub precompiled_style: PrecompiledStyle,
}

#[derive(Debug)]
pub struct Toolchain {
    pub label: ToolchainLabel,
    pub origin: Span,
    pub tools: Vec<Tool>,
    pub arguments: Arc<Members>,
    pub propagates_configs: bool,
    pub deps: Vec<TargetId>,
}

impl Toolchain {
    pub fn tool(&self, kind: ToolKind) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.kind == kind)
    }
}

#[derive(Debug)]
pub struct Pool {
    pub label: Label,
    pub origin: Span,
    pub depth: u32,
}
