//! What one run leaves for the next, in the files that CTest keeps too.

use std::io;
use std::path::PathBuf;

use kiln_base::{ByteSlice, HashSet, IndexMap, Str, cat};

use crate::verdict::Finished;

/// A line is a test's number, a colon and its name. It is left as it is by a run with no failure.
const FAILED: &str = "LastTestsFailed.log";
/// A line is a name, its count of passes and their mean seconds. After `---` come the names that failed last.
const COSTS: &str = "CTestCostData.txt";

pub(crate) fn file(top: &Str, name: &str) -> PathBuf {
    top.as_path().join("Testing/Temporary").join(name)
}

pub(crate) fn last_failed(top: &Str) -> Option<HashSet<Str>> {
    let text = std::fs::read(file(top, FAILED)).ok()?;
    Some(text.lines().filter_map(|line| Some(line.split_once_str(":")?.1.into())).collect())
}

#[derive(Default)]
pub(crate) struct History {
    costs: IndexMap<Str, (u32, f64)>,
    pub failed: HashSet<Str>,
}

impl History {
    pub(crate) fn read(top: &Str) -> History {
        let text = std::fs::read(file(top, COSTS)).unwrap_or_default();
        let mut lines = text.lines();
        let entry = |line: &[u8]| {
            let [seconds, count, name] = line.rsplitn_str(3, " ").map(Str::from).collect::<Vec<_>>().try_into().ok()?;
            Some((name, (count.parse()?, seconds.parse().filter(|seconds: &f64| seconds.is_finite())?)))
        };
        let costs = lines.by_ref().take_while(|line| *line != b"---").filter_map(entry).collect();
        History { costs, failed: lines.map(Str::from).collect() }
    }

    pub(crate) fn seconds(&self, name: &Str) -> Option<f64> {
        self.costs.get(name).filter(|(passes, _)| *passes > 0).map(|(_, seconds)| *seconds)
    }

    pub(crate) fn write(mut self, top: &Str, results: &[Finished]) -> io::Result<()> {
        for result in results.iter().filter(|result| result.verdict.has_passed()) {
            let (passes, mean) = self.costs.entry(result.test.name.clone()).or_default();
            *passes = passes.saturating_add(1);
            *mean += (result.elapsed.as_secs_f64() - *mean) / f64::from(*passes);
        }
        let (mut costs, mut failed) = (Str::EMPTY, Str::EMPTY);
        self.costs.iter().for_each(|(name, (passes, mean))| costs.push(cat!(name, format!(" {passes} {mean:.6}\n"))));
        costs.push("---\n");
        for Finished { test, .. } in results.iter().filter(|result| result.verdict.is_failure()) {
            costs.push(cat!(test.name, "\n"));
            failed.push(cat!(test.number.to_string(), ":", test.name, "\n"));
        }
        kiln_os::atomic::write(&file(top, COSTS), &costs)?;
        if failed.is_empty() { Ok(()) } else { kiln_os::atomic::write(&file(top, FAILED), &failed) }
    }
}
