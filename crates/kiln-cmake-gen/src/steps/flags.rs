//! The flags, definitions and include directories of a compile command.

use kiln_base::{ByteSlice, HashSet, IndexSet, Str, cat, path};
use kiln_cmake_base::{Diagnostic, list, text, truth};
use kiln_cmake_model::TargetKind;

use crate::resolve::{Pass, Requirement, Usage};
use crate::shell::{self, Line};
use crate::view::View;

impl<'g> View<'g> {
    /// Whether it is compiled and linked with interprocedural optimisation.
    pub(crate) fn uses_ipo(self, language: &Str) -> bool {
        const NAME: &str = "INTERPROCEDURAL_OPTIMIZATION";
        let lookup =
            |name: &[u8]| self.property(name).or_else(|| self.generator.model.inherited_property(self.directory, name));
        let setting = self.per_configuration(NAME).and_then(|it| lookup(&it)).or_else(|| lookup(NAME.as_bytes()));
        if !setting.is_some_and(|it| truth::is_on(it)) || !matches!(&**language, b"C" | b"CXX" | b"CUDA" | b"Fortran") {
            return false;
        }
        if self.policies.is_unset(69) && !self.generator.model.is_try_compile {
            self.generator
                .report(Diagnostic::policy(69, format!("{NAME} is ignored for \"{}\".", self.name)).at(&self.origin));
        }
        let is_supported = ["SUPPORTED_BY_CMAKE", "MAY_BE_SUPPORTED_BY_COMPILER"]
            .iter()
            .all(|it| self.variable_is_on(cat!("_CMAKE_", language, "_IPO_", it)));
        if self.policies.is_new(69) && !is_supported {
            self.error(format!(
                "\"{}\" asks for {NAME}, which is not known to work with this {language} compiler.",
                self.name
            ));
        }
        self.policies.is_new(69)
    }

    /// The flags that the compiler gets both when it compiles and when it links.
    pub(super) fn language_flags(self, language: &Str, is_compiling: bool) -> Line {
        let mut line = Line::default();
        self.configured_variables(cat!("CMAKE_", language, "_FLAGS"))
            .for_each(|flags| _ = line.manifest_text(flags.replace("\n", " ").replace("\r", " ")));
        if is_compiling || truth::is_on(self.tool_variable(language, "LINK_WITH_STANDARD_COMPILE_OPTION")) {
            line.words(self.standard_options(language));
        }
        if self.uses_ipo(language) {
            line.words(self.tool_list(language, "COMPILE_OPTIONS_IPO"));
        }
        line
    }

    /// What `<FLAGS>` stands for, before a source adds its own.
    pub(super) fn compile_flags(self, language: &'g Str) -> Line {
        let mut line = self.language_flags(language, true);
        if *language == "Fortran" {
            line.text(self.fortran_module_flags(language));
        }
        let options = |name: &str| self.tool_list(language, cat!("COMPILE_OPTIONS_", name));
        if self.is_position_independent() == Some(true) {
            let is_pie = self.kind == TargetKind::Executable && options("PIE").next().is_some();
            line.words(options(if is_pie { "PIE" } else { "PIC" }));
        }
        if self.kind == TargetKind::SharedLibrary || self.kind == TargetKind::ModuleLibrary {
            line.words(options("DLL"));
        }
        self.add_visibility(language, &mut line);
        if let Some(setting) = self.defined_variable("CMAKE_COLOR_DIAGNOSTICS") {
            line.words(options(if truth::is_on(setting) { "COLOR_DIAGNOSTICS" } else { "COLOR_DIAGNOSTICS_OFF" }));
        }
        self.home().definition_flags.iter().for_each(|flags| _ = line.manifest_text(flags));
        line.manifest_text(self.property("COMPILE_FLAGS").unwrap_or(&Str::EMPTY));
        line.words(self.requirement(Requirement::Options, Some(language)).iter().flat_map(shell::option_words));
        if self.is_on("COMPILE_WARNING_AS_ERROR") && !self.variable_is_on("KILN_COMPILE_NO_WARNING_AS_ERROR") {
            line.words(options("WARNING_AS_ERROR"));
        }
        line
    }

    fn add_visibility(self, language: &Str, line: &mut Line) {
        let option = self.tool_variable(language, "COMPILE_OPTIONS_VISIBILITY");
        if let Some(preset) = self.property(cat!(language, "_VISIBILITY_PRESET")).filter(|_| !option.is_empty()) {
            if !matches!(&**preset, b"default" | b"hidden" | b"protected" | b"internal") {
                self.error(format!("\"{preset}\" is not a visibility: use default, hidden, protected or internal."));
            }
            line.text(cat!(option, preset));
        }
        if matches!(&**language, b"CXX" | b"OBJCXX") && self.is_on("VISIBILITY_INLINES_HIDDEN") {
            line.text(self.tool_variable(language, "COMPILE_OPTIONS_VISIBILITY_INLINES_HIDDEN"));
        }
    }

    pub(super) fn definitions(self, language: &'g Str) -> IndexSet<Str> {
        let mut definitions = self.requirement(Requirement::Definitions, Some(language));
        if matches!(self.kind, TargetKind::SharedLibrary | TargetKind::ModuleLibrary) || self.exports_symbols() {
            let default = || text::c_identifier(&cat!(self.name, "_EXPORTS"));
            definitions.extend(list::split(&self.property("DEFINE_SYMBOL").cloned().unwrap_or_else(default)));
        }
        definitions
    }

