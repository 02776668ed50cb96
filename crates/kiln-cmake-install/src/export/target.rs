//! The code that defines one imported target.

use std::collections::BTreeMap;

use kiln_base::{ByteSlice, Str, cat, join, path};
use kiln_cmake_base::list;
use kiln_cmake_gen::{Tree, for_export};
use kiln_cmake_model::{ExportedTarget, Model, Target, TargetId, TargetKind};

use super::contents;
use super::names::Names;
use super::text::{self, PREFIX, argument};
use crate::code::{Code, literal, put};
use crate::writer::under;

/// Usage requirements, without `INTERFACE_`: those that list paths, those that list libraries, and the rest.
const PATHS: &str = "INCLUDE_DIRECTORIES SOURCES LINK_DIRECTORIES LINK_DEPENDS";
const LIBRARIES: &str = "LINK_LIBRARIES LINK_LIBRARIES_DIRECT LINK_LIBRARIES_DIRECT_EXCLUDE";
const OTHERS: &str = "SYSTEM_INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS COMPILE_FEATURES PRECOMPILE_HEADERS \
                      LINK_OPTIONS COMPILE_WRAPPERS LINK_WRAPPERS AUTOUIC_OPTIONS AUTOMOC_MACRO_NAMES \
                      POSITION_INDEPENDENT_CODE";
/// Properties that name further usage requirements.
const COMPATIBLE: &str = "COMPATIBLE_INTERFACE_BOOL COMPATIBLE_INTERFACE_STRING COMPATIBLE_INTERFACE_NUMBER_MIN \
                          COMPATIBLE_INTERFACE_NUMBER_MAX";
const TRANSITIVE: &str = "TRANSITIVE_COMPILE_PROPERTIES TRANSITIVE_LINK_PROPERTIES";

type Properties = BTreeMap<Str, Str>;

pub(super) struct Member<'a> {
    pub(super) id: TargetId,
    /// `None` in the build tree.
    pub(super) installed: Option<&'a ExportedTarget>,
}

impl Member<'_> {
    /// An object library whose objects stay behind still hands on its usage requirements.
    pub(super) fn kind(&self, model: &Model) -> TargetKind {
        let has_no_files = self.installed.is_some_and(|installed| installed.placement.is_none());
        if has_no_files { TargetKind::InterfaceLibrary } else { model.targets[self.id].kind }
    }
}

fn set_properties(name: &Str, properties: &Properties, code: &mut Code) {
    if !properties.is_empty() {
        put!(code, "set_target_properties(", name, " PROPERTIES");
        properties.iter().for_each(|(property, value)| put!(code, "  ", property, " ", argument(value)));
        put!(code, ")");
    }
}

impl Names<'_, '_> {
    /// Creates the target with all that does not depend on the configuration.
    pub(super) fn define(&self, member: &Member, code: &mut Code) {
        let (name, target) = (self.member(member.id), &self.context.model.targets[member.id]);
        match member.kind(self.context.model) {
            TargetKind::Executable => put!(code, "\nadd_executable(", name, " IMPORTED)"),
            kind => put!(code, "\nadd_library(", name, " ", kind.name().trim_end_matches("_LIBRARY"), " IMPORTED)"),
        }
        let mut properties = self.usage_requirements(member, target);
        let is_on = |property| target.properties.is_on(property);
        let flags = [
            ("ENABLE_EXPORTS", "1", target.kind == TargetKind::Executable && is_on("ENABLE_EXPORTS")),
            ("IMPORTED_NO_SYSTEM", "1", is_on("IMPORTED_NO_SYSTEM")),
            ("SYSTEM", "0", is_on("EXPORT_NO_SYSTEM")),
        ];
        properties
            .extend(flags.iter().filter(|flag| flag.2).map(|&(property, value, _)| (property.into(), value.into())));
        let chosen = target.properties.get("EXPORT_PROPERTIES").cloned().unwrap_or_default();
        for property in list::split(&chosen) {
            let value = self.context.model.target_property(member.id, &property);
            let is_reserved = property.starts_with(b"IMPORTED_") || property.starts_with(b"INTERFACE_");
            if is_reserved || value.as_ref().is_some_and(|value| value.contains_str("$<")) {
                let rule =
                    "EXPORT_PROPERTIES takes no IMPORTED_ or INTERFACE_ property, and none with a generator expression";
                self.context.error(format!("{} cannot export {property}: {rule}.", target.name), &self.export.origin);
            }
            properties.extend(value.map(|value| (property, value)));
        }
        for property in ["DEPRECATION", "SPDX_LICENSE"]
            .into_iter()
            .chain([COMPATIBLE, TRANSITIVE].iter().flat_map(|it| it.split_whitespace()))
        {
            properties.extend(target.properties.get(property).map(|value| (property.into(), value.clone())));
        }
        set_properties(&name, &properties, code);
        self.file_sets(member, &name, code);
    }

