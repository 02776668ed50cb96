//! The `kiln` program: picks a command from its own name or its first argument.
//!
//! Knows nothing of how any command works.

mod commands;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use commands::COMMANDS;
use kiln_base::diagnostic::nearest;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let mut arguments = std::env::args_os();
    let program = arguments.next().unwrap_or_default();
    let called_as = Path::new(&program).file_name().unwrap_or_default();
    if let Some(command) = COMMANDS.iter().find(|command| command.links.iter().any(|link| called_as == *link)) {
        return (command.run)(arguments.collect());
    }
    let name = arguments.next().unwrap_or_else(|| "--help".into());
    match &*name.to_string_lossy() {
        "--help" | "-h" | "help" => print(&help()),
        "--version" | "-V" => print(concat!("kiln ", env!("CARGO_PKG_VERSION"), "\n")),
        name => match COMMANDS.iter().find(|command| command.name == name) {
            Some(command) => (command.run)(arguments.collect()),
            None => unknown_command(name),
        },
    }
}

fn help() -> String {
    let rows: String = COMMANDS.iter().map(|command| format!("  {:<12}{}\n", command.name, command.about)).collect();
    format!(
        "{}.\n\nUsage: kiln COMMAND [ARGUMENTS]\n\nCommands:\n{rows}\nEach command explains itself with --help.\n",
        env!("CARGO_PKG_DESCRIPTION")
    )
}

fn print(text: &str) -> ExitCode {
    std::io::stdout().write_all(text.as_bytes()).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn unknown_command(name: &str) -> ExitCode {
    match nearest(name, COMMANDS.iter().map(|command| command.name)) {
        Some(meant) => eprintln!("kiln: there is no command '{name}'; did you mean '{meant}'?"),
        None => eprintln!("kiln: there is no command '{name}'; `kiln --help` lists them"),
    }
    ExitCode::from(2)
}

fn link(arguments: Vec<OsString>) -> ExitCode {
    const USAGE: &str = "Usage: kiln link DIR\n\n\
        Makes a link in DIR for each tool that kiln stands in for. Put DIR first on PATH to use them:\n\n  \
        kiln link ~/kiln-bin && export PATH=~/kiln-bin:$PATH\n";
    let directory = match &arguments[..] {
        [flag] if flag == "--help" || flag == "-h" => return print(USAGE),
        [directory] if !directory.as_encoded_bytes().starts_with(b"-") => Path::new(directory),
        _ => {
            eprint!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    let mut names = COMMANDS.iter().flat_map(|command| command.links);
    match names.try_for_each(|name| kiln_os::links::link_to_self(directory, name).map(drop)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("kiln link: {error}");
            ExitCode::FAILURE
        }
    }
}
