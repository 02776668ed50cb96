//! The options of a link or archive command.

use kiln_base::{ByteSlice, Str, cat};
use kiln_cmake_base::{list, truth, words};
use kiln_cmake_model::TargetKind;

use crate::resolve::Requirement;
use crate::shell::Line;
use crate::view::View;

impl<'g> View<'g> {
    /// `CMAKE_<LANG>_<NAME>` for the link language, or else `CMAKE_<NAME>`.
    pub(crate) fn link_variable(self, name: &str) -> &'g Str {
        self.defined_variable(cat!("CMAKE_", self.link_language(), "_", name))
            .unwrap_or_else(|| self.variable(cat!("CMAKE_", name)))
    }

    /// The arguments that an option stands for, with `SHELL:` split and `LINKER:` handed through the driver.
    pub(crate) fn linker_words(self, option: &Str) -> Vec<Str> {
        match option.strip_prefix(b"SHELL:") {
            Some(text) => words::split_unix(text).iter().flat_map(|word| self.wrapped("LINKER", word)).collect(),
            None => self.wrapped("LINKER", option),
        }
    }

    /// The file in which the linker lists what it read, if it is asked to.
    pub(crate) fn link_depfile(self) -> Option<Str> {
        let is_used = self.is_linked()
            && truth::is_on(self.tool_variable(self.link_language(), "LINK_DEPENDS_USE_LINKER"))
            && !self.is_on("LINK_DEPENDS_NO_SHARED")
            && self.defined_variable("CMAKE_LINK_DEPENDS_USE_LINKER").is_none_or(|it| truth::is_on(it));
        is_used.then(|| self.generator.node(&cat!(self.support_directory(), "/link.d")))
    }

    pub(crate) fn checks_what_it_uses(self) -> bool {
        self.is_linked() && self.is_on("LINK_WHAT_YOU_USE")
    }

    /// What `<LINK_FLAGS>` stands for.
    pub(crate) fn link_options(self) -> Line {
        let (mut line, language) = (Line::default(), self.link_language());
        if self.kind == TargetKind::StaticLibrary {
            self.configured_variables("CMAKE_STATIC_LINKER_FLAGS").for_each(|flags| _ = line.text(flags));
            self.configured_properties("STATIC_LIBRARY_FLAGS").for_each(|flags| _ = line.text(flags));
            let options = self.scope().compiling(language).list(&self.target.properties, "STATIC_LIBRARY_OPTIONS");
            let options = kiln_base::IndexSet::from_iter(options);
            line.words(
                options.iter().flat_map(crate::shell::option_words).flat_map(|it| self.wrapped("ARCHIVER", &it)),
            );
            return line;
        }
        self.add_variable_options(&mut line);
        self.configured_properties("LINK_FLAGS").for_each(|flags| _ = line.text(flags));
        let mut add =
            |options: &mut dyn Iterator<Item = Str>| _ = line.words(options.flat_map(|it| self.linker_words(&it)));
        add(&mut self.requirement(Requirement::LinkOptions, Some(language)).into_iter());
        add(&mut self.linker_type_options().into_iter());
        if let Some(is_pie) =
            self.is_position_independent().filter(|_| self.kind == TargetKind::Executable && self.policies.is_new(83))
        {
            let mode = if is_pie { "PIE" } else { "NO_PIE" };
            if self.variable_is_on(cat!("CMAKE_", language, "_LINK_", mode, "_SUPPORTED")) {
                add(&mut self.tool_list(language, cat!("LINK_OPTIONS_", mode)));
            }
        }
        if self.uses_ipo(language) {
            add(&mut self.tool_list(language, "LINK_OPTIONS_IPO"));
        }
        add(&mut self.link_warning_options().into_iter());
        if let Some(depfile) = self.link_depfile() {
            add(&mut self
                .tool_list(language, "LINKER_DEPFILE_FLAGS")
                .map(|it| it.replace("<DEP_FILE>", &depfile).into()));
        }
        if self.checks_what_it_uses() {
            add(&mut self.tool_list(language, "LINK_WHAT_YOU_USE_FLAG"));
        }
        line
    }

    /// A variable, and its twin for the configuration.
    pub(crate) fn configured_variables(self, name: impl AsRef<[u8]>) -> impl Iterator<Item = &'g Str> {
        [Some(self.variable(&name)), self.per_configuration(name).map(|it| self.variable(it))].into_iter().flatten()
    }

    fn configured_properties(self, name: &str) -> impl Iterator<Item = &'g Str> {
        [self.property(name), self.per_configuration(name).and_then(|it| self.property(it))].into_iter().flatten()
    }

    fn add_variable_options(self, line: &mut Line) {
        let language = self.link_language();
        let requote = |line: &mut Line, flags: &Str, is_parsed: bool| match is_parsed {
            true => _ = line.words(words::split_unix(flags).iter().flat_map(|word| self.wrapped("LINKER", word))),
            false => _ = line.text(flags),
        };
        let (creation, kind) = match self.kind {
            TargetKind::Executable => (cat!("CMAKE_EXECUTABLE_CREATE_", language, "_FLAGS"), "EXE"),
            TargetKind::ModuleLibrary => (cat!("CMAKE_SHARED_MODULE_CREATE_", language, "_FLAGS"), "MODULE"),
            _ => (cat!("CMAKE_SHARED_LIBRARY_CREATE_", language, "_FLAGS"), "SHARED"),
        };
        for flags in
            self.configured_variables(creation).chain(self.configured_variables(cat!("CMAKE_", kind, "_LINKER_FLAGS")))
        {
            requote(line, flags, self.policies.is_new(181));
        }
        if self.policies.is_new(210) {
            self.configured_variables(cat!("CMAKE_", language, "_LINK_FLAGS"))
                .for_each(|flags| requote(line, flags, true));
        }
        if self.kind == TargetKind::Executable {
            let subsystem = if self.evaluated("WIN32_EXECUTABLE").is_some_and(|it| truth::is_on(&it)) {
                "WIN32"
            } else {
                "CONSOLE"
            };
            line.text(self.tool_variable(language, cat!("CREATE_", subsystem, "_EXE")));
            if self.exports_symbols() {
                line.text(self.variable(cat!("CMAKE_EXE_EXPORTS_", language, "_FLAG")));
                line.text(self.variable(cat!("CMAKE_SHARED_LIBRARY_LINK_", language, "_FLAGS")));
            }
            if self.variable_is_on("BUILD_SHARED_LIBS") {
                line.text(self.variable(cat!("CMAKE_SHARED_BUILD_", language, "_FLAGS")));
            }
        }
    }

    /// The options that choose the linker, or with a linker that is run directly, its path.
    pub(crate) fn linker_choice(self) -> Option<&'g Str> {
        let scope = crate::genex::Scope { purpose: crate::genex::Purpose::Linking, ..self.scope() };
        let chosen = scope
            .property(&self.target.properties, "LINKER_TYPE")
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| "DEFAULT".into());
        let variable = cat!("CMAKE_", self.link_language(), "_USING_LINKER_", chosen);
        let found = self.defined_variable(&variable);
        if found.is_none() && chosen != "DEFAULT" {
            self.error(format!("The LINKER_TYPE of \"{}\" is {chosen}, but {variable} is not defined.", self.name));
        }
        found
    }

    pub(crate) fn runs_linker_directly(self) -> bool {
        *self.tool_variable(self.link_language(), "LINK_MODE") == "LINKER"
    }

    fn linker_type_options(self) -> Vec<Str> {
        self.linker_choice().filter(|_| !self.runs_linker_directly()).into_iter().flat_map(list::split).collect()
    }

    fn link_warning_options(self) -> Vec<Str> {
        let setting =
            self.property("LINK_WARNING_AS_ERROR").filter(|_| !self.variable_is_on("KILN_LINK_NO_WARNING_AS_ERROR"));
        let applies = |tool: &str| setting.is_some_and(|it| truth::is_on(it) || list::contains(it, tool.as_bytes()));
        let tools = [("DRIVER", "COMPILE_OPTIONS_WARNING_AS_ERROR"), ("LINKER", "LINK_OPTIONS_WARNING_AS_ERROR")];
        let chosen =
            tools.into_iter().filter(|(tool, _)| applies(tool) && !(*tool == "DRIVER" && self.runs_linker_directly()));
        chosen.flat_map(|(_, options)| self.tool_list(self.link_language(), options)).collect()
    }

    /// Expands `LINKER:a,b` or `ARCHIVER:a,b` into what makes the driver hand `a` and `b` to that tool.
    fn wrapped(self, tool: &str, option: &Str) -> Vec<Str> {
        let Some(rest) = option.strip_prefix(tool.as_bytes()).and_then(|rest| rest.strip_prefix(b":")) else {
            return vec![option.clone()];
        };
        let mut arguments: Vec<Str> = match rest.strip_prefix(b"SHELL:") {
            Some(text) => words::split_unix(text),
            None => rest.split_str(",").filter(|it| !it.is_empty()).map(Str::from).collect(),
        };
        let mut wrapper: Vec<Str> = self.tool_list(self.link_language(), cat!(tool, "_WRAPPER_FLAG")).collect();
        let Some(last) = wrapper.pop().filter(|_| !arguments.is_empty()) else { return arguments };
        let separator = self.tool_variable(self.link_language(), cat!(tool, "_WRAPPER_FLAG_SEP"));
        if !separator.is_empty() {
            arguments = vec![kiln_base::join(arguments, separator)];
        }
        // A wrapper that ends in a space is an argument of its own.
        let glue = if last == " " { Str::EMPTY } else { last };
        arguments.iter().flat_map(|argument| wrapper.iter().cloned().chain([cat!(glue, argument)])).collect()
    }
}
