//! `file(GET_RUNTIME_DEPENDENCIES)`: the libraries that the dynamic loader would load.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::process::Command;
use std::rc::Rc;

use kiln_base::{ByteSlice, HashSet, Str, cat, join, path};
use kiln_cmake_base::regex::Regex;
use kiln_cmake_base::{Diagnostic, list};
use kiln_cmake_lang::{Interpreter, Keywords, Mode, Parsed, Result, abort, bail};

use super::read;

const KEYWORDS: Keywords = Keywords {
    flags: "",
    single: "RESOLVED_DEPENDENCIES_VAR UNRESOLVED_DEPENDENCIES_VAR CONFLICTING_DEPENDENCIES_PREFIX BUNDLE_EXECUTABLE \
             RPATH_PREFIX",
    multi: "EXECUTABLES LIBRARIES MODULES DIRECTORIES PRE_INCLUDE_REGEXES PRE_EXCLUDE_REGEXES POST_INCLUDE_REGEXES \
            POST_EXCLUDE_REGEXES POST_INCLUDE_FILES POST_EXCLUDE_FILES POST_EXCLUDE_FILES_STRICT",
};

pub(in crate::file) fn runtime_dependencies(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    if interp.mode == Mode::Project {
        interp.warn(
            "file(GET_RUNTIME_DEPENDENCIES) is meant for install(CODE) and install(SCRIPT), when the files exist.",
        );
    }
    let parsed = KEYWORDS.parse_strictly(arguments).map_err(|stop| stop.fatal())?;
    let platform = interp.value("CMAKE_GET_RUNTIME_DEPENDENCIES_PLATFORM");
    if !platform.is_empty() && platform != "linux+elf" {
        abort!("kiln finds runtime dependencies only for linux+elf, not for {platform}.");
    }
    let filter = |regexes, files: &[&str]| Filter::new(&parsed, regexes, files);
    let mut search = Search {
        interp,
        directories: parsed.many("DIRECTORIES"),
        by_name: [filter("PRE_INCLUDE_REGEXES", &[])?, filter("PRE_EXCLUDE_REGEXES", &[])?],
        by_path: [
            filter("POST_INCLUDE_REGEXES", &["POST_INCLUDE_FILES"])?,
            filter("POST_EXCLUDE_REGEXES", &["POST_EXCLUDE_FILES"])?,
        ],
        never: Filter { regexes: Vec::new(), files: real_paths(&parsed.many("POST_EXCLUDE_FILES_STRICT")) },
        system_directories: OnceCell::new(),
        resolved: BTreeMap::new(),
        unresolved: BTreeSet::new(),
    };
    ["EXECUTABLES", "LIBRARIES", "MODULES"]
        .iter()
        .flat_map(|kind| parsed.many(kind))
        .try_for_each(|file| search.scan(file))?;
    let Search { resolved, unresolved, .. } = search;
    let (conflicts, settled): (Vec<_>, Vec<_>) = resolved.iter().partition(|(_, files)| real_paths(*files).len() > 1);
    if let Some(prefix) = parsed.one("CONFLICTING_DEPENDENCIES_PREFIX") {
        interp.set(cat!(prefix, "_FILENAMES"), list::join(conflicts.iter().map(|(name, _)| name)));
        conflicts.iter().for_each(|(name, files)| interp.set(cat!(prefix, "_", name), list::join(*files)));
    } else if let Some((name, files)) = conflicts.first() {
        bail!("Different files are found for {name}: {}.", join(*files, ", "));
    }
    match parsed.one("UNRESOLVED_DEPENDENCIES_VAR") {
        Some(variable) => interp.set(variable, list::join(unresolved)),
        None if unresolved.is_empty() => {}
        None => bail!("These runtime dependencies cannot be found: {}.", join(unresolved, ", ")),
    }
    if let Some(variable) = parsed.one("RESOLVED_DEPENDENCIES_VAR") {
        interp.set(variable, list::join(settled.iter().filter_map(|(_, files)| files.first())));
    }
    Ok(())
}

