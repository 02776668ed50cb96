//! The reports in JSON: lit's own, ResultDB's and Chrome's trace.

use std::time::{SystemTime, UNIX_EPOCH};

use base64::Engine;
use kiln_base::ByteSlice;
use serde_json::{Value, json};

use super::Results;
use crate::config::Test;
use crate::outcome::{Code, Outcome};

type Tests<'a> = [&'a (Test, Outcome)];

/// Each test that ran, after its micro-tests.
fn entries<'a>(tests: &Tests<'a>) -> impl Iterator<Item = (String, &'a Outcome)> {
    let ran = tests.iter().filter(|(_, outcome)| outcome.code != Code::EXCLUDED && outcome.code != Code::SKIPPED);
    ran.flat_map(|(test, outcome)| {
        let parts = outcome.micro_results.iter().map(|(name, part)| (format!("{}:{name}", test.name), part));
        parts.chain([(test.name.clone(), outcome)])
    })
}

fn document(tests: impl Iterator<Item = Value>, results: &Results, version: &[u32]) -> String {
    let mut document = json!({ "__version__": version, "elapsed": results.elapsed.as_secs_f64() });
    document["tests"] = tests.collect();
    format!("{document:#}\n")
}

pub(super) fn results(tests: &Tests, results: &Results, version: &[u32]) -> String {
    let entry = |(name, outcome): (String, &Outcome)| {
        let Outcome { code, output, metrics, .. } = outcome;
        let mut entry = json!({ "code": code.name, "elapsed": outcome.seconds(), "name": name, "output": output });
        if !metrics.is_empty() {
            entry["metrics"] = metrics.iter().map(|(name, _, value)| (name, value.clone())).collect();
        }
        entry
    };
    document(entries(tests).map(entry), results, version)
}

pub(super) fn result_db(tests: &Tests, results: &Results, version: &[u32]) -> String {
    let entry = |(name, outcome): (String, &Outcome)| {
        let timing = outcome.timing.unwrap_or_default();
        let status = match &*outcome.code.name {
            "UNSUPPORTED" => "SKIP",
            "UNRESOLVED" | "TIMEOUT" => "ABORT",
            "XPASS" => "PASS",
            "XFAIL" => "FAIL",
            _ if outcome.code.is_failure => "FAIL",
            _ => "PASS",
        };
        let contents = base64::prelude::BASE64_STANDARD.encode(&outcome.output);
        json!({
            "artifacts": { "artifact-content-in-request": { "contents": contents } },
            "duration": format!("{:.9}s", timing.elapsed.as_secs_f64()),
            "expected": !outcome.code.is_failure,
            "start_time": timestamp(results.started + timing.start),
            "status": status,
            "summary_html": "<p><text-artifact artifact-id=\"artifact-content-in-request\"></p>",
            "testId": name,
        })
    };
    document(entries(tests).map(entry), results, version)
}

fn timestamp(time: SystemTime) -> String {
    let time = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    let [date, clock] = b"FT".map(|field| kiln_os::clock::field(time.as_secs(), field, true));
    format!("{}T{}.{:06}Z", date.as_bstr(), clock.as_bstr(), time.subsec_micros())
}

pub(super) fn trace(tests: &Tests) -> String {
    let event = |(name, outcome): (String, &Outcome)| {
        let timing = outcome.timing.filter(|_| outcome.code != Code::UNSUPPORTED)?;
        let [start, length] = [timing.start, timing.elapsed].map(|time| time.as_micros() as u64);
        Some(json!({ "dur": length, "name": name, "ph": "X", "pid": timing.lane + 1, "tid": 1, "ts": start }))
    };
    format!("{:#}\n", json!({ "traceEvents": Value::from_iter(entries(tests).filter_map(event)) }))
}
