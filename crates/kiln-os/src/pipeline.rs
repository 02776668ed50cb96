//! Running commands joined by pipes and collecting what they print, on the calling thread.

use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::os::fd::OwnedFd;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};

/// Where an output stream goes.
pub enum Sink {
    Inherit,
    File(File),
    /// To the caller of [`Pipeline::run`].
    Capture,
}

pub struct Pipeline {
    pub commands: Vec<Command>,
    pub input: Option<File>,
    pub output: Sink,
    /// For every command. `None` sends errors wherever the last command's output goes.
    pub errors: Option<Sink>,
    pub timeout: Option<Duration>,
}

impl Sink {
    fn open(self) -> io::Result<(Option<PipeReader>, Option<OwnedFd>)> {
        Ok(match self {
            Sink::Inherit => (None, None),
            Sink::File(file) => (None, Some(file.into())),
            Sink::Capture => io::pipe().map(|(reader, writer)| (Some(reader), Some(writer.into())))?,
        })
    }
}

impl Pipeline {
    /// Gives `receive` what is captured, with 0 for output and 1 for errors. Returns how each command ended or why it
    /// did not start, or `None` when time ran out and all were killed.
    pub fn run(self, mut receive: impl FnMut(usize, &[u8])) -> io::Result<Option<Vec<io::Result<ExitStatus>>>> {
        let deadline = self.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let (output_reader, output) = self.output.open()?;
        let (error_reader, errors) = match self.errors {
            Some(sink) => sink.open()?,
            None => (None, output.as_ref().map(OwnedFd::try_clone).transpose()?),
        };
        let mut children = start(self.commands, self.input.map(OwnedFd::from), output, errors)?;
        let is_done =
            drain([output_reader, error_reader], deadline, &mut receive)? && await_all(&mut children, deadline);
        if !is_done {
            children.iter_mut().flatten().for_each(|child| drop(child.kill()));
        }
        let statuses = children.into_iter().map(|child| child?.wait()).collect();
        Ok(is_done.then_some(statuses))
    }
}

fn start(
    commands: Vec<Command>,
    mut input: Option<OwnedFd>,
    mut output: Option<OwnedFd>,
    errors: Option<OwnedFd>,
) -> io::Result<Vec<io::Result<Child>>> {
    let (count, mut children) = (commands.len(), Vec::new());
    let stream = |end: Option<OwnedFd>| end.map_or_else(Stdio::inherit, Stdio::from);
    for mut command in commands {
        let (reader, writer) =
            if children.len() + 1 == count { (None, output.take()) } else { Sink::Capture.open()? };
        command.stdin(stream(std::mem::replace(&mut input, reader.map(OwnedFd::from)))).stdout(stream(writer));
        command.stderr(stream(errors.as_ref().map(OwnedFd::try_clone).transpose()?));
        children.push(spawn(&mut command));
    }
    Ok(children)
}

/// Starts a command, and like `execvp` gives a script without a `#!` line to the shell.
pub fn spawn(command: &mut Command) -> io::Result<Child> {
    use std::os::unix::process::CommandExt;
    command.spawn().or_else(|error| match error.raw_os_error() {
        // Naming a group makes std use `execvp` in place of the faster `posix_spawn`.
        Some(libc::ENOEXEC) => command.gid(rustix::process::getgid().as_raw()).spawn(),
        _ => Err(error),
    })
}

/// Reads until both pipes end. False when the deadline comes first.
fn drain(
    readers: [Option<PipeReader>; 2],
    deadline: Option<Instant>,
    receive: &mut impl FnMut(usize, &[u8]),
) -> io::Result<bool> {
    let mut open: Vec<_> = readers.into_iter().enumerate().filter_map(|(stream, it)| Some((stream, it?))).collect();
    let mut buffer = vec![0; 1 << 16];
    while !open.is_empty() {
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let mut waiting: Vec<_> = open.iter().map(|(_, reader)| PollFd::new(reader, PollFlags::IN)).collect();
        match rustix::event::poll(&mut waiting, left.and_then(|left| Timespec::try_from(left).ok()).as_ref()) {
            _ if left == Some(Duration::ZERO) => return Ok(false),
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let ready: Vec<usize> = (0..open.len()).filter(|&index| !waiting[index].revents().is_empty()).collect();
        let mut ended = Vec::new();
        for index in ready {
            match open[index].1.read(&mut buffer)? {
                0 => ended.push(open[index].0),
                count => receive(open[index].0, &buffer[..count]),
            }
        }
        open.retain(|(stream, _)| !ended.contains(stream));
    }
    Ok(true)
}

/// False when the deadline comes before every child has ended.
fn await_all(children: &mut [io::Result<Child>], deadline: Option<Instant>) -> bool {
    let (Some(deadline), mut pause) = (deadline, Duration::from_micros(50)) else { return true };
    while children.iter_mut().flatten().any(|child| matches!(child.try_wait(), Ok(None))) {
        if Instant::now() >= deadline {
            return false;
        }
        std::thread::sleep(pause);
        pause = Duration::from_millis(5).min(pause * 2);
    }
    true
}
