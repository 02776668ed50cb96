//! A test as its directory declares it.

use std::time::Duration;

use kiln_base::{IndexMap, Str, path};
use kiln_cmake_base::{list, truth};

use crate::options::Options;

pub(crate) struct Test {
    /// From 1, in the order of declaration.
    pub number: usize,
    pub name: Str,
    pub command: Vec<Str>,
    /// The build directory that declares it.
    pub directory: Str,
    pub properties: IndexMap<Str, Str>,
}

/// Setting one of these again adds to it.
const CUMULATIVE: &[&str] = &[
    "DEPENDS",
    "ENVIRONMENT",
    "ENVIRONMENT_MODIFICATION",
    "FAIL_REGULAR_EXPRESSION",
    "FIXTURES_CLEANUP",
    "FIXTURES_REQUIRED",
    "FIXTURES_SETUP",
    "LABELS",
    "PASS_REGULAR_EXPRESSION",
    "REQUIRED_FILES",
    "RESOURCE_LOCK",
    "SKIP_REGULAR_EXPRESSION",
];

impl Test {
    pub(crate) fn set(&mut self, name: &Str, value: &Str) {
        match self.properties.get_mut(name) {
            Some(old) if Test::is_list(name) => list::append(old, value),
            _ => _ = self.properties.insert(name.clone(), value.clone()),
        }
    }

    pub(crate) fn is_list(property: &[u8]) -> bool {
        CUMULATIVE.iter().any(|name| name.as_bytes() == property)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Str> {
        self.properties.get(name.as_bytes())
    }

    pub(crate) fn list(&self, name: &str) -> Vec<Str> {
        self.get(name).into_iter().flat_map(list::split).collect()
    }

    pub(crate) fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| truth::is_on(value))
    }

    pub(crate) fn number<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.get(name)?.parse()
    }

    pub(crate) fn seconds(&self, name: &str) -> Option<Duration> {
        Duration::try_from_secs_f64(self.number(name)?).ok()
    }

    pub(crate) fn labels(&self) -> Vec<Str> {
        let mut labels = self.list("LABELS");
        labels.sort();
        labels.dedup();
        labels
    }

    pub(crate) fn processors(&self) -> usize {
        self.number("PROCESSORS").unwrap_or(1).max(1)
    }

    pub(crate) fn working_directory(&self) -> Str {
        path::absolute(&self.directory, self.get("WORKING_DIRECTORY").unwrap_or(&self.directory))
    }

    /// The command with its program's full path, if the program can be found.
    pub(crate) fn resolved_command(&self, options: &Options) -> Option<Vec<Str>> {
        const CONFIGURATIONS: [&[u8]; 4] = [b"Release", b"Debug", b"MinSizeRel", b"RelWithDebInfo"];
        let (name, arguments) = self.command.split_first()?;
        let near = path::absolute(&self.working_directory(), name);
        let chosen = [options.configuration.as_bytes()];
        let configurations = if options.configuration.is_empty() { &CONFIGURATIONS[..] } else { &chosen };
        let built =
            configurations.iter().map(|it| path::join(&path::join(path::parent(&near), it), path::file_name(&near)));
        let program = [near.clone()].into_iter().chain(built).find(|file| file.as_path().is_file());
        let program = program.or_else(|| kiln_os::environment::find_program(name))?;
        Some([program].into_iter().chain(arguments.iter().chain(&options.extra_arguments).cloned()).collect())
    }
}
