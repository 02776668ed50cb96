//! The findings as text and as JSON.

use std::fmt::Write;
use std::path::Path;

use kiln_base::{HashSet, Str, path, strip_bom};
use kiln_gn_model::Named;
use kiln_gn_syntax::{Error, Result};
use serde_json::{Value as Json, json};

use super::finding::{Finding, Kind, System};

const VERSION: u32 = 1;

pub(super) struct Report {
    pub findings: Vec<Finding>,
    /// Those that `--fix` has mended.
    pub fixed: Vec<Finding>,
    /// How many units have a counterpart.
    pub compared: usize,
    /// Usually what the CMake build was configured without, so no drift.
    pub only_in_gn: Vec<Str>,
}

impl Report {
    pub(super) fn text(&self) -> String {
        let current = Str::from(std::env::current_dir().unwrap_or_default());
        let mut text = String::new();
        let lines = self
            .fixed
            .iter()
            .map(|finding| (finding, true))
            .chain(self.findings.iter().map(|finding| (finding, false)));
        for (finding, is_fixed) in lines {
            if let Some(place) = finding.place {
                let file = &place.source.path;
                _ = write!(
                    text,
                    "{}:{}: ",
                    path::strip_directory(file, &current).map_or(file.clone(), Str::from),
                    place.line()
                );
            }
            _ = writeln!(text, "{}", sentence(finding, is_fixed));
        }
        let unported = self.findings.iter().filter(|finding| finding.kind == Kind::Target).count();
        _ = writeln!(
            text,
            "Compared: {}. Differences: {}. Not ported: {unported}. Only in GN: {}.",
            self.compared,
            self.findings.len() - unported,
            self.only_in_gn.len()
        );
        text
    }

    pub(super) fn json(&self) -> String {
        let entry = |finding: &Finding| {
            json!({
                "kind": finding.kind.name(),
                "only_in": finding.only_in.name(),
                "target": finding.unit.map(|_| finding.target.to_string()),
                "item": finding.item.to_string(),
                "file": finding.place.map(|place| place.source.path.to_string()),
                "line": finding.place.map(|place| place.line()),
            })
        };
        let report = json!({
            "version": VERSION,
            "compared": self.compared,
            "findings": self.findings.iter().map(entry).collect::<Json>(),
            "fixed": self.fixed.iter().map(entry).collect::<Json>(),
            "only_in_gn": self.only_in_gn.iter().map(Str::to_string).collect::<Json>(),
        });
        format!("{report:#}\n")
    }
}

fn sentence(Finding { kind, only_in, target, item, .. }: &Finding, is_fixed: bool) -> String {
    let what = match kind {
        Kind::Source => format!("the source \"{item}\""),
        Kind::Generated => format!("the generated file {item}"),
        Kind::Dependency => format!("a dependency on {item}"),
        Kind::Target => return format!("not ported: {item}"),
    };
    match (only_in, is_fixed) {
        (System::Cmake, false) => format!("{target} lacks {what}"),
        (System::Gn, false) => format!("{target} has {what}, which CMake's lacks"),
        (System::Cmake, true) => format!("fixed: added {what} to {target}"),
        (System::Gn, true) => format!("fixed: removed {what} from {target}"),
    }
}

/// Findings that are known and accepted. Their places do not count, since lines move.
#[derive(Default)]
pub(super) struct Baseline(HashSet<[String; 4]>);

impl Baseline {
    pub(super) fn read(file: &Path) -> Result<Baseline> {
        let fault =
            |cause: String| Error::new(format!("{} is no report of `kiln drift --json`: {cause}.", file.display()));
        let report: Json =
            serde_json::from_slice(strip_bom(&fs_err::read(file)?)).map_err(|error| fault(error.to_string()))?;
        let findings = report["findings"].as_array().filter(|_| report["version"] == VERSION);
        let findings = findings.ok_or_else(|| fault(format!("it has no findings of version {VERSION}")))?;
        let key = |finding: &Json| {
            ["kind", "only_in", "target", "item"].map(|name| finding[name].as_str().unwrap_or("").to_owned())
        };
        Ok(Baseline(findings.iter().map(key).collect()))
    }

    pub(super) fn holds(&self, finding: &Finding) -> bool {
        self.0.contains(&[
            finding.kind.name().into(),
            finding.only_in.name().into(),
            finding.target.to_string(),
            finding.item.to_string(),
        ])
    }
}
