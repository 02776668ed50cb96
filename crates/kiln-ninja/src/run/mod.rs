//! Running commands, behind two seams: a [`Launcher`] runs one, and a `Runner` keeps track of many.

mod job;
mod words;
mod workers;

use std::collections::VecDeque;
use std::io;
use std::os::fd::BorrowedFd;
use std::path::Path;
use std::time::Duration;

pub(crate) use job::INTERRUPTED;
pub use job::{Direct, Finished, Job, Launcher};
use kiln_graph::{Key, Step, StepId};
pub(crate) use workers::Workers;

pub(crate) enum Event {
    Finished(StepId, io::Result<Finished>),
    Interrupted,
    /// The time is up, or the other descriptor is readable.
    Woken,
}

pub(crate) trait Runner {
    fn start(&mut self, step: Step) -> io::Result<()>;

    fn wait(&mut self, other: Option<BorrowedFd>, timeout: Option<Duration>) -> Event;

    /// Ends what is running, and waits until it has ended.
    fn stop(&mut self) {}
}

/// Runs each command as it is started, on the caller's thread. Without a launcher, only pretends to.
pub(crate) struct Inline<'a> {
    launcher: Option<(&'a dyn Launcher, &'a Path)>,
    finished: VecDeque<Event>,
}

impl<'a> Inline<'a> {
    pub(crate) fn new(launcher: Option<(&'a dyn Launcher, &'a Path)>) -> Inline<'a> {
        Inline { launcher, finished: VecDeque::new() }
    }
}

impl Runner for Inline<'_> {
    fn start(&mut self, step: Step) -> io::Result<()> {
        let run = |(launcher, directory): (&dyn Launcher, _)| {
            launcher.run(&Job { command: &step.text(Key::Command), directory })
        };
        self.finished.push_back(Event::Finished(step.id, self.launcher.map_or(Ok(Finished::default()), run)));
        Ok(())
    }

    fn wait(&mut self, _: Option<BorrowedFd>, _: Option<Duration>) -> Event {
        self.finished.pop_front().unwrap_or(Event::Woken)
    }
}
