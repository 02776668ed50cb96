//! Timing the two sides of a job in turn, so that drift in the machine's speed falls on both.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use wait4::Wait4;

use super::{Job, Run};
use crate::process::tail;
use crate::world::{Side, World};

pub(super) const TABLE_HEAD: &str = "\
| job | peer | kiln | speed-up | peer memory | kiln memory | kiln's warm caches |
| --- | ---: | ---: | ---: | ---: | ---: | --- |";

struct Sample {
    seconds: f64,
    /// The peak resident size of the largest process in the tree.
    megabytes: f64,
}

pub(super) struct Comparison {
    job: &'static Job,
    /// In the order of [`Side::BOTH`].
    samples: [Vec<Sample>; 2],
}

pub(super) fn compare(world: &World, job: &'static Job, runs: usize) -> Result<Comparison> {
    let root = world.scratch(&format!("bench/{}", job.name))?;
    let mut samples = [Vec::new(), Vec::new()];
    for index in 0..=runs {
        for (side, samples) in Side::BOTH.into_iter().zip(&mut samples) {
            let run = Run { world, side, directory: root.join(side.name()), index };
            fs_err::create_dir_all(&run.directory)?;
            let sample = time((job.prepare)(&run)?, job.exit_code, &root.join("output"))?;
            samples.extend((index > 0).then_some(sample));
        }
    }
    fs_err::remove_dir_all(root)?;
    Ok(Comparison { job, samples })
}

fn time(mut command: Command, exit_code: i32, log: &Path) -> Result<Sample> {
    let output = std::fs::File::create(log)?;
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
    // A child's peak starts from its parent's, so forget what preparing took.
    _ = std::fs::write("/proc/self/clear_refs", "5");
    let start = Instant::now();
    let usage = command.spawn().with_context(|| format!("cannot start {command:?}"))?.wait4()?;
    let seconds = start.elapsed().as_secs_f64();
    let status = usage.status;
    ensure!(status.code() == Some(exit_code), "{status} from {command:?}\n{}", tail(&fs_err::read(log)?));
    Ok(Sample { seconds, megabytes: usage.rusage.maxrss as f64 / 1e6 })
}

impl Comparison {
    fn medians(&self, figure: fn(&Sample) -> f64) -> [f64; 2] {
        self.samples.each_ref().map(|samples| {
            let mut figures: Vec<f64> = samples.iter().map(figure).collect();
            figures.sort_by(f64::total_cmp);
            figures[(figures.len() - 1) / 2].midpoint(figures[figures.len() / 2])
        })
    }

    pub(super) fn row(&self) -> String {
        let seconds = self.medians(|sample| sample.seconds);
        let [peer, kiln] = seconds.map(|s| if s < 1.0 { format!("{:.1} ms", s * 1e3) } else { format!("{s:.2} s") });
        let [peer_memory, kiln_memory] = self.medians(|sample| sample.megabytes);
        let (Job { about, warm, .. }, ratio) = (self.job, seconds[0] / seconds[1]);
        format!("| {about} | {peer} | {kiln} | {ratio:.1}× | {peer_memory:.0} MB | {kiln_memory:.0} MB | {warm} |")
    }

    pub(super) fn json(&self) -> Value {
        let [peer, kiln] = self.samples.each_ref().map(|samples| {
            samples.iter().map(|s| json!({ "seconds": s.seconds, "megabytes": s.megabytes })).collect::<Value>()
        });
        json!({ "job": self.job.name, "about": self.job.about, "warm": self.job.warm, "peer": peer, "kiln": kiln })
    }
}