fn real_paths<'a>(files: impl IntoIterator<Item = &'a Str>) -> HashSet<Str> {
    files.into_iter().map(crate::real_path).collect()
}

struct Filter {
    regexes: Vec<Rc<Regex>>,
    files: HashSet<Str>,
}

impl Filter {
    fn new(parsed: &Parsed, regexes: &str, files: &[&str]) -> Result<Filter> {
        let regexes = parsed.many(regexes).iter().map(|regex| Regex::new(regex)).collect::<Result<_, _>>()?;
        Ok(Filter { regexes, files: files.iter().flat_map(|keyword| real_paths(&parsed.many(keyword))).collect() })
    }

    fn matches(&self, text: &Str) -> bool {
        self.regexes.iter().any(|regex| regex.is_match(text))
            || (!self.files.is_empty() && self.files.contains(&crate::real_path(text)))
    }
}

struct Search<'a> {
    interp: &'a Interpreter,
    directories: Vec<Str>,
    /// What to include whatever else holds, and what to exclude.
    by_name: [Filter; 2],
    by_path: [Filter; 2],
    never: Filter,
    system_directories: OnceCell<Vec<Str>>,
    resolved: BTreeMap<Str, BTreeSet<Str>>,
    unresolved: BTreeSet<Str>,
}

impl Search<'_> {
    /// Goes breadth first and resolves each name once, as the loader does.
    fn scan(&mut self, root: Str) -> Result {
        let passes = |[include, exclude]: &[Filter; 2], text: &Str| include.matches(text) || !exclude.matches(text);
        let (mut pending, mut seen) = (VecDeque::from([(root, Vec::new())]), HashSet::default());
        while let Some((file, inherited)) = pending.pop_front() {
            let Some(dynamic) = read(&file)? else { bail!("{file} is not a valid ELF file.") };
            let [own, runpath] = [false, true].map(|is_runpath| {
                let text = dynamic.search_path(is_runpath).cloned().unwrap_or_default();
                let text = text.replace("${ORIGIN}", path::parent(&file)).replace("$ORIGIN", path::parent(&file));
                text.split_str(":").filter(|entry| !entry.is_empty()).map(Str::from).collect::<Vec<_>>()
            });
            let rpath = [own, inherited].concat();
            for name in dynamic.needed.iter().filter(|name| seen.insert((*name).clone())) {
                if !passes(&self.by_name, name) {
                    continue;
                }
                let Some(found) =
                    self.resolve(name, if runpath.is_empty() { &rpath } else { &runpath }, dynamic.machine)
                else {
                    self.unresolved.insert(name.clone());
                    continue;
                };
                let found = if self.interp.policies().is_new(207) { path::normalize(&found) } else { found };
                if !self.never.matches(&found) && passes(&self.by_path, &found) {
                    self.resolved.entry(name.clone()).or_default().insert(found.clone());
                    pending.push_back((found, rpath.clone()));
                }
            }
        }
        Ok(())
    }

    fn resolve(&self, name: &Str, own: &[Str], machine: u16) -> Option<Str> {
        let suits = |file: &Str| matches!(read(file), Ok(Some(library)) if library.machine == machine);
        let look_in = |directories: &[Str]| directories.iter().map(|it| path::join(it, name)).find(suits);
        look_in(own).or_else(|| look_in(self.system_directories.get_or_init(system_directories))).or_else(|| {
            let warn = |file: &Str| format!("{file} was found only through DIRECTORIES; the loader would not find it.");
            look_in(&self.directories).inspect(|file| self.interp.report(Diagnostic::warning(warn(file))))
        })
    }
}

fn system_directories() -> Vec<Str> {
    let ask = |program: &&str| Command::new(program).args(["-v", "-N", "-X"]).output().ok();
    let listing = ["ldconfig", "/sbin/ldconfig"].iter().find_map(ask).map(|output| output.stdout).unwrap_or_default();
    let headings = listing.lines().filter(|line| line.starts_with(b"/"));
    headings.filter_map(|line| Some(line.split_once_str(":")?.0.into())).collect()
}
