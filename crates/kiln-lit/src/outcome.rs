//! How a test ended.

use std::borrow::Cow;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

/// A verdict. Formats written in Python may add their own.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Deserialize)]
pub(crate) struct Code {
    pub name: Cow<'static, str>,
    /// Its heading in the summary.
    pub label: Cow<'static, str>,
    pub is_failure: bool,
}

macro_rules! codes {
    ($($name:ident $label:literal $is_failure:literal,)+) => {
        impl Code {
            $(pub(crate) const $name: Code =
                Code { name: Cow::Borrowed(stringify!($name)), label: Cow::Borrowed($label), is_failure: $is_failure };)+
            /// In the order of the summary.
            pub(crate) const STANDARD: &[Code] = &[$(Code::$name),+];
        }
    };
}

codes! {
    EXCLUDED "Excluded" false,
    SKIPPED "Skipped" false,
    UNSUPPORTED "Unsupported" false,
    PASS "Passed" false,
    FLAKYPASS "Passed With Retry" false,
    XFAIL "Expectedly Failed" false,
    UNRESOLVED "Unresolved" true,
    TIMEOUT "Timed Out" true,
    FAIL "Failed" true,
    XPASS "Unexpectedly Passed" true,
}

#[derive(Clone, Deserialize)]
pub(crate) struct Outcome {
    pub code: Code,
    pub output: String,
    /// How many were made, and how many were allowed.
    pub attempts: (usize, usize),
    /// Each has a name, a text for people and a value for reports.
    pub metrics: Vec<(String, String, Value)>,
    pub micro_results: Vec<(String, Outcome)>,
    #[serde(default)]
    pub missing_features: Vec<String>,
    /// The tests inside a GoogleTest shard, by path in the suite. They take its place in summaries and reports.
    #[serde(skip)]
    pub parts: Option<Vec<(String, Outcome)>>,
    #[serde(skip)]
    pub timing: Option<Timing>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Timing {
    /// From the start of the run.
    pub start: Duration,
    pub elapsed: Duration,
    pub lane: usize,
}

impl Outcome {
    pub(crate) fn new(code: Code, output: impl Into<String>) -> Outcome {
        Outcome {
            code,
            output: output.into(),
            attempts: (1, 1),
            metrics: Vec::new(),
            micro_results: Vec::new(),
            missing_features: Vec::new(),
            parts: None,
            timing: None,
        }
    }

    pub(crate) fn seconds(&self) -> Option<f64> {
        self.timing.map(|timing| timing.elapsed.as_secs_f64())
    }
}
