//! `not [--crash] COMMAND`: succeeds if the command fails, or if it crashes.

use std::ffi::OsString;
use std::process::{Command, ExitCode, ExitStatus};

const USAGE: &str = "Usage: not [--crash] COMMAND [ARGUMENTS]\n\n\
    Succeeds if the command fails without crashing or, with --crash, if it crashes.";

/// A parsed command line. The caller starts the command.
pub struct Not<'a> {
    pub expects_crash: bool,
    /// If this is empty or cannot be found, `not` exits with 1.
    pub command: &'a [OsString],
}

impl<'a> Not<'a> {
    pub fn parse(arguments: &'a [OsString]) -> Not<'a> {
        let expects_crash = arguments.first().is_some_and(|first| first == "--crash");
        Not { expects_crash, command: &arguments[expects_crash.into()..] }
    }

    /// Variables to set for the command unless they are set already. They make an expected crash quick.
    pub fn environment(&self) -> &'static [(&'static str, &'static str)] {
        if self.expects_crash {
            &[("LLVM_DISABLE_CRASH_REPORT", "1"), ("LLVM_DISABLE_SYMBOLIZATION", "1")]
        } else {
            &[]
        }
    }

    pub fn exit_code(&self, status: ExitStatus) -> u8 {
        if has_crashed(status) { !self.expects_crash } else { self.expects_crash || status.success() }.into()
    }
}

/// The codes by which a shell says that it could not run a program count too.
fn has_crashed(status: ExitStatus) -> bool {
    matches!(status.code(), None | Some(126 | 127))
}

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    let not = Not::parse(&arguments);
    let Some((program, arguments)) = not.command.split_first() else {
        eprintln!("{USAGE}");
        return ExitCode::FAILURE;
    };
    if program == "--help" {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    let unset = not.environment().iter().copied().filter(|(name, _)| std::env::var_os(name).is_none());
    match Command::new(program).args(arguments).envs(unset).status() {
        Ok(status) => {
            if has_crashed(status) {
                eprintln!("not: {} ended with {status}", program.display());
            }
            not.exit_code(status).into()
        }
        Err(error) => {
            eprintln!("not: error: cannot run {}: {error}", program.display());
            ExitCode::FAILURE
        }
    }
}
