//! The command templates that the modules define, such as `CMAKE_C_COMPILE_OBJECT`.

use kiln_base::{ByteSlice, Str, cat};
use kiln_cmake_base::list;
use kiln_cmake_model::DirectoryId;
use kiln_graph::Text;

use crate::Generator;
use crate::genex::Scope;
use crate::shell::{self, Line};
use crate::view::View;

/// A piece of a filled template.
pub(super) enum Piece<'a> {
    /// The template's own text, in which `$` means what it does in a manifest.
    Written(&'a [u8]),
    /// The name between `<` and `>`.
    Placeholder(&'a [u8]),
}

pub(super) fn pieces(mut template: &[u8]) -> impl Iterator<Item = Piece<'_>> {
    let name_at = |text: &[u8]| {
        let name = text.strip_prefix(b"<")?;
        let length = name.iter().position(|byte| !(byte.is_ascii_alphanumeric() || b"_-".contains(byte)))?;
        (name[0].is_ascii_alphabetic() && name[length] == b'>').then_some(length)
    };
    std::iter::from_fn(move || {
        if let Some(length) = name_at(template) {
            return Some(Piece::Placeholder(&template.split_off(..length + 2)?[1..=length]));
        }
        let length = template.get(1..)?.find_byte(b'<').map_or(template.len(), |at| at + 1);
        template.split_off(..length).map(Piece::Written)
    })
}

/// Fills a template as shell text.
pub(super) fn fill_text(template: &[u8], value: impl Fn(&[u8]) -> Str) -> Str {
    let fill = |piece| match piece {
        Piece::Written(text) => shell::as_ninja_reads(text).as_ref().into(),
        Piece::Placeholder(name) => value(name),
    };
    kiln_base::join(pieces(template).map(fill), "")
}

impl Generator<'_> {
    /// `RULE_LAUNCH_<KIND>` and a space, from the target or else its directories.
    pub(super) fn rule_launcher(&self, kind: &str, directory: DirectoryId, target: Option<View>) -> Str {
        let name = cat!("RULE_LAUNCH_", kind);
        let written =
            target.and_then(|it| it.property(&name)).or_else(|| self.model.inherited_property(directory, &name));
        let scope = target.map_or(Scope::new(self, directory, &self.model.directories[directory].origin), View::scope);
        written.map(|it| scope.evaluate(it)).filter(|it| !it.is_empty()).map(|it| cat!(it, " ")).unwrap_or_default()
    }

    /// A placeholder that names a variable, as shell text.
    pub(super) fn variable_placeholder(&self, directory: DirectoryId, name: &[u8]) -> Str {
        const PATHS: [&str; 5] = ["_AR", "_RANLIB", "_LINKER", "_COMMAND", "_DIR"];
        match self.model.variable(directory, name).filter(|_| name.starts_with(b"CMAKE_")) {
            Some(value) if PATHS.iter().any(|ending| name.ends_with_str(ending)) && !value.is_empty() => {
                shell::quote(value)
            }
            Some(value) => shell::as_ninja_reads(value).as_ref().into(),
            None if name.starts_with(b"CMAKE_") => Str::EMPTY,
            None => name.into(),
        }
    }
}

impl<'g> View<'g> {
    /// The commands in a template variable, which must be set.
    pub(super) fn template(self, variable: impl AsRef<[u8]>) -> Vec<Str> {
        let commands: Vec<Str> = list::split(self.variable(&variable)).collect();
        if commands.is_empty() {
            let error = format!("Building \"{}\" needs {}, which is not set.", self.name, variable.as_ref().as_bstr());
            let error =
                kiln_cmake_base::Diagnostic::error(error).hint("its language may not be enabled in this directory");
            self.generator.report(error.at(&self.origin));
        }
        commands
    }

    /// Fills commands as the text of a rule. `special` gives the placeholders that belong to this kind of step.
    pub(super) fn fill(
        self,
        commands: &[Str],
        language: &Str,
        is_linking: bool,
        special: impl Fn(&[u8]) -> Option<Text>,
    ) -> Text {
        let mut text = Text::new();
        for (index, command) in commands.iter().enumerate() {
            text.push(if index == 0 { "" } else { " && " });
            for piece in pieces(command) {
                match piece {
                    Piece::Written(written) => text.push_raw(written),
                    Piece::Placeholder(name) => match special(name) {
                        Some(value) => text.push(value),
                        None => text.push(self.placeholder(name, language, is_linking)),
                    },
                }
            }
        }
        text
    }

