//! The commands, which check their arguments and add rules to the model.

mod deprecated;
mod export;
mod files;
mod placement;
mod targets;

use kiln_base::Str;
use kiln_cmake_base::Diagnostic;
use kiln_cmake_lang::{Builtin, Interpreter, Result, bail};
use kiln_cmake_model::{InstallAction, InstallNeed, InstallRule, Placement};
use kiln_cmake_project::ProjectAccess;

pub const COMMANDS: &[(&str, Builtin)] = &[
    ("export", export::export),
    ("install", install),
    ("install_files", deprecated::install_files),
    ("install_programs", deprecated::install_programs),
    ("install_targets", deprecated::install_targets),
];

fn install(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    const FORMS: &str =
        "TARGETS IMPORTED_RUNTIME_ARTIFACTS RUNTIME_DEPENDENCY_SET FILES PROGRAMS DIRECTORY SCRIPT CODE EXPORT";
    let [form, rest @ ..] = arguments else { return Ok(()) };
    match form.as_bytes() {
        b"TARGETS" => targets::built(interp, rest),
        b"IMPORTED_RUNTIME_ARTIFACTS" => targets::imported(interp, rest),
        b"RUNTIME_DEPENDENCY_SET" => targets::runtime_set(interp, rest),
        b"FILES" | b"PROGRAMS" => files::files(interp, rest, *form == "PROGRAMS"),
        b"DIRECTORY" => files::directories(interp, rest),
        b"SCRIPT" | b"CODE" => files::code(interp, arguments),
        b"EXPORT" => export::install_export(interp, rest),
        b"EXPORT_ANDROID_MK" | b"PACKAGE_INFO" | b"SBOM" => bail!("kiln does not support install({form})."),
        _ => {
            Err(Diagnostic::error(format!("install() has no form \"{form}\".")).suggest(form, FORMS.split(' ')).into())
        }
    }
}

/// Adds a rule to the current directory. `build_depends` is what `BUILD_DEPENDS` gave.
fn add_rule(interp: &mut Interpreter, action: InstallAction, placement: Placement, build_depends: &[Str]) {
    let (origin, directory, model) = (interp.trace(), interp.project().current, interp.model());
    let name = |id| model.targets[id].name.clone();
    let inferred = match &action {
        InstallAction::Binary(id) | InstallAction::NameLink(id) | InstallAction::Objects(id) => vec![name(*id)],
        InstallAction::NeededLibraries(ids) => ids.iter().copied().map(name).collect(),
        InstallAction::RuntimeDependencies { set, .. } => {
            model.runtime_sets.get(set).into_iter().flatten().copied().map(name).collect()
        }
        InstallAction::FileSet(id, set) => {
            model.targets[*id].file_sets[set].properties.entries("SOURCES").map(|(files, _)| files).collect()
        }
        InstallAction::Files { files, .. } => files.clone(),
        InstallAction::Directories { .. } | InstallAction::Code { .. } | InstallAction::Export(_) => Vec::new(),
    };
    let is_active = crate::is_for_configuration(&placement, &interp.value("CMAKE_BUILD_TYPE"));
    let items = inferred.into_iter().map(|item| (item, false)).chain(build_depends.iter().map(|it| (it.clone(), true)));
    let component = placement.component.clone().unwrap_or_else(|| placement::default_component(interp));
    let needs =
        [(Str::EMPTY, false)].into_iter().chain(items.filter(|_| is_active)).map(|(item, is_explicit)| InstallNeed {
            component: component.clone(),
            is_in_full_install: !placement.is_excluded_from_all,
            directory,
            item,
            is_explicit,
            origin: origin.clone(),
        });
    interp.model_mut().install_needs.extend(needs);
    let current = interp.current_mut();
    current.install_rules.push(InstallRule { action, placement, children_before: current.children.len(), origin });
}
