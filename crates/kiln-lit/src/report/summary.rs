//! The end of a run's output.

use kiln_base::IndexMap;

use super::{RULE, Results};
use crate::config::Test;
use crate::options::Options;
use crate::outcome::Code;

pub(super) fn summary(results: &Results, options: &Options) -> String {
    let mut groups: IndexMap<&Code, Vec<&Test>> = Code::STANDARD.iter().map(|code| (code, Vec::new())).collect();
    results.tests.iter().for_each(|(test, outcome)| groups.entry(&outcome.code).or_default().push(test));
    groups.retain(|_, tests| !tests.is_empty());
    groups.sort_by(|left, _, right, _| left.is_failure.cmp(&right.is_failure));

    let mut text = options.time_tests.map(|count| times(results, count)).unwrap_or_default();
    let is_listed = |code: &Code| code.is_failure || options.listed_codes.iter().any(|name| *name == code.name);
    for (code, tests) in groups.iter().filter(|(code, _)| is_listed(code)) {
        text += &format!("{RULE}\n{} Tests ({}):\n", code.label, tests.len());
        text.extend(tests.iter().map(|test| format!("  {}\n", name(test, options))));
        text.push('\n');
    }
    if options.terse_summary {
        groups.retain(|code, _| code.is_failure);
    } else {
        text += &format!("\nTesting Time: {:.2}s\n", results.elapsed.as_secs_f64());
    }
    let total = results.tests.len();
    text += &format!("\nTotal Discovered Tests: {total}\n");
    let label_width = groups.keys().map(|code| code.label.len()).max().unwrap_or(0);
    let count_width = groups.values().map(|tests| tests.len().to_string().len()).max().unwrap_or(0);
    for (Code { label, .. }, tests) in groups {
        let (count, percent) = (tests.len(), tests.len() as f64 / total as f64 * 100.0);
        text += &format!("  {label:<label_width$}: {count:>count_width$} ({percent:.2}%)\n");
    }
    text
}

fn name(test: &Test, options: &Options) -> String {
    if !options.relative_paths {
        return test.name.clone();
    }
    let (here, file) = (std::env::current_dir().unwrap_or_default(), test.source_path());
    let path = kiln_base::path::relative(here.as_os_str().as_encoded_bytes(), file.as_os_str().as_encoded_bytes());
    String::from_utf8_lossy(&path).into_owned()
}

/// The slowest tests, and how all are spread. Times span orders of magnitude, so each bar is for a power of ten.
fn times(results: &Results, most: usize) -> String {
    const BAR_WIDTH: usize = 40;
    const BANDS: [(&str, f64); 6] =
        [("10 ms", 0.01), ("0.1 s", 0.1), ("1 s", 1.0), ("10 s", 10.0), ("100 s", 100.0), ("longer", f64::INFINITY)];
    let mut timed: Vec<_> =
        results.tests.iter().filter_map(|(test, outcome)| Some((outcome.seconds()?, test))).collect();
    timed.sort_by(|left, right| right.0.total_cmp(&left.0));
    let mut text = String::from("Slowest Tests:\n");
    text.extend(timed.iter().take(most).map(|(seconds, test)| format!("{seconds:.2}s: {}\n", test.name)));
    text += "\nTests by time taken, up to:\n";
    let mut below = 0;
    for (label, limit) in BANDS {
        let count = timed.iter().filter(|(seconds, _)| *seconds <= limit).count() - below;
        let bar = "#".repeat((count * BAR_WIDTH).div_ceil(timed.len().max(1)));
        text += &format!("{label:>8} |{bar:<BAR_WIDTH$}| {count}\n");
        below += count;
    }
    text + "\n"
}
