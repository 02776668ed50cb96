//! The names of the file that a target makes.

use kiln_base::{Str, cat, path};
use kiln_cmake_base::Diagnostic;
use kiln_cmake_model::TargetKind;

use crate::view::View;

#[derive(Debug, Default)]
pub struct Artifact {
    pub directory: Str,
    /// What users run or link to, such as `libx.so`.
    pub name: Str,
    /// The file itself, such as `libx.so.1.2`; the other names are symlinks to it.
    pub real_name: Str,
    /// What the loader looks for, such as `libx.so.1`.
    pub soname: Option<Str>,
    /// The four parts of `name`.
    pub prefix: Str,
    pub stem: Str,
    pub postfix: Str,
    pub suffix: Str,
}

impl Artifact {
    pub fn path(&self) -> Str {
        path::join(&self.directory, &self.name)
    }

    pub fn real_path(&self) -> Str {
        path::join(&self.directory, &self.real_name)
    }
}

impl<'g> View<'g> {
    pub(crate) fn artifact(self) -> &'g Artifact {
        self.remember(
            "file name",
            |it| &it.artifact,
            || if self.is_imported { self.imported_artifact() } else { self.built_artifact() },
        )
    }

    /// The word for this kind of target in variables such as `CMAKE_SHARED_MODULE_PREFIX`.
    pub(crate) fn platform_kind(self) -> &'static str {
        if self.kind == TargetKind::ModuleLibrary { "SHARED_MODULE" } else { self.kind.name() }
    }

    fn output_kind(self) -> &'static str {
        match self.kind {
            TargetKind::Executable => "RUNTIME",
            TargetKind::SharedLibrary | TargetKind::ModuleLibrary => "LIBRARY",
            _ => "ARCHIVE",
        }
    }

    fn imported_artifact(self) -> Artifact {
        let location = self.imported("IMPORTED_LOCATION").or_else(|| self.imported("IMPORTED_IMPLIB"));
        if location.is_none() && self.has_artifact() {
            let message = format!(
                "\"{}\" has no IMPORTED_LOCATION for the configuration \"{}\".",
                self.name,
                self.configuration()
            );
            if self.policies.is_new(111) {
                self.error(message);
            } else if self.policies.is_unset(111) {
                self.generator.report(Diagnostic::policy(111, message).at(&self.origin));
            }
        }
        let location = location.cloned().unwrap_or_else(|| cat!(self.name, "-NOTFOUND"));
        let name = location.share(path::file_name(&location));
        let soname = self.imported("IMPORTED_SONAME").map(|it| it.share(it.strip_prefix(b"@rpath/").unwrap_or(it)));
        Artifact {
            directory: path::parent(&location).into(),
            real_name: name.clone(),
            name,
            soname,
            ..self.name_parts()
        }
    }

    fn built_artifact(self) -> Artifact {
        let parts = self.name_parts();
        let name = cat!(parts.prefix, parts.stem, parts.postfix, parts.suffix);
        let versioned = |version: Option<&Str>| version.map_or_else(|| name.clone(), |it| cat!(name, ".", it));
        let (version, soversion) = (self.property("VERSION"), self.property("SOVERSION"));
        let (real_name, soname) = match self.kind {
            TargetKind::Executable => (version.map_or_else(|| name.clone(), |it| cat!(name, "-", it)), None),
            TargetKind::SharedLibrary if self.has_soname() => {
                match self.variable_is_on("CMAKE_PLATFORM_NO_VERSIONED_SONAME") {
                    true => (name.clone(), Some(name.clone())),
                    false => (versioned(version.or(soversion)), Some(versioned(soversion.or(version)))),
                }
            }
            _ => (name.clone(), None),
        };
        Artifact { directory: self.output_directory(), name, real_name, soname, ..parts }
    }

    fn has_soname(self) -> bool {
        !self.is_on("NO_SONAME") && !self.soname_flag().is_empty()
    }

    pub(crate) fn soname_flag(self) -> &'g Str {
        self.variable(cat!("CMAKE_SHARED_LIBRARY_SONAME_", self.link_language(), "_FLAG"))
    }

    fn name_parts(self) -> Artifact {
        let (kind, configuration) = (self.output_kind(), self.configuration().to_upper());
        let names = [
            self.per_configuration(cat!(kind, "_OUTPUT_NAME")),
            Some(cat!(kind, "_OUTPUT_NAME")),
            self.per_configuration("OUTPUT_NAME"),
            (!configuration.is_empty()).then(|| cat!(configuration, "_OUTPUT_NAME")),
            Some("OUTPUT_NAME".into()),
        ];
        let is_set = |name: &Str| self.property(name).is_some_and(|it| !it.is_empty());
        let stem = names.into_iter().flatten().find(is_set).and_then(|name| self.evaluated(name));
        Artifact {
            prefix: self.affix("PREFIX"),
            stem: stem.unwrap_or_else(|| self.name.clone()),
            postfix: self.evaluated(cat!(configuration, "_POSTFIX")).unwrap_or_default(),
            suffix: self.affix("SUFFIX"),
            ..Artifact::default()
        }
    }

    fn affix(self, which: &str) -> Str {
        let general = cat!("CMAKE_", self.platform_kind(), "_", which);
        let for_language = |language: &Str| self.defined_variable(cat!(general, "_", language));
        // Asking for the link language evaluates the sources, which may in turn name this file.
        let depends_on_language =
            || !self.is_imported && self.generator.model.languages.keys().any(|it| for_language(it).is_some());
        let chosen =
            self.property(which).or_else(|| depends_on_language().then(|| for_language(self.link_language()))?);
        chosen.unwrap_or_else(|| self.variable(&general)).clone()
    }

    fn output_directory(self) -> Str {
        let property = cat!(self.output_kind(), "_OUTPUT_DIRECTORY");
        let chosen =
            self.per_configuration(&property).and_then(|it| self.evaluated(it)).or_else(|| self.evaluated(property));
        let legacy = if self.kind == TargetKind::Executable { "EXECUTABLE_OUTPUT_PATH" } else { "LIBRARY_OUTPUT_PATH" };
        path::absolute(&self.home().binary_dir, chosen.as_ref().unwrap_or_else(|| self.variable(legacy)))
    }
}
