//! Running programs, with failures that say what was run.

use std::num::NonZero;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, ensure};

pub(crate) trait CommandExt {
    /// Runs with its output on the terminal. Fails unless the program succeeds.
    fn run(&mut self) -> Result<()>;
    /// Returns standard output. Fails, with the end of all output, unless the program succeeds.
    fn read(&mut self) -> Result<String>;
}

impl CommandExt for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| format!("cannot start {self:?}"))?;
        ensure!(status.success(), "{status} from {self:?}");
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let output = self.output().with_context(|| format!("cannot start {self:?}"))?;
        let (status, stdout, stderr) = (output.status, &output.stdout, &output.stderr);
        ensure!(status.success(), "{status} from {self:?}\n{}{}", tail(stdout), tail(stderr));
        Ok(String::from_utf8_lossy(stdout).into_owned())
    }
}

/// As much of the end of a program's output as explains a failure.
pub(crate) fn tail(output: &[u8]) -> String {
    String::from_utf8_lossy(&output[output.len().saturating_sub(4000)..]).into_owned()
}

/// Maps `items` on every core, keeping their order.
pub(crate) fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < items.len());
    let worker = || std::iter::from_fn(take).map(|index| (index, work(&items[index]))).collect::<Vec<_>>();
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(worker)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("a worker panicked")).collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
