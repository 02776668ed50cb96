//! `kiln gn`: turns a resolved GN build into the build graph, and answers questions about it.
//!
//! Knows nothing of CMake, nor of how build files run or manifests are spelt.

mod arguments;
mod check;
mod clean;
mod command_line;
mod commands;
mod format;
mod generate;
mod includes;
mod json;
mod open;
mod query;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use command_line::CommandLine;
use kiln_gn_syntax::{Error, Result, STACK_SIZE};
pub use open::load_directory;

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    kiln_os::memory::use_small_pages();
    let line = CommandLine::parse(arguments);
    let mut output = Output::default();
    let result =
        line.number("threads").and_then(|threads| on_large_stacks(threads, || commands::run(&line, &mut output)));
    let status = result.unwrap_or_else(|error| {
        output.0.extend(error.render("ERROR").bytes());
        ExitCode::FAILURE
    });
    // Like GN's, errors go to the standard output.
    match std::io::stdout().write_all(&output.0) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => ExitCode::FAILURE,
        _ => status,
    }
}

/// Runs `work` in a pool of threads whose stacks hold the deepest file that the parser accepts.
pub fn on_large_stacks<T: Send>(threads: Option<usize>, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).stack_size(STACK_SIZE).build();
    pool.map_err(|error| Error::new(format!("Cannot start threads: {error}.")))?.install(work)
}

/// What a command prints.
#[derive(Default)]
struct Output(Vec<u8>);

impl Output {
    fn line(&mut self, text: impl AsRef<[u8]>) {
        self.0.extend_from_slice(text.as_ref());
        self.0.push(b'\n');
    }

    fn lines<T: AsRef<[u8]>>(&mut self, lines: impl IntoIterator<Item = T>) {
        lines.into_iter().for_each(|line| self.line(line));
    }
}
