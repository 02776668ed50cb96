//! Turns the variables that a declaration's block set into a target, config, toolchain or pool.

mod reader;
mod target;
mod toolchain;

use kiln_gn_model::{Config, Definition, Pool, Role, Value};
use kiln_gn_syntax::ast::{Block, Call};
use kiln_gn_syntax::{Result, bail};
use reader::declare;
pub(crate) use target::target;
pub(crate) use toolchain::{Tools, tool, toolchain};

use crate::interpreter::Interpreter;

pub(crate) fn config(interpreter: &mut Interpreter, call: &Call, arguments: &[Value], block: &Block) -> Result<()> {
    declare(interpreter, &arguments[0], call, block, b"config", |reader, label| {
        reader.unique_references("configs", Role::Config)?;
        let (flags, visibility) = (reader.flags()?, reader.visibility()?);
        Ok(Definition::Config(Config { label, origin: call.head, flags, configs: Vec::new(), visibility }))
    })
}

pub(crate) fn pool(interpreter: &mut Interpreter, call: &Call, arguments: &[Value], block: &Block) -> Result<()> {
    declare(interpreter, &arguments[0], call, block, b"pool", |reader, label| {
        let value = reader.required("depth")?;
        let Ok(depth) = u32::try_from(value.integer()?) else { bail!(value.origin, "This is no depth for a pool.") };
        let is_default = label.toolchain == reader.layout().default_toolchain;
        if label.name() == b"console" && !(is_default && label.location() == b"//" && depth == 1) {
            bail!(
                call.head,
                "The console pool must have depth 1, and be declared in //BUILD.gn for the default toolchain."
            );
        }
        Ok(Definition::Pool(Pool { label, origin: call.head, depth }))
    })
}
