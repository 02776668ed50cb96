//! Precompiled headers.

use kiln_base::{ByteSlice, Str, cat};

use super::{Requirement, Source, Unit};
use crate::files::SideFile;
use crate::view::View;

/// Each language, with the extensions of its header and of the source that compiles it.
const LANGUAGES: [(&str, &str, &str); 4] =
    [("C", ".h", ".c"), ("CXX", ".hxx", ".cxx"), ("OBJC", ".objc.h", ".m"), ("OBJCXX", ".objcxx.hxx", ".mm")];

pub(crate) struct Precompiled {
    pub header: Str,
    pub unit: Unit,
    /// The header and its source, to be written.
    pub files: [SideFile; 2],
}

impl<'g> View<'g> {
    /// The target whose precompiled headers this one reuses.
    pub(crate) fn header_supplier(self) -> Option<View<'g>> {
        let next = |target: &View<'g>| {
            let name = target
                .property("PRECOMPILE_HEADERS_REUSE_FROM")
                .filter(|_| !target.is_on("DISABLE_PRECOMPILE_HEADERS"))?;
            let found = target.find(name);
            if found.is_none() {
                target.error(format!("There is no target \"{name}\" to reuse precompiled headers from."));
            }
            found
        };
        let chain = std::iter::successors(next(&self), next).take(self.generator.model.targets.len());
        let last = chain.last()?;
        if next(&last).is_some() {
            self.error(format!("The targets whose precompiled headers \"{}\" reuses form a cycle.", self.name));
        }
        Some(last)
    }

    /// The precompiled header that this target's sources in a language use.
    pub(crate) fn precompiled_header(self, language: &Str) -> Option<&'g Precompiled> {
        self.header_supplier().unwrap_or(self).own_precompiled_headers().iter().find(|it| it.unit.language == *language)
    }

    pub(crate) fn own_precompiled_headers(self) -> &'g [Precompiled] {
        let find = || {
            let is_wanted =
                !self.is_on("DISABLE_PRECOMPILE_HEADERS") && self.property("PRECOMPILE_HEADERS_REUSE_FROM").is_none();
            LANGUAGES.into_iter().filter(|_| is_wanted).filter_map(|row| self.precompile(row)).collect::<Vec<_>>()
        };
        self.remember("precompiled headers", |it| &it.precompiled, find).as_slice()
    }

    fn precompile(self, (language, header_extension, source_extension): (&str, &str, &str)) -> Option<Precompiled> {
        let uses_it = |it: &&Source| {
            it.language.as_ref().is_some_and(|it| it == language) && !it.is_on(self, "SKIP_PRECOMPILE_HEADERS")
        };
        let language = self.sources().iter().find(uses_it)?.language.as_ref()?;
        let (headers, extension) =
            (self.requirement(Requirement::PrecompiledHeaders, Some(language)), self.variable("CMAKE_PCH_EXTENSION"));
        if headers.is_empty() || extension.is_empty() {
            return None;
        }
        let include = |header: &Str| match header.first() {
            Some(b'<' | b'"') => cat!("#include ", header, "\n"),
            _ => cat!("#include \"", header, "\"\n"),
        };
        let includes = kiln_base::join(headers.iter().map(include), "");
        let includes =
            if language.ends_with(b"CXX") { cat!("#ifdef __cplusplus\n", includes, "#endif\n") } else { includes };
        let notice = "/* Written by kiln. */\n";
        let text = cat!(
            notice,
            self.variable("CMAKE_PCH_PROLOGUE"),
            "\n",
            includes,
            self.variable("CMAKE_PCH_EPILOGUE"),
            "\n"
        );
        let header = cat!(self.support_directory(), "/cmake_pch", header_extension);
        let source = cat!(header, source_extension);
        let files = [SideFile::new(header.clone(), text), SideFile::new(source.clone(), notice)];
        let (source, object) = (Source::written(source, language), cat!(header, extension));
        let unit =
            Unit { source, language: language.clone(), object, is_precompiled_header: true, members: Vec::new() };
        Some(Precompiled { header, unit, files })
    }

    /// The options that make or use a precompiled header.
    pub(crate) fn precompiled_options(self, precompiled: &Precompiled, is_making: bool) -> Vec<Str> {
        let parts = [
            ("INVALID_PCH", self.is_on("PCH_WARN_INVALID")),
            ("INSTANTIATE_TEMPLATES_PCH", is_making && self.is_on("PCH_INSTANTIATE_TEMPLATES")),
            (if is_making { "CREATE_PCH" } else { "USE_PCH" }, true),
        ];
        let language = &precompiled.unit.language;
        let options = parts
            .iter()
            .filter(|part| part.1)
            .flat_map(|part| self.tool_list(language, cat!("COMPILE_OPTIONS_", part.0)));
        options
            .map(|it| {
                it.replace("<PCH_HEADER>", &precompiled.header).replace("<PCH_FILE>", &precompiled.unit.object).into()
            })
            .collect()
    }
}
