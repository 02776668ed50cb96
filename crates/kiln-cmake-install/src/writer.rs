//! All the scripts of a project, made in parallel.

use std::io;
use std::sync::{Mutex, PoisonError};

use kiln_base::{Str, cat, path};
use kiln_cmake_base::{Diagnostic, Trace, list, truth};
use kiln_cmake_gen::Generator;
use kiln_cmake_model::{DirectoryId, InstallAction, Model};
use rayon::prelude::*;

use crate::export::{self, Exporters};
use crate::script::{self, Components};

/// Fewer files do not pay for starting threads.
const PARALLEL_FROM: usize = 32;

/// Each directory's `cmake_install.cmake` and the export files, not yet written.
pub struct Scripts {
    files: Vec<File>,
    /// If one is an error, nothing should be written.
    pub diagnostics: Vec<Diagnostic>,
}

pub(crate) type File = (Str, Vec<u8>);

pub(crate) struct Context<'a, 'm> {
    pub(crate) model: &'m Model,
    pub(crate) generator: &'a Generator<'m>,
    pub(crate) exporters: Exporters<'m>,
    pub(crate) components: Components<'m>,
    diagnostics: Mutex<Vec<Diagnostic>>,
}

fn map<T: Sync, R: Send>(items: &[T], job: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    if items.len() < PARALLEL_FROM { items.iter().map(job).collect() } else { items.par_iter().map(job).collect() }
}

impl Scripts {
    /// Faults in generator expressions are left with the generator.
    pub fn new<'m>(model: &'m Model, generator: &Generator<'m>) -> Scripts {
        let context = Context {
            model,
            generator,
            exporters: Exporters::new(model),
            components: Components::new(model),
            diagnostics: Mutex::default(),
        };
        let files_of = |&directory: &DirectoryId| {
            let built = model.build_exports.iter().filter(|export| export.directory == directory);
            let mut files: Vec<File> = built.map(|file| export::for_build_tree(&context, file)).collect();
            if !context.is_on(directory, "CMAKE_SKIP_INSTALL_RULES") {
                files.push(script::of_directory(&context, directory));
                for rule in &model.directories[directory].install_rules {
                    if let InstallAction::Export(file) = &rule.action {
                        files.extend(export::for_install_tree(&context, file, &rule.placement));
                    }
                }
            }
            files
        };
        let files = map(&model.directories.ids().collect::<Vec<_>>(), files_of).into_iter().flatten().collect();
        let mut diagnostics = context.diagnostics.into_inner().unwrap_or_else(PoisonError::into_inner);
        diagnostics.sort_by(|left, right| left.message.cmp(&right.message));
        diagnostics.dedup_by(|left, right| left.message == right.message);
        Scripts { files, diagnostics }
    }

    /// Leaves the files that have not changed untouched.
    pub fn write(&self) -> io::Result<()> {
        let write = |(file, text): &File| kiln_os::atomic::write_if_changed(file.as_path(), text).map(drop);
        map(&self.files, write).into_iter().collect()
    }
}

impl Context<'_, '_> {
    pub(crate) fn error(&self, message: String, origin: &Trace) {
        self.diagnostics.lock().unwrap_or_else(PoisonError::into_inner).push(Diagnostic::error(message).at(origin));
    }

    pub(crate) fn variable(&self, directory: DirectoryId, name: &str) -> Str {
        self.model.variable(directory, name).cloned().unwrap_or_default()
    }

    pub(crate) fn is_on(&self, directory: DirectoryId, name: &str) -> bool {
        truth::is_on(&self.variable(directory, name))
    }

    /// The items of some lists, once their generator expressions are evaluated.
    pub(crate) fn items(&self, lists: &[Str], directory: DirectoryId, origin: &Trace) -> Vec<Str> {
        let evaluated = lists.iter().map(|text| self.generator.evaluate(text, directory, None, origin));
        evaluated.flat_map(|text| list::split(&text).collect::<Vec<_>>()).collect()
    }
}

/// A destination as a script writes it, with `prefix` before a relative one.
pub(crate) fn under(prefix: &str, destination: &[u8]) -> Str {
    if path::is_absolute(destination) { destination.into() } else { cat!(prefix, "/", destination) }
}