    fn usage_requirements(&self, member: &Member, target: &Target) -> Properties {
        let mut properties = Properties::new();
        let named_by = |target: &Target, lists: &str| -> Vec<Str> {
            lists.split_whitespace().filter_map(|it| target.properties.get(it)).flat_map(list::split).collect()
        };
        let mut compatible = named_by(target, COMPATIBLE);
        if target.kind != TargetKind::InterfaceLibrary {
            let linked = self.context.generator.linked_targets(member.id);
            compatible.extend(linked.iter().flat_map(|&id| named_by(&self.context.model.targets[id], COMPATIBLE)));
        }
        for name in compatible.iter().map(|name| cat!("INTERFACE_", name)) {
            properties.extend(target.properties.get(&name).map(|value| (name, value.clone())));
        }
        let is_linkable = target.kind != TargetKind::Executable || target.properties.is_on("ENABLE_EXPORTS");
        let standard =
            [PATHS, OTHERS, if is_linkable { LIBRARIES } else { "" }].into_iter().flat_map(str::split_whitespace);
        for short in standard.map(Str::from).chain(named_by(target, TRANSITIVE)) {
            let is_among = |group: &str| group.split_whitespace().any(|it| short == it);
            let name = cat!("INTERFACE_", short);
            let mut value = target.properties.get(&name).cloned().unwrap_or_default();
            if let Some(installed) = member.installed {
                value = if is_among(PATHS) { text::anchor_install_paths(&value) } else { value };
                value = value.replace("$<INSTALL_PREFIX>", PREFIX).into();
                for directories in installed.includes.iter().filter(|_| short == "INCLUDE_DIRECTORIES") {
                    let directories =
                        for_export(directories, Tree::Install).replace("$<INSTALL_PREFIX>", PREFIX).into();
                    let directories = self.context.generator.evaluate(
                        &directories,
                        target.directory,
                        Some(member.id),
                        &self.export.origin,
                    );
                    list::append(&mut value, &text::under_prefix(&directories));
                }
            }
            let value = self.in_value(&for_export(&value, self.tree), member.id, is_among(LIBRARIES));
            if self.tree == Tree::Install && is_among(PATHS) {
                text::items(&value).for_each(|item| self.check_installable(item, &name, target));
            }
            if !value.is_empty() {
                properties.insert(name, value);
            }
        }
        properties
    }

    /// An installed package must not lead back to where it was built.
    fn check_installable(&self, item: &[u8], property: &Str, target: &Target) {
        if item.starts_with(b"$<") || item.starts_with(PREFIX.as_bytes()) {
            return;
        }
        let (root, prefix) =
            (self.context.model.root(), self.context.variable(target.directory, "CMAKE_INSTALL_PREFIX"));
        let is_in = |inner: &[u8], outer: &[u8]| path::strip_directory(&path::normalize(inner), outer).is_some();
        let trees = [("build", &root.binary_dir), ("source", &root.source_dir)];
        let offended =
            trees.iter().find(|(_, tree)| is_in(item, tree) && !(is_in(item, &prefix) && is_in(&prefix, tree)));
        let problem = match offended {
            _ if !path::is_absolute(item) => "is relative".into(),
            Some((tree, _)) => format!("lies in the {tree} tree; wrap it in $<BUILD_INTERFACE:...>"),
            None => return,
        };
        let message =
            format!("{} cannot be installed for export: {} in its {property} {problem}.", target.name, item.as_bstr());
        self.context.error(message, &self.context.model.directories[target.directory].origin);
    }

