//! What a target compiles, and the names of the objects.

use kiln_base::{ByteSlice, Str, cat, path};
use kiln_cmake_base::hash;
use kiln_cmake_model::DirectoryId;

use super::Source;
use crate::Generator;
use crate::files::SideFile;
use crate::view::View;

/// The longest path of an object, unless `CMAKE_OBJECT_PATH_MAX` says otherwise.
const LONGEST_PATH: usize = 1000;

pub struct ObjectFile {
    /// Absolute.
    pub path: Str,
    /// Under the target's intermediate directory.
    pub name: Str,
    /// Empty for an imported object.
    pub source: Str,
}

/// One run of a compiler.
pub(crate) struct Unit {
    pub source: Source,
    pub language: Str,
    /// Absolute.
    pub object: Str,
    pub is_precompiled_header: bool,
    /// The sources that a unity file includes.
    pub members: Vec<Source>,
}

#[derive(Default)]
pub(crate) struct Units {
    pub units: Vec<Unit>,
    /// The unity sources, to be written.
    pub files: Vec<SideFile>,
}

impl Generator<'_> {
    /// The target whose objects go where `file` lies.
    pub(crate) fn object_owner(&self, file: &[u8]) -> Option<View<'_>> {
        let is_object = self.model.languages.values().any(|language| file.ends_with(&language.output_extension));
        let (directory, rest) = is_object.then(|| file.split_once_str("/CMakeFiles/"))??;
        let target = self.view(*self.model.global_names.get(rest.split_once_str(".dir/")?.0)?);
        (target.home().binary_dir == directory && target.kind.compiles_sources()).then_some(target)
    }

    /// `file` relative to a directory's source or binary tree, if both lie under the same top of it.
    fn relative_within(&self, directory: DirectoryId, is_binary: bool, file: &Str) -> Option<Str> {
        let root = |id, is_binary| {
            let directory: &kiln_cmake_model::Directory = &self.model.directories[id];
            if is_binary { &directory.binary_dir } else { &directory.source_dir }
        };
        let base = root(directory, is_binary);
        if let Some(rest) = path::strip_directory(file, base) {
            return Some(file.share(rest));
        }
        let holds = |top: &Str, file: &Str| path::strip_directory(file, top).is_some();
        let top = |is_binary| {
            let roots = self.model.ancestry(directory).map(|id| root(id, is_binary));
            roots.fold(root(directory, is_binary), |top, root| if holds(root, top) { root } else { top })
        };
        let (source, binary) = (top(false), top(true));
        let (inner, outer) = if holds(source, binary) { (binary, source) } else { (source, binary) };
        let tree = |file: &Str| [inner, outer].into_iter().find(|top| holds(top, file));
        (tree(file).is_some() && tree(file) == tree(base)).then(|| path::relative(base, file))
    }
}

impl<'g> View<'g> {
    pub(crate) fn units(self) -> &'g Units {
        self.remember("objects", |it| &it.units, || self.find_units())
    }

    pub(crate) fn object_files(self) -> Vec<ObjectFile> {
        if self.is_imported {
            let object = |path: Str| ObjectFile { name: path::file_name(&path).into(), path, source: Str::EMPTY };
            return self.imported_list("IMPORTED_OBJECTS").map(object).collect();
        }
        let start = self.support_directory().len() + 1;
        let object = |unit: &Unit| ObjectFile {
            path: unit.object.clone(),
            name: unit.object.slice(start..),
            source: unit.source.path.clone(),
        };
        self.units().units.iter().map(object).collect()
    }

    fn find_units(self) -> Units {
        let directory = self.support_directory();
        let compiled = self.sources().iter().filter(|source| source.language.is_some()).cloned().collect();
        let mut files = Vec::new();
        let unit = |(source, members): (Source, Vec<Source>)| {
            let language = source.language.clone().unwrap_or_default();
            let object = cat!(directory, "/", self.object_name(&source, &language, &directory));
            Unit { source, language, object, is_precompiled_header: false, members }
        };
        Units { units: self.unify(compiled, &mut files).into_iter().map(unit).collect(), files }
    }

    fn object_name(self, source: &Source, language: &Str, directory: &Str) -> Str {
        let extension = match self.generator.model.languages.get(language) {
            Some(language) => language.output_extension.clone(),
            None => Str::EMPTY,
        };
        let chosen = source.own_properties(self).and_then(|it| self.scope().property(it, "OBJECT_NAME"));
        if let Some(name) = chosen.filter(|name| !name.is_empty()) {
            if path::is_absolute(&name) || path::components(&name).any(|it| it == b"..") {
                self.error(format!("The OBJECT_NAME \"{name}\" must be a relative path without \"..\"."));
            }
            return cat!(name, extension);
        }
        let name = self.shortest_spelling(&source.path, directory);
        let name = match source.is_on(self, "KEEP_EXTENSION") {
            true => name,
            false if kiln_cmake_base::truth::is_on(self.tool_variable(language, "OUTPUT_EXTENSION_REPLACE")) => {
                cat!(path::split_extension(&name).0, extension)
            }
            false => cat!(name, extension),
        };
        let mut name = name.trim_start_with(|it| it == '/').replace("../", "__/");
        name.iter_mut().filter(|byte| matches!(byte, b':' | b' ')).for_each(|byte| *byte = b'_');
        self.shortened(name.into(), directory)
    }

    fn shortest_spelling(self, file: &Str, directory: &Str) -> Str {
        if let Some(rest) = path::strip_directory(file, directory) {
            return file.share(rest);
        }
        let spellings = [false, true].map(|is_binary| self.generator.relative_within(self.directory, is_binary, file));
        match spellings.into_iter().flatten().min_by_key(|name| (name.starts_with(b"."), name.len())) {
            Some(name) => name,
            None if self.generator.model.is_try_compile => path::file_name(file).into(),
            None => file.clone(),
        }
    }

    /// Replaces leading directories by their hash, where the whole path would be too long.
    fn shortened(self, name: Str, directory: &Str) -> Str {
        const HASH_LENGTH: usize = 32;
        let longest = self.variable("CMAKE_OBJECT_PATH_MAX").parse().filter(|&it| it >= 128).unwrap_or(LONGEST_PATH);
        let excess = (directory.len() + 1 + name.len()).checked_sub(longest).filter(|&excess| excess > 0);
        let cut = excess.and_then(|excess| (excess + HASH_LENGTH..name.len()).find(|&at| name[at] == b'/'));
        cut.map_or_else(|| name.clone(), |cut| cat!(hash::md5(&name[..cut]), name[cut..]))
    }
}
