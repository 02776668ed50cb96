//! The code of one install rule.

use kiln_base::{ByteSlice, IndexMap, Str, cat, join, path};
use kiln_cmake_model::{DirectoryId, ExportFile, InstallAction, InstallRule, TargetKind};

use crate::code::{Code, literal, live, put};
use crate::export::{self, contents};
use crate::writer::{Context, under};

pub(super) struct Rule<'a, 'm> {
    pub(super) context: &'a Context<'a, 'm>,
    pub(super) directory: DirectoryId,
    pub(super) rule: &'a InstallRule,
    /// Evaluated, but without the prefix.
    pub(super) destination: Str,
}

pub(super) fn write(context: &Context, directory: DirectoryId, rule: &InstallRule, code: &mut Code) {
    let evaluate = |text: &Str| context.generator.evaluate(text, directory, None, &rule.origin);
    let this = Rule { context, directory, rule, destination: evaluate(&rule.placement.destination) };
    let (items, source_dir) =
        (|lists| context.items(lists, directory, &rule.origin), &context.model.directories[directory].source_dir);
    match &rule.action {
        InstallAction::Binary(id) => this.binary(*id, code),
        InstallAction::NameLink(id) => this.name_link(*id, code),
        InstallAction::NeededLibraries(ids) => this.needed_libraries(ids, code),
        InstallAction::RuntimeDependencies { set, options } => this.runtime_dependencies(set, options, code),
        InstallAction::Objects(id) => {
            for (object, name) in contents::objects(context, *id) {
                this.below(path::parent(&name)).copy("FILE", &[object], Some(path::file_name(&name)), &[], code);
            }
        }
        InstallAction::FileSet(id, set) => {
            let mut by_directory: IndexMap<Str, Vec<Str>> = IndexMap::default();
            for (file, name) in contents::file_set(context, *id, set).files {
                by_directory.entry(path::parent(&name).into()).or_default().push(file);
            }
            by_directory.iter().for_each(|(below, files)| this.below(below).copy("FILE", files, None, &[], code));
        }
        InstallAction::Files { files, are_programs, new_name } => {
            let (kind, new_name) = (if *are_programs { "PROGRAM" } else { "FILE" }, new_name.as_ref().map(evaluate));
            this.copy(kind, &items(files), new_name.as_deref().filter(|name| !name.is_empty()), &[], code);
        }
        InstallAction::Directories { directories, options } => {
            let mut found: Vec<Str> = items(directories).iter().map(|it| path::join(source_dir, it)).collect();
            found.extend(directories.is_empty().then_some(Str::EMPTY));
            this.copy("DIRECTORY", &found, None, options, code);
        }
        InstallAction::Code { text, has_expressions: false } => put!(code, text),
        InstallAction::Code { text, has_expressions: true } => {
            put!(code, evaluate(&text.replace("$<INSTALL_PREFIX>", "${CMAKE_INSTALL_PREFIX}").into()));
        }
        InstallAction::Export(file) => this.export(file, code),
    }
}

impl Rule<'_, '_> {
    fn below(&self, directory: &[u8]) -> Self {
        let destination =
            if directory.is_empty() { self.destination.clone() } else { cat!(self.destination, "/", directory) };
        Rule { destination, ..*self }
    }

    /// Where a file of this name ends up.
    pub(super) fn installed(&self, name: &[u8]) -> Str {
        live(cat!("$ENV{DESTDIR}", under("${CMAKE_INSTALL_PREFIX}", &self.destination), "/", name))
    }

