//! How a test ended, and the words that CTest has for that.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use kiln_base::Str;
use kiln_cmake_base::regex::Regex;
use kiln_os::interrupt::Signal;

use crate::test::Test;

#[derive(Clone, PartialEq)]
pub(crate) enum Verdict {
    Passed,
    /// With the reason, unless it is the exit code.
    Failed(String),
    TimedOut,
    Crashed(i32),
    /// It could not be run, which is a failure.
    NotRun(String),
    Skipped(String),
    Disabled,
}

pub(crate) struct Finished<'a> {
    pub test: &'a Test,
    pub verdict: Verdict,
    pub elapsed: Duration,
    pub output: Vec<u8>,
}

impl Verdict {
    /// The error is for a property that is not a regular expression.
    pub(crate) fn of(test: &Test, status: ExitStatus, output: &[u8]) -> Result<Verdict, String> {
        let Some(code) = status.code() else { return Ok(Verdict::Crashed(status.signal().unwrap_or(0))) };
        let found = |property| -> Result<Option<Str>, String> {
            for pattern in test.list(property) {
                if Regex::new(&pattern)?.is_match(output) {
                    return Ok(Some(pattern));
                }
            }
            Ok(None)
        };
        if test.number("SKIP_RETURN_CODE") == Some(code) {
            return Ok(Verdict::Skipped(format!("SKIP_RETURN_CODE={code}")));
        }
        if found("SKIP_REGULAR_EXPRESSION")?.is_some() {
            return Ok(Verdict::Skipped("SKIP_REGULAR_EXPRESSION_MATCHED".into()));
        }
        let wants_text = !test.list("PASS_REGULAR_EXPRESSION").is_empty();
        let failure = match found("FAIL_REGULAR_EXPRESSION")? {
            Some(pattern) => Some(format!("The output matches FAIL_REGULAR_EXPRESSION [{pattern}]")),
            None if wants_text => found("PASS_REGULAR_EXPRESSION")?
                .is_none()
                .then(|| "The output matches no PASS_REGULAR_EXPRESSION".to_owned()),
            None => (code != 0).then(String::new),
        };
        Ok(match failure.is_some() == test.is_on("WILL_FAIL") {
            true => Verdict::Passed,
            false => Verdict::Failed(failure.unwrap_or_default()),
        })
    }

    pub(crate) fn has_passed(&self) -> bool {
        *self == Verdict::Passed
    }

    pub(crate) fn is_failure(&self) -> bool {
        !matches!(self, Verdict::Passed | Verdict::Skipped(_) | Verdict::Disabled)
    }

    /// In the lists of the summary.
    pub(crate) fn word(&self) -> String {
        match self {
            Verdict::Passed => "Passed".into(),
            Verdict::Failed(_) => "Failed".into(),
            Verdict::TimedOut => "Timeout".into(),
            Verdict::Crashed(signal) => signal_words(*signal).0,
            Verdict::NotRun(_) => "Not Run".into(),
            Verdict::Skipped(_) => "Skipped".into(),
            Verdict::Disabled => "Disabled".into(),
        }
    }

    /// On a test's own line, between the dots and the time.
    pub(crate) fn banner(&self, test: &Test) -> String {
        match self {
            Verdict::Passed => "   Passed  ".into(),
            Verdict::Failed(reason) => format!("***Failed  {reason}"),
            Verdict::Crashed(signal) => match signal_words(*signal) {
                (_, Some(kind)) => format!("***Exception: {kind}"),
                (word, None) => format!("{word}***Exception: "),
            },
            Verdict::TimedOut if let Some(signal) = test.get("TIMEOUT_SIGNAL_NAME") => {
                format!("***Timeout ({signal}) ")
            }
            Verdict::Disabled => "***Not Run (Disabled) ".into(),
            _ => format!("***{} ", self.word()),
        }
    }
}

/// A signal's word in the summary, and the kind of exception that it is, if it is one of the four.
fn signal_words(number: i32) -> (String, Option<&'static str>) {
    let (word, kind) = match Signal::from_named_raw(number) {
        Some(Signal::SEGV) => ("SEGFAULT", Some("SegFault")),
        Some(Signal::ILL) => ("ILLEGAL", Some("Illegal")),
        Some(Signal::INT) => ("INTERRUPT", Some("Interrupt")),
        Some(Signal::FPE) => ("NUMERICAL", Some("Numerical")),
        Some(Signal::ABORT) => ("Subprocess aborted", None),
        Some(Signal::KILL) => ("Subprocess killed", None),
        Some(Signal::TERM) => ("Subprocess terminated", None),
        Some(Signal::BUS) => ("Bus error", None),
        Some(Signal::PIPE) => ("SIGPIPE", None),
        Some(Signal::TRAP) => ("SIGTRAP", None),
        _ => return (format!("Signal {number}"), None),
    };
    (word.into(), kind)
}