    /// A placeholder that is the same in all of a target's steps, as shell text.
    pub(super) fn placeholder(self, name: &[u8], language: &Str, is_linking: bool) -> Str {
        let compiler = name.strip_prefix(b"CMAKE_").and_then(|rest| rest.strip_suffix(b"_COMPILER"));
        if let Some(language) = compiler.filter(|it| self.generator.model.languages.contains_key(*it)) {
            return self.compiler(language, is_linking).into();
        }
        match name {
            b"TARGET_NAME" => self.name.clone(),
            b"TARGET_TYPE" => self.kind.name().into(),
            b"TARGET_LABELS" => kiln_base::join(self.property("LABELS").into_iter().flat_map(list::split), ","),
            b"LANGUAGE" => language.clone(),
            b"CONFIG" => self.configuration().clone(),
            b"OBJECT_DIR" | b"TARGET_SUPPORT_DIR" => shell::quote(&self.generator.node(&self.support_directory())),
            b"CMAKE_LINKER" if is_linking && self.runs_linker_directly() && self.linker_choice().is_some() => {
                shell::quote(self.linker_choice().map_or(&[], |it| it))
            }
            // These flags are among `<LINK_FLAGS>` already.
            _ if name.starts_with(b"CMAKE_SHARED_") && name.contains_str("_CREATE_") => Str::EMPTY,
            _ if name.ends_with(b"_LINK_FLAGS") && self.policies.is_new(210) => Str::EMPTY,
            _ => self.generator.variable_placeholder(self.directory, name),
        }
    }

    /// The compiler, with the arguments that say what it compiles for.
    fn compiler(self, language: &[u8], is_linking: bool) -> Line {
        let mut line = Line::of([self.tool_variable(language, "COMPILER")]);
        line.manifest_text(self.tool_variable(language, "COMPILER_ARG1"));
        let sysroot = self.defined_variable(if is_linking { "CMAKE_SYSROOT_LINK" } else { "CMAKE_SYSROOT_COMPILE" });
        let settings = [
            ("COMPILE_OPTIONS_TARGET", self.tool_variable(language, "COMPILER_TARGET")),
            ("COMPILE_OPTIONS_EXTERNAL_TOOLCHAIN", self.tool_variable(language, "COMPILER_EXTERNAL_TOOLCHAIN")),
            ("COMPILE_OPTIONS_SYSROOT", sysroot.unwrap_or(self.variable("CMAKE_SYSROOT"))),
        ];
        for (option, value) in settings.into_iter().filter(|(_, value)| !value.is_empty()) {
            let option = self.tool_variable(language, option);
            if !option.is_empty() {
                line.prefixed(option, value);
            }
        }
        line
    }

    /// The wrappers and the launcher of the compiler or linker; `kind` is `COMPILE` or `LINK`.
    pub(super) fn launcher(self, kind: &str, language: &'g Str) -> Vec<Str> {
        use crate::resolve::Requirement::{CompileWrappers, LinkWrappers};
        if language.starts_with(b"ASM") {
            return Vec::new();
        }
        let (requirement, property) =
            if kind == "LINK" { (LinkWrappers, "_LINKER_LAUNCHER") } else { (CompileWrappers, "_COMPILER_LAUNCHER") };
        let scope = self.scope().compiling(language);
        let mut names = self.requirement(requirement, Some(language));
        names.sort_unstable();
        let wrapper = |name: &Str| {
            let property = cat!("CMAKE_", kind, "_WRAPPER_", name);
            let found = scope.property(&self.generator.model.properties, &property);
            if found.is_none() {
                self.error(format!(
                    "\"{}\" uses the wrapper {name}, but the global property {property} is not set.",
                    self.name
                ));
            }
            found
        };
        let lists =
            names.iter().map(wrapper).chain([scope.property(&self.target.properties, cat!(language, property))]);
        lists.flatten().flat_map(|words| list::split_all(&words).collect::<Vec<_>>()).collect()
    }

    /// A rule's name, which tools such as `ninja -t compdb` show.
    pub(super) fn rule_name(self, language: &Str, job: &str) -> Str {
        cat!(language, "_", job, "__", self.name.replace(".", ".2e").replace("+", ".2b"))
    }
}
