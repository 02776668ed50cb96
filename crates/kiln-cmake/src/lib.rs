//! `kiln cmake`: the command line, and the drivers that take a project through configuring, generating and building.
//!
//! Puts the interpreter, the commands, the generator and the engine together. Knows nothing of manifest text.

mod build;
pub mod cache_file;
mod checks;
mod commands;
mod configure;
mod generate;
mod generator_choice;
mod help;
mod install;
mod observers;
mod options;
mod provenance;
mod script;
mod session;
mod settings;
mod workflow;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use kiln_base::Str;
use kiln_cmake_base::Diagnostic;
use kiln_cmake_lang::{Result, Stop};
use kiln_presets::Kind;
use options::Options;
pub use script::interpreter as script_interpreter;

pub fn main(mut arguments: Vec<OsString>) -> ExitCode {
    if arguments.first().is_some_and(|first| first == "-E") {
        return kiln_cmake_tool::main(arguments.split_off(1));
    }
    dispatch(arguments.into_iter().map(Str::from).collect()).unwrap_or_else(exit_code)
}

fn dispatch(mut arguments: Vec<Str>) -> Result<ExitCode> {
    match arguments.first().map(Str::as_bytes) {
        None => help::usage()?,
        Some(word) if word == checks::probing::SERVE.as_bytes() => return Ok(kiln_probe::serve()),
        Some(b"--workflow") => return workflow::run(&arguments[1..]),
        Some(b"--install") => install::run(&arguments[1..])?,
        Some(b"--build") => {
            if let Some(arguments) = kiln_presets::apply(Kind::Build, arguments.split_off(1))? {
                return build::main(&arguments);
            }
        }
        // What follows a script is the script's own.
        _ if arguments.iter().any(|word| word.starts_with(b"-P")) => run(&arguments)?,
        _ => kiln_presets::apply(Kind::Configure, arguments)?.map_or(Ok(()), |arguments| run(&arguments))?,
    }
    Ok(ExitCode::SUCCESS)
}

fn run(arguments: &[Str]) -> Result {
    let options = Options::parse(arguments)?;
    match (&options.help, &options.script) {
        (Some(request), _) => help::answer(request),
        (_, Some(file)) => script::run(file, &options, arguments),
        _ => configure::run(&options),
    }
}

/// Prints an error that no interpreter was there to report.
fn exit_code(stop: Stop) -> ExitCode {
    match stop {
        Stop::Error(diagnostic) | Stop::FatalError(diagnostic) => print_diagnostic(&diagnostic),
        Stop::Exit(code) => return ExitCode::from(code as u8),
        _ => {}
    }
    ExitCode::FAILURE
}

fn print_diagnostic(diagnostic: &Diagnostic) {
    let _ = std::io::stderr().write_all(&diagnostic.render(b""));
}

/// Writes to standard output. A closed pipe is the reader's choice, not a failure.
fn print(text: impl AsRef<[u8]>) -> Result {
    match std::io::stdout().write_all(text.as_ref()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