    /// What `<DEFINES>` stands for.
    pub(super) fn definition_flags(self, language: &Str, mut definitions: IndexSet<Str>) -> Line {
        definitions.retain(|definition| {
            let is_function = definition.find_byteset("(=").is_some_and(|at| definition[at] == b'(');
            let is_portable = !is_function && !definition.contains(&b'#');
            if !is_portable {
                self.warn(format!(
                    "The definition \"{definition}\" is left out: not every compiler takes it on a command line."
                ));
            }
            is_portable
        });
        let mut definitions: Vec<&[u8]> = definitions.iter().map(|it| it.strip_prefix(b"-D").unwrap_or(it)).collect();
        definitions.sort_unstable();
        definitions.dedup();
        let flag =
            Some(self.tool_variable(language, "DEFINE_FLAG")).filter(|it| !it.is_empty()).map_or(&b"-D"[..], |it| it);
        let mut line = Line::default();
        for definition in definitions {
            match definition.split_once_str("=") {
                Some((name, value)) => line.prefixed(cat!(flag, name, "="), value),
                _ => line.text(cat!(flag, definition)),
            };
        }
        line
    }

    /// The include directories that the compiler does not search by itself, the system ones last.
    pub(super) fn include_directories(self, language: &'g Str) -> Vec<(Str, bool)> {
        let mut directories = IndexSet::default();
        if self.variable_is_on("CMAKE_INCLUDE_CURRENT_DIR") {
            directories.extend([&self.home().binary_dir, &self.home().source_dir].map(Str::clone));
        }
        let mut listed = self.requirement(Requirement::Includes, Some(language));
        if self.variable_is_on("CMAKE_INCLUDE_DIRECTORIES_PROJECT_BEFORE") {
            let root = self.generator.model.root();
            listed.sort_by_key(|it| {
                [&root.source_dir, &root.binary_dir].iter().all(|top| path::strip_directory(it, top).is_none())
            });
        }
        let standard: Vec<Str> =
            self.tool_list(language, "STANDARD_INCLUDE_DIRECTORIES").map(|it| path::tidy_slashes(&it)).collect();
        if !listed.is_empty() {
            let implicit = self.implicit_includes(language);
            let is_wanted = |it: &Str| !standard.contains(it) && !implicit.contains(&self.generator.real_path(it));
            directories.extend(listed.into_iter().filter(is_wanted));
        }
        directories.extend(standard.iter().cloned());
        let system = self.system_includes(language);
        let is_system = |it: &Str| system.contains(it) || standard.contains(it);
        let mut directories: Vec<(Str, bool)> =
            directories.into_iter().map(|it| (it.clone(), is_system(&it))).collect();
        directories.sort_by_key(|(_, is_system)| *is_system);
        directories
    }

    /// What `<INCLUDES>` stands for.
    pub(super) fn include_flags(self, language: &Str, directories: &[(Str, bool)]) -> Line {
        let [plain, system] =
            ["CMAKE_INCLUDE_FLAG_", "CMAKE_INCLUDE_SYSTEM_FLAG_"].map(|it| self.variable(cat!(it, language)));
        let mut line = Line::default();
        for (directory, is_system) in directories {
            line.prefixed(if *is_system && !system.is_empty() { system } else { plain }, directory);
        }
        line
    }

    fn implicit_includes(self, language: &Str) -> HashSet<Str> {
        let mut implicit: Vec<Str> = self.tool_list(language, "IMPLICIT_INCLUDE_DIRECTORIES").collect();
        // A Fortran compiler searches its own directories for modules, but not for included files.
        if *language == "Fortran" {
            implicit.clear();
        }
        if implicit.iter().any(|it| it.ends_with(b"/usr/include")) {
            implicit.push("/usr/include".into());
        }
        let mut implicit: HashSet<Str> = implicit.iter().map(|it| self.generator.real_path(it)).collect();
        // What came from CPATH may be gone when the build runs.
        for directory in kiln_os::environment::get("CPATH").iter().flat_map(|it| it.split_str(":")) {
            implicit.remove(&self.generator.real_path(&directory.into()));
        }
        implicit
    }

    fn system_includes(self, language: &'g Str) -> HashSet<Str> {
        let scope = self.scope().compiling(language);
        let own = self.target.system_includes.iter().map(|it| scope.evaluate(it));
        let mut system: HashSet<Str> =
            own.flat_map(|it| list::items(&it).map(|it| path::tidy_slashes(&it)).collect::<Vec<_>>()).collect();
        let trusts_imported = !self.is_on("NO_SYSTEM_FROM_IMPORTED");
        for library in self.closure(Usage::Compile, Pass::Final).iter().map(|&id| self.other(id)) {
            system.extend(library.handed_on(Requirement::SystemIncludes, scope).iter().cloned());
            let directories = library.handed_on(Requirement::Includes, scope);
            if !directories.is_empty()
                && library.is_on("SYSTEM")
                && (!library.is_imported || (trusts_imported && !library.is_on("IMPORTED_NO_SYSTEM")))
            {
                system.extend(directories.iter().cloned());
            }
        }
        system
    }
}
