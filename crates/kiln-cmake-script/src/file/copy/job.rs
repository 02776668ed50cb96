//! Putting one file or link in its place.

use std::fs::Metadata;
use std::io;

use kiln_base::{Str, path};
use kiln_os::{files, install};

use super::request::Method;

/// Fewer jobs do not pay for another thread.
const JOBS_PER_THREAD: usize = 16;

pub(super) struct Job {
    pub(super) to: Str,
    pub(super) work: Work,
    /// Its directory was just made, so nothing is there to compare with.
    pub(super) is_new: bool,
}

pub(super) enum Work {
    /// Made while planning; the job only keeps its place among the messages.
    Directory,
    /// A mode of `None` takes the source's.
    File {
        from: Str,
        mode: Option<u32>,
    },
    Link {
        target: Str,
    },
}

/// Each thread takes one run of the jobs, which keeps threads out of each other's directories. None outlives the call,
/// since a configure must stay free to fork and to change its environment.
pub(super) fn run_all(jobs: &[Job], method: Method) -> Vec<io::Result<bool>> {
    let run = |jobs: &[Job]| jobs.iter().map(|job| job.run(method)).collect::<Vec<_>>();
    if jobs.len() < 2 * JOBS_PER_THREAD {
        return run(jobs);
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        let runs = jobs.chunks(jobs.len().div_ceil(cores).max(JOBS_PER_THREAD));
        let threads: Vec<_> = runs.map(|jobs| scope.spawn(move || run(jobs))).collect();
        threads.into_iter().flat_map(|thread| thread.join().expect("jobs do not panic")).collect()
    })
}

impl Job {
    /// Says whether anything had to be written.
    fn run(&self, method: Method) -> io::Result<bool> {
        match (&self.work, method.links) {
            (Work::Directory, _) => Ok(self.is_new),
            (Work::Link { target }, _) => self.link(target, method),
            (Work::File { from, mode }, None) => self.copy(from, *mode, method),
            (Work::File { from, mode }, Some((is_relative, may_copy))) => {
                let relative = || path::relative(path::parent(&path::normalize(&self.to)), &path::normalize(from));
                let linked = self.link(&if is_relative { relative() } else { from.clone() }, method);
                linked.or_else(|error| if may_copy { self.copy(from, *mode, method) } else { Err(error) })
            }
        }
    }

    fn link(&self, target: &Str, method: Method) -> io::Result<bool> {
        let is_current =
            !method.ignores_times && self.to.as_path().read_link().is_ok_and(|old| Str::from(old) == *target);
        if !is_current {
            files::link(target.as_path(), self.to.as_path(), true)?;
        }
        Ok(!is_current)
    }

    fn copy(&self, from: &Str, mode: Option<u32>, method: Method) -> io::Result<bool> {
        let (facts, to) = (from.as_path().metadata()?, self.to.as_path());
        if !facts.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let mode = mode.unwrap_or_else(|| install::mode(&facts));
        let old: Option<Metadata> = if self.is_new { None } else { to.metadata().ok() };
        match old {
            Some(old) if install::is_same_file(&old, &facts) => Ok(false),
            Some(old) if old.is_file() && !method.ignores_times && install::has_time_of(&old, &facts) => {
                if install::mode(&old) != mode {
                    files::set_mode(to, mode)?;
                }
                Ok(false)
            }
            _ => install::copy(from.as_path(), &facts, to, mode).map(|()| true),
        }
    }
}
