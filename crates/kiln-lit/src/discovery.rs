//! From paths on the command line to tests.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kiln_base::{HashMap, HashSet};
use serde_json::json;

use crate::Error;
use crate::config::{Config, Format, Origin, Settings, Suite, Test};
use crate::format::googletest;
use crate::options::Options;
use crate::python::Python;

/// Directories that never hold tests.
const IGNORED: [&str; 3] = ["Output", ".svn", ".git"];

#[derive(Default)]
pub(crate) struct Found {
    /// Sorted by name.
    pub tests: Vec<Test>,
    pub warnings: usize,
}

pub(crate) fn discover(options: &Options, python: &Python) -> Result<Found, Error> {
    let mut search = Search {
        options,
        python,
        names: ConfigNames::new(options),
        suites: HashMap::default(),
        configs: HashMap::default(),
        programs: HashSet::default(),
        found: Found::default(),
    };
    for input in &options.inputs {
        let before = search.found.tests.len();
        let path = absolute(input)?;
        let Some((suite, inside)) = search.suite_of(&path)? else {
            let config = search.names.suite[3].clone();
            search.warn(format_args!("no directory above {} has a {config}", path.display()));
            continue;
        };
        search.add(&suite, &inside)?;
        if search.found.tests.len() == before {
            search.warn(format_args!("there are no tests in {}", input.display()));
        }
    }
    search.found.tests.sort_by(|left, right| left.name.cmp(&right.name));
    Ok(search.found)
}

/// Without `.` or `..`, and with links left as they are.
pub(crate) fn absolute(path: &Path) -> io::Result<PathBuf> {
    let base = std::env::current_dir()?;
    let path = kiln_base::path::absolute(base.as_os_str().as_encoded_bytes(), path.as_os_str().as_encoded_bytes());
    Ok(kiln_base::path::from_bytes(&path).to_owned())
}

/// With links resolved, as far as it exists.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real_path(parent).join(name),
        _ => path.to_owned(),
    })
}

/// The names that configs go by, in order of precedence.
pub(crate) struct ConfigNames {
    suite: [String; 4],
    local: [String; 2],
}

impl ConfigNames {
    pub(crate) fn new(options: &Options) -> ConfigNames {
        let name = |ending| format!("{}.{ending}", options.config_prefix.as_deref().unwrap_or("lit"));
        let suite = ["site.cfg.py", "site.cfg", "cfg.py", "cfg"].map(name);
        ConfigNames { suite, local: ["local.cfg.py", "local.cfg"].map(name) }
    }

    pub(crate) fn suite_in(&self, directory: &Path) -> Option<PathBuf> {
        first_in(directory, &self.suite)
    }
}

fn first_in(directory: &Path, names: &[String]) -> Option<PathBuf> {
    names.iter().map(|name| directory.join(name)).find(|path| path.exists())
}

pub(crate) struct Entry {
    pub name: String,
    pub is_directory: bool,
}

pub(crate) fn entries(directory: &Path) -> io::Result<Vec<Entry>> {
    let entry = |entry: fs_err::DirEntry| {
        let kind = entry.file_type()?;
        let is_directory = kind.is_dir() || kind.is_symlink() && entry.path().is_dir();
        let name = entry.file_name().into_string().unwrap_or_else(|name| name.to_string_lossy().into_owned());
        Ok(Entry { name, is_directory })
    };
    fs_err::read_dir(directory)?.map(|found| entry(found?)).collect()
}

pub(crate) fn join(directory: &str, name: &str) -> String {
    if directory.is_empty() { name.to_owned() } else { [directory, "/", name].concat() }
}

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

struct Search<'a> {
    options: &'a Options,
    python: &'a Python,
    names: ConfigNames,
    /// By the real path of the config that defines each.
    suites: HashMap<PathBuf, Arc<Suite>>,
    /// By suite and directory.
    configs: HashMap<(usize, String), Arc<Config>>,
    /// GoogleTest programs that have been listed.
    programs: HashSet<PathBuf>,
    found: Found,
}

