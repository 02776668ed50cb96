//! Finding the files that a target lists, and what each is for.

use kiln_base::{HashSet, IndexSet, Str, cat, path};
use kiln_cmake_base::{Diagnostic, truth};
use kiln_cmake_model::{Properties, TargetId, TargetKind};

use super::{Pass, Requirement, Usage};
use crate::Generator;
use crate::genex::Scope;
use crate::view::View;

/// What a name without its extension may stand for, before CMP0115.
const GUESSED_EXTENSIONS: &str = "c C c++ cc cpp cxx cu mpp m M mm ixx cppm ccm cxxm c++m h hh h++ hm hpp hxx in txx";

#[derive(Clone, Default)]
pub(crate) struct Source {
    pub path: Str,
    /// `None` unless it is compiled.
    pub language: Option<Str>,
    /// Whether it is an object file to link as it is.
    pub is_object: bool,
    /// Its place among the directory's described files.
    described: Option<usize>,
    /// The target and the place of the file set that holds it.
    pub file_set: Option<(TargetId, usize)>,
}

impl Source {
    /// A file that the generator itself writes and compiles.
    pub(super) fn written(path: Str, language: &Str) -> Source {
        Source { path, language: Some(language.clone()), ..Source::default() }
    }

    pub(crate) fn own_properties<'g>(&self, target: View<'g>) -> Option<&'g Properties> {
        self.described.map(|index| &target.home().sources[index].properties)
    }

    pub(crate) fn set<'g>(&self, target: View<'g>) -> Option<&'g kiln_cmake_model::FileSet> {
        self.file_set.map(|(owner, index)| &target.other(owner).target.file_sets[index])
    }

    /// A property of its file set, or else its own.
    pub(crate) fn property<'g>(&self, target: View<'g>, name: &str) -> Option<&'g Str> {
        self.set(target).and_then(|set| set.properties.get(name)).or_else(|| self.own_properties(target)?.get(name))
    }

    pub(crate) fn is_on(&self, target: View, name: &str) -> bool {
        self.property(target, name).is_some_and(|value| truth::is_on(value))
    }
}

impl<'m> Generator<'m> {
    /// The enabled language that a file's extension belongs to.
    pub(crate) fn language_of(&self, file: &[u8]) -> Option<&'m Str> {
        let extension = path::split_extension(file).1.get(1..)?;
        let mut languages = self.model.languages.iter().rev();
        languages.find(|(_, it)| it.source_extensions.iter().any(|known| known == extension)).map(|(name, _)| name)
    }
}

