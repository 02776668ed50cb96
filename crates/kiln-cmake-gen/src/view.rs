//! A target together with the generator, which is what every question about a target is asked of.

use std::ops::Deref;

use kiln_base::{Str, cat};
use kiln_cmake_base::{Diagnostic, list, truth};
use kiln_cmake_model::{Directory, Target, TargetId, TargetKind};

use crate::Generator;
use crate::genex::Scope;
use crate::memo::Memo;
use crate::resolve::TargetAnswers;

#[derive(Clone, Copy)]
pub(crate) struct View<'g> {
    pub generator: &'g Generator<'g>,
    pub id: TargetId,
    pub target: &'g Target,
}

impl Deref for View<'_> {
    type Target = Target;

    fn deref(&self) -> &Target {
        self.target
    }
}

impl<'g> View<'g> {
    pub(crate) fn new(generator: &'g Generator<'g>, id: TargetId) -> View<'g> {
        View { generator, id, target: &generator.model.targets[id] }
    }

    pub(crate) fn other(self, id: TargetId) -> View<'g> {
        View::new(self.generator, id)
    }

    /// The target that a name means in this one's directory.
    pub(crate) fn find(self, name: &[u8]) -> Option<View<'g>> {
        self.generator.model.find_target(self.directory, name).map(|id| self.other(id))
    }

    pub(crate) fn home(self) -> &'g Directory {
        &self.generator.model.directories[self.directory]
    }

    pub(crate) fn configuration(self) -> &'g Str {
        self.generator.configuration(self.directory)
    }

    /// `NAME_<CONFIG>`, unless the configuration has no name.
    pub(crate) fn per_configuration(self, name: impl AsRef<[u8]>) -> Option<Str> {
        (!self.configuration().is_empty()).then(|| cat!(name, "_", self.configuration().to_upper()))
    }

    /// A variable of the target's directory; empty when it is not set.
    pub(crate) fn variable(self, name: impl AsRef<[u8]>) -> &'g Str {
        self.generator.variable(self.directory, name)
    }

    pub(crate) fn defined_variable(self, name: impl AsRef<[u8]>) -> Option<&'g Str> {
        self.generator.model.variable(self.directory, name)
    }

    pub(crate) fn variable_is_on(self, name: impl AsRef<[u8]>) -> bool {
        truth::is_on(self.variable(name))
    }

    /// `CMAKE_<LANG>_<NAME>`.
    pub(crate) fn tool_variable(self, language: &[u8], name: impl AsRef<[u8]>) -> &'g Str {
        self.variable(cat!("CMAKE_", language, "_", name))
    }

    pub(crate) fn tool_list(self, language: &[u8], name: impl AsRef<[u8]>) -> impl Iterator<Item = Str> + Clone + 'g {
        list::split(self.tool_variable(language, name))
    }

    pub(crate) fn property(self, name: impl AsRef<[u8]>) -> Option<&'g Str> {
        self.target.properties.get(name)
    }

    pub(crate) fn is_on(self, property: impl AsRef<[u8]>) -> bool {
        self.properties.is_on(property)
    }

    /// A scope for this target's own values.
    pub(crate) fn scope(self) -> Scope<'g> {
        Scope::new(self.generator, self.directory, &self.target.origin).for_target(self.id)
    }

    /// A property with its generator expressions evaluated.
    pub(crate) fn evaluated(self, property: impl AsRef<[u8]>) -> Option<Str> {
        self.scope().property(&self.target.properties, property)
    }

    pub(crate) fn error(self, message: impl Into<Str>) {
        self.generator.report(Diagnostic::error(message).at(&self.origin));
    }

    pub(crate) fn warn(self, message: impl Into<Str>) {
        self.generator.report(Diagnostic::warning(message).at(&self.origin));
    }

    /// The remembered answer to a question; `subject` names it, should it turn out to need itself.
    #[inline]
    pub(crate) fn remember<T: Default>(
        self,
        subject: &str,
        memo: impl FnOnce(&'g TargetAnswers) -> &'g Memo<T>,
        compute: impl FnOnce() -> T,
    ) -> &'g T {
        let on_cycle = || self.error(format!("Finding the {subject} of \"{}\" needs its own result.", self.name));
        memo(&self.generator.targets[self.id]).get(compute, on_cycle)
    }

    /// Whether the target has steps of its own.
    pub(crate) fn is_built(self) -> bool {
        let has_sources = || self.property("SOURCES").is_some_and(|it| !it.is_empty()) || !self.file_sets.is_empty();
        !self.is_imported && (self.kind != TargetKind::InterfaceLibrary || has_sources())
    }

    /// Whether a linker, not an archiver, makes it.
    pub(crate) fn is_linked(self) -> bool {
        matches!(self.kind, TargetKind::Executable | TargetKind::SharedLibrary | TargetKind::ModuleLibrary)
    }

    /// Whether it is one file, which `$<TARGET_FILE>` can name.
    pub(crate) fn has_artifact(self) -> bool {
        self.is_linked() || matches!(self.kind, TargetKind::StaticLibrary | TargetKind::UnknownLibrary)
    }

    pub(crate) fn exports_symbols(self) -> bool {
        self.kind == TargetKind::Executable && self.is_on("ENABLE_EXPORTS")
    }

    /// The absolute directory of its objects and other intermediate files.
    pub(crate) fn support_directory(self) -> Str {
        cat!(self.home().binary_dir, "/CMakeFiles/", self.name, ".dir")
    }
}
