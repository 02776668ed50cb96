//! A command to start, and the process that results.

use std::ffi::OsString;
use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus};

use rustix::process::{Pid, WaitOptions};

#[derive(Clone, Copy)]
pub struct Spawn<'a> {
    /// An absolute path.
    pub program: &'a Path,
    /// The first is the name that the program sees as its own.
    pub arguments: &'a [OsString],
    /// The whole environment.
    pub environment: &'a [(OsString, OsString)],
    pub directory: &'a Path,
    /// Standard input, output and error. Many programs look at the last before `main`, and are then served only if it
    /// is a pipe, an empty file or `/dev/null`.
    pub streams: [BorrowedFd<'a>; 3],
    pub group: Group,
}

/// The process group of a child.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Group {
    Inherit,
    New,
    Join(u32),
}

impl Group {
    /// As `setpgid` takes it.
    pub(crate) fn id(self) -> i32 {
        match self {
            Group::Inherit => rustix::process::getpgrp().as_raw_nonzero().get(),
            Group::New => 0,
            Group::Join(id) => id as i32,
        }
    }
}

impl Spawn<'_> {
    /// Starts the program normally.
    pub fn start(&self) -> io::Result<Child> {
        self.start_with(|_| ())
    }

    /// Starts the program normally, after `adjust` has had its say.
    pub fn start_with(&self, adjust: impl FnOnce(&mut Command)) -> io::Result<Child> {
        let mut command = Command::new(self.program);
        adjust(&mut command);
        if let Some((name, rest)) = self.arguments.split_first() {
            command.arg0(name).args(rest);
        }
        let [input, output, error] = self.streams.map(|stream| stream.try_clone_to_owned());
        command.env_clear().envs(self.environment.iter().map(|(name, value)| (name, value)));
        command.current_dir(self.directory).stdin(input?).stdout(output?).stderr(error?);
        if self.group != Group::Inherit {
            command.process_group(self.group.id());
        }
        Ok(Child { pid: Pid::from_child(&command.spawn()?), was_forked: false })
    }
}

/// A child of this process, however it was started.
#[derive(Debug)]
pub struct Child {
    pub(crate) pid: Pid,
    pub(crate) was_forked: bool,
}

impl Child {
    pub fn id(&self) -> u32 {
        self.pid.as_raw_nonzero().get() as u32
    }

    pub fn was_forked(&self) -> bool {
        self.was_forked
    }

    pub fn wait(self) -> io::Result<ExitStatus> {
        let status = rustix::io::retry_on_intr(|| rustix::process::waitpid(Some(self.pid), WaitOptions::empty()))?;
        Ok(ExitStatus::from_raw(status.expect("a blocking wait has a result").1.as_raw()))
    }

    pub(crate) fn kill(self) {
        // Both fail only if the process is already gone.
        _ = rustix::process::kill_process(self.pid, rustix::process::Signal::KILL);
        _ = self.wait();
    }
}
