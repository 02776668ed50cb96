//! The `find_*` commands: where they look, in which order, and what they leave in the cache.
//!
//! Nothing seen on disk outlives a command, since a project may create a file and then look for it.
//! Knows nothing of targets.

mod item;
mod library;
mod package;
mod places;
mod result;

use kiln_cmake_lang::Builtin;

/// Scripts can use all of them.
pub const COMMANDS: &[(&str, Builtin)] = &[
    ("find_file", |interp, arguments| item::find(interp, arguments, item::Kind::File)),
    ("find_library", |interp, arguments| item::find(interp, arguments, item::Kind::Library)),
    ("find_package", package::find_package),
    ("find_path", |interp, arguments| item::find(interp, arguments, item::Kind::Path)),
    ("find_program", |interp, arguments| item::find(interp, arguments, item::Kind::Program)),
];
