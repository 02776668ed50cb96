//! The one way in which a test's programs start.

use std::cell::Cell;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use kiln_fork::{Group, Servers, Spawn};
use kiln_os::limits::Limits;
use kiln_testing::Watch;

use crate::config::{Environment, variable};

/// Of each stream that nothing reads, this much is kept to show.
pub(crate) const MOST_OUTPUT: usize = 16 << 20;

pub(crate) struct Program<'a> {
    pub path: &'a Path,
    /// The first is the program's name.
    pub arguments: &'a [OsString],
    pub environment: &'a [(OsString, OsString)],
    pub directory: &'a Path,
    pub limits: &'a Limits,
}

/// What a program did.
#[derive(Default)]
pub(crate) struct Finished {
    /// Negative for a signal.
    pub code: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// Starts the programs of one attempt at a test.
pub(crate) struct Launcher<'a> {
    pub watch: Watch<'a>,
    servers: Option<&'a Servers>,
    has_forked: Cell<bool>,
}

impl<'a> Launcher<'a> {
    pub(crate) fn new(watch: Watch<'a>, servers: Option<&'a Servers>) -> Launcher<'a> {
        Launcher { watch, servers, has_forked: Cell::new(false) }
    }

    /// Whether any program came from a fork server.
    pub(crate) fn has_forked(&self) -> bool {
        self.has_forked.get()
    }

    pub(crate) fn start(&self, program: &Program, streams: [BorrowedFd; 3]) -> io::Result<u32> {
        let &Program { path, arguments, environment, directory, limits } = program;
        let group = self.watch.group().map_or(Group::New, Group::Join);
        let spawn = Spawn { program: path, arguments, environment, directory, streams, group };
        let start = || match self.servers {
            Some(servers) if limits.is_empty() => servers.spawn(&spawn),
            _ => spawn.start_with(|command| limits.apply(command)),
        };
        // A script that `echo` has just written stays busy while another thread's child, not yet at its `exec`,
        // holds a copy of the descriptor.
        let mut pauses = (0..10).map(|doubling| Duration::from_millis(1 << doubling));
        let child = loop {
            match (start(), pauses.next()) {
                (Err(error), Some(pause)) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                    std::thread::sleep(pause);
                }
                (result, _) => break result?,
            }
        };
        self.has_forked.set(self.has_forked() || child.was_forked());
        self.watch.adopt(child.id());
        Ok(child.id())
    }

    pub(crate) fn wait(&self, child: u32) -> io::Result<i32> {
        let status = self.watch.wait(child)?;
        Ok(status.code().or(status.signal().map(|signal| -signal)).unwrap_or(1))
    }

    pub(crate) fn drain<const N: usize>(&self, pipes: [Option<io::PipeReader>; N]) -> io::Result<[Vec<u8>; N]> {
        kiln_os::capture::drain(pipes, MOST_OUTPUT, || self.watch.ending().is_some())
    }

    /// Runs a program to its end, with nothing to read. If it `merges`, its errors go with its output.
    pub(crate) fn run(
        &self,
        arguments: &[OsString],
        environment: &Environment,
        directory: &Path,
        merges: bool,
    ) -> io::Result<Finished> {
        let path = find_program(&arguments[0], variable(environment, "PATH")).unwrap_or_else(|| (&arguments[0]).into());
        let program = &Program { path: &path, arguments, environment, directory, limits: &Limits::default() };
        let (input, (output, stdout), (errors, stderr)) = (io::pipe()?.0, io::pipe()?, io::pipe()?);
        let child =
            self.start(program, [input.as_fd(), stdout.as_fd(), if merges { &stdout } else { &stderr }.as_fd()]);
        let child = child.map_err(|error| cannot_start(program.path, &error))?;
        drop((stdout, stderr));
        let outputs = self.drain([Some(output), Some(errors)]);
        let (code, [stdout, stderr]) = (self.wait(child)?, outputs?);
        Ok(Finished { code, stdout, stderr })
    }
}

pub(crate) fn cannot_start(program: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot start {}: {error}", program.display()))
}

/// As lit searches: a relative name is looked for on `PATH` even if it has a slash, and need not be executable.
pub(crate) fn find_program(name: &OsStr, search_path: Option<&OsString>) -> Option<PathBuf> {
    let search_path = search_path.map_or(OsStr::new("/bin:/usr/bin"), OsString::as_os_str);
    let found = std::env::split_paths(search_path).map(|directory| directory.join(name)).find(|path| path.is_file());
    std::path::absolute(found?).ok()
}
