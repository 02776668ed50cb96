//! The whole project.

use kiln_base::{HashMap, HashSet, Id, IdVec, IndexMap, Str};
use kiln_cmake_base::{History, list, truth};

use crate::{Directory, DirectoryId, ExportFile, ExportedTarget, InstallNeed, Properties, Target, TargetId};

/// What `enable_language` learned, as of that call. The rest of a language is in each directory's variables.
#[derive(Debug, Default)]
pub struct Language {
    /// Without dots.
    pub source_extensions: Vec<Str>,
    pub ignored_extensions: Vec<Str>,
    pub output_extension: Str,
    pub linker_preference: i32,
}

#[derive(Debug, Default)]
pub struct Model {
    pub directories: IdVec<DirectoryId, Directory>,
    pub targets: IdVec<TargetId, Target>,
    /// Names that every directory sees: built targets, global imported ones, and their aliases.
    pub global_names: HashMap<Str, TargetId>,
    pub properties: Properties,
    /// In the order in which they were enabled.
    pub languages: IndexMap<Str, Language>,
    /// The absolute paths that any directory marked `GENERATED`.
    pub generated: HashSet<Str>,
    /// The properties that `define_property(TARGET … INHERITED)` lets a target take from its directory.
    pub inherited_target_properties: HashSet<Str>,
    /// What `set_property(INSTALL)` said, by installed path.
    pub installed_files: IndexMap<Str, Properties>,
    /// Not empty when the project has install rules.
    pub install_needs: Vec<InstallNeed>,
    pub export_sets: IndexMap<Str, Vec<ExportedTarget>>,
    /// What `export` writes into the build tree.
    pub build_exports: Vec<ExportFile>,
    /// The members of each `RUNTIME_DEPENDENCY_SET`.
    pub runtime_sets: HashMap<Str, Vec<TargetId>>,
    /// Whether this is the little project of a `try_compile`.
    pub is_try_compile: bool,

    // The rest is filled in when the scripts have ended.
    pub variables: History,
    pub cache: HashMap<Str, Str>,
    /// Files whose change calls for configuring again, as absolute paths.
    pub configure_inputs: Vec<Str>,
    /// Files that configuring wrote from those inputs, as absolute paths.
    pub configure_outputs: Vec<Str>,
    /// The script that checks `CONFIGURE_DEPENDS` globs, and the file that it touches when one has changed.
    pub glob_check: Option<(Str, Str)>,
}

impl Model {
    pub fn root_id() -> DirectoryId {
        DirectoryId::new(0)
    }

    pub fn root(&self) -> &Directory {
        &self.directories[Model::root_id()]
    }

    /// A variable as it stood at the end of a directory, or else the cache entry.
    pub fn variable(&self, directory: DirectoryId, name: impl AsRef<[u8]>) -> Option<&Str> {
        let name = name.as_ref();
        self.variables.get(name, self.directories[directory].end).or_else(|| self.cache.get(name))
    }

    /// The target that `name`, perhaps an alias, means in a directory.
    pub fn find_target(&self, directory: DirectoryId, name: &[u8]) -> Option<TargetId> {
        self.directories[directory].local_names.get(name).or_else(|| self.global_names.get(name)).copied()
    }

    /// The directory and those above it, nearest first.
    pub fn ancestry(&self, directory: DirectoryId) -> impl Iterator<Item = DirectoryId> {
        std::iter::successors(Some(directory), |&id| self.directories[id].parent)
    }

    /// A property from the nearest directory that has it, or else the global one.
    pub fn inherited_property(&self, directory: DirectoryId, name: &[u8]) -> Option<&Str> {
        let mut directories = self.ancestry(directory);
        directories.find_map(|id| self.directories[id].properties.get(name)).or_else(|| self.properties.get(name))
    }

    /// A target's property as `get_property` gives it, those that are computed from the model included.
    /// `LOCATION` and the properties of an alias are not among them.
    pub fn target_property(&self, id: TargetId, name: &[u8]) -> Option<Str> {
        let target = &self.targets[id];
        let directory = &self.directories[target.directory];
        match name {
            b"NAME" => Some(target.name.clone()),
            b"TYPE" => Some(Str::from_static(target.kind.name())),
            b"IMPORTED" => Some(truth::word(target.is_imported)),
            b"IMPORTED_GLOBAL" => Some(truth::word(target.is_imported && target.is_global)),
            b"SOURCE_DIR" => Some(directory.source_dir.clone()),
            b"BINARY_DIR" => Some(directory.binary_dir.clone()),
            b"MANUALLY_ADDED_DEPENDENCIES" if !target.dependencies.is_empty() => {
                let names: std::collections::BTreeSet<_> = target.dependencies.iter().map(|(name, _)| name).collect();
                Some(list::join(names))
            }
            _ => target
                .properties
                .get(name)
                .or_else(|| {
                    let (set, property) = Target::file_set_property(name)?;
                    target.file_sets.get(set)?.properties.get(property)
                })
                .or_else(|| {
                    self.inherited_target_properties.get(name)?;
                    self.inherited_property(target.directory, name)
                })
                .cloned(),
        }
    }
}