    /// A call of `file(INSTALL)`.
    pub(super) fn copy(&self, kind: &str, files: &[Str], new_name: Option<&[u8]>, options: &[Str], code: &mut Code) {
        let placement = &self.rule.placement;
        if path::is_absolute(&self.destination) {
            let names =
                files.iter().map(|file| live(cat!(self.destination, "/", new_name.unwrap_or(path::file_name(file)))));
            put!(code, "list(APPEND CMAKE_ABSOLUTE_DESTINATION_FILES ", join(names, " "), ")");
            for (reaction, level) in [("WARN", "WARNING"), ("ERROR", "FATAL_ERROR")] {
                code.block("if", cat!("CMAKE_", reaction, "_ON_ABSOLUTE_INSTALL_DESTINATION"), |code| {
                    put!(
                        code,
                        "message(",
                        level,
                        r#" "These do not follow the prefix: ${CMAKE_ABSOLUTE_DESTINATION_FILES}")"#
                    );
                });
            }
        }
        let mut words =
            vec![cat!("DESTINATION ", live(under("${CMAKE_INSTALL_PREFIX}", &self.destination)), " TYPE ", kind)];
        words.extend(placement.is_optional.then(|| "OPTIONAL".into()));
        words.extend((!placement.message_level.is_empty()).then(|| cat!("MESSAGE_", placement.message_level)));
        words.extend(
            (!placement.permissions.is_empty()).then(|| cat!("PERMISSIONS ", join(&placement.permissions, " "))),
        );
        words.extend(new_name.map(|name| cat!("RENAME ", live(name))));
        words.push("FILES".into());
        words.extend(files.iter().map(live).chain(options.iter().map(literal)));
        put!(code, "file(INSTALL ", join(words, " "), ")");
    }

    fn export(&self, export: &ExportFile, code: &mut Code) {
        let [main, per_configuration] = export::staged_files(self.context, export, &self.rule.placement);
        let installed = self.installed(&export.file);
        // What other configurations left describes the targets of the old file.
        put!(code, "file(DIFFERENT _kiln_is_new FILES ", installed, " ", literal(&main), ")");
        code.block("if", cat!("_kiln_is_new AND EXISTS ", installed), |code| {
            put!(
                code,
                "file(GLOB _kiln_stale ",
                self.installed(&cat!(path::split_extension(&export.file).0, "-*.cmake")),
                ")"
            );
            code.block("foreach", "_kiln_file IN LISTS _kiln_stale", |code| {
                put!(code, r#"message(STATUS "Removing outdated: ${_kiln_file}")"#);
                put!(code, r#"file(REMOVE "${_kiln_file}")"#);
            });
        });
        self.copy("FILE", &[main], None, &[], code);
        if export::has_binaries(self.context, export) {
            let configuration = self.context.generator.configuration(self.directory).clone();
            code.block("if", super::is_one_of(&[configuration]), |code| {
                self.copy("FILE", &[per_configuration], None, &[], code)
            });
        }
    }

    fn runtime_dependencies(&self, set: &Str, options: &[(Str, Vec<Str>)], code: &mut Code) {
        let (model, generator) = (self.context.model, self.context.generator);
        let members = model.runtime_sets.get(set).map_or(&[][..], Vec::as_slice);
        let mut words: Vec<Str> = Vec::new();
        for &id in members {
            let keyword = match model.targets[id].kind {
                TargetKind::Executable => "EXECUTABLES ",
                TargetKind::SharedLibrary => "LIBRARIES ",
                _ => "MODULES ",
            };
            words.push(cat!(keyword, literal(generator.artifact(id).real_path())));
        }
        // The project's own libraries have rules of their own.
        for id in self.shared_libraries(members) {
            words.push(cat!("POST_EXCLUDE_FILES_STRICT ", literal(generator.artifact(id).real_path())));
        }
        for (keyword, values) in options {
            let values = values.iter().map(|value| generator.evaluate(value, self.directory, None, &self.rule.origin));
            words.extend(values.filter(|value| !value.is_empty()).map(|value| cat!(keyword, " ", literal(value))));
        }
        put!(code, "cmake_policy(PUSH)");
        if model.directories[self.directory].policies.is_new(207) {
            put!(code, "cmake_policy(SET CMP0207 NEW)");
        }
        put!(code, "file(GET_RUNTIME_DEPENDENCIES RESOLVED_DEPENDENCIES_VAR _kiln_libraries ", join(words, " "), ")");
        put!(code, "cmake_policy(POP)");
        code.block("foreach", "_kiln_file IN LISTS _kiln_libraries", |code| {
            self.copy("SHARED_LIBRARY", &["${_kiln_file}".into()], None, &["FOLLOW_SYMLINK_CHAIN".into()], code);
        });
    }
}
