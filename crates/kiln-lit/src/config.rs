//! Suites, configs and tests, as plain data.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::Arc;

use kiln_base::{HashMap, HashSet};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::format::googletest::Shard;
use crate::script::Substitution;

pub(crate) struct Suite {
    /// The config of its top directory.
    pub config: Arc<Config>,
    pub source_root: PathBuf,
    pub exec_root: PathBuf,
}

/// The part of a directory's config that says which files are tests.
#[derive(Deserialize)]
pub(crate) struct Config {
    /// Python's name for it.
    pub number: usize,
    pub name: String,
    pub source_root: Option<PathBuf>,
    pub exec_root: Option<PathBuf>,
    pub suffixes: Vec<String>,
    pub excludes: HashSet<String>,
    pub is_standalone: bool,
    pub format: Format,
}

#[derive(Deserialize)]
pub(crate) enum Format {
    None,
    Shell(ShellFormat),
    Google(GoogleFormat),
    Python,
}

#[derive(Deserialize)]
pub(crate) struct ShellFormat {
    pub is_external: bool,
    /// Commands that come before each test's own.
    pub preamble: Vec<String>,
    pub substitutions: Vec<Substitution>,
}

#[derive(Deserialize)]
pub(crate) struct GoogleFormat {
    pub directories: Vec<String>,
    pub suffixes: Vec<String>,
    pub prefixes: Vec<String>,
    /// A command to run each program under.
    pub wrapper: Vec<String>,
}

pub(crate) type Environment = Vec<(OsString, OsString)>;

/// The part of a directory's config that says how tests run.
#[derive(Deserialize)]
pub(crate) struct Settings {
    #[serde(deserialize_with = "environment")]
    pub environment: Environment,
    pub substitutions: Vec<Substitution>,
    pub features: HashSet<String>,
    /// If there are any, only tests that require one of them run.
    pub limit_to_features: Vec<String>,
    pub is_unsupported: bool,
    pub pipefail: bool,
    pub retries: Option<usize>,
    pub expansion_limit: Option<usize>,
    /// In seconds, or 0.
    pub timeout: u64,
    pub group: Option<String>,
    pub has_group_per_test: bool,
}

/// Python spells each byte as one character.
fn environment<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Environment, D::Error> {
    let bytes = |text: String| OsString::from_vec(text.chars().map(|character| character as u8).collect());
    let pairs = Vec::<(String, String)>::deserialize(deserializer)?;
    Ok(pairs.into_iter().map(|(name, value)| (bytes(name), bytes(value))).collect())
}

/// Changes a variable in place, or adds it last.
pub(crate) fn set_variable(environment: &mut Environment, name: &str, value: impl Into<OsString>) {
    match environment.iter_mut().find(|(other, _)| other == name) {
        Some((_, old)) => *old = value.into(),
        None => environment.push((name.into(), value.into())),
    }
}

pub(crate) fn variable<'a>(environment: &'a [(OsString, OsString)], name: &str) -> Option<&'a OsString> {
    environment.iter().find(|(other, _)| other == name).map(|(_, value)| value)
}

/// What configs have set for the whole run.
#[derive(Deserialize)]
pub(crate) struct Globals {
    pub errors: usize,
    pub warnings: usize,
    pub timeout: u64,
    /// How many tests of each parallelism group may run at once.
    pub groups: HashMap<String, Option<usize>>,
    pub per_test_coverage: bool,
    /// The command to run programs under, if any.
    pub valgrind: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct Test {
    pub suite: Arc<Suite>,
    pub config: Arc<Config>,
    /// `suite :: path`.
    pub name: String,
    pub origin: Origin,
}

#[derive(Clone)]
pub(crate) enum Origin {
    File,
    Shard(Box<Shard>),
    /// Python found it, and knows it by this number.
    Python(usize),
}

const SEPARATOR: &str = " :: ";

impl Test {
    pub(crate) fn new(suite: &Arc<Suite>, config: &Arc<Config>, path: &str, origin: Origin) -> Test {
        let name = [&suite.config.name, SEPARATOR, path].concat();
        Test { suite: suite.clone(), config: config.clone(), name, origin }
    }

    /// From the top of its suite.
    pub(crate) fn path(&self) -> &str {
        &self.name[self.suite.config.name.len() + SEPARATOR.len()..]
    }

    pub(crate) fn source_path(&self) -> PathBuf {
        self.suite.source_root.join(self.path())
    }

    pub(crate) fn is_in(&self, names: &HashSet<String>) -> bool {
        names.contains(&self.name) || names.contains(self.path())
    }

    /// How to name it to Python.
    pub(crate) fn place(&self) -> Value {
        json!({
            "suite": self.suite.config.number,
            "source_root": self.suite.source_root.to_string_lossy(),
            "exec_root": self.suite.exec_root.to_string_lossy(),
            "config": self.config.number,
            "path": Vec::from_iter(self.path().split('/').filter(|part| !part.is_empty())),
            "handle": if let Origin::Python(handle) = self.origin { Some(handle) } else { None },
        })
    }
}
