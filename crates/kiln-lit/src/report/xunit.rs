//! The report in xUnit's XML.

use std::time::Duration;

use kiln_base::IndexMap;
use kiln_testing::xml::{cdata, escape};

use crate::config::Test;
use crate::outcome::{Code, Outcome};

pub(super) fn report(tests: &[&(Test, Outcome)], elapsed: Duration) -> String {
    let mut suites = IndexMap::<usize, Vec<_>>::default();
    tests.iter().for_each(|(test, outcome)| suites.entry(test.suite.config.number).or_default().push((test, outcome)));
    let seconds = elapsed.as_secs_f64();
    let mut xml = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites time=\"{seconds:.2}\">\n");
    for tests in suites.values() {
        // Readers take a dot to separate packages.
        let name = escape(&tests[0].0.suite.config.name.replace('.', "-"));
        let outcomes = || tests.iter().map(|(_, outcome)| *outcome);
        let failures = outcomes().filter(|outcome| outcome.code.is_failure).count();
        let (count, skipped) = (tests.len(), outcomes().filter_map(why_skipped).count());
        let seconds = outcomes().filter_map(Outcome::seconds).fold(0.0, |sum, seconds| sum + seconds);
        let counts = format!("tests=\"{count}\" failures=\"{failures}\" skipped=\"{skipped}\"");
        xml += &format!("<testsuite name=\"{name}\" {counts} time=\"{seconds:.2}\">\n");
        xml.extend(tests.iter().map(|(test, outcome)| case(&name, test, outcome)));
        xml += "</testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn case(suite: &str, test: &Test, outcome: &Outcome) -> String {
    let (class, name) = match test.path().rsplit_once('/') {
        Some((directory, name)) => (escape(&directory.replace('.', "_")), escape(name)),
        None => (suite.into(), escape(test.path())),
    };
    let seconds = outcome.seconds().unwrap_or(0.0);
    let start = format!("<testcase classname=\"{suite}.{class}\" name=\"{name}\" time=\"{seconds:.2}\"");
    match why_skipped(outcome) {
        _ if outcome.code.is_failure => {
            format!("{start}>\n  <failure>{}</failure>\n</testcase>\n", cdata(&outcome.output))
        }
        Some(reason) => format!("{start}>\n  <skipped message=\"{}\"/>\n</testcase>\n", escape(&reason)),
        None => format!("{start}/>\n"),
    }
}

fn why_skipped(outcome: &Outcome) -> Option<String> {
    Some(match &outcome.code {
        code if *code == Code::EXCLUDED => "Not selected".into(),
        code if *code == Code::SKIPPED => "Skipped".into(),
        code if *code != Code::UNSUPPORTED => return None,
        _ if outcome.missing_features.is_empty() => "Unsupported here".into(),
        _ => format!("Requires {}", outcome.missing_features.join(", ")),
    })
}
