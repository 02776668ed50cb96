//! Spelling the ordered entries as the libraries and directories of a link command.

use kiln_base::{ByteSlice, HashSet, IndexSet, Str, cat, path};
use kiln_cmake_base::{Category, Diagnostic, list, truth};
use kiln_cmake_model::{TargetId, TargetKind};

use super::directories::{Implicit, SearchPath};
use super::entries::{Entries, Entry, Kind};
use super::features::Spelling;
use crate::resolve::{Item, Requirement};
use crate::shell::{self, Line};
use crate::view::View;

#[derive(Default)]
pub(crate) struct LinkLine {
    pub libraries: Line,
    /// The files on the line, absolute.
    pub files: IndexSet<Str>,
    /// The shared libraries on the line that this project builds.
    pub shared_targets: IndexSet<TargetId>,
    pub object_suppliers: Vec<TargetId>,
    /// For `-L`.
    pub link_directories: Vec<Str>,
    /// Where the loader must look.
    pub(super) runtime_directories: Vec<Str>,
    /// Where the linker finds the libraries that shared libraries need.
    pub(super) needed_directories: Vec<Str>,
}

struct Builder<'g> {
    head: View<'g>,
    line: LinkLine,
    link_path: SearchPath,
    runtime_path: SearchPath,
    needed_path: SearchPath,
    /// The feature whose run of libraries is open.
    feature: Option<(Str, Spelling)>,
    /// Whether `-l` looks for archives at this point of the line.
    is_static: bool,
    starts_static: bool,
    has_overrides: bool,
}

impl<'g> View<'g> {
    pub(crate) fn link_line(self) -> &'g LinkLine {
        self.remember("link line", |it| &it.link_line, || self.build_link_line())
    }

    fn build_link_line(self) -> LinkLine {
        let (line, link_path, runtime_path, needed_path) = Default::default();
        let starts_static = self.is_on("LINK_SEARCH_START_STATIC");
        let has_overrides = self.properties.names().any(|name| name.starts_with(b"LINK_LIBRARY_OVERRIDE"));
        let mut builder = Builder {
            head: self,
            line,
            link_path,
            runtime_path,
            needed_path,
            feature: None,
            is_static: starts_static,
            starts_static,
            has_overrides,
        };
        let entries = Entries::new(self);
        for index in entries.arrange() {
            builder.add_entry(&entries, &entries.entries[index]);
        }
        builder.switch_feature(None);
        builder.switch_type(starts_static || self.is_on("LINK_SEARCH_END_STATIC"));
        builder.add_other_runtimes();
        let Builder { mut line, mut link_path, mut runtime_path, needed_path, .. } = builder;
        link_path.named =
            self.requirement(Requirement::LinkDirectories, Some(self.link_language())).into_iter().collect();
        runtime_path.named = link_path.named.clone();
        let paths = [&link_path, &runtime_path, &needed_path];
        if paths.iter().any(|it| it.named.len() + it.libraries.len() + it.runtimes.len() > 0) {
            let implicit = Implicit::new(self);
            [line.link_directories, line.runtime_directories, line.needed_directories] =
                paths.map(|it| it.ordered(self, &implicit));
        }
        line
    }
}

