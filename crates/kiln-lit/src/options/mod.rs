//! What the user asked for.

mod parse;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use kiln_base::HashSet;
pub(crate) use parse::parse;

use crate::pattern::Pattern;

pub(crate) enum Request {
    Print(&'static str),
    WriteLauncher(PathBuf),
    Test(Box<Options>),
}

/// Declares an option's choices with their spellings. The first is the default.
macro_rules! choices {
    ($(#[$about:meta])* $name:ident { $first:ident = $default:literal, $($choice:ident = $spelling:literal),+ }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum $name { #[default] $first, $($choice),+ }

        impl $name {
            const CHOICES: &[(&str, $name)] = &[($default, $name::$first), $(($spelling, $name::$choice)),+];

            #[allow(dead_code, reason = "not every kind of choice is passed on to Python")]
            pub(crate) fn name(self) -> &'static str {
                Self::CHOICES[self as usize].0
            }
        }
    };
}

choices!(Order { Smart = "smart", Lexical = "lexical", Random = "random" });
choices!(Level { Note = "note", Warning = "warning", Error = "error" });
choices!(
    /// Which tests something is shown for.
    Shown { Off = "off", Failed = "failed", All = "all" }
);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Listing {
    Suites,
    Tests,
    Features,
}

#[derive(Clone, Copy)]
pub(crate) enum Report {
    Json,
    Xunit,
    ResultDb,
    Trace,
}

#[derive(Default)]
pub(crate) struct Options {
    pub inputs: Vec<PathBuf>,
    pub python: Option<PathBuf>,
    pub build_directory: Option<PathBuf>,
    pub config_prefix: Option<String>,
    pub parameters: BTreeMap<String, String>,
    pub path: Vec<String>,

    pub workers: Option<usize>,
    /// Zero is no limit, whatever the configs ask for.
    pub timeout: Option<Duration>,
    pub max_time: Option<Duration>,
    pub max_failures: Option<usize>,
    pub retries: Option<usize>,
    pub ignore_fail: bool,
    pub no_execute: bool,
    pub no_gtest_sharding: bool,
    pub no_fork_server: bool,
    pub builtin_tools: bool,
    pub per_test_coverage: bool,
    pub update_tests: bool,
    pub valgrind: bool,
    pub valgrind_leaks: bool,
    pub valgrind_arguments: Vec<String>,

    pub order: Order,
    pub filter: Option<Pattern>,
    pub filter_out: Option<Pattern>,
    pub filter_failed: bool,
    pub max_tests: Option<usize>,
    pub shard: Option<usize>,
    pub shards: Option<usize>,
    pub xfail: HashSet<String>,
    pub xfail_not: HashSet<String>,
    pub unsupported: HashSet<String>,
    pub unsupported_not: HashSet<String>,
    pub exclude_xfail: bool,
    pub allow_empty_runs: bool,

    pub listings: Vec<Listing>,
    pub output: Shown,
    pub results: Shown,
    pub diagnostic_level: Level,
    pub debug: bool,
    pub progress_bar: bool,
    pub redraw_interval: Duration,
    pub terse_summary: bool,
    pub relative_paths: bool,
    /// Names of the codes whose tests the summary lists, beside failures.
    pub listed_codes: Vec<String>,
    /// How many of the slowest tests to show.
    pub time_tests: Option<usize>,
    pub skip_time_recording: bool,
    pub reports: Vec<(Report, PathBuf)>,
    pub report_failures_only: bool,
}

impl Options {
    pub(crate) fn note(&self, message: std::fmt::Arguments) {
        if self.diagnostic_level == Level::Note {
            eprintln!("kiln lit: note: {message}");
        }
    }

    pub(crate) fn warn(&self, message: std::fmt::Arguments) {
        if self.diagnostic_level <= Level::Warning {
            eprintln!("kiln lit: warning: {message}");
        }
    }
}
