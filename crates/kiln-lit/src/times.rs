//! How long each test took last time, and whether it failed, in the file that lit keeps too.
//!
//! A line is the seconds, negative for a failure, then a space and the test's path in its suite.

use std::fmt::Write;
use std::io;
use std::path::PathBuf;

use kiln_base::{ByteSlice, HashMap, IndexMap};

use crate::config::Test;
use crate::outcome::Outcome;

const FILE: &str = ".lit_test_times.txt";

pub(crate) struct Times {
    /// By the number of each suite's config: where to save, and the seconds for each path.
    suites: HashMap<usize, (PathBuf, IndexMap<String, f64>)>,
}

impl Times {
    pub(crate) fn read(tests: &[Test]) -> Times {
        let mut suites = HashMap::default();
        for Test { suite, .. } in tests {
            suites.entry(suite.config.number).or_insert_with(|| {
                let file = suite.exec_root.join(FILE);
                let text = std::fs::read(&file).or_else(|_| std::fs::read(suite.source_root.join(FILE)));
                (file, text.unwrap_or_default().to_str_lossy().lines().filter_map(entry).collect())
            });
        }
        Times { suites }
    }

    /// Negative if it failed.
    pub(crate) fn last(&self, test: &Test) -> Option<f64> {
        self.suites.get(&test.suite.config.number)?.1.get(test.path()).copied()
    }

    pub(crate) fn note(&mut self, test: &Test, outcome: &Outcome) {
        if let (Some((_, times)), Some(seconds)) = (self.suites.get_mut(&test.suite.config.number), outcome.seconds()) {
            times.insert(test.path().into(), if outcome.code.is_failure { -seconds } else { seconds });
        }
    }

    pub(crate) fn write(&self) -> io::Result<()> {
        for (file, times) in self.suites.values() {
            let mut text = String::new();
            times.iter().for_each(|(path, seconds)| _ = writeln!(text, "{seconds:.6e} {path}"));
            kiln_os::atomic::write(file, text.as_bytes())?;
        }
        Ok(())
    }
}

/// A line that makes no sense is left out. The file only decides the order of tests.
fn entry(line: &str) -> Option<(String, f64)> {
    let (seconds, path) = line.split_once(' ')?;
    Some((path.into(), seconds.parse().ok().filter(|seconds: &f64| seconds.is_finite())?))
}
