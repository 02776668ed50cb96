//! The progress bar of a test run, with the time left and the tests that are running.

use std::time::{Duration, Instant};

const BAR_WIDTH: usize = 30;

/// Owns standard output for a run.
pub struct Progress {
    screen: kiln_os::progress::Progress,
    started: Instant,
    redrawn: Instant,
    interval: Duration,
    /// The seconds that each job is expected to take.
    weights: Vec<f64>,
    total_weight: f64,
    finished_weight: f64,
    running: Vec<(usize, Instant, String)>,
    finished: usize,
    failed: usize,
}

impl Progress {
    /// `last_times` has each job's seconds in an earlier run, if known. The bar, if wanted, shows only on a terminal,
    /// and is redrawn at most once an `interval`.
    pub fn new(last_times: &[Option<f64>], wants_bar: bool, interval: Duration) -> Progress {
        let known = last_times.iter().flatten();
        let typical = (known.clone().sum::<f64>() / known.count() as f64).max(1e-3);
        let weights: Vec<f64> = last_times.iter().map(|time| time.unwrap_or(typical).max(1e-3)).collect();
        Progress {
            screen: kiln_os::progress::Progress::new(wants_bar),
            started: Instant::now(),
            redrawn: Instant::now(),
            interval,
            total_weight: weights.iter().sum(),
            finished_weight: 0.0,
            weights,
            running: Vec::new(),
            finished: 0,
            failed: 0,
        }
    }

    pub fn begin(&mut self, job: usize, name: &str) {
        if self.screen.redraws() {
            self.running.push((job, Instant::now(), name.into()));
        }
    }

    /// Returns how many jobs have finished.
    pub fn finish(&mut self, job: usize, has_failed: bool) -> usize {
        self.running.retain(|(other, ..)| *other != job);
        self.finished_weight += self.weights[job];
        self.failed += usize::from(has_failed);
        self.finished += 1;
        self.finished
    }

    pub fn failed(&self) -> usize {
        self.failed
    }

    /// Writes lasting text above the bar.
    pub fn print(&mut self, text: &str) {
        self.screen.clear();
        self.screen.print(text.as_bytes());
    }

    pub fn redraw(&mut self) {
        if !self.screen.redraws() || self.redrawn.elapsed() < self.interval {
            return;
        }
        self.redrawn = Instant::now();
        let done = (self.finished_weight / self.total_weight).min(1.0);
        let bar = "=".repeat((done * BAR_WIDTH as f64) as usize);
        let failures = if self.failed > 0 { format!(", {} failed", self.failed) } else { String::new() };
        let (percent, finished, total) = (done * 100.0, self.finished, self.weights.len());
        self.screen.status(format!("{percent:3.0}% [{bar:-<BAR_WIDTH$}] {finished} of {total}{failures}").as_bytes());
        if self.screen.is_due() {
            let left = Duration::try_from_secs_f64(self.started.elapsed().as_secs_f64() * (1.0 - done) / done).ok();
            let running = self.running.iter().map(|(_, start, name)| (start.elapsed(), name)).collect();
            self.screen.show_running(running, left);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.screen.clear();
    }
}