impl Builder<'_> {
    fn add_entry(&mut self, entries: &Entries, entry: &Entry) {
        let item = &entry.item;
        match &entry.kind {
            Kind::Needed => self.add_needed(item),
            Kind::Group(members) => {
                let spelling = self.head.spelling("GROUP", &item.feature.clone().unwrap_or_default(), item);
                self.switch_feature(None);
                self.line.libraries.text(&spelling.prefix);
                members.iter().for_each(|&member| self.add_entry(entries, &entries.entries[member]));
                self.switch_feature(None);
                self.line.libraries.text(&spelling.suffix);
            }
            _ => {
                let feature =
                    (self.has_overrides || item.feature.is_some()).then(|| self.head.feature_of(item)).flatten();
                self.switch_feature(feature.map(|feature| (feature, item)));
                self.line.object_suppliers.extend(
                    (entry.kind == Kind::Object)
                        .then(|| self.head.generator.object_owner(&item.name))
                        .flatten()
                        .map(|it| it.id),
                );
                match item.target {
                    Some(id) => self.add_target(self.head.other(id)),
                    None => self.add_text(&item.name),
                }
            }
        }
    }

    fn add_target(&mut self, library: View) {
        if library.kind == TargetKind::InterfaceLibrary {
            return library
                .is_imported
                .then(|| library.imported("IMPORTED_LIBNAME"))
                .flatten()
                .into_iter()
                .for_each(|it| self.add_text(it));
        }
        // An executable's exports are found when its plugin is loaded.
        if !library.has_artifact() || library.kind == TargetKind::Executable {
            return;
        }
        if let Some(advice) = library.property("DEPRECATION") {
            let message =
                format!("\"{}\" links to \"{}\", which is deprecated: {advice}", self.head.name, library.name);
            self.head.generator.report(Diagnostic::of(Category::Author, message).at(&self.head.origin));
        }
        let (artifact, is_shared) = (library.artifact(), library.kind == TargetKind::SharedLibrary);
        let file = artifact.real_path();
        if library.kind != TargetKind::StaticLibrary {
            self.switch_type(false);
        }
        if is_shared || (library.kind == TargetKind::UnknownLibrary && self.is_shared_name(&file)) {
            self.runtime_path.add_library(&file, artifact.soname.as_ref());
        }
        self.line.shared_targets.extend((is_shared && !library.is_imported).then_some(library.id));
        if !(is_shared && self.head.is_on("LINK_DEPENDS_NO_SHARED")) {
            self.line.files.insert(file.clone());
        }
        let has_no_soname = is_shared
            && library.is_imported
            && library.imported("IMPORTED_NO_SONAME").is_some_and(|it| truth::is_on(it));
        if has_no_soname { self.add_without_soname(&file) } else { self.push_path(&file) }
    }

    fn add_text(&mut self, text: &Str) {
        if path::is_absolute(text) {
            return self.add_file(text);
        }
        if text.starts_with(b"LINKER:") {
            self.switch_type(self.starts_static);
            self.line.libraries.words(self.head.linker_words(text));
        } else if text.starts_with(b"-") || text.starts_with(b"$") || text.starts_with(b"`") {
            self.switch_type(self.starts_static);
            let mut linked = Line::default();
            linked.manifest_text(text);
            self.push(false, text.strip_prefix(b"-l").unwrap_or(text), text, linked.as_ref());
        } else {
            self.add_name(text);
        }
    }

    fn add_file(&mut self, file: &Str) {
        let generator = self.head.generator;
        if generator.exists(file) && file.as_path().is_dir() {
            return self
                .head
                .warn(format!("\"{}\" links to {file}, which is a directory and is left out.", self.head.name));
        }
        self.line.files.insert(file.clone());
        if self.is_shared_name(file) {
            let soname = generator.soname(file);
            self.runtime_path.add_library(file, soname.as_ref());
            if soname.is_none() {
                return self.add_without_soname(file);
            }
            self.switch_type(false);
        } else if !file.ends_with(self.head.variable("CMAKE_STATIC_LIBRARY_SUFFIX")) {
            self.switch_type(self.starts_static);
        }
        self.push_path(file);
    }

    /// Linking such a library by its path would record that path in the binary.
    fn add_without_soname(&mut self, file: &Str) {
        if !self.head.variable_is_on("CMAKE_PLATFORM_USES_PATH_WHEN_NO_SONAME") {
            return self.push_path(file);
        }
        self.link_path.add_library(file, None);
        self.add_name(&path::file_name(file).into());
    }

    /// A name for the linker to search for, perhaps written as `libx.a` or `libx.so`.
    fn add_name(&mut self, written: &Str) {
        let head = self.head;
        let bare = |kind: &str| {
            let [prefix, suffix] =
                ["_PREFIX", "_SUFFIX"].map(|part| head.variable(cat!("CMAKE_", kind, "_LIBRARY", part)));
            let (stem, version) =
                written.rsplit_once_str(suffix).filter(|_| !suffix.is_empty() && !written.contains(&b'/'))?;
            let is_version =
                kind == "SHARED" && version.starts_with(b".") && version.iter().all(|it| b".0123456789".contains(it));
            (version.is_empty() || is_version).then(|| stem.strip_prefix(&**prefix).unwrap_or(stem))
        };
        let (name, is_static) = match (bare("SHARED"), bare("STATIC")) {
            (Some(name), _) => (name, false),
            (_, Some(name)) => (name, true),
            _ => (&**written, self.starts_static),
        };
        self.switch_type(is_static);
        let linked = cat!(head.link_variable("LINK_LIBRARY_FLAG"), name, head.link_variable("LINK_LIBRARY_SUFFIX"));
        self.push(false, name, written, &linked);
    }

    fn add_needed(&mut self, item: &Item) {
        let (file, soname) = match item.target.map(|id| self.head.other(id)) {
            Some(it) if it.kind == TargetKind::SharedLibrary => {
                (it.artifact().real_path(), it.artifact().soname.clone())
            }
            None if path::is_absolute(&item.name) && self.is_shared_name(&item.name) => (item.name.clone(), None),
            _ => return,
        };
        self.runtime_path.add_library(&file, soname.as_ref());
        if self.head.variable_is_on("CMAKE_LINK_DEPENDENT_LIBRARY_FILES") {
            self.push_path(&file);
        } else if self.head.variable_is_on("CMAKE_LINK_DEPENDENT_LIBRARY_DIRS") {
            self.link_path.add_library(&file, soname.as_ref());
        } else {
            self.needed_path.add_library(&file, soname.as_ref());
        }
    }

    /// The runtime libraries of the languages that the driver would not link by itself.
    fn add_other_runtimes(&mut self) {
        let (head, driver) = (self.head, self.head.link_language());
        for language in head.linked_languages().iter().filter(|language| *language != driver) {
            let is_searched = |it: &Str| !it.starts_with(b"-") || it.starts_with(b"-l");
            let implied: HashSet<Str> = head.tool_list(driver, "IMPLICIT_LINK_LIBRARIES").filter(is_searched).collect();
            for library in head.tool_list(language, "IMPLICIT_LINK_LIBRARIES").filter(|it| !implied.contains(it)) {
                self.add_text(&library);
            }
            self.link_path.runtimes.extend(head.tool_list(language, "IMPLICIT_LINK_DIRECTORIES"));
        }
    }

    fn is_shared_name(&self, file: &[u8]) -> bool {
        let name = path::file_name(file).trim_end_with(|it| it == '.' || it.is_ascii_digit());
        let suffixes = ["CMAKE_SHARED_LIBRARY_SUFFIX", "CMAKE_EXTRA_SHARED_LIBRARY_SUFFIXES"].into_iter();
        suffixes.flat_map(|it| list::items(self.head.variable(it))).any(|suffix| name.ends_with(&suffix))
    }

    fn push_path(&mut self, file: &Str) {
        let quoted = shell::quote(&self.head.generator.node(file));
        let linked = cat!(self.head.link_variable("LINK_LIBRARY_FILE_FLAG"), quoted);
        self.push(true, &quoted, &quoted, &linked);
    }

    fn push(&mut self, is_path: bool, library: &[u8], written: &[u8], linked: &[u8]) {
        match &self.feature {
            Some((_, spelling)) => self.line.libraries.text(spelling.apply(is_path, library, written, linked)),
            None => self.line.libraries.text(linked),
        };
    }

    fn switch_feature(&mut self, wanted: Option<(Str, &Item)>) {
        if self.feature.as_ref().map(|it| &it.0) == wanted.as_ref().map(|it| &it.0) {
            return;
        }
        let next = wanted.map(|(feature, item)| (feature.clone(), self.head.spelling("LIBRARY", &feature, item)));
        if let Some((_, closed)) = std::mem::replace(&mut self.feature, next) {
            self.line.libraries.text(closed.suffix);
        }
        if let Some((_, opened)) = &self.feature {
            self.line.libraries.text(&opened.prefix);
        }
    }

    fn switch_type(&mut self, is_static: bool) {
        if std::mem::replace(&mut self.is_static, is_static) != is_static {
            let head = self.head;
            let kind = if head.kind == TargetKind::Executable { "EXE" } else { head.platform_kind() };
            let mode = if is_static { "_LINK_STATIC_" } else { "_LINK_DYNAMIC_" };
            self.line.libraries.text(head.variable(cat!("CMAKE_", kind, mode, head.link_language(), "_FLAGS")));
        }
    }
}
