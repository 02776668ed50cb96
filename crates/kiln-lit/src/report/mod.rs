//! What a run prints and writes. Scripts and build bots parse most of these lines, so they are lit's.

mod json;
mod listing;
mod summary;
mod xunit;

use std::io::{self, Write};
use std::time::{Duration, SystemTime};

pub(crate) use listing::listing;

use crate::Error;
use crate::config::Test;
use crate::options::{Options, Report, Shown};
use crate::outcome::Outcome;

const RULE: &str = "********************";

pub(crate) struct Results {
    /// All that were found, sorted by name.
    pub tests: Vec<(Test, Outcome)>,
    pub started: SystemTime,
    pub elapsed: Duration,
}

pub(crate) fn print(text: &str) -> Result<(), Error> {
    Ok(io::stdout().write_all(text.as_bytes())?)
}

pub(crate) fn opening(selected: usize, discovered: usize, workers: usize) -> String {
    let of = if selected == discovered { String::new() } else { format!(" of {discovered}") };
    format!("-- Testing: {selected}{of} tests, {workers} workers --\n")
}

/// What to say when a test has finished, if anything.
pub(crate) fn result(
    test: &Test,
    outcome: &Outcome,
    (finished, total): (usize, usize),
    options: &Options,
) -> Option<String> {
    let (name, is_failure) = (&test.name, outcome.code.is_failure);
    let level = if is_failure { Shown::Failed } else { Shown::All };
    if options.results < level {
        return None;
    }
    let attempts = match outcome.attempts {
        (..2, _) => String::new(),
        (made, allowed) => format!(", {made} of {allowed} attempts"),
    };
    let mut text = format!("{}: {name} ({finished} of {total}{attempts})\n", outcome.code.name);
    if options.output >= level {
        if is_failure {
            text += &format!("{RULE} TEST '{name}' FAILED {RULE}\n");
        }
        text += &format!("{}\n{RULE}\n", outcome.output);
    }
    let metrics = |outcome: &Outcome, indent: &str| {
        String::from_iter(outcome.metrics.iter().map(|(name, value, _)| format!("{indent}{name}: {value}\n")))
    };
    if !outcome.metrics.is_empty() {
        let rule = &RULE[..10];
        text += &format!("{rule} TEST '{name}' RESULTS {rule}\n{}{rule}\n", metrics(outcome, ""));
    }
    for (name, part) in &outcome.micro_results {
        text += &format!("*** MICRO-TEST: {name}\n{}", metrics(part, "    "));
    }
    Some(text)
}

/// Prints the summary and writes the report files. Neither is given up because the other failed.
pub(crate) fn conclude(results: &Results, options: &Options, version: &[u32]) -> Result<(), Error> {
    let mut done = print(&summary::summary(results, options));
    let tests: Vec<_> =
        results.tests.iter().filter(|(_, outcome)| outcome.code.is_failure || !options.report_failures_only).collect();
    for (kind, path) in &options.reports {
        let text = match kind {
            Report::Json => json::results(&tests, results, version),
            Report::ResultDb => json::result_db(&tests, results, version),
            Report::Trace => json::trace(&tests),
            Report::Xunit => xunit::report(&tests, results.elapsed),
        };
        // A link, a device or a pipe, such as /dev/stdout, must not be replaced.
        let is_special = path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file());
        let written =
            if is_special { fs_err::write(path, text) } else { kiln_os::atomic::write(path, text.as_bytes()) };
        done = done.and(written.map_err(Error::Io));
    }
    done
}
