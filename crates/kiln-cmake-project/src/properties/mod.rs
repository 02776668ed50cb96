//! Properties of everything that can have them, and the commands that read and write them.

mod computed;
mod define;
mod get;
mod owner;
mod set;

pub(crate) use computed::known_features;
pub(crate) use define::{Definitions, define_property};
pub(crate) use get::{get_source_file_property, get_target_property, get_test_property};
use kiln_cmake_lang::Builtin;
pub use owner::Owner;
pub(crate) use owner::mark_generated;
pub(crate) use set::{set_source_files_properties, set_target_properties, set_tests_properties};

/// The commands that scripts can use too.
pub const SCRIPT_COMMANDS: &[(&str, Builtin)] = &[
    ("get_cmake_property", get::get_cmake_property),
    ("get_directory_property", get::get_directory_property),
    ("get_property", get::get_property),
    ("set_directory_properties", set::set_directory_properties),
    ("set_property", set::set_property),
];
