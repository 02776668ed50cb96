//! The runner of real builds: a thread and a process group for each command that runs at once.
//!
//! Starting a program blocks until it has been loaded, so the threads also keep that off the scheduler.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use kiln_base::Str;
use kiln_graph::{Key, PoolId, Step, StepId};
use kiln_os::interrupt::Interrupts;
use kiln_os::process::{self, Group, Signal};
use kiln_os::wait::{Bell, until_readable};

use super::job::program;
use super::{Event, Finished, Job, Runner};

/// How long commands get to clean up after an interrupt.
const GRACE: Duration = Duration::from_secs(10);

type Report = (usize, StepId, io::Result<Finished>);

#[derive(Default)]
struct Current {
    /// Made for the first command that is not on the console.
    group: Option<Group>,
    child: Option<u32>,
    is_stopped: bool,
}

struct Worker {
    tasks: Sender<(StepId, Vec<u8>, bool)>,
    current: Arc<Mutex<Current>>,
    /// Whether its task has the console, while it has a task.
    task: Option<bool>,
}

pub(crate) struct Workers {
    workers: Vec<Worker>,
    idle: Vec<usize>,
    reports: (Sender<Report>, Receiver<Report>),
    bell: Arc<Bell>,
    interrupts: Interrupts,
    lock: Arc<File>,
}

impl Workers {
    /// If kiln is killed, `lock` stays held until its commands are dead too.
    pub(crate) fn new(lock: &File) -> io::Result<Workers> {
        let (bell, interrupts, lock) = (Arc::new(Bell::new()?), Interrupts::catch()?, Arc::new(lock.try_clone()?));
        Ok(Workers { workers: Vec::new(), idle: Vec::new(), reports: channel(), bell, interrupts, lock })
    }

    fn hire(&mut self) -> io::Result<usize> {
        let (number, (tasks, inbox)) = (self.workers.len(), channel());
        let (held, reports, bell) = (self.lock.clone(), self.reports.0.clone(), self.bell.clone());
        let current = Arc::<Mutex<Current>>::default();
        self.workers.push(Worker { tasks, current: current.clone(), task: None });
        std::thread::Builder::new().stack_size(1 << 18).spawn(move || {
            for (step, command, is_console) in inbox {
                let result = run(&Job { command: &command, directory: Path::new("") }, is_console, &held, &current);
                _ = reports.send((number, step, result));
                bell.ring();
            }
        })?;
        Ok(number)
    }

    fn take_report(&mut self) -> Option<Event> {
        let (number, step, result) = self.reports.1.try_recv().ok()?;
        self.workers[number].task = None;
        self.idle.push(number);
        Some(Event::Finished(step, result))
    }

    fn signal(&self, signal: Signal) {
        for worker in &self.workers {
            let mut current = lock(&worker.current);
            current.is_stopped = true;
            match (worker.task, current.child) {
                // The terminal has already sent Ctrl-C to a command in its foreground.
                (Some(true), Some(child)) if signal != Signal::INT && signal != Signal::KILL => {
                    process::signal(child, signal)
                }
                (Some(false), child) => {
                    current.group.iter().for_each(|group| process::signal_group(group.id(), signal));
                    // Programs such as `timeout` move to a group of their own.
                    child.into_iter().for_each(|child| process::signal_group(child, signal));
                }
                _ => {}
            }
        }
    }

    fn wait_while(&mut self, is_busy: impl Fn(&Worker) -> bool, patience: Duration) {
        let start = Instant::now();
        while self.workers.iter().any(&is_busy) && start.elapsed() < patience {
            if self.take_report().is_none() {
                until_readable(&[self.bell.as_fd()], Some(Duration::from_millis(100)));
                self.bell.silence();
            }
        }
    }
}

impl Runner for Workers {
    fn start(&mut self, step: Step) -> io::Result<()> {
        let number = self.idle.pop().map_or_else(|| self.hire(), Ok)?;
        let (worker, is_console) = (&mut self.workers[number], step.pool() == PoolId::CONSOLE);
        worker.tasks.send((step.id, step.text(Key::Command), is_console)).map_err(io::Error::other)?;
        worker.task = Some(is_console);
        Ok(())
    }

    fn wait(&mut self, other: Option<BorrowedFd>, timeout: Option<Duration>) -> Event {
        if self.interrupts.caught().is_some() {
            return Event::Interrupted;
        }
        self.take_report().unwrap_or_else(|| {
            let own = [self.bell.as_fd(), self.interrupts.as_fd()];
            until_readable(&Vec::from_iter(own.into_iter().chain(other)), timeout);
            self.bell.silence();
            self.take_report().unwrap_or(Event::Woken)
        })
    }

    fn stop(&mut self) {
        self.signal(self.interrupts.caught().unwrap_or(Signal::TERM));
        self.wait_while(|worker| worker.task.is_some(), GRACE);
        self.signal(Signal::KILL);
        self.wait_while(|worker| worker.task.is_some(), Duration::from_secs(1));
        // A command on the console may be talking to the user, who decides when it ends.
        self.wait_while(|worker| worker.task == Some(true), Duration::MAX);
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        // The threads may not get to it before the process ends, and then what commands left running would be killed.
        self.workers.iter().for_each(|worker| lock(&worker.current).group = None);
    }
}

fn run(job: &Job, is_console: bool, held: &File, current: &Mutex<Current>) -> io::Result<Finished> {
    // Holding the lock while starting means that a signal either finds the child or prevents it.
    let start = |words: &[Str], output: Option<BorrowedFd>| {
        let (mut command, mut current) = (program(words, output)?, lock(current));
        if current.is_stopped {
            return Err(io::ErrorKind::Interrupted.into());
        }
        if !is_console {
            let group = current.group.take().map_or_else(|| Group::new(Some(held)), Ok)?;
            command.process_group(current.group.insert(group).id() as i32);
        }
        Ok(*current.child.insert(command.spawn()?.id()))
    };
    let result = match is_console {
        true => job.run_on_console(|words| start(words, None)),
        false => job.run_with(|words, output| start(words, Some(output))),
    };
    lock(current).child = None;
    result
}

fn lock(current: &Mutex<Current>) -> MutexGuard<'_, Current> {
    current.lock().unwrap_or_else(PoisonError::into_inner)
}
