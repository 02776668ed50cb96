//! Where a build's time went: a trace for Perfetto, and the critical path.

use std::fmt::Write;
use std::io;
use std::path::Path;
use std::time::Duration;

use kiln_base::{ByteSlice, HashMap};
use kiln_graph::StepId;
use serde_json::json;

use super::Plan;
use crate::tree::Tree;

/// The longest steps of a critical path are the ones worth reading.
const MOST_LISTED: usize = 20;

/// One run of a step, timed from the start of the build.
pub(super) struct Span {
    pub step: StepId,
    pub start: Duration,
    pub end: Duration,
    pub peak_memory: u64,
    pub code: u8,
}

/// Writes the Trace Event format, with a track for each job that ran at once.
pub(super) fn write(path: &Path, tree: &Tree, spans: &[Span]) -> io::Result<()> {
    let (mut spans, mut free_from) = (Vec::from_iter(spans), Vec::new());
    spans.sort_by_key(|span| span.start);
    let events = spans.iter().map(|span| {
        let track = free_from.iter().position(|&free| free <= span.start).unwrap_or(free_from.len());
        free_from.resize(free_from.len().max(track + 1), Duration::ZERO);
        free_from[track] = span.end;
        let step = tree.graph.step(span.step);
        json!({
            "name": tree.name(step).to_str_lossy(),
            "cat": tree.graph.rule_name(step.rule()).to_str_lossy(),
            "ph": "X",
            "ts": span.start.as_micros() as u64,
            "dur": (span.end - span.start).as_micros() as u64,
            "pid": 1,
            "tid": track + 1,
            "args": { "peak memory (MiB)": span.peak_memory >> 20, "exit code": span.code },
        })
        .to_string()
    });
    kiln_os::atomic::write(path, format!("[\n{}\n]\n", Vec::from_iter(events).join(",\n")).as_bytes())
}

pub(super) fn critical_path(tree: &Tree, plan: &Plan, spans: &[Span]) -> Vec<u8> {
    let times = HashMap::from_iter(spans.iter().map(|span| (span.step, span.end - span.start)));
    let chain = plan.longest_chain(|step| times.get(&step).map_or(0, |time| time.as_micros() as u64));
    let chain = Vec::from_iter(chain.into_iter().filter_map(|step| Some((*times.get(&step)?, step))));
    let mut text = format!(
        "ninja: critical path: {} of {} steps, {:.1} s of {:.1} s\n",
        chain.len(),
        spans.len(),
        chain.iter().map(|(time, _)| *time).sum::<Duration>().as_secs_f64(),
        spans.iter().map(|span| span.end).max().unwrap_or_default().as_secs_f64(),
    );
    let mut longest = chain.clone();
    longest.sort_by(|left, right| right.cmp(left));
    longest.truncate(MOST_LISTED);
    for (time, step) in chain.into_iter().filter(|link| longest.contains(link)) {
        _ = writeln!(text, "{:9.1} s  {}", time.as_secs_f64(), tree.name(tree.graph.step(step)));
    }
    text.into()
}
