//! What a single source adds to its target's compile command.

use kiln_base::{ByteSlice, IndexSet, Str, cat, path};
use kiln_cmake_base::list;

use super::compile::{Compiler, PARTS};
use super::modules::Scan;
use super::template::fill_text;
use crate::genex::Scope;
use crate::resolve::{Source, Unit};
use crate::shell::{self, Line};

impl<'g> Compiler<'g> {
    /// By [`PARTS`], those that differ from the target's usual ones.
    pub(super) fn own_parts(&self, unit: &'g Unit, uses_header: bool) -> [Option<Line>; 3] {
        let (target, language, source) = (self.target, self.language, &unit.source);
        let mut definitions = self.values(source, b"COMPILE_DEFINITIONS");
        if source.own_properties(target).is_some() {
            definitions.extend(
                target.per_configuration("COMPILE_DEFINITIONS").into_iter().flat_map(|it| self.values(source, &it)),
            );
        }
        let definitions = (!definitions.is_empty()).then(|| {
            let mut line = self.usual[0].0.clone();
            line.text(target.definition_flags(language, definitions.into_iter().collect()));
            line
        });

        let directories: IndexSet<Str> =
            self.values(source, b"INCLUDE_DIRECTORIES").iter().map(|it| path::tidy_slashes(it)).collect();
        let includes = (!directories.is_empty()).then(|| {
            let own = directories.into_iter().map(|it| (it.clone(), self.includes.contains(&(it, true))));
            target.include_flags(language, &own.chain(self.includes.iter().cloned()).collect::<Vec<_>>())
        });

        let mut added = if *language == "Fortran" { target.fortran_source_flags(source) } else { Line::default() };
        let scope = target.scope().compiling(language);
        added.manifest_text(
            source.own_properties(target).and_then(|it| scope.property(it, "COMPILE_FLAGS")).unwrap_or_default(),
        );
        added.words(self.values(source, b"COMPILE_OPTIONS"));
        let names_language = source.property(target, "LANGUAGE").is_some() && target.policies.is_new(119);
        let is_usual = added.as_ref().is_empty()
            && !names_language
            && !unit.is_precompiled_header
            && uses_header == self.header.is_some();
        let flags = (!is_usual).then(|| {
            let mut line =
                Line::of(target.tool_list(language, "COMPILE_OPTIONS_EXPLICIT_LANGUAGE").filter(|_| names_language));
            line.text(&self.flags).text(added);
            line.words(
                self.header
                    .filter(|_| uses_header)
                    .into_iter()
                    .flat_map(|it| target.precompiled_options(it, unit.is_precompiled_header)),
            );
            line
        });
        [definitions, includes, flags]
    }

    /// Appends a comma and the source's entry in `compile_commands.json`.
    pub(super) fn write_database_entry(&self, unit: &Unit, scan: Option<Scan>, parts: [&Line; 3], json: &mut Vec<u8>) {
        let (target, object) = (self.target, self.plan.node(&unit.object));
        let template = kiln_base::join(list::items(target.tool_variable(self.language, "COMPILE_OBJECT")), " && ");
        let template = template.replace("<FLAGS>", Line::default().text("<FLAGS>").text(self.module_map_flag(scan)));
        let command = fill_text(&template, |name| match (name, PARTS.iter().position(|it| it.as_bytes() == name)) {
            (_, Some(index)) => parts[index].as_ref().into(),
            (b"SOURCE", _) => shell::quote(&unit.source.path),
            (b"OBJECT", _) => shell::quote(&object),
            (b"OBJECT_FILE_DIR", _) => shell::quote(path::parent(&object)),
            (b"MODULE_MAP_FILE", _) => shell::quote(&cat!(object, ".modmap")),
            _ => target.placeholder(name, self.language, false),
        });
        let directory = &target.generator.model.root().binary_dir;
        let fields = [
            ("{\n  \"directory", directory),
            ("  \"command", &command),
            ("  \"file", &unit.source.path),
            ("  \"output", &unit.object),
        ];
        for (opening, value) in fields {
            json.extend([",\n", opening, "\": "].concat().bytes());
            serde_json::to_writer(&mut *json, &value.to_str_lossy()).expect("writing to memory cannot fail");
        }
        json.extend(b"\n}");
    }

    /// A list property of the source, and then of its file set.
    fn values(&self, source: &Source, name: &[u8]) -> Vec<Str> {
        let (target, scope) = (self.target, self.target.scope().compiling(self.language));
        let of_set = source.set(target).zip(source.file_set).map(|(set, (owner, _))| {
            let name = if owner == target.id { name.into() } else { cat!("INTERFACE_", name) };
            Scope { owner: Some(owner), ..scope }.list(&set.properties, name)
        });
        source
            .own_properties(target)
            .map(|properties| scope.list(properties, name))
            .into_iter()
            .chain(of_set)
            .flatten()
            .collect()
    }
}
