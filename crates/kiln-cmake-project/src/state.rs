//! What project commands keep in the interpreter.

use std::any::Any;

use kiln_base::{HashMap, HashSet, IndexMap, Str, cat};
use kiln_cmake_base::{CMAKE_VERSION, Diagnostic};
use kiln_cmake_lang::{Host, Interpreter, Result};
use kiln_cmake_model::{Directory, DirectoryId, Model, SourceFiles, TargetId};

use crate::defaults::Defaults;
use crate::properties::Definitions;

/// Scripts have one too, with a single directory, since they can use properties.
pub struct Project {
    pub model: Model,
    pub current: DirectoryId,
    /// Makes new imported targets global, as inside `find_package(GLOBAL)`.
    pub imports_are_global: bool,
    pub dependency_provider: Option<DependencyProvider>,
    pub searches: Searches,
    /// Whether a file of `CMAKE_PROJECT_TOP_LEVEL_INCLUDES` is running.
    pub in_top_level_includes: bool,
    /// The name of each directory's script, normally `CMakeLists.txt`.
    pub list_file_name: Str,
    /// What `CMAKE_MAKE_PROGRAM` becomes unless the user chose.
    pub make_program: Str,
    /// Holds what was learned of the platform and compilers. A `try_compile` uses its outer project's.
    pub facts_dir: Str,
    /// While a compiler is being found, the language whose turn is next.
    pub next_language: Option<Str>,
    /// Compiler variables whose cache entry no longer names the compiler that was examined, with their new values.
    pub changed_compilers: IndexMap<Str, Str>,
    /// Finds the file of an imported target for a configuration, which is the generator's knowledge.
    pub imported_location: fn(&Model, TargetId, &[u8]) -> Option<Str>,
    pub(crate) has_run_top_level_includes: bool,
    pub(crate) defaults: Defaults,
    pub(crate) definitions: Definitions,
    /// What `subdirs` added and has not run yet, each after its parent.
    pub(crate) late_directories: Vec<(DirectoryId, DirectoryId)>,
    /// Indices into a directory's custom commands.
    pub(crate) commands_by_output: HashMap<(DirectoryId, Str), usize>,
    /// Each source and binary directory. A source directory that is used twice leads to its first use.
    pub(crate) directory_ids: HashMap<Str, DirectoryId>,
    pub(crate) binary_dirs: HashSet<Str>,
}

/// What `cmake_language(SET_DEPENDENCY_PROVIDER)` said.
#[derive(Clone)]
pub struct DependencyProvider {
    pub command: Str,
    pub finds_packages: bool,
}

/// What the `find_*` commands keep between calls.
#[derive(Default)]
pub struct Searches {
    /// The `<name>_ROOT` prefixes of each `find_package` that is running, outermost first.
    pub package_roots: Vec<Vec<Str>>,
    /// From `--debug-find`.
    pub explains_all: bool,
    /// From `--debug-find-pkg`.
    pub explained_packages: Vec<Str>,
    /// From `--debug-find-var`.
    pub explained_variables: Vec<Str>,
}

impl Project {
    /// A project with only its top directory.
    pub fn new(source_dir: &Str, binary_dir: &Str) -> Project {
        let mut project = Project {
            model: Model::default(),
            current: Model::root_id(),
            imports_are_global: false,
            dependency_provider: None,
            searches: Searches::default(),
            in_top_level_includes: false,
            list_file_name: "CMakeLists.txt".into(),
            make_program: Str::EMPTY,
            facts_dir: cat!(binary_dir, "/CMakeFiles/", CMAKE_VERSION),
            next_language: None,
            changed_compilers: IndexMap::default(),
            imported_location: |_, _, _| None,
            has_run_top_level_includes: false,
            defaults: Defaults::default(),
            definitions: Definitions::default(),
            late_directories: Vec::new(),
            commands_by_output: HashMap::default(),
            directory_ids: HashMap::default(),
            binary_dirs: HashSet::default(),
        };
        project.add_directory(source_dir, binary_dir);
        project
    }

    pub(crate) fn add_directory(&mut self, source_dir: &Str, binary_dir: &Str) -> DirectoryId {
        let id = self.model.directories.push(Directory {
            source_dir: source_dir.clone(),
            binary_dir: binary_dir.clone(),
            sources: SourceFiles::new(source_dir.clone(), binary_dir.clone()),
            ..Directory::default()
        });
        self.directory_ids.entry(source_dir.clone()).or_insert(id);
        self.directory_ids.entry(binary_dir.clone()).or_insert(id);
        self.binary_dirs.insert(binary_dir.clone());
        id
    }
}

impl Host for Project {
    fn has_target(&self, name: &[u8]) -> bool {
        self.model.find_target(self.current, name).is_some()
    }

    fn has_test(&self, name: &[u8]) -> bool {
        self.model.directories[self.current].tests.contains_key(name)
    }
}

/// The project inside an interpreter whose host is a [`Project`].
pub trait ProjectAccess {
    fn project(&self) -> &Project;
    fn project_mut(&mut self) -> &mut Project;

    fn model(&self) -> &Model {
        &self.project().model
    }

    fn model_mut(&mut self) -> &mut Model {
        &mut self.project_mut().model
    }

    /// The directory being processed.
    fn current(&self) -> &Directory {
        &self.model().directories[self.project().current]
    }

    fn current_mut(&mut self) -> &mut Directory {
        let project = self.project_mut();
        &mut project.model.directories[project.current]
    }

    /// The target that a name or alias means in the current directory.
    fn find_target(&self, name: &[u8]) -> Option<TargetId> {
        self.model().find_target(self.project().current, name)
    }

    /// Like `find_target`, with an error that suggests a similar name.
    fn require_target(&self, name: &Str) -> Result<TargetId> {
        self.find_target(name).ok_or_else(|| {
            let known = self.model().global_names.keys().chain(self.current().local_names.keys());
            Diagnostic::error(format!("There is no target \"{name}\" here, or not yet.")).suggest(name, known).into()
        })
    }
}

impl ProjectAccess for Interpreter {
    fn project(&self) -> &Project {
        (&*self.host as &dyn Any).downcast_ref().expect("project commands are defined with their host")
    }

    fn project_mut(&mut self) -> &mut Project {
        (&mut *self.host as &mut dyn Any).downcast_mut().expect("project commands are defined with their host")
    }
}
