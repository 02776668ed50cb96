//! The commands that describe a project, and so fill in the model: directories, targets, properties and tests.
//!
//! What it knows of compilers, it learns by running CMake's modules. Knows nothing of the graph or the command line.

mod custom;
mod defaults;
mod directories;
mod directory_flags;
mod file_sets;
mod languages;
mod linking;
mod project;
mod properties;
mod state;
mod targets;
mod tests;
mod unsupported;
mod usage;

pub use directories::{end_directory, run_top_directory};
use kiln_cmake_lang::Builtin;
pub use properties::{Owner, SCRIPT_COMMANDS};
pub use state::{DependencyProvider, Project, ProjectAccess, Searches};
pub use targets::adopt_imported;

/// The commands that a script cannot use.
pub const COMMANDS: &[(&str, Builtin)] = &[
    ("add_compile_definitions", directory_flags::add_compile_definitions),
    ("add_compile_options", directory_flags::add_compile_options),
    ("add_custom_command", custom::add_custom_command),
    ("add_custom_rule", unsupported::refuse),
    ("add_custom_target", custom::add_custom_target),
    ("add_definitions", directory_flags::add_definitions),
    ("add_dependencies", targets::add_dependencies),
    ("add_executable", targets::add_executable),
    ("add_library", targets::add_library),
    ("add_link_options", directory_flags::add_link_options),
    ("add_subdirectory", directories::add_subdirectory),
    ("add_test", tests::add_test),
    ("aux_source_directory", directories::aux_source_directory),
    ("build_command", tests::build_command),
    ("build_name", unsupported::removed),
    ("cmake_file_api", unsupported::refuse),
    ("cmake_instrumentation", unsupported::refuse),
    ("cmake_pkg_config", unsupported::refuse),
    ("create_test_sourcelist", tests::create_test_sourcelist),
    ("define_property", properties::define_property),
    ("discover_tests", unsupported::refuse),
    ("enable_language", languages::enable_language),
    ("enable_testing", tests::enable_testing),
    ("export_library_dependencies", unsupported::removed),
    ("fltk_wrap_ui", unsupported::refuse),
    ("get_source_file_property", properties::get_source_file_property),
    ("get_target_property", properties::get_target_property),
    ("get_test_property", properties::get_test_property),
    ("include_directories", directory_flags::include_directories),
    ("include_external_msproject", unsupported::ide_only),
    ("include_regular_expression", directory_flags::include_regular_expression),
    ("link_directories", directory_flags::link_directories),
    ("link_libraries", linking::link_libraries),
    ("load_command", unsupported::removed),
    ("output_required_files", unsupported::removed),
    ("project", project::project),
    ("qt_wrap_cpp", unsupported::refuse),
    ("qt_wrap_ui", unsupported::refuse),
    ("remove_definitions", directory_flags::remove_definitions),
    ("set_source_files_properties", properties::set_source_files_properties),
    ("set_target_properties", properties::set_target_properties),
    ("set_tests_properties", properties::set_tests_properties),
    ("source_group", unsupported::ide_only),
    ("subdir_depends", unsupported::removed),
    ("subdirs", directories::subdirs),
    ("target_compile_definitions", usage::target_compile_definitions),
    ("target_compile_features", usage::target_compile_features),
    ("target_compile_options", usage::target_compile_options),
    ("target_include_directories", usage::target_include_directories),
    ("target_link_directories", usage::target_link_directories),
    ("target_link_libraries", linking::target_link_libraries),
    ("target_link_options", usage::target_link_options),
    ("target_precompile_headers", usage::target_precompile_headers),
    ("target_sources", usage::target_sources),
    ("use_mangled_mesa", unsupported::removed),
    ("utility_source", unsupported::removed),
    ("variable_requires", unsupported::removed),
];
