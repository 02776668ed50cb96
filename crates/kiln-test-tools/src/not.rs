//! `not [--crash] COMMAND`: succeeds if the command fails, or if it crashes.

use std::ffi::OsString;
use std::process::{Command, ExitCode};

const USAGE: &str = "Usage: not [--crash] COMMAND [ARGUMENTS]\n\n\
    Succeeds if the command fails without crashing or, with --crash, if it crashes.";

/// These make an expected crash quick.
const CRASH_VARIABLES: [&str; 2] = ["LLVM_DISABLE_CRASH_REPORT", "LLVM_DISABLE_SYMBOLIZATION"];

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    let expects_crash = arguments.first().is_some_and(|first| first == "--crash");
    let Some((program, arguments)) = arguments[expects_crash.into()..].split_first() else {
        eprintln!("{USAGE}");
        return ExitCode::FAILURE;
    };
    if program == "--help" {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    let unset = CRASH_VARIABLES.into_iter().filter(|name| expects_crash && std::env::var_os(name).is_none());
    let succeeds = match Command::new(program).args(arguments).envs(unset.map(|name| (name, "1"))).status() {
        // The codes by which a shell says that it could not run a program count as a crash too.
        Ok(status) if matches!(status.code(), None | Some(126 | 127)) => {
            eprintln!("not: {} ended with {status}", program.display());
            expects_crash
        }
        Ok(status) => !expects_crash && !status.success(),
        Err(error) => {
            eprintln!("not: error: cannot run {}: {error}", program.display());
            false
        }
    };
    if succeeds { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
