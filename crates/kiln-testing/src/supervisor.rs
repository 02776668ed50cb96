//! Running a schedule on threads, and ending the processes of a job that is out of time or no longer wanted.

use std::io;
use std::process::ExitStatus;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError, mpsc};
use std::time::{Duration, Instant};

use kiln_os::interrupt::Interrupts;
use kiln_os::process_tree;

use crate::Schedule;

/// How often time limits and Ctrl-C are looked at.
const TICK: Duration = Duration::from_millis(50);

/// Why a run stopped before its last job.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Halt {
    Interrupted,
    OutOfTime,
    TooManyFailures,
}

/// Why a job's processes were killed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Ending {
    TimedOut,
    Halted,
}

#[derive(Default)]
pub struct Supervisor {
    halt: OnceLock<Halt>,
    watched: Mutex<Vec<Arc<Watched>>>,
}

struct Watched {
    deadline: Option<Instant>,
    ending: OnceLock<Ending>,
    /// The first leads the process group of them all.
    processes: Mutex<Vec<u32>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Watched {
    fn end(&self, ending: Ending) {
        if self.ending.set(ending).is_ok() {
            process_tree::kill(&lock(&self.processes));
        }
    }
}

impl Supervisor {
    /// Calls `work(lane, job)` for each job until all are done or the run is halted, and `tick` now and then.
    /// A lane runs one job at a time.
    pub fn run(&self, schedule: Schedule, work: impl Fn(usize, usize) + Sync, tick: impl Fn()) -> io::Result<()> {
        let mut interrupts = Some(Interrupts::catch()?);
        let lanes = schedule.width();
        let (schedule, has_changed) = (Mutex::new(schedule), Condvar::new());
        let next = |finished: Option<usize>| {
            let mut schedule = lock(&schedule);
            if let Some(job) = finished {
                schedule.finish(job);
                has_changed.notify_all();
            }
            while self.halted().is_none() && !schedule.is_done() {
                match schedule.start() {
                    Some(job) => return Some(job),
                    None => schedule = has_changed.wait(schedule).unwrap_or_else(PoisonError::into_inner),
                }
            }
            None
        };
        std::thread::scope(|scope| {
            let (is_working, all_working) = mpsc::channel::<()>();
            for lane in 0..lanes {
                let (is_working, next, work) = (is_working.clone(), &next, &work);
                let run_lane = move || {
                    let _is_working = is_working;
                    let mut finished = None;
                    while let Some(job) = next(finished) {
                        work(lane, job);
                        finished = Some(job);
                    }
                };
                std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, run_lane)?;
            }
            drop(is_working);
            while all_working.recv_timeout(TICK) == Err(mpsc::RecvTimeoutError::Timeout) {
                // Only the first is caught, so that a second Ctrl-C ends even a run that is stuck.
                if interrupts.take_if(|interrupts| interrupts.caught().is_some()).is_some() {
                    self.halt(Halt::Interrupted);
                    self.end_running();
                }
                self.enforce_limits();
                tick();
            }
            Ok(())
        })
    }

    fn enforce_limits(&self) {
        let now = Instant::now();
        for watched in lock(&self.watched).iter().filter(|watched| watched.deadline.is_some_and(|end| end <= now)) {
            watched.end(Ending::TimedOut);
        }
    }

    /// Starts no more jobs. Those that are running go on.
    pub fn halt(&self, reason: Halt) {
        self.halt.get_or_init(|| reason);
    }

    /// Kills the processes of every running job.
    pub fn end_running(&self) {
        lock(&self.watched).iter().for_each(|watched| watched.end(Ending::Halted));
    }

    pub fn halted(&self) -> Option<Halt> {
        self.halt.get().copied()
    }

    /// Begins watching one attempt at a job.
    pub fn watch(&self, limit: Option<Duration>) -> Watch<'_> {
        let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
        let watched = Arc::new(Watched { deadline, ending: OnceLock::new(), processes: Mutex::default() });
        let mut all = lock(&self.watched);
        all.push(watched.clone());
        if self.halted().is_some() {
            watched.end(Ending::Halted);
        }
        Watch { supervisor: self, watched }
    }
}

/// The processes of one attempt at a job.
pub struct Watch<'a> {
    supervisor: &'a Supervisor,
    watched: Arc<Watched>,
}

impl Watch<'_> {
    /// The process group for the next process to join. The first must lead a new one.
    pub fn group(&self) -> Option<u32> {
        lock(&self.watched.processes).first().copied()
    }

    /// Takes charge of a process. If it is a child, the caller must [`wait`](Self::wait) for it.
    pub fn adopt(&self, process: u32) {
        let mut processes = lock(&self.watched.processes);
        processes.push(process);
        if self.ending().is_some() {
            process_tree::kill(&processes);
        }
    }

    pub fn wait(&self, child: u32) -> io::Result<ExitStatus> {
        let status = process_tree::wait(child);
        let mut processes = lock(&self.watched.processes);
        // The leader is kept, so that its group lasts as long as the job.
        if let Some(index) = processes.iter().position(|&process| process == child).filter(|&index| index > 0) {
            process_tree::release(processes.remove(index));
        }
        status
    }

    /// Kills what is still running, as when one half of a pipeline cannot start.
    pub fn kill(&self) {
        process_tree::kill(&lock(&self.watched.processes));
    }

    pub fn ending(&self) -> Option<Ending> {
        self.watched.ending.get().copied()
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        lock(&self.supervisor.watched).retain(|other| !Arc::ptr_eq(other, &self.watched));
        lock(&self.watched.processes).drain(..).for_each(process_tree::release);
    }
}