impl Search<'_> {
    fn warn(&mut self, message: std::fmt::Arguments) {
        self.found.warnings += 1;
        self.options.warn(message);
    }

    fn load(&self, parent: Option<&Config>, path: &Path) -> Result<Arc<Config>, Error> {
        let path = path.to_str().ok_or_else(|| format!("the path {} is not UTF-8", path.display()))?;
        let request = parent.map_or(json!(["load_suite", path]), |parent| json!(["load_local", parent.number, path]));
        Ok(Arc::new(self.python.call(request)?))
    }

    /// The nearest suite at or above `path`, and the way from there.
    fn suite_of(&mut self, path: &Path) -> Result<Option<(Arc<Suite>, String)>, Error> {
        let found = path.ancestors().find_map(|directory| Some((directory, self.names.suite_in(directory)?)));
        let Some((directory, config)) = found else { return Ok(None) };
        let inside = path.strip_prefix(directory).unwrap_or(path).to_string_lossy().into_owned();
        Ok(Some((self.suite(&config)?, inside)))
    }

    fn suite(&mut self, path: &Path) -> Result<Arc<Suite>, Error> {
        let map = &self.python.package.config_map;
        let path = map.get(path).or_else(|| map.get(&real_path(path))).map_or(path, PathBuf::as_path);
        let directory = real_path(path.parent().unwrap_or(path));
        let key = directory.join(path.file_name().unwrap_or_default());
        if let Some(suite) = self.suites.get(&key) {
            return Ok(suite.clone());
        }
        let config = self.load(None, path)?;
        let root = |set: &Option<PathBuf>| {
            set.as_deref().filter(|root| !root.as_os_str().is_empty()).map_or_else(|| directory.clone(), real_path)
        };
        let suite = Suite { source_root: root(&config.source_root), exec_root: root(&config.exec_root), config };
        Ok(self.suites.entry(key).or_insert(Arc::new(suite)).clone())
    }

    fn config(&mut self, suite: &Suite, directory: &str) -> Result<Arc<Config>, Error> {
        let key = (suite.config.number, directory.to_owned());
        if let Some(config) = self.configs.get(&key) {
            return Ok(config.clone());
        }
        let parent = if directory.is_empty() { suite.config.clone() } else { self.config(suite, split(directory).0)? };
        let config = match first_in(&suite.source_root.join(directory), &self.names.local) {
            Some(path) => self.load(Some(&parent), &path)?,
            None => parent,
        };
        Ok(self.configs.entry(key).or_insert(config).clone())
    }

    fn add(&mut self, suite: &Arc<Suite>, path: &str) -> Result<(), Error> {
        match suite.source_root.join(path).metadata() {
            Ok(metadata) if metadata.is_dir() => self.add_directory(suite, path),
            Ok(_) => self.add_file(suite, path),
            Err(_) => Ok(()),
        }
    }

    fn add_file(&mut self, suite: &Arc<Suite>, path: &str) -> Result<(), Error> {
        let (directory, name) = split(path);
        let config = self.config(suite, directory)?;
        let test = Test::new(suite, &config, path, Origin::File);
        match config.format {
            _ if config.is_standalone => self.found.tests.push(test),
            Format::Python => self.add_from_python(&test, false)?,
            Format::Shell(_) if !is_script(&config, name) => {}
            _ => self.found.tests.push(test),
        }
        Ok(())
    }

    fn add_directory(&mut self, suite: &Arc<Suite>, directory: &str) -> Result<(), Error> {
        let config = self.config(suite, directory)?;
        if config.is_standalone {
            if !config.suffixes.is_empty() || !config.excludes.is_empty() {
                self.warn(format_args!("suite {} has standalone tests, yet sets suffixes or excludes", config.name));
            }
            return Ok(());
        }
        let entries = entries(&suite.source_root.join(directory))?;
        let whole = Test::new(suite, &config, directory, Origin::File);
        match &config.format {
            Format::None => {}
            Format::Python => self.add_from_python(&whole, true)?,
            Format::Shell(_) => {
                let scripts = entries.iter().filter(|entry| !entry.is_directory && is_script(&config, &entry.name));
                let test = |entry: &Entry| Test::new(suite, &config, &join(directory, &entry.name), Origin::File);
                self.found.tests.extend(scripts.map(test));
            }
            Format::Google(format) => {
                let mut programs = googletest::programs(format, &whole);
                programs.retain(|program| self.programs.insert(program.source_path()));
                if !programs.is_empty() {
                    let settings: Settings = self.python.call(json!(["settings", config.number]))?;
                    let shards = googletest::shards(format, programs, &settings, self.options, self.python);
                    self.found.tests.extend(shards);
                }
            }
        }
        let is_wanted = |name: &str| !IGNORED.contains(&name) && !config.excludes.contains(name);
        let mut below = entries.iter().filter(|entry| entry.is_directory && is_wanted(&entry.name));
        below.try_for_each(|entry| self.add_subdirectory(suite, &join(directory, &entry.name)))
    }

    fn add_subdirectory(&mut self, suite: &Arc<Suite>, directory: &str) -> Result<(), Error> {
        let places = [&suite.exec_root, &suite.source_root].map(|root| root.join(directory));
        let Some(config) = places.iter().filter(|place| place.exists()).find_map(|place| self.names.suite_in(place))
        else {
            return self.add_directory(suite, directory);
        };
        let (nested, before) = (self.suite(&config)?, self.found.tests.len());
        // A build directory inside its own source directory leads back to the suite that is being searched.
        if !Arc::ptr_eq(&nested, suite) {
            self.add(&nested, "")?;
            if self.found.tests.len() == before {
                self.warn(format_args!("suite {} has no tests", nested.config.name));
            }
        }
        Ok(())
    }

    fn add_from_python(&mut self, at: &Test, is_directory: bool) -> Result<(), Error> {
        let found: Vec<(String, usize)> = self.python.call(json!(["find_tests", at.place(), is_directory]))?;
        let tests = found.iter().map(|(path, handle)| Test::new(&at.suite, &at.config, path, Origin::Python(*handle)));
        self.found.tests.extend(tests);
        Ok(())
    }
}

fn is_script(config: &Config, name: &str) -> bool {
    !name.starts_with('.')
        && config.suffixes.iter().any(|suffix| name.ends_with(suffix))
        && !config.excludes.contains(name)
}
