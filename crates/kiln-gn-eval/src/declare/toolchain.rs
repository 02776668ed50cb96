//! Reads a toolchain and its tools.

use kiln_base::Str;
use kiln_gn_model::{
    Definition, DependencyKind, Named, Pattern, Placeholder, PrecompiledStyle, Reference, Role, Tool, ToolKind,
    Toolchain, ToolchainLabel, Value,
};
use kiln_gn_syntax::ast::{Block, Call};
use kiln_gn_syntax::{Error, Result, bail};

use super::reader::{Reader, declare};
use crate::interpreter::{FrameKind, Interpreter, Scope};

/// The tools of a toolchain so far, and the pools that they name.
#[derive(Default)]
pub(crate) struct Tools(Vec<Tool>, Vec<Reference>);

/// Toolchains often define these beside the rest. Only the targets that would use them are refused.
const UNUSED_TOOLS: [&str; 10] = [
    "compile_xcassets",
    "copy_bundle_data",
    "cxx_module",
    "rust_bin",
    "rust_cdylib",
    "rust_dylib",
    "rust_macro",
    "rust_rlib",
    "rust_staticlib",
    "swift",
];

pub(crate) fn toolchain(interpreter: &mut Interpreter, call: &Call, arguments: &[Value], block: &Block) -> Result<()> {
    interpreter.tools = Some(Tools::default());
    declare(interpreter, &arguments[0], call, block, b"toolchain", |reader, label| {
        let Tools(tools, pools) = reader.interpreter.tools.take().unwrap_or_default();
        reader.references = pools;
        reader.references("deps", Role::Dependency(DependencyKind::Private))?;
        Ok(Definition::Toolchain(Toolchain {
            label: ToolchainLabel::new(&label),
            origin: call.head,
            tools,
            arguments: reader.with("toolchain_args", |_, value| value.scope().cloned())?.unwrap_or_default(),
            propagates_configs: reader.boolean("propagates_configs")?.unwrap_or(false),
            deps: Vec::new(),
        }))
    })
}

pub(crate) fn tool(interpreter: &mut Interpreter, call: &Call, arguments: &[Value], block: &Block) -> Result<()> {
    let Some(Tools(mut tools, mut pools)) = interpreter.tools.take() else {
        bail!(call.head, "A tool belongs directly inside a toolchain.");
    };
    interpreter.enter(FrameKind::Plain, Scope::default(), block)?;
    let name = arguments[0].string()?;
    if UNUSED_TOOLS.iter().any(|unused| name == unused) {
        for setting in ["lib_switch", "lib_dir_switch", "command_launcher", "rust_sysroot"] {
            interpreter.read(interpreter.top(), setting.as_bytes());
        }
        interpreter.leave();
    } else {
        let kind = arguments[0].choice().map_err(|error| error.used_at(call.head))?;
        if let Some(first) = tools.iter().find(|tool| tool.kind == kind) {
            return Err(Error::at(call.head, format!("The tool {name} is defined twice."))
                .see(first.origin, "The first definition is here."));
        }
        let (tool, pool) = Reader::read(interpreter, call, |reader| reader.tool(kind))?;
        tools.push(tool);
        pools.extend(pool);
    }
    interpreter.tools = Some(Tools(tools, pools));
    Ok(())
}

/// Whether a placeholder may stand in the names of a tool's outputs.
fn in_outputs(kind: ToolKind, placeholder: Placeholder) -> bool {
    placeholder.is_of_target()
        || (placeholder.is_of_source() && kind.is_compiler() && placeholder != Placeholder::Source)
        || (placeholder.is_of_output() && kind.is_linker())
}

fn in_command(kind: ToolKind, placeholder: Placeholder) -> bool {
    in_outputs(kind, placeholder)
        || placeholder == Placeholder::Output
        || match kind {
            ToolKind::Alink => {
                matches!(placeholder, Placeholder::Arflags | Placeholder::Inputs | Placeholder::InputsNewline)
            }
            ToolKind::Copy => placeholder == Placeholder::Source,
            _ if kind.is_linker() => placeholder.is_of_linker(),
            _ => kind.is_compiler() && (placeholder.is_of_compiler() || placeholder == Placeholder::Source),
        }
}

impl Reader<'_, '_> {
    fn tool(&mut self, kind: ToolKind) -> Result<Tool> {
        let (in_command, in_outputs) = (|found| in_command(kind, found), |found| in_outputs(kind, found));
        if kind != ToolKind::Action {
            self.required("command")?;
        }
        if let Some(pool) = self.get("pool") {
            self.refer(&pool, Role::ToolPool(kind))?;
        }
        let mut text = |name, default: &str| Ok::<Str, Error>(self.string(name)?.unwrap_or_else(|| default.into()));
        // Read for its being used; only Swift would need it.
        text("swiftmodule_switch", "")?;
        let tool = Tool {
            kind,
            command_launcher: text("command_launcher", "")?,
            deps_format: text("depsformat", "")?,
            default_output_extension: text("default_output_extension", "")?,
            output_prefix: text("output_prefix", "")?,
            lib_switch: text("lib_switch", "-l")?,
            lib_dir_switch: text("lib_dir_switch", "-L")?,
            framework_switch: text("framework_switch", "-framework ")?,
            weak_framework_switch: text("weak_framework_switch", "-weak_framework ")?,
            framework_dir_switch: text("framework_dir_switch", "-F")?,
            origin: self.call,
            command: self.pattern("command", in_command)?,
            description: self.pattern("description", in_command)?,
            depfile: self.pattern("depfile", in_command)?,
            rspfile: self.pattern("rspfile", in_command)?,
            rspfile_content: self.pattern("rspfile_content", in_command)?,
            restat: self.boolean("restat")?.unwrap_or(false),
            pool: None,
            outputs: self.patterns("outputs", in_outputs)?,
            runtime_outputs: self.patterns("runtime_outputs", in_outputs)?,
            link_output: self.pattern("link_output", in_outputs)?,
            depend_output: self.pattern("depend_output", in_outputs)?,
            default_output_dir: self
                .pattern("default_output_dir", |found| in_outputs(found) && found != Placeholder::OutputDir)?,
            precompiled_style: self
                .with("precompiled_header_type", |_, value| value.choice())?
                .unwrap_or(PrecompiledStyle::None),
        };
        check(&tool)?;
        Ok(tool)
    }
}

fn check(tool: &Tool) -> Result<()> {
    let is_listed = |pattern: &Pattern| pattern.is_empty() || tool.outputs.contains(pattern);
    let fault = if tool.outputs.is_empty() && (tool.kind.is_compiler() || tool.kind.is_linker()) {
        "must list its outputs"
    } else if ![&tool.link_output, &tool.depend_output].into_iter().chain(&tool.runtime_outputs).all(is_listed) {
        "must take link_output, depend_output and runtime_outputs from among its outputs"
    } else if tool.link_output.is_empty() != tool.depend_output.is_empty() {
        "must set both link_output and depend_output, or neither"
    } else if !matches!(&tool.deps_format[..], b"" | b"gcc" | b"msvc") {
        "must have \"gcc\" or \"msvc\" as its depsformat"
    } else if !matches!(&tool.default_output_extension[..], [] | [b'.', ..]) {
        "must start default_output_extension with a dot"
    } else {
        return Ok(());
    };
    bail!(tool.origin, "The tool {} {fault}.", tool.kind.name())
}
