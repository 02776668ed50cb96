//! Commands that do nothing here, or that are refused.

use kiln_base::Str;
use kiln_cmake_lang::{Interpreter, Result, abort};

fn name(interp: &Interpreter) -> Str {
    interp.trace().sites().next().map(|site| site.command().into()).unwrap_or_default()
}

pub(crate) fn refuse(interp: &mut Interpreter, _: &[Str]) -> Result {
    abort!("kiln does not support {}().", name(interp))
}

pub(crate) fn removed(interp: &mut Interpreter, _: &[Str]) -> Result {
    abort!("{}() was removed in CMake 4.0.", name(interp))
}

/// These only arrange what an IDE shows, and have no effect on a Ninja build.
pub(crate) fn ide_only(_: &mut Interpreter, _: &[Str]) -> Result {
    Ok(())
}
