//! The ordered list of directories that a search visits, and the options that shape it.

use kiln_base::{ByteSlice, HashSet, IndexMap, Str, cat, path};
use kiln_cmake_base::{Diagnostic, pure_path, truth};
use kiln_cmake_lang::{Interpreter, Parsed, Result, bail};
use kiln_cmake_project::ProjectAccess;
use kiln_os::environment;

/// A command's own flags, followed by those that every search takes.
macro_rules! with_search_flags {
    ($own:literal) => {
        concat!(
            $own,
            " NO_DEFAULT_PATH NO_PACKAGE_ROOT_PATH NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH NO_SYSTEM_ENVIRONMENT_PATH \
             NO_CMAKE_SYSTEM_PATH NO_CMAKE_INSTALL_PREFIX CMAKE_FIND_ROOT_PATH_BOTH ONLY_CMAKE_FIND_ROOT_PATH \
             NO_CMAKE_FIND_ROOT_PATH"
        )
    };
}
pub(crate) use with_search_flags;

/// What is sought.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    Program,
    Library,
    Include,
    Package,
}

impl Family {
    /// The word in variables such as `CMAKE_<word>_PATH`.
    fn word(self) -> &'static str {
        ["PROGRAM", "LIBRARY", "INCLUDE", "PACKAGE"][self as usize]
    }

    /// The words of the variables that list directories as they are.
    fn direct_lists(self) -> &'static [&'static str] {
        match self {
            Family::Program => &["PROGRAM", "APPBUNDLE"],
            Family::Library => &["LIBRARY", "FRAMEWORK"],
            Family::Include => &["INCLUDE", "FRAMEWORK"],
            Family::Package => &["FRAMEWORK", "APPBUNDLE"],
        }
    }
}

pub(crate) struct Places<'a, 'w> {
    interp: &'a Interpreter,
    parsed: &'a Parsed<'w>,
    family: Family,
    /// Each directory, with the prefix that it came from.
    found: IndexMap<Str, Option<Str>>,
}

impl<'a, 'w> Places<'a, 'w> {
    /// The places that come before the hints. `own_variable` names one more environment variable of prefixes.
    pub(crate) fn new(interp: &'a Interpreter, parsed: &'a Parsed<'w>, family: Family, own_variable: &[u8]) -> Self {
        let mut places = Places { interp, parsed, family, found: IndexMap::default() };
        if places.uses("NO_PACKAGE_ROOT_PATH", "PACKAGE_ROOT_PATH") {
            places.add_prefixes(interp.project().searches.package_roots.iter().rev().flatten().cloned());
        }
        if places.uses("NO_CMAKE_PATH", "CMAKE_PATH") {
            places.add_prefixes(interp.list("CMAKE_PREFIX_PATH"));
            family.direct_lists().iter().for_each(|word| places.add(interp.list(cat!("CMAKE_", word, "_PATH"))));
        }
        if places.uses("NO_CMAKE_ENVIRONMENT_PATH", "CMAKE_ENVIRONMENT_PATH") {
            places.add_prefixes([own_variable, b"CMAKE_PREFIX_PATH"].into_iter().flat_map(from_environment));
            family.direct_lists().iter().for_each(|word| places.add(from_environment(&cat!("CMAKE_", word, "_PATH"))));
        }
        places
    }

    /// Whether a group of places is on, given the flag that turns it off and its `CMAKE_FIND_USE_` variable.
    pub(crate) fn uses(&self, flag: &str, variable: &str) -> bool {
        !self.parsed.has("NO_DEFAULT_PATH")
            && !self.parsed.has(flag)
            && self.interp.get(cat!("CMAKE_FIND_USE_", variable)).is_none_or(|value| truth::is_on(value))
    }

    pub(crate) fn add(&mut self, directories: impl IntoIterator<Item = Str>) {
        // Windows registry queries mean nothing here.
        for directory in directories.into_iter().filter(|it| !it.is_empty() && !it.contains_str("[HK")) {
            self.found.entry(self.interp.source_path(&tidy(&directory))).or_default();
        }
    }