impl<'g> View<'g> {
    pub(crate) fn sources(self) -> &'g [Source] {
        self.remember("sources", |it| &it.sources, || self.find_sources()).as_slice()
    }

    /// The sources as written, with the objects of the object libraries that it links.
    pub(crate) fn listed_sources(self, language: Option<&'g Str>) -> IndexSet<Str> {
        let mut names = self.requirement(Requirement::Sources, language);
        if self.kind != TargetKind::ObjectLibrary {
            let libraries =
                self.direct_targets(Usage::Compile, Pass::Early).filter(|it| it.kind == TargetKind::ObjectLibrary);
            names.extend(libraries.flat_map(View::object_files).map(|object| object.path));
        }
        names
    }

    /// The targets whose objects are among the sources.
    pub(crate) fn object_suppliers(self) -> impl Iterator<Item = TargetId> + 'g {
        let objects = self.sources().iter().filter(|source| source.is_object);
        let mut last = Str::EMPTY;
        let directories = objects.filter_map(move |object| {
            let is_new = last.is_empty() || !object.path.starts_with(&last);
            is_new
                .then(|| self.generator.object_owner(&object.path))?
                .inspect(|it| last = cat!(it.support_directory(), "/"))
        });
        directories.map(|it| it.id)
    }

    fn find_sources(self) -> Vec<Source> {
        let (mut sources, mut seen) = (Vec::new(), HashSet::default());
        let mut set_files = kiln_base::IndexMap::default();
        let is_relevant = |owner: View, set: &kiln_cmake_model::FileSet| match owner.id == self.id {
            true => set.scope != "INTERFACE" || set.kind == "HEADERS",
            false => set.scope != "PRIVATE" && set.kind == "SOURCES",
        };
        let libraries = self.closure(Usage::Compile, Pass::Early).iter().map(|&id| self.other(id));
        for owner in std::iter::once(self).chain(libraries) {
            for (index, set) in owner.target.file_sets.values().enumerate().filter(|(_, set)| is_relevant(owner, set)) {
                for file in (Scope { owner: Some(owner.id), ..self.scope() }).list(&set.properties, "SOURCES") {
                    set_files.entry(path::absolute(&owner.home().source_dir, &file)).or_insert((owner.id, index));
                }
            }
        }
        for name in self.listed_sources(None).iter().chain(set_files.keys()) {
            let Some(mut source) = self.locate(name).filter(|source| seen.insert(source.path.clone())) else {
                continue;
            };
            source.file_set = set_files.get(&source.path).copied();
            self.classify(&mut source);
            sources.push(source);
        }
        sources
    }

    fn locate(self, name: &Str) -> Option<Source> {
        let (home, name) = (self.home(), &path::normalize(name));
        let described = home.sources.position(name);
        let file = described.map(|index| &home.sources[index]);
        let name = file.map(|file| &file.path).filter(|known| path::is_absolute(known)).unwrap_or(name);
        let found = |path| Some(Source { path, described, ..Source::default() });
        if file.is_some_and(|file| file.properties.is_on("GENERATED")) {
            return found(path::absolute(&home.binary_dir, name));
        }
        let candidates = || [&home.source_dir, &home.binary_dir].into_iter().map(|root| path::absolute(root, name));
        let will_exist = |file: &Str| {
            self.generator.model.generated.contains(file)
                || self.generator.object_owner(file).is_some()
                || file.as_path().exists()
                || self.generator.producer(self.directory, file).is_some()
                || self.generator.generated_paths().contains(file)
        };
        if let Some(path) = candidates().find(will_exist) {
            return found(path);
        }
        let guesses = candidates().flat_map(|stem| GUESSED_EXTENSIONS.split(' ').map(move |it| cat!(stem, ".", it)));
        if let Some(path) = guesses.filter(|_| !home.policies.is_new(115)).find(will_exist) {
            return Some(Source { described: described.or(home.sources.position(&path)), path, ..Source::default() });
        }
        let expected = path::absolute(&home.source_dir, name);
        let neighbours = path::from_bytes(path::parent(&expected)).read_dir().into_iter().flatten().flatten();
        let error = Diagnostic::error(format!("Cannot find source file \"{name}\" of the target \"{}\".", self.name));
        self.generator.report(
            error.at(&self.origin).suggest(path::file_name(name), neighbours.map(|it| Str::from(it.file_name()))),
        );
        None
    }

    fn classify(self, source: &mut Source) {
        let is_left_alone = !self.kind.compiles_sources()
            || source.is_on(self, "HEADER_FILE_ONLY")
            || source.set(self).is_some_and(|set| set.kind == "HEADERS")
            || self.generator.attached_command(self.directory, &source.path).is_some();
        if is_left_alone {
            return;
        }
        let chosen = source.property(self, "LANGUAGE").filter(|language| !language.is_empty());
        let is_external = source.is_on(self, "EXTERNAL_OBJECT");
        source.language = chosen.or_else(|| self.generator.language_of(&source.path)).filter(|_| !is_external).cloned();
        source.is_object = is_external
            || (source.language.is_none()
                && (matches!(path::split_extension(&source.path).1, b".o" | b".obj" | b".lo")
                    || self.generator.object_owner(&source.path).is_some()));
    }
}
