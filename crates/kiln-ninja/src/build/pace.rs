//! How far a build has come, and how long the rest will take.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use kiln_base::HashMap;
use kiln_graph::StepId;

use super::Plan;

pub(super) struct Pace {
    pub began: Instant,
    pub running: HashMap<StepId, Instant>,
    pub started: usize,
    pub finished: usize,
    jobs: usize,
    /// The seconds that the finished steps were expected to take, and those that they took.
    expected: f64,
    actual: f64,
    /// When the last few steps finished, latest first.
    recent: VecDeque<Instant>,
}

impl Pace {
    pub(super) fn new(jobs: usize) -> Pace {
        let (began, running, recent) = (Instant::now(), HashMap::default(), VecDeque::new());
        Pace { began, running, started: 0, finished: 0, jobs, expected: 0.0, actual: 0.0, recent }
    }

    pub(super) fn start(&mut self, step: StepId) {
        self.started += 1;
        self.running.insert(step, Instant::now());
    }

    /// The step stays among the running until it has been announced, as in Ninja's `%r`.
    pub(super) fn finish(&mut self, plan: &Plan, step: StepId) {
        self.finished += 1;
        self.expected += seconds(plan.expected(step).into());
        self.actual += self.running[&step].elapsed().as_secs_f64();
        self.recent.truncate(self.jobs);
        self.recent.push_front(Instant::now());
    }

    /// Steps a second, over the last `-j` of them.
    pub(super) fn recent_rate(&self) -> Option<f64> {
        Some((self.recent.len().checked_sub(1)?) as f64 / (*self.recent.front()? - *self.recent.back()?).as_secs_f64())
    }

    /// The longer of the remaining work spread over the jobs, and the longest chain that is under way.
    pub(super) fn time_left(&self, plan: &Plan) -> Option<Duration> {
        // Recorded times are trusted at first, and corrected as this build shows itself faster or slower.
        let trust = if plan.is_timed { seconds(plan.total_time) / 20.0 } else { 0.0 };
        let slowdown = (self.actual + trust) / (self.expected + trust);
        let (mut work, mut chain) = ((seconds(plan.total_time) - self.expected) * slowdown, 0.0);
        for (&step, since) in &self.running {
            let done = since.elapsed().as_secs_f64().min(seconds(plan.expected(step).into()) * slowdown);
            (work, chain) = (work - done, (seconds(plan.chain_time(step)) * slowdown - done).max(chain));
        }
        let left = if self.finished == plan.total { 0.0 } else { (work / self.jobs as f64).max(chain) };
        slowdown.is_finite().then(|| Duration::try_from_secs_f64(left).ok())?
    }
}

fn seconds(milliseconds: u64) -> f64 {
    milliseconds as f64 / 1000.0
}
