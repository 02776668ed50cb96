//! `install` and `export`: the commands that put rules into the model, and the scripts written from those rules.
//!
//! The scripts are plain CMake code, which CMake itself can run too. Knows nothing of the graph, and copies no files:
//! `file(INSTALL)` does that.

mod code;
mod commands;
mod export;
mod script;
mod writer;

pub use commands::COMMANDS;
use kiln_cmake_model::Placement;
pub use writer::Scripts;

fn is_for_configuration(placement: &Placement, configuration: &[u8]) -> bool {
    let chosen = &placement.configurations;
    chosen.is_empty() || chosen.iter().any(|name| name.eq_ignore_ascii_case(configuration))
}
