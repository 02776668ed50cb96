//! One step's command, run without a shell when it needs none.

use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;
use std::process::{Command, Stdio};

use kiln_base::{Str, shell};
use kiln_os::{interrupt, process};

use super::words::simple_commands;

pub struct Job<'a> {
    /// A line for `sh -c`.
    pub command: &'a [u8],
    pub directory: &'a Path,
}

#[derive(Clone, Debug, Default)]
pub struct Finished {
    /// As a shell reports it.
    pub code: u8,
    /// Standard output and error, as they interleaved.
    pub output: Vec<u8>,
    /// In bytes; 0 if unknown or small.
    pub peak_memory: u64,
}

/// The code of a command that was asked to stop.
pub(crate) const INTERRUPTED: u8 = 130;

/// Whatever brings about the effect of a command.
pub trait Launcher {
    fn run(&self, job: &Job) -> io::Result<Finished>;
}

/// Starts each program as an ordinary child, in this process's group.
pub struct Direct;

impl Launcher for Direct {
    fn run(&self, job: &Job) -> io::Result<Finished> {
        let directory = std::path::absolute(Path::new(".").join(job.directory))?;
        job.run_with(|words, output| {
            Ok(program(words, Some(output))?.current_dir(&directory).env("PWD", &directory).spawn()?.id())
        })
    }
}

impl Job<'_> {
    /// The programs to run one after another while they succeed, each with its arguments. Perhaps just a shell.
    pub fn programs(&self) -> Vec<Vec<Str>> {
        simple_commands(self.command).unwrap_or_else(|| vec![through_shell(self.command)])
    }

    /// Runs the job, given a way to start a program as a child of this process.
    ///
    /// `start` takes the words, and the descriptor for both output streams, and returns the process id.
    pub fn run_with(&self, mut start: impl FnMut(&[Str], BorrowedFd) -> io::Result<u32>) -> io::Result<Finished> {
        self.run_each(|words, output| {
            let (mut reader, writer) = io::pipe()?;
            let id = start_or_ask_shell(words, |words| start(words, writer.as_fd()))?;
            drop(writer);
            reader.read_to_end(output).map(|_| id)
        })
    }

    /// Runs the job with output that is not captured.
    pub(super) fn run_on_console(&self, mut start: impl FnMut(&[Str]) -> io::Result<u32>) -> io::Result<Finished> {
        self.run_each(|words, _| start_or_ask_shell(words, &mut start))
    }

    fn run_each(&self, mut run: impl FnMut(&[Str], &mut Vec<u8>) -> io::Result<u32>) -> io::Result<Finished> {
        let mut finished = Finished::default();
        for words in self.programs() {
            let exit = process::wait(run(&words, &mut finished.output)?)?;
            finished.peak_memory = finished.peak_memory.max(exit.peak_memory);
            finished.code = process::exit_code(exit.status);
            match process::fatal_signal(exit.status) {
                Some(signal) if interrupt::STOP_SIGNALS.contains(&signal) => finished.code = INTERRUPTED,
                Some(_) => finished.output.extend(format!("{} ended with {}\n", words[0], exit.status).bytes()),
                None => {}
            }
            if finished.code != 0 {
                break;
            }
        }
        Ok(finished)
    }
}

/// A shell can run a script that has no `#!`, and otherwise gives the message and code that people know.
fn start_or_ask_shell(words: &[Str], mut start: impl FnMut(&[Str]) -> io::Result<u32>) -> io::Result<u32> {
    start(words).or_else(|_| start(&through_shell(&shell::command_line(words))))
}

fn through_shell(line: &[u8]) -> Vec<Str> {
    vec!["/bin/sh".into(), "-c".into(), line.into()]
}

/// Without `output`, the program shares all of this process's streams.
pub(super) fn program(words: &[Str], output: Option<BorrowedFd>) -> io::Result<Command> {
    let mut command = Command::new(words[0].as_path());
    command.args(words[1..].iter().map(Str::as_path));
    if let Some(output) = output {
        command.stdin(Stdio::null()).stdout(output.try_clone_to_owned()?).stderr(output.try_clone_to_owned()?);
    }
    Ok(command)
}
