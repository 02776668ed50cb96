//! Looking for a package's configuration file and asking its version file.

use kiln_base::{ByteSlice, HashSet, IndexMap, Str, cat, path};
use kiln_cmake_lang::{FileScope, Interpreter, Result};
use kiln_os::environment;

use super::layout::{CPS_LAYOUTS, SCRIPT_LAYOUTS, Walker};
use super::request::Request;
use crate::places::{self, Family, Places};

pub(super) struct Search<'a, 'w> {
    request: &'a Request<'w>,
    pub(super) names: Vec<Str>,
    pub(super) file_names: Vec<Str>,
    ignored: HashSet<Str>,
    pub(super) tried: Vec<Str>,
    /// The configuration files that were seen, with their versions.
    pub(super) considered: IndexMap<Str, Option<Str>>,
}

pub(super) fn file_names(name: &Str) -> [Str; 2] {
    [cat!(name, "Config.cmake"), cat!(name.to_lower(), "-config.cmake")]
}

impl<'a, 'w> Search<'a, 'w> {
    pub(super) fn new(interp: &Interpreter, request: &'a Request<'w>, names: Vec<Str>) -> Self {
        let chosen = request.parsed.many("CONFIGS");
        let ignored = ["CMAKE_IGNORE_PATH", "CMAKE_SYSTEM_IGNORE_PATH"].iter().flat_map(|name| interp.list(name));
        Search {
            request,
            file_names: if chosen.is_empty() { names.iter().flat_map(file_names).collect() } else { chosen },
            names,
            ignored: ignored.map(|directory| path::tidy_slashes(&directory)).collect(),
            tried: Vec::new(),
            considered: IndexMap::default(),
        }
    }

    /// The first acceptable file below any prefix.
    pub(super) fn everywhere(&mut self, interp: &mut Interpreter) -> Result<Option<Str>> {
        let suffixes = places::suffixes(&self.request.parsed.many("PATH_SUFFIXES"));
        let mut walker = Walker::new(interp, &self.names);
        for prefix in self.prefixes(interp).iter().filter(|prefix| prefix.as_path().is_dir()) {
            for directory in SCRIPT_LAYOUTS.iter().flat_map(|layout| walker.directories(prefix, layout)) {
                let below = suffixes.iter().map(|suffix| path::join(&directory, suffix));
                for directory in [directory.clone()].into_iter().chain(below) {
                    if let Some(file) = self.in_directory(interp, &directory)? {
                        return Ok(Some(file));
                    }
                }
            }
        }
        Ok(None)
    }

    /// A description in the Common Package Specification, which kiln does not read.
    pub(super) fn cps_file(&self, interp: &Interpreter) -> Option<Str> {
        let names = self.names.iter().flat_map(|name| [cat!(name, ".cps"), cat!(name.to_lower(), ".cps")]);
        let names: Vec<Str> = names.filter(|_| !self.request.parsed.has("CONFIGS")).collect();
        let mut walker = Walker::new(interp, &self.names);
        let prefixes = self.prefixes(interp);
        let layouts = prefixes.iter().flat_map(|prefix| CPS_LAYOUTS.iter().map(move |layout| (prefix, layout)));
        let mut directories = layouts.flat_map(|(prefix, layout)| walker.directories(prefix, layout));
        directories.find_map(|it| names.iter().map(|name| path::join(&it, name)).find(|file| file.as_path().is_file()))
    }

    fn prefixes(&self, interp: &Interpreter) -> Vec<Str> {
        let parsed = &self.request.parsed;
        let mut places = Places::new(interp, parsed, Family::Package, &self.request.variable("_DIR"));
        places.add(parsed.many("HINTS"));
        places.add_system_environment();
        let is_forbidden = interp.get("CMAKE_FIND_USE_PACKAGE_REGISTRY").is_none()
            && interp.is_on("CMAKE_FIND_PACKAGE_NO_PACKAGE_REGISTRY");
        if places.uses("NO_CMAKE_PACKAGE_REGISTRY", "PACKAGE_REGISTRY") && !is_forbidden {
            places.add(registered(self.request.name));
        }
        places.add_platform();
        places.add(parsed.many("PATHS"));
        places.finish(&[])
    }

    pub(super) fn in_directory(&mut self, interp: &mut Interpreter, directory: &Str) -> Result<Option<Str>> {
        if self.ignored.contains(directory) {
            return Ok(None);
        }
        for name in self.file_names.clone() {
            let file = path::absolute(directory, &name);
            self.tried.push(file.clone());
            if !self.considered.contains_key(&file) && file.as_path().is_file() && self.is_acceptable(interp, &file)? {
                let resolves = interp.is_on("CMAKE_FIND_PACKAGE_RESOLVE_SYMLINKS");
                return Ok(Some(if resolves { file.as_path().canonicalize()?.into() } else { file }));
            }
        }
        Ok(None)
    }

    fn is_acceptable(&mut self, interp: &mut Interpreter, file: &Str) -> Result<bool> {
        let (request, stem) = (self.request, path::split_extension(file).0);
        let takes_any = request.version.text.is_empty();
        let (mut is_acceptable, mut version) = (takes_any, None);
        let version_files = [cat!(stem, "-version.cmake"), cat!(stem, "Version.cmake")];
        if let Some(script) = version_files.iter().find(|script| script.as_path().is_file()) {
            interp.in_variable_scope(|interp| {
                for answer in ["", "_EXACT", "_COMPATIBLE", "_UNSUITABLE"] {
                    interp.unset(cat!("PACKAGE_VERSION", answer));
                }
                interp.set("PACKAGE_FIND_NAME", request.name);
                for (name, value) in request.version.definitions(&"PACKAGE_FIND_VERSION".into()) {
                    interp.set(name, value);
                }
                interp.run_file(script, FileScope::OWN)?;
                let is_compatible = !request.is_exact && interp.is_on("PACKAGE_VERSION_COMPATIBLE");
                is_acceptable = !interp.is_on("PACKAGE_VERSION_UNSUITABLE")
                    && (takes_any || is_compatible || interp.is_on("PACKAGE_VERSION_EXACT"));
                version = interp.get("PACKAGE_VERSION").filter(|version| !version.is_empty()).cloned();
                Ok(())
            })?;
        }
        self.considered.insert(file.clone(), version);
        Ok(is_acceptable)
    }
}

/// The directories that `export(PACKAGE)` recorded for this user.
fn registered(name: &Str) -> Vec<Str> {
    let Some(home) = environment::get("HOME") else { return Vec::new() };
    let entries = cat!(home, "/.cmake/packages/", name).as_path().read_dir().into_iter().flatten().flatten();
    let texts = entries.filter_map(|entry| std::fs::read(entry.path()).ok());
    let places = texts.filter_map(|text| text.lines().next().filter(|line| path::is_absolute(line)).map(Str::from));
    places.map(|place| if place.as_path().is_file() { path::parent(&place).into() } else { place }).collect()
}
