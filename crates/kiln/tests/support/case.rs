//! Running case files, and recording their answers.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::sandbox::{Sandbox, file_header};
use super::{is_set, under_reference};

/// Runs every `.txt` case in or below `tests/<directory>`.
pub(crate) fn run_cases(directory: &str) {
    let mut cases = case_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(directory));
    assert!(!cases.is_empty(), "there are no cases in {directory}");
    let wanted = std::env::var("KILN_TEST_CASE").unwrap_or_default();
    cases.retain(|path| path.to_string_lossy().contains(&wanted));
    cases.sort();
    let failures: Vec<String> = cases.par_iter().filter_map(|path| differences(path)).collect();
    assert!(failures.is_empty(), "{}\n{} of {} cases differ", failures.join("\n"), failures.len(), cases.len());
}

fn case_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| case_files(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|extension| extension == "txt").then(|| path.into())),
    }
}

fn differences(path: &Path) -> Option<String> {
    let text = fs::read_to_string(path).unwrap();
    let length = text.split_inclusive('\n').take_while(|line| file_header(line).is_none()).map(str::len).sum();
    let (expected, archive) = text.split_at(length);
    if under_reference() && expected.lines().any(|line| line.starts_with("# kiln only")) {
        return None;
    }
    let actual = replay(path, expected, &Sandbox::new(archive));
    if actual == expected {
        return None;
    }
    if is_set("KILN_TEST_RECORD") {
        fs::write(path, actual + archive).unwrap();
        return None;
    }
    let diff = similar::TextDiff::from_lines(expected, &actual);
    Some(diff.unified_diff().header(&path.to_string_lossy(), "this run").to_string())
}

/// The transcript with this run's answers in place of the recorded ones.
fn replay(path: &Path, transcript: &str, sandbox: &Sandbox) -> String {
    assert!(transcript.lines().any(|line| line.starts_with(['$', '%'])), "{} has no command", path.display());
    let mut result = String::new();
    let mut lines = transcript.lines().peekable();
    while let Some(line) = lines.next() {
        result.extend([line, "\n"]);
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let script = line.strip_prefix(['$', '%']);
        let mut script = script.unwrap_or_else(|| panic!("{}: stray line: {line}", path.display())).to_owned();
        while let Some(more) = lines.next_if(|line| line.starts_with('>')) {
            result.extend([more, "\n"]);
            script.extend(["\n", more.get(2..).unwrap_or_default()]);
        }
        let recorded: Vec<&str> = std::iter::from_fn(|| lines.next_if(|l| l.starts_with(['|', '\\', '?']))).collect();
        let outcome = sandbox.run(&script);
        if under_reference() && line.starts_with('%') {
            result.extend(recorded.iter().filter(|line| !line.starts_with('?')).flat_map(|line| [line, "\n"]));
        } else {
            result
                .extend(outcome.output.lines().flat_map(|line| [if line.is_empty() { "|" } else { "| " }, line, "\n"]));
            if !outcome.output.is_empty() && !outcome.output.ends_with('\n') {
                result += "\\ no newline\n";
            }
        }
        if outcome.code != 0 {
            result += &format!("? {}\n", outcome.code);
        }
    }
    result
}