    fn add_prefixes(&mut self, prefixes: impl IntoIterator<Item = Str>) {
        let architecture = self.interp.value("CMAKE_LIBRARY_ARCHITECTURE");
        let with_architectures = |directory: &str| {
            let names = [architecture.clone(), architecture.replacen("-unknown-", "-", 1).into()];
            let under = names.into_iter().filter(|name| !name.is_empty()).map(|name| cat!(directory, "/", name));
            under.chain([directory.into()]).collect()
        };
        let subdirectories: Vec<Str> = match self.family {
            Family::Program => vec!["bin".into(), "sbin".into()],
            Family::Library => with_architectures("lib"),
            Family::Include => with_architectures("include"),
            Family::Package => Vec::new(),
        };
        for prefix in prefixes {
            let prefix = self.interp.source_path(&tidy(&prefix));
            let itself = (prefix != "/" || self.family == Family::Package).then(|| prefix.clone());
            for directory in subdirectories.iter().map(|name| path::join(&prefix, name)).chain(itself) {
                self.found.entry(directory).or_insert_with(|| Some(prefix.clone()));
            }
        }
    }

    pub(crate) fn add_system_environment(&mut self) {
        if !self.uses("NO_SYSTEM_ENVIRONMENT_PATH", "SYSTEM_ENVIRONMENT_PATH") {
            return;
        }
        match self.family {
            Family::Library => self.add(from_environment(b"LIB")),
            Family::Include => self.add(from_environment(b"INCLUDE")),
            Family::Program | Family::Package => {}
        }
        let is_package = self.family == Family::Package;
        self.add(from_environment(b"PATH").into_iter().map(|directory| match path::file_name(&directory) {
            b"bin" | b"sbin" if is_package => path::parent(&directory).into(),
            _ => directory,
        }));
    }

    pub(crate) fn add_platform(&mut self) {
        if !self.uses("NO_CMAKE_SYSTEM_PATH", "CMAKE_SYSTEM_PATH") {
            return;
        }
        let interp = self.interp;
        let mut prefixes = interp.list("CMAKE_SYSTEM_PREFIX_PATH");
        let wants_install_prefix = self.uses("NO_CMAKE_INSTALL_PREFIX", "INSTALL_PREFIX");
        let lists_install_prefix = !interp.is_on("CMAKE_FIND_NO_INSTALL_PREFIX");
        for kind in ["INSTALL", "STAGING"] {
            if wants_install_prefix && !lists_install_prefix && interp.is_on("CMAKE_FIND_USE_INSTALL_PREFIX") {
                self.add_prefixes(interp.list(cat!("CMAKE_", kind, "_PREFIX")));
            } else if !wants_install_prefix && lists_install_prefix {
                // The platform files say which mention of the prefix is theirs; another one must stay.
                let fact = |name| interp.value(cat!("_CMAKE_SYSTEM_PREFIX_PATH_", kind, "_PREFIX_", name));
                let (value, count) = (fact("VALUE"), fact("COUNT").parse().unwrap_or(0));
                let mut seen = 0;
                prefixes.retain(|prefix| {
                    seen += usize::from(*prefix == value);
                    *prefix != value || seen != count
                });
            }
        }
        self.add_prefixes(prefixes);
        for word in self.family.direct_lists() {
            self.add(interp.list(cat!("CMAKE_SYSTEM_", word, "_PATH")));
        }
    }

    /// The directories to visit: each below its suffixes, without the ignored ones, and under each root.
    pub(crate) fn finish(self, suffixes: &[Str]) -> Vec<Str> {
        let ignored = |kind: &str| -> HashSet<Str> {
            let lists = ["CMAKE_", "CMAKE_SYSTEM_"].map(|start| self.interp.list(cat!(start, "IGNORE_", kind)));
            lists.iter().flatten().map(tidy).collect()
        };
        let (ignored_directories, ignored_prefixes) = (ignored("PATH"), ignored("PREFIX_PATH"));
        let mut directories = Vec::new();
        for (directory, prefix) in &self.found {
            let prefix = if self.family == Family::Package { Some(directory) } else { prefix.as_ref() };
            if !prefix.is_some_and(|prefix| ignored_prefixes.contains(prefix)) {
                let below = suffixes.iter().map(|suffix| path::join(directory, suffix));
                directories.extend(below.chain([directory.clone()]).filter(|it| !ignored_directories.contains(it)));
            }
        }
        let mut directories = self.under_roots(directories);
        if self.family == Family::Package {
            directories.retain(|it| !ignored_directories.contains(it) && !ignored_prefixes.contains(it));
        }
        directories
    }