    fn file_sets(&self, member: &Member, name: &Str, code: &mut Code) {
        let target = &self.context.model.targets[member.id];
        for (set_name, set) in target.file_sets.iter().filter(|(_, set)| set.scope != "PRIVATE") {
            let contents = contents::file_set(self.context, member.id, set_name);
            let (mut bases, mut files) = (contents.base_directories, Vec::new());
            match member.installed.map(|installed| installed.file_sets.get(set_name)) {
                None => files.extend(contents.files.into_iter().map(|(file, _)| file)),
                Some(Some(destination)) => {
                    bases = vec![self.installed_directory(destination)];
                    files.extend(contents.files.iter().map(|(_, below)| cat!(bases[0], "/", below)));
                }
                Some(None) => {
                    let message = format!("{} is exported, but its file set {set_name} is not installed.", target.name);
                    self.context.error(message, &self.export.origin);
                }
            }
            let [bases, files] = [bases, files].map(|paths| join(paths.iter().map(|it| argument(it)), " "));
            code.block("if", "CMAKE_VERSION VERSION_GREATER_EQUAL 3.23", |code| {
                put!(code, "target_sources(", name, " INTERFACE FILE_SET ", literal(set_name), " TYPE ", set.kind);
                put!(code, "  BASE_DIRS ", bases, " FILES ", files, ")");
            });
            if set.kind == "HEADERS" {
                code.block("if", "CMAKE_VERSION VERSION_LESS 3.23", |code| {
                    put!(
                        code,
                        "set_property(TARGET ",
                        name,
                        " APPEND PROPERTY INTERFACE_INCLUDE_DIRECTORIES ",
                        bases,
                        ")"
                    );
                });
            }
        }
    }

    fn installed_directory(&self, destination: &Str) -> Str {
        under(PREFIX, &self.context.generator.evaluate(destination, self.export.directory, None, &self.export.origin))
    }

    /// Says where the target's files are in the configuration being built, and returns those files.
    pub(super) fn locate(&self, member: &Member, suffix: &Str, code: &mut Code) -> Vec<Str> {
        let (id, generator, kind) = (member.id, self.context.generator, member.kind(self.context.model));
        let placement = member.installed.and_then(|installed| installed.placement.as_ref());
        let configuration = generator.configuration(self.export.directory);
        if kind == TargetKind::InterfaceLibrary
            || placement.is_some_and(|it| !crate::is_for_configuration(it, configuration))
        {
            return Vec::new();
        }
        let directory = placement.map(|placement| self.installed_directory(&placement.destination));
        let place = |built: Str, name: &Str| directory.as_ref().map_or(built, |directory| cat!(directory, "/", name));
        let mut facts: Vec<(&str, Str)> = Vec::new();
        let files: Vec<Str> = if kind == TargetKind::ObjectLibrary {
            contents::objects(self.context, id).into_iter().map(|(built, name)| place(built, &name)).collect()
        } else {
            vec![place(generator.artifact(id).real_path(), &generator.artifact(id).real_name)]
        };
        facts.push((if kind == TargetKind::ObjectLibrary { "OBJECTS" } else { "LOCATION" }, list::join(&files)));
        if kind == TargetKind::StaticLibrary {
            facts.push(("LINK_INTERFACE_LANGUAGES", list::join(generator.languages(id))));
        }
        if matches!(kind, TargetKind::SharedLibrary | TargetKind::ModuleLibrary) {
            let soname = generator.artifact(id).soname.clone();
            facts.push(soname.map_or(("NO_SONAME", "TRUE".into()), |soname| ("SONAME", soname)));
        }
        if kind == TargetKind::SharedLibrary {
            let needed = generator.private_shared_libraries(id).into_iter().map(|other| self.mentioned(other, id));
            facts.push(("LINK_DEPENDENT_LIBRARIES", list::join(needed)));
        }
        facts.extend(
            self.context.model.targets[id]
                .properties
                .get("LINK_INTERFACE_MULTIPLICITY")
                .map(|count| ("LINK_INTERFACE_MULTIPLICITY", count.clone())),
        );
        let facts = facts.into_iter().filter(|(_, value)| !value.is_empty());
        let name = self.member(id);
        put!(code, "\nset_property(TARGET ", name, " APPEND PROPERTY IMPORTED_CONFIGURATIONS ", suffix, ")");
        set_properties(
            &name,
            &facts.map(|(fact, value)| (cat!("IMPORTED_", fact, "_", suffix), value)).collect(),
            code,
        );
        files
    }
}
