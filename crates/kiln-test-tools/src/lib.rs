//! The small programs that lit tests are written with: `FileCheck`, `not`, `count` and `split-file`.
//!
//! All but `not` can run inside another program: it takes its arguments, directory, environment and streams from an
//! [`Invocation`], and never exits. Knows nothing of lit.

mod arguments;
mod count;
mod filecheck;
mod not;
mod split_file;

use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;
use std::process::ExitCode;

pub use count::count;
pub use filecheck::filecheck;
pub use not::main as not_main;
pub use split_file::split_file;

pub struct Invocation<'a> {
    /// Without the program's name.
    pub arguments: &'a [OsString],
    pub directory: &'a Path,
    pub variable: &'a dyn Fn(&str) -> Option<OsString>,
    pub stdin: &'a mut dyn Read,
    pub stdout: &'a mut dyn Write,
    pub stderr: &'a mut dyn Write,
}

/// An exit status and the reason for it.
struct Failure(u8, String);

impl Invocation<'_> {
    /// Reads a file, or standard input for `-`.
    fn read(&mut self, name: &OsStr) -> io::Result<Vec<u8>> {
        if name != "-" {
            return fs_err::read(self.directory.join(name));
        }
        let mut content = Vec::with_capacity(64 * 1024);
        self.stdin.read_to_end(&mut content).map(|_| content)
    }

    fn print(&mut self, text: &str) -> Result<u8, Failure> {
        self.stdout.write_all(text.as_bytes()).map(|()| 0).map_err(|error| Failure(1, error.to_string()))
    }

    fn run(mut self, name: &str, tool: impl FnOnce(&mut Self) -> Result<u8, Failure>) -> u8 {
        tool(&mut self).unwrap_or_else(|Failure(status, message)| {
            _ = writeln!(self.stderr, "{name}: error: {message}");
            status
        })
    }
}

fn in_this_process(arguments: &[OsString], tool: impl FnOnce(Invocation) -> u8) -> ExitCode {
    ExitCode::from(tool(Invocation {
        arguments,
        directory: Path::new(""),
        variable: &|name| std::env::var_os(name),
        stdin: &mut io::stdin(),
        stdout: &mut io::stdout(),
        stderr: &mut io::stderr(),
    }))
}

pub fn filecheck_main(arguments: Vec<OsString>) -> ExitCode {
    let color = std::env::var_os("NO_COLOR").is_none() && io::stderr().is_terminal();
    in_this_process(&arguments, |invocation| filecheck::filecheck_in_color(invocation, color))
}

pub fn count_main(arguments: Vec<OsString>) -> ExitCode {
    in_this_process(&arguments, count)
}

pub fn split_file_main(arguments: Vec<OsString>) -> ExitCode {
    in_this_process(&arguments, split_file)
}
