//! Running a command so that every path it names is seen before the kernel acts on it.

mod calls;
mod trace;

use std::ffi::OsString;
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::process::ExitStatus;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use kiln_base::{ByteSlice, path};
use kiln_fork::{Group, Servers, Spawn};
use kiln_os::seccomp::Listener;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, Signal};

use crate::question::{Outcome, Question};
pub(crate) use trace::Trace;

/// How often a silent command's watcher looks whether it is still wanted.
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };
/// How long a command's children may outlive it.
const GRACE: Duration = Duration::from_millis(500);

/// Why a command's result cannot be vouched for, as the end of a sentence about the check.
fn opaque<T>(reason: impl Into<String>) -> io::Result<T> {
    Err(io::Error::other(reason.into()))
}

pub(crate) struct Watcher {
    servers: Servers,
    pub is_cancelled: AtomicBool,
}

impl Watcher {
    pub(crate) fn new() -> Watcher {
        Watcher { servers: Servers::new(), is_cancelled: false.into() }
    }

    /// After an error the command has been killed, and has changed nothing but what `trace` counts as its own.
    pub(crate) fn run(&self, question: &Question, words: &[Vec<u8>], trace: &mut Trace) -> io::Result<Outcome> {
        let arguments: Vec<OsString> = words.iter().map(|word| path::from_bytes(word).into()).collect();
        let ((stdout, stdout_end), (stderr, stderr_end), (done, done_end)) = (io::pipe()?, io::pipe()?, io::pipe()?);
        let stderr_end = if question.merges_streams {
            drop(stderr_end);
            stdout_end.try_clone()?
        } else {
            stderr_end
        };
        let streams: [OwnedFd; 3] = [std::fs::File::open("/dev/null")?.into(), stdout_end.into(), stderr_end.into()];
        let environment = question.environment();
        fn describe<'a>(
            question: &'a Question,
            arguments: &'a [OsString],
            environment: &'a [(OsString, OsString)],
            streams: &'a [OwnedFd; 3],
        ) -> Spawn<'a> {
            let (program, streams) = (arguments[0].as_ref(), streams.each_ref().map(AsFd::as_fd));
            Spawn { program, arguments, environment, directory: question.path(), streams, group: Group::New }
        }
        let spawn = describe(question, &arguments, &environment, &streams);
        // A fork is stricter than a normal start about a plug-in's symbols.
        let may_fork = !words.iter().any(|word| word.contains_str("plugin") || word == b"-load");
        let forked = may_fork.then(|| self.servers.fork_filtered(&spawn, calls::FILTER.as_bytes())).flatten();
        let startup = forked.as_ref().map(|forked| forked.inputs.clone());
        let ((listener_sender, listener), (id_sender, id)) = (mpsc::channel(), mpsc::channel());
        std::thread::scope(|scope| {
            // A filter binds the thread that installs it, and that thread's start of the command is already watched.
            let (arguments, environment) = (&arguments, &environment);
            let waiter = scope.spawn(move || {
                let child = match forked {
                    Some(forked) => {
                        _ = listener_sender.send(forked.listener);
                        forked.child
                    }
                    None => {
                        _ = listener_sender.send(calls::FILTER.install_reporting()?);
                        describe(question, arguments, environment, &streams).start()?
                    }
                };
                _ = id_sender.send(child.id());
                drop(streams);
                let _until_the_end = done_end;
                child.wait()
            });
            let output = listener.recv().map_err(|_| io::Error::other("this system cannot watch a command")).and_then(
                |listener| {
                    startup.map_or(Ok(()), |inputs| trace.add_startup(&words[0], &inputs))?;
                    self.attend(Listener::new(listener), [stdout, stderr, done], trace)
                },
            );
            if output.is_err()
                && let Some(group) = id.recv().ok().and_then(|id| Pid::from_raw(id as i32))
            {
                _ = rustix::process::kill_process_group(group, Signal::KILL);
            }
            let status: io::Result<ExitStatus> = waiter.join().expect("waiting does not panic");
            let [stdout, stderr, _] = output?;
            status?.code().map_or_else(|| opaque("it was killed"), |code| Ok(Outcome { code, stdout, stderr }))
        })
    }

    /// Judges calls and reads the pipes until every process is gone. The last pipe closes when the command ends.
    fn attend(&self, listener: Listener, pipes: [PipeReader; 3], trace: &mut Trace) -> io::Result<[Vec<u8>; 3]> {
        let (mut open, mut output): (Vec<_>, [Vec<u8>; 3]) =
            (pipes.into_iter().enumerate().collect(), Default::default());
        let (mut ended_at, mut has_processes, mut buffer) = (None, true, vec![0; 1 << 16]);
        while has_processes || !open.is_empty() {
            if self.is_cancelled.load(Ordering::Relaxed) {
                return opaque("it is no longer wanted");
            }
            if ended_at.is_some_and(|end: Instant| end.elapsed() > GRACE) {
                return opaque("it leaves a process running");
            }
            let sources = open.iter().map(|(_, pipe)| pipe.as_fd()).chain(has_processes.then(|| listener.as_fd()));
            let mut sources: Vec<_> = sources.map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN)).collect();
            rustix::io::retry_on_intr(|| rustix::event::poll(&mut sources, Some(&TICK)))?;
            match sources.iter().map(PollFd::revents).enumerate().find(|(_, events)| !events.is_empty()) {
                None => {}
                Some((index, _)) if index < open.len() => match open[index].1.read(&mut buffer)? {
                    0 if open.remove(index).0 == 2 => ended_at = Some(Instant::now()),
                    0 => {}
                    length => output[open[index].0].extend_from_slice(&buffer[..length]),
                },
                Some((_, events)) if !events.contains(PollFlags::IN) => has_processes = false,
                Some(_) => {
                    let Some(call) = listener.receive()? else { continue };
                    calls::judge(&call, trace)?;
                    listener.resume(&call)?;
                }
            }
        }
        Ok(output)
    }
}
