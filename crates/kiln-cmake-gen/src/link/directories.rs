//! Ordering search directories so that each library is found where it was meant.

use kiln_base::{ByteSlice, HashSet, IndexMap, IndexSet, Str, cat, path};

use crate::components::{Components, post_order};
use crate::view::View;

#[derive(Default)]
pub(super) struct SearchPath {
    /// Directories that the project named.
    pub named: Vec<Str>,
    /// Each library that must be found, with the name that it is looked for by.
    pub libraries: IndexMap<Str, Str>,
    /// Directories of other languages' runtimes.
    pub runtimes: Vec<Str>,
}

/// The directories that the linker searches by itself.
pub(super) struct Implicit(HashSet<Str>);

impl Implicit {
    pub(super) fn new(target: View) -> Implicit {
        let architecture = target.variable("CMAKE_LIBRARY_ARCHITECTURE");
        let platform = kiln_cmake_base::list::split(target.variable("CMAKE_PLATFORM_IMPLICIT_LINK_DIRECTORIES"));
        let specific = platform.clone().filter(|_| !architecture.is_empty()).map(|it| cat!(it, "/", architecture));
        let all = platform.chain(specific).chain(target.tool_list(target.link_language(), "IMPLICIT_LINK_DIRECTORIES"));
        Implicit(all.map(|directory| target.generator.real_path(&directory)).collect())
    }

    pub(super) fn holds(&self, target: View, directory: &Str) -> bool {
        self.0.contains(&target.generator.real_path(directory))
    }
}

impl SearchPath {
    pub(super) fn add_library(&mut self, file: &Str, soname: Option<&Str>) {
        if !self.libraries.contains_key(file) {
            self.libraries.insert(file.clone(), soname.cloned().unwrap_or_else(|| file.share(path::file_name(file))));
        }
    }

    pub(super) fn ordered(&self, target: View, implicit: &Implicit) -> Vec<Str> {
        let home = |file: &Str| file.share(path::parent(file));
        let all: IndexSet<Str> = self
            .named
            .iter()
            .cloned()
            .chain(self.libraries.keys().map(home))
            .chain(self.runtimes.iter().cloned())
            .collect();
        let directories: IndexSet<Str> = all.into_iter().filter(|it| !implicit.holds(target, it)).collect();
        if directories.len() < 2 {
            return directories.into_iter().collect();
        }
        // For each directory, those whose libraries it would hide.
        let mut earlier = vec![Vec::new(); directories.len()];
        for (file, name) in &self.libraries {
            let Some(own) = directories.get_index_of(&home(file)) else { continue };
            for (index, directory) in directories.iter().enumerate().filter(|(index, _)| *index != own) {
                let namesake = path::join(directory, name);
                let generator = target.generator;
                let is_another =
                    || generator.exists(&namesake) && generator.real_path(&namesake) != generator.real_path(file);
                if !name.contains_str("/") && (generator.built_libraries().contains(&namesake) || is_another()) {
                    earlier[index].push(own);
                }
            }
        }
        earlier.iter_mut().for_each(|it| it.sort_unstable());
        if Components::new(&earlier).members.len() < earlier.len() {
            let list = kiln_base::join(&directories, "\n  ");
            target.warn(format!(
                "No order of these directories lets \"{}\" find each library where it was meant:\n  {list}",
                target.name
            ));
        }
        let order = post_order(earlier.len(), 0..earlier.len(), |index| earlier[index].iter().copied());
        order.into_iter().map(|index| directories[index].clone()).collect()
    }
}

impl crate::Generator<'_> {
    /// Every name of the shared libraries that this build will make.
    fn built_libraries(&self) -> &HashSet<Str> {
        let find = || {
            let targets = self.model.targets.ids().map(|id| self.view(id));
            let shared = targets.filter(|it| !it.is_imported && it.kind == kiln_cmake_model::TargetKind::SharedLibrary);
            let names = |it: &crate::Artifact| {
                [&it.name, &it.real_name]
                    .into_iter()
                    .chain(&it.soname)
                    .map(|name| path::join(&it.directory, name))
                    .collect::<Vec<_>>()
            };
            shared.flat_map(|it| names(it.artifact())).collect()
        };
        self.built_libraries.get(find, || ())
    }
}
