//! Running one test, in each of the formats.

pub(crate) mod googletest;
mod python;
mod shtest;

use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use kiln_fork::Servers;
use kiln_testing::{Ending, Supervisor};

use crate::config::{Environment, Format, Globals, Settings, Test, set_variable};
use crate::launch::Launcher;
use crate::options::Options;
use crate::outcome::{Code, Outcome};
use crate::python::{Python, Worker};
use crate::run::{CURRENT_TEST, TEMPORARY_VARIABLES};

/// What the tests of a run share.
pub(crate) struct Runner<'a> {
    pub options: &'a Options,
    pub python: &'a Python,
    pub globals: &'a Globals,
    pub supervisor: &'a Supervisor,
    pub servers: Option<Servers>,
    /// Deleted after the run.
    pub scratch: &'a Path,
    /// Whether tests keep their temporary files in `scratch`.
    pub shares_scratch: bool,
}

/// One test, about to run.
pub(crate) struct Case<'a> {
    pub runner: &'a Runner<'a>,
    pub test: &'a Test,
    pub settings: &'a Settings,
}

impl Case<'_> {
    /// `worker` lasts from one test to the next, and is started by the first that needs it.
    pub(crate) fn run(&self, worker: &mut Option<Worker>) -> Outcome {
        let options = self.runner.options;
        match &self.test.config.format {
            _ if self.test.is_in(&options.unsupported) && !self.test.is_in(&options.unsupported_not) => {
                Outcome::new(Code::UNSUPPORTED, "The command line marks this test as unsupported")
            }
            Format::Shell(format) => shtest::run(self, format, worker),
            Format::Google(format) => googletest::run(self, format),
            Format::Python => python::run(self, worker),
            Format::None => Outcome::new(Code::UNRESOLVED, "Its config sets no test_format"),
        }
    }

    fn timeout(&self) -> Option<Duration> {
        let configured = if self.settings.timeout > 0 { self.settings.timeout } else { self.runner.globals.timeout };
        Some(self.runner.options.timeout.unwrap_or(Duration::from_secs(configured))).filter(|limit| !limit.is_zero())
    }

    /// Starts the clock of one attempt.
    fn launcher(&self, may_fork: bool) -> Launcher<'_> {
        Launcher::new(self.runner.supervisor.watch(self.timeout()), self.runner.servers.as_ref().filter(|_| may_fork))
    }

    /// The outcome of an attempt that was cut short, given what it had done by then.
    fn cut_short(&self, ending: Ending, output: &str) -> Outcome {
        match (ending, self.timeout().unwrap_or_default().as_secs()) {
            (Ending::Halted, _) => Outcome::new(Code::SKIPPED, output),
            (Ending::TimedOut, limit) => {
                Outcome::new(Code::TIMEOUT, format!("Timeout: ended after {limit} s\n{output}"))
            }
        }
    }

    /// What the run adds to the environment of the test's config.
    fn variables(&self) -> impl Iterator<Item = (&'static str, &OsStr)> {
        let temporary = TEMPORARY_VARIABLES.into_iter().filter(|_| self.runner.shares_scratch);
        temporary.map(|name| (name, self.runner.scratch.as_os_str())).chain([(CURRENT_TEST, self.test.name.as_ref())])
    }

    fn environment(&self) -> Environment {
        let mut environment = self.settings.environment.clone();
        self.variables().for_each(|(name, value)| set_variable(&mut environment, name, value));
        environment
    }

    /// Whether failure is expected, given whether the test itself says so.
    fn expects_failure(&self, says_so: bool) -> bool {
        let options = self.runner.options;
        (says_so || self.test.is_in(&options.xfail)) && !self.test.is_in(&options.xfail_not)
    }
}

fn with_failure_expected(code: Code) -> Code {
    match code {
        _ if code == Code::PASS => Code::XPASS,
        _ if code == Code::FAIL => Code::XFAIL,
        _ => code,
    }
}
