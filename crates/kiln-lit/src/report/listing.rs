//! `--show-suites`, `--show-tests` and `--show-used-features`.

use std::collections::BTreeSet;

use kiln_base::IndexMap;
use serde_json::json;

use crate::config::{Settings, Test};
use crate::discovery::Found;
use crate::options::{Listing, Options};
use crate::python::Python;
use crate::{Error, condition, script};

/// `None` if no listing was asked for.
pub(crate) fn listing(options: &Options, python: &Python, found: &Found) -> Result<Option<String>, Error> {
    let mut text = String::new();
    if options.listings.contains(&Listing::Suites) {
        text += &suites(python, &found.tests)?;
    }
    if options.listings.contains(&Listing::Tests) {
        text += "-- Available Tests --\n";
        text.extend(found.tests.iter().flat_map(|test| ["  ", &test.name, "\n"]));
    }
    if text.is_empty() && options.listings.contains(&Listing::Features) {
        text = used_features(&found.tests) + "\n";
    }
    Ok(Some(text).filter(|text| !text.is_empty()))
}

fn suites(python: &Python, tests: &[Test]) -> Result<String, Error> {
    let mut suites = IndexMap::default();
    tests.iter().for_each(|test| suites.entry(test.suite.config.number).or_insert((&test.suite, 0)).1 += 1);
    let mut text = String::from("-- Test Suites --\n");
    for (number, (suite, count)) in suites {
        let settings: Settings = python.call(json!(["settings", number]))?;
        let features = Vec::from_iter(BTreeSet::from_iter(settings.features)).join(" ");
        let mut pairs: Vec<_> = settings.substitutions.iter().map(|it| (it.pattern.source(), &it.value)).collect();
        pairs.sort();
        let pairs = Vec::from_iter(pairs.iter().map(|(pattern, value)| format!("{pattern} => {value}")));
        text += &format!("  {} - {count} tests\n", suite.config.name);
        text += &format!("    Source Root: {}\n", suite.source_root.display());
        text += &format!("    Exec Root  : {}\n", suite.exec_root.display());
        text += &format!("    Available Features: {features}\n");
        text += &format!("    Available Substitutions: {}\n", pairs.join(&format!("{:<30}", "\n")));
    }
    Ok(text)
}

/// A test that cannot be read names none. Running it says why.
fn used_features(tests: &[Test]) -> String {
    let mut features = BTreeSet::new();
    for script in tests.iter().filter_map(|test| script::parse(&std::fs::read(test.source_path()).ok()?).ok()) {
        features
            .extend(script.conditions().flat_map(|line| condition::names(&line.content)).flatten().map(str::to_owned));
    }
    Vec::from_iter(features).join(" ")
}
