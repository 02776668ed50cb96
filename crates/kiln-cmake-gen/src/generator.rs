//! The generator's state: the model, the remembered answers and the diagnostics.

use std::io;
use std::sync::{Mutex, OnceLock, PoisonError};

use kiln_base::{HashSet, IdVec, Str, path};
use kiln_cmake_base::Diagnostic;
use kiln_cmake_model::{DirectoryId, Model, TargetId};
use kiln_graph::Manifest;
use rayon::prelude::*;

use crate::files::SideFile;
use crate::memo::Memo;
use crate::resolve::{DirectoryAnswers, TargetAnswers};
use crate::view::View;

/// Below this many jobs threads cost more than they save. It also keeps them out of `try_compile`, which may fork.
const FEWEST_PARALLEL: usize = 64;

pub struct Generator<'m> {
    pub(crate) model: &'m Model,
    pub(crate) targets: IdVec<TargetId, TargetAnswers>,
    pub(crate) directories: IdVec<DirectoryId, DirectoryAnswers>,
    /// Where each `file(GENERATE)` writes.
    pub(crate) generated_paths: Memo<HashSet<Str>>,
    configurations: IdVec<DirectoryId, Str>,
    pub(crate) has_one_configuration: bool,
    /// The names of the properties that any target has, so that rare features cost nothing where they are unused.
    property_names: OnceLock<HashSet<Str>>,
    pub(crate) disk: crate::disk::Disk,
    pub(crate) built_libraries: Memo<HashSet<Str>>,
    diagnostics: Mutex<Vec<Diagnostic>>,
}

/// Everything that a build directory needs, not yet written.
pub struct Generated {
    pub graph: Manifest,
    pub files: SideFiles,
}

/// What goes with the graph.
pub struct SideFiles {
    pub(crate) files: Vec<SideFile>,
    /// Those that compilers write into but do not create.
    pub(crate) directories: Vec<Str>,
}

impl Generated {
    pub fn write_files(&self) -> io::Result<()> {
        self.files.write()
    }
}

impl SideFiles {
    /// Leaves the files that have not changed untouched.
    pub fn write(&self) -> io::Result<()> {
        self.directories.iter().try_for_each(|directory| fs_err::create_dir_all(directory.as_path()))?;
        map(&self.files, self.files.len() >= FEWEST_PARALLEL, SideFile::write).into_iter().collect()
    }
}

fn map<T: Sync, R: Send>(items: &[T], is_parallel: bool, job: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    if is_parallel { items.par_iter().map(job).collect() } else { items.iter().map(job).collect() }
}

impl<'m> Generator<'m> {
    pub fn new(model: &'m Model) -> Generator<'m> {
        let configuration = |id| model.variable(id, "CMAKE_BUILD_TYPE").cloned().unwrap_or_default();
        let configurations: IdVec<DirectoryId, Str> = model.directories.ids().map(configuration).collect();
        Generator {
            model,
            targets: model.targets.ids().map(|_| TargetAnswers::default()).collect(),
            directories: model.directories.ids().map(|_| DirectoryAnswers::default()).collect(),
            generated_paths: Memo::default(),
            has_one_configuration: configurations.windows(2).all(|pair| pair[0] == pair[1]),
            configurations,
            property_names: OnceLock::new(),
            disk: Default::default(),
            built_libraries: Memo::default(),
            diagnostics: Mutex::default(),
        }
    }

    /// The build type of a directory, which may be empty.
    pub fn configuration(&self, directory: DirectoryId) -> &Str {
        &self.configurations[directory]
    }

    /// The errors and warnings so far, in an order that does not depend on threads.
    pub fn take_diagnostics(&self) -> Vec<Diagnostic> {
        let mut all = std::mem::take(&mut *self.diagnostics.lock().unwrap_or_else(PoisonError::into_inner));
        let key = |it: &Diagnostic| {
            (it.trace.sites().map(|site| (site.source.path.clone(), site.line)).collect::<Vec<_>>(), it.message.clone())
        };
        all.sort_by_cached_key(key);
        all.dedup_by(|right, left| key(left) == key(right));
        all
    }

    pub(crate) fn report(&self, diagnostic: Diagnostic) {
        self.diagnostics.lock().unwrap_or_else(PoisonError::into_inner).push(diagnostic);
    }

    pub(crate) fn map<T: Sync, R: Send>(&self, items: &[T], job: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
        map(items, items.len() >= FEWEST_PARALLEL && !self.model.is_try_compile, job)
    }

    pub(crate) fn view(&self, id: TargetId) -> View<'_> {
        View::new(self, id)
    }

    /// A variable at the end of a directory; empty when it is not set.
    pub(crate) fn variable(&self, directory: DirectoryId, name: impl AsRef<[u8]>) -> &'m Str {
        static EMPTY: Str = Str::EMPTY;
        self.model.variable(directory, name).unwrap_or(&EMPTY)
    }

    pub(crate) fn top_variable(&self, name: impl AsRef<[u8]>) -> &'m Str {
        self.variable(Model::root_id(), name)
    }

    pub(crate) fn any_target_has(&self, property: &str) -> bool {
        let names = || {
            let names: HashSet<&Str> = self.model.targets.iter().flat_map(|it| it.properties.names()).collect();
            names.into_iter().cloned().collect()
        };
        self.property_names.get_or_init(names).contains(property.as_bytes())
    }

    /// How the graph names an absolute path: relative when it lies in the build directory.
    pub(crate) fn node(&self, file: &Str) -> Str {
        match path::strip_directory(file, &self.model.root().binary_dir) {
            Some([]) => ".".into(),
            Some(rest) => file.share(rest),
            None => file.clone(),
        }
    }
}
