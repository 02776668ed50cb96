//! Whether the machine has room for one more step: in jobs, in load and in memory.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};

use kiln_os::jobserver::Jobserver;
use kiln_os::memory::{self, Account};

use super::Settings;

/// Steps that need less are not worth the accounting.
const NEGLIGIBLE: u64 = 16 << 20;

pub(crate) struct Capacity {
    pub jobs: usize,
    jobserver: Option<Jobserver>,
    load_limit: Option<f64>,
    account: Option<Account>,
    wants_token: bool,
}

impl Capacity {
    /// Room for so many steps, whatever else the machine is doing.
    pub(crate) fn fixed(jobs: usize) -> Capacity {
        Capacity { jobs, jobserver: None, load_limit: None, account: None, wants_token: false }
    }

    /// Shares jobs and memory with the build that started this one, or else with those that this one starts.
    pub(crate) fn shared(settings: &Settings) -> io::Result<Capacity> {
        let warn =
            |error: &io::Error| crate::report("warning", format!("not using the jobserver in MAKEFLAGS: {error}"));
        // A -j that the pool could satisfy is often the same one handed down. Only a larger one means to leave the pool.
        let may_join = settings.jobs.is_none_or(|jobs| Jobserver::size().is_some_and(|size| jobs > 1 && jobs <= size));
        let joined = may_join.then(Jobserver::join).flatten().and_then(|it| it.inspect_err(warn).ok());
        let jobs = settings.jobs.unwrap_or_else(|| if joined.is_some() { usize::MAX } else { default_jobs() });
        // Serving needs /proc. Without it nested builds fend for themselves, as they do under Ninja.
        let serve = || (settings.serves_jobs && jobs < usize::MAX).then(|| Jobserver::serve(jobs).ok())?;
        let account = match settings.memory_limit {
            Some(limit) => Some(Account::open(limit)?),
            None => Account::join().or_else(|| Account::open(memory::available()?).ok()),
        };
        Ok(Capacity {
            jobs,
            jobserver: joined.or_else(serve),
            load_limit: settings.load_limit,
            account,
            wants_token: false,
        })
    }

    /// Whether another step may join those running, memory aside.
    pub(crate) fn take_slot(&mut self, running: usize) -> bool {
        // The average lags, so steps that have just started must count against it too.
        let is_overloaded = |limit| memory::load_average().is_some_and(|load| load.max(running as f64) >= limit);
        if running >= self.jobs || (running > 0 && self.load_limit.is_some_and(is_overloaded)) {
            return false;
        }
        self.wants_token = self.jobserver.as_mut().is_some_and(|jobserver| !jobserver.hold_for(running + 1));
        !self.wants_token
    }

    /// Gives back spare tokens. Returns what to watch if a step is waiting for one.
    pub(crate) fn settle(&mut self, running: usize) -> Option<BorrowedFd<'_>> {
        let jobserver = self.jobserver.as_mut()?;
        jobserver.hold_for(running);
        std::mem::take(&mut self.wants_token).then(|| (*jobserver).as_fd())
    }

    /// Sets memory aside for a step, and says how much. `None` if it must wait, which the only step never does.
    pub(crate) fn reserve(&self, peak: u64, is_only_step: bool) -> Option<u64> {
        // The step that runs a nested build has reserved as much as the largest step in it.
        let account = self.account.as_ref().filter(|account| peak > NEGLIGIBLE && (account.is_own() || !is_only_step));
        let Some(account) = account else { return Some(0) };
        if !account.reserve(peak, is_only_step) {
            return is_only_step.then_some(0);
        }
        // Other programs may have grown since the account was opened.
        if !is_only_step && memory::available().is_some_and(|available| available < peak) {
            account.release(peak);
            return None;
        }
        Some(peak)
    }

    pub(crate) fn release(&self, reserved: u64) {
        self.account.iter().filter(|_| reserved > 0).for_each(|account| account.release(reserved));
    }
}

/// As Ninja does, a little over the number of processors, to cover steps that wait for the disk.
pub(crate) fn default_jobs() -> usize {
    let processors = std::thread::available_parallelism().map_or(1, usize::from);
    processors + if processors <= 2 { 1 } else { 2 }
}