    fn under_roots(&self, directories: Vec<Str>) -> Vec<Str> {
        let flag = self.parsed.in_order().iter().rev().find_map(|(keyword, _)| match keyword.as_bytes() {
            b"NO_CMAKE_FIND_ROOT_PATH" => Some("NEVER"),
            b"ONLY_CMAKE_FIND_ROOT_PATH" => Some("ONLY"),
            b"CMAKE_FIND_ROOT_PATH_BOTH" => Some("BOTH"),
            _ => None,
        });
        let chosen = || self.interp.value(cat!("CMAKE_FIND_ROOT_PATH_MODE_", self.family.word()));
        let mode = flag.map_or_else(chosen, Str::from);
        let variables = ["CMAKE_FIND_ROOT_PATH", "CMAKE_SYSROOT_COMPILE", "CMAKE_SYSROOT_LINK", "CMAKE_SYSROOT"];
        let roots: Vec<Str> = variables.iter().flat_map(|name| self.interp.list(name)).map(|it| tidy(&it)).collect();
        if mode == "NEVER" || roots.is_empty() {
            return directories;
        }
        let staging = self.interp.value("CMAKE_STAGING_PREFIX");
        let is_within = |directory: &Str, top: &Str| !top.is_empty() && path::strip_directory(directory, top).is_some();
        let mut rooted = Vec::new();
        for root in &roots {
            let real_root = root.as_path().canonicalize().map_or_else(|_| root.clone(), Str::from);
            rooted.extend(directories.iter().map(|directory| {
                let stays = [root, &real_root, &staging].iter().any(|top| is_within(directory, top));
                if stays { directory.clone() } else { path::tidy_slashes(&path::join(root, &directory[1..])) }
            }));
        }
        if mode != "ONLY" {
            rooted.extend(directories);
        }
        rooted
    }
}

fn tidy(directory: &Str) -> Str {
    pure_path::tidy(directory, || environment::get("HOME"))
}

/// The directories that an environment variable lists, made absolute.
pub(crate) fn from_environment(name: &[u8]) -> Vec<Str> {
    let value = Some(name).filter(|name| !name.is_empty()).and_then(environment::get).unwrap_or_default();
    let entries = value.split_str(":").filter(|entry| !entry.is_empty());
    entries.map(|entry| from_working_directory(&tidy(&entry.into()))).collect()
}

pub(crate) fn from_working_directory(file: &[u8]) -> Str {
    if path::is_absolute(file) {
        path::normalize(file)
    } else {
        path::absolute(&environment::working_directory(), file)
    }
}

/// The values of `PATH_SUFFIXES`, without slashes at either end.
pub(crate) fn suffixes(words: &[Str]) -> Vec<Str> {
    let trimmed = words.iter().map(|word| Str::from(word.trim_with(|character| character == '/')));
    trimmed.filter(|suffix| !suffix.is_empty()).collect()
}

/// Checks the options that every search reads alike, and says whether failure is an error.
pub(crate) fn is_required(interp: &Interpreter, parsed: &Parsed) -> Result<bool> {
    parsed.require_values()?;
    const VIEWS: [&str; 7] = ["64", "32", "64_32", "32_64", "HOST", "TARGET", "BOTH"];
    if let Some(view) = parsed.one("REGISTRY_VIEW").filter(|view| !VIEWS.iter().any(|known| *view == known)) {
        bail!("REGISTRY_VIEW is one of {}, not \"{view}\".", VIEWS.join(", "));
    }
    if parsed.has("REQUIRED") && parsed.has("OPTIONAL") {
        bail!("REQUIRED and OPTIONAL contradict each other.");
    }
    Ok(parsed.has("REQUIRED") || (!parsed.has("OPTIONAL") && interp.is_on("CMAKE_FIND_REQUIRED")))
}

pub(crate) fn is_explaining(interp: &Interpreter) -> bool {
    interp.project().searches.explains_all || interp.is_on("CMAKE_FIND_DEBUG_MODE")
}

/// Prints what `--debug-find` asks for.
pub(crate) fn explain(interp: &Interpreter, subject: &Str, tried: &[Str], found: Option<&Str>) {
    let misses = tried.iter().filter(|file| Some(*file) != found);
    let mut text = format!("The search for {subject} tried, in this order:\n");
    text.extend(misses.map(|file| format!("  {file}\n")));
    text += &found.map_or("It found nothing.".into(), |file| format!("It found:\n  {file}"));
    let report = Diagnostic::warning(text).at(&interp.trace()).render(&interp.directories[0].source_dir);
    interp.print_error(&report.replacen("CMake Warning", "CMake Debug Log", 1));
}
