//! CMake's commands for lists, strings, arithmetic, paths, files and processes, and finding the module library.
//!
//! Knows nothing of targets. What generator expressions also need is in `kiln-cmake-base`.

pub mod archive;
mod cmake_path;
mod configure;
mod deprecated;
mod execute;
mod file;
pub mod glob;
mod host;
mod json;
mod list;
mod math;
pub mod modules;
mod path_names;
pub mod permissions;
mod string;
mod template;

pub use configure::Newline;
pub use execute::{Shortcut, describe_status, execute_process_with};
pub use file::{file, write_glob_checks};
use kiln_base::Str;
use kiln_cmake_lang::{Builtin, Parsed};
pub use path_names::{find_program, real_path, tidy};
pub use template::Template;

pub const COMMANDS: &[(&str, Builtin)] = &[
    ("cmake_host_system_information", host::cmake_host_system_information),
    ("cmake_path", cmake_path::cmake_path),
    ("configure_file", configure::configure_file),
    ("exec_program", deprecated::exec_program),
    ("execute_process", execute::execute_process),
    ("file", file),
    ("get_filename_component", path_names::get_filename_component),
    ("list", list::list),
    ("make_directory", deprecated::make_directory),
    ("math", math::math),
    ("remove", deprecated::remove),
    ("separate_arguments", path_names::separate_arguments),
    ("site_name", host::site_name),
    ("string", string::string),
    ("write_file", deprecated::write_file),
];

fn number(value: impl itoa::Integer) -> Str {
    itoa::Buffer::new().format(value).into()
}

/// The value of a keyword, unless it is empty.
fn given<'a>(parsed: &Parsed<'a>, keyword: &str) -> Option<&'a Str> {
    parsed.one(keyword).filter(|value| !value.is_empty())
}

/// The arguments run together, without copying a lone one.
fn concat(parts: &[Str]) -> Str {
    match parts {
        [only] => only.clone(),
        _ => parts.concat().into(),
    }
}

/// The error for arguments that fit no form of a command. Each of `forms` starts with the name of its mode.
fn misuse(command: &str, mode: Option<&Str>, forms: &[&str]) -> kiln_cmake_lang::Stop {
    let Some(mode) = mode else { return format!("{command}() needs arguments.").into() };
    let names =
        |form: &&'_ str| form.split(' ').next().unwrap_or_default().split('|').map(Str::from).collect::<Vec<_>>();
    match forms.iter().find(|form| names(form).contains(mode)) {
        Some(form) => kiln_cmake_lang::usage(&format!("{command}({form})")),
        None => kiln_cmake_base::Diagnostic::error(format!("\"{mode}\" is not a mode of {command}()."))
            .suggest(mode, forms.iter().flat_map(names))
            .into(),
    }
}
