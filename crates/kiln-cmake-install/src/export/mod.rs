//! Export files, which define a project's targets as imported ones in another project.

pub(crate) mod contents;
mod names;
mod target;
mod text;

use kiln_base::{HashSet, Str, cat, join, path};
use kiln_cmake_base::hash;
use kiln_cmake_gen::Tree;
use kiln_cmake_model::{ExportFile, ExportMembers, Model, Placement, TargetId, TargetKind};
pub(crate) use names::Exporters;
use names::Names;
use target::Member;

use crate::code::{Code, literal, put};
use crate::writer::{Context, File};

const HEADING: &str = "# Written by kiln: the targets of another project, to import.";

fn member_ids(model: &Model, export: &ExportFile) -> Vec<TargetId> {
    match &export.members {
        ExportMembers::Set(name) => model.export_sets[name].iter().map(|member| member.target).collect(),
        ExportMembers::Targets(ids) => ids.clone(),
    }
}

fn installed_members<'m>(model: &'m Model, export: &ExportFile) -> Vec<Member<'m>> {
    let ExportMembers::Set(name) = &export.members else { return Vec::new() };
    model.export_sets[name].iter().map(|member| Member { id: member.target, installed: Some(member) }).collect()
}

/// Whether an installed export needs a file for each configuration.
pub(crate) fn has_binaries(context: &Context, export: &ExportFile) -> bool {
    let is_built = |id: &TargetId| context.model.targets[*id].kind != TargetKind::InterfaceLibrary;
    member_ids(context.model, export).iter().any(is_built)
}

/// What follows `IMPORTED_LOCATION_` and its like.
fn configuration_suffix(context: &Context, export: &ExportFile) -> Str {
    let configuration = context.generator.configuration(export.directory);
    if configuration.is_empty() { "NOCONFIG".into() } else { configuration.to_upper() }
}

/// Where an export's main file and this configuration's file wait to be installed.
pub(crate) fn staged_files(context: &Context, export: &ExportFile, placement: &Placement) -> [Str; 2] {
    let binary_dir = &context.model.directories[export.directory].binary_dir;
    let main = cat!(binary_dir, "/CMakeFiles/Export/", hash::md5(&placement.destination), "/", export.file);
    let other = cat!(path::split_extension(&main).0, "-", configuration_suffix(context, export).to_lower(), ".cmake");
    [main, other]
}

pub(crate) fn for_build_tree(context: &Context, export: &ExportFile) -> File {
    let names = Names { context, export, tree: Tree::Build, foreign: Default::default() };
    let members: Vec<_> =
        member_ids(context.model, export).into_iter().map(|id| Member { id, installed: None }).collect();
    let (mut code, suffix) = (Code::default(), configuration_suffix(context, export));
    opening(&names, &members, &mut code);
    for member in &members {
        names.define(member, &mut code);
        names.locate(member, &suffix, &mut code);
    }
    closing(&names, &mut code);
    (export.file.clone(), code.text)
}

pub(crate) fn for_install_tree(context: &Context, export: &ExportFile, placement: &Placement) -> [File; 2] {
    let names = Names { context, export, tree: Tree::Install, foreign: Default::default() };
    let (members, suffix) = (installed_members(context.model, export), configuration_suffix(context, export));
    if let ExportMembers::Set(set) = &export.members
        && members.is_empty()
    {
        context.error(format!("No install(TARGETS) puts a target into the export \"{set}\"."), &export.origin);
    }
    let (mut main, mut located) = (Code::default(), Code::default());
    opening(&names, &members, &mut main);
    find_prefix(context, export, placement, &mut main);
    put!(located, HEADING);
    for member in &members {
        names.define(member, &mut main);
        // Packaging tools edit these two lists by name when they split a package.
        if let files @ [_, ..] = &names.locate(member, &suffix, &mut located)[..] {
            let (name, files) = (names.member(member.id), join(files.iter().map(|file| text::argument(file)), " "));
            put!(located, "list(APPEND _cmake_import_check_targets ", name, " )");
            put!(located, "list(APPEND _cmake_import_check_files_for_", name, " ", files, " )");
        }
    }
    put!(
        main,
        "\nfile(GLOB _kiln_files \"${CMAKE_CURRENT_LIST_DIR}/",
        path::split_extension(&export.file).0,
        "-*.cmake\")"
    );
    put!(main, include_str!("load_configurations.cmake"));
    closing(&names, &mut main);
    let [main_file, located_file] = staged_files(context, export, placement);
    [(main_file, main.text), (located_file, located.text)]
}

/// Lets the file be included twice.
fn opening(names: &Names, members: &[Member], code: &mut Code) {
    let mut seen = HashSet::default();
    if let Some(repeated) = members.iter().find(|member| !seen.insert(member.id)) {
        let name = &names.context.model.targets[repeated.id].name;
        names.context.error(format!("{} would export {name} twice.", names.export.file), &names.export.origin);
    }
    put!(code, HEADING, "\ncmake_policy(PUSH)\ncmake_policy(VERSION 3.7...4.3)");
    put!(code, "set(_kiln_targets ", join(members.iter().map(|member| names.member(member.id)), " "), ")");
    put!(code, include_str!("include_once.cmake"));
}

/// Finds the prefix from the file's own place, so that the installation can be moved.
fn find_prefix(context: &Context, export: &ExportFile, placement: &Placement, code: &mut Code) {
    let prefix = context.variable(export.directory, "CMAKE_INSTALL_PREFIX");
    let destination = context.generator.evaluate(&placement.destination, export.directory, None, &export.origin);
    if path::is_absolute(&destination) {
        return put!(code, "set(_IMPORT_PREFIX ", literal(prefix), ")");
    }
    put!(code, r#"set(_IMPORT_PREFIX "${CMAKE_CURRENT_LIST_DIR}")"#);
    let intended = path::absolute(&prefix, &destination);
    // Where /lib is a link to /usr/lib, going up from the link would miss /usr.
    if intended.starts_with(b"/lib") || intended.starts_with(b"/usr/lib") {
        put!(code, r#"get_filename_component(_kiln_here "${_IMPORT_PREFIX}" REALPATH)"#);
        put!(code, "get_filename_component(_kiln_intended ", literal(&intended), " REALPATH)");
        code.block("if", "_kiln_here STREQUAL _kiln_intended", |code| {
            put!(code, "set(_IMPORT_PREFIX ", literal(&intended), ")")
        });
        put!(code, "unset(_kiln_here)\nunset(_kiln_intended)");
    }
    for _ in destination.split(|byte| *byte == b'/').filter(|part| !part.is_empty() && *part != b".") {
        put!(code, r#"get_filename_component(_IMPORT_PREFIX "${_IMPORT_PREFIX}" DIRECTORY)"#);
    }
    code.block("if", r#"_IMPORT_PREFIX STREQUAL "/""#, |code| put!(code, r#"set(_IMPORT_PREFIX "")"#));
}

fn closing(names: &Names, code: &mut Code) {
    let foreign = names.foreign.borrow();
    if !foreign.is_empty() {
        put!(code, "\nset(_kiln_targets ", join(foreign.iter(), " "), ")");
        put!(code, include_str!("require_others.cmake"));
    }
    put!(code, "cmake_policy(POP)");
}
