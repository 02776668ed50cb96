//! The lines of a run and its summary. Editors and scripts parse them, so their layout is CTest's.

use std::collections::BTreeMap;
use std::time::Duration;

use kiln_base::{Str, cat};

use crate::listing;
use crate::options::Options;
use crate::plan::Step;
use crate::test::Test;
use crate::verdict::{Finished, Verdict};

/// The widths of a run's columns.
pub(crate) struct Layout {
    total: usize,
    count: usize,
    number: usize,
    name: usize,
}

impl Layout {
    pub(crate) fn new(plan: &[Step], options: &Options) -> Layout {
        let longest = plan.iter().map(|step| step.test.name.len()).max().unwrap_or(0);
        Layout {
            total: plan.len(),
            count: plan.len().to_string().len(),
            number: plan.last().map_or(0, |step| step.test.number).to_string().len(),
            name: options.name_width.unwrap_or(longest.clamp(30, u16::MAX as usize - 4)),
        }
    }

    /// `Test #1: `, with the number aligned.
    pub(crate) fn title(&self, test: &Test) -> String {
        format!("Test {:>1$}: ", format!("#{}", test.number), self.number + 1)
    }

    pub(crate) fn start(&self, test: &Test, run: usize, most_runs: usize) -> Str {
        let runs = if most_runs > 1 { format!(" (run {run}/{most_runs})") } else { String::new() };
        let (indent, width) = (" ".repeat(2 * self.count + 2), self.number);
        cat!(format!("{indent}Start {:>width$}: ", test.number), test.name, runs, "\n")
    }

    /// `count` is how many tests have finished, unless this one is to run again.
    pub(crate) fn result(&self, finished: &Finished, count: Option<usize>) -> Str {
        let Finished { test, verdict, elapsed, .. } = finished;
        let count = count.map(|count| format!("{count}/{}", self.total)).unwrap_or_default();
        let mut name = cat!(test.name, " ").to_vec();
        name.resize(self.name + 4, b'.');
        let end = format!("{}{:6.2} sec\n", verdict.banner(test), elapsed.as_secs_f64());
        cat!(format!("{count:>0$} ", 2 * self.count + 1), self.title(test), name, end)
    }
}

pub(crate) fn summary(results: &[Finished], elapsed: Duration, options: &Options) -> Str {
    let total = results.iter().filter(|result| result.verdict != Verdict::Disabled).count();
    let failed: Vec<_> = results.iter().filter(|result| result.verdict.is_failure()).collect();
    let percent = ((total - failed.len()) as f64 * 100.0 / total as f64).round().min(99.0);
    let mut text = Str::from(match failed.len() {
        0 => format!("\n100% tests passed out of {total}\n"),
        count => format!("\n{percent}% tests passed, {count} tests failed out of {total}\n"),
    });
    if !options.hides_label_summary {
        text.push(label_times(results));
    }
    text.push(format!("\nTotal Test time (real) = {:6.2} sec\n", elapsed.as_secs_f64()));
    let idle = results.iter().filter(|result| !result.verdict.has_passed() && !result.verdict.is_failure()).collect();
    for (heading, listed, has_labels) in [("did not run", idle, false), ("FAILED", failed, true)] {
        if !Vec::is_empty(&listed) {
            text.push(format!("\nThe following tests {heading}:\n"));
        }
        for Finished { test, verdict, .. } in listed {
            let mut entry = cat!(test.name, " (", verdict.word(), ")");
            if has_labels && !test.labels().is_empty() {
                entry = cat!(
                    entry,
                    " ".repeat(50usize.saturating_sub(entry.len()).max(1)),
                    kiln_base::join(test.labels(), " ")
                );
            }
            text.push(cat!(format!("\t{:3} - ", test.number), entry, "\n"));
        }
    }
    text
}

fn label_times(results: &[Finished]) -> Str {
    let mut labels = BTreeMap::<Str, (f64, usize)>::new();
    for Finished { test, elapsed, .. } in results {
        for label in test.labels() {
            let (seconds, count) = labels.entry(label).or_default();
            (*seconds, *count) = (*seconds + elapsed.as_secs_f64() * test.processors() as f64, *count + 1);
        }
    }
    let width = labels.keys().map(|label| label.len()).max().unwrap_or(0) + 3;
    let mut text = Str::from(if labels.is_empty() { "" } else { "\nLabel Time Summary:\n" });
    for (label, (seconds, count)) in labels {
        let (padding, plural) = (" ".repeat(width - label.len()), if count == 1 { "" } else { "s" });
        text.push(cat!(label, format!("{padding} = {seconds:6.2} sec*proc ({count} test{plural})\n")));
    }
    text
}

/// The text of `LastTest.log`.
pub(crate) fn log(results: &[Finished], options: &Options) -> Str {
    let mut text = Str::EMPTY;
    for Finished { test, verdict, elapsed, output } in results {
        let reason = match verdict {
            Verdict::Failed(reason) | Verdict::NotRun(reason) | Verdict::Skipped(reason) => reason,
            _ => "",
        };
        let ending = format!("{} after {:.2} sec. {reason}", verdict.word(), elapsed.as_secs_f64());
        let command = kiln_base::shell::command_line(test.command.iter().chain(&options.extra_arguments));
        text.push(cat!("Test: ", test.name, "\nCommand: ", command, "\n", listing::place(test, ""), "Output:\n"));
        text.push(cat!(output, "<end of output>\n", ending.trim_end(), "\n\n"));
    }
    text
}
