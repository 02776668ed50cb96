//! `kiln lit`: finds and runs the tests of lit suites.
//!
//! Python evaluates the configs and runs formats that a suite defines itself. Everything else is here: discovery,
//! scripts, the shell, GoogleTest and reports. Knows nothing of any one suite, or of how tests are scheduled.

mod condition;
mod config;
mod discovery;
mod format;
mod launch;
mod options;
mod outcome;
mod pattern;
mod python;
mod report;
mod run;
mod script;
mod selection;
mod shell;
mod times;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use options::{Options, Request};

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("{0}")]
    Message(String),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("Python ended before it had finished")]
    PythonEnded,
}

impl From<String> for Error {
    fn from(message: String) -> Error {
        Error::Message(message)
    }
}

/// The exit code for a fault in the command line or the configs, as opposed to a failed test.
const CANNOT_TEST: u8 = 2;

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    let result = options::parse(arguments).and_then(|request| match request {
        Request::Print(text) => report::print(text).map(|()| 0),
        Request::WriteLauncher(path) => write_launcher(&path).map(|()| 0),
        Request::Test(options) => test(&options),
    });
    ExitCode::from(result.unwrap_or_else(|error| {
        match error {
            Error::PythonEnded => eprintln!("kiln lit: error: a config stopped the run"),
            Error::Io(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
            _ => eprintln!("kiln lit: error: {error}"),
        }
        CANNOT_TEST
    }))
}

fn test(options: &Options) -> Result<u8, Error> {
    let python = python::Python::start(options)?;
    let found = discovery::discover(options, &python)?;
    if found.tests.is_empty() {
        return Err("there are no tests in the paths given".to_owned().into());
    }
    match report::listing(options, &python, &found)? {
        Some(listing) => report::print(&listing).map(|()| 0),
        None => run::run(options, &python, found),
    }
}

/// LLVM's build starts `LLVM_EXTERNAL_LIT` with Python, so a link to kiln will not do.
fn write_launcher(path: &std::path::Path) -> Result<(), Error> {
    let kiln = serde_json::to_string(&std::env::current_exe()?).map_err(io::Error::from)?;
    let script = format!(
        "#!/usr/bin/env python3\nimport os, sys\n\nkiln = {kiln}\n\
         os.execv(kiln, [kiln, \"lit\", \"--python\", sys.executable, *sys.argv[1:]])\n"
    );
    Ok(kiln_os::atomic::write_with(path, 0o777, |file| io::Write::write_all(file, script.as_bytes()))?)
}
