//! The table of commands.

use std::ffi::OsString;
use std::process::ExitCode;

pub(crate) struct Command {
    pub name: &'static str,
    /// Program names under which kiln is this command.
    pub links: &'static [&'static str],
    pub about: &'static str,
    /// Takes the arguments after the command's name.
    pub run: fn(Vec<OsString>) -> ExitCode,
}

pub(crate) const COMMANDS: &[Command] = &[
    // Configuring

    // Building

    // Testing

    // kiln's own
    Command {
        name: "link",
        links: &[],
        about: "Make links named cmake, ninja and so on in a directory",
        run: crate::link,
    },
];
