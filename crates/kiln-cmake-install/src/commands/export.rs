//! `export` and `install(EXPORT)`.

use kiln_base::{ByteSlice, Str, cat, path};
use kiln_cmake_base::{Diagnostic, hash};
use kiln_cmake_lang::{Interpreter, Keywords, Parsed, Result, bail, usage};
use kiln_cmake_model::{ExportFile, ExportMembers, InstallAction, Target};
use kiln_cmake_project::ProjectAccess;

use super::placement::{self, placement_keywords};
use super::{add_rule, targets};

pub(super) fn export(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    match arguments {
        [] | [_] => Err(usage("export(TARGETS|EXPORT|PACKAGE <name> ...)")),
        [form, name] if *form == "PACKAGE" => register_package(interp, name),
        [form, ..] if *form == "PACKAGE" => Err(usage("export(PACKAGE <name>)")),
        [form, ..] if *form == "PACKAGE_INFO" || *form == "SBOM" => bail!("kiln does not support export({form})."),
        [form, _, options @ ..] if *form == "SETUP" => {
            // The location of an Apple framework changes nothing here.
            Keywords { flags: "", single: "TARGET XCFRAMEWORK_LOCATION", multi: "" }.parse_strictly(options).map(drop)
        }
        _ => export_from_build_tree(interp, arguments),
    }
}

fn export_from_build_tree(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    const KEYWORDS: Keywords = Keywords {
        flags: "APPEND EXPORT_LINK_INTERFACE_LIBRARIES EXPORT_PACKAGE_DEPENDENCIES",
        single: "EXPORT NAMESPACE FILE CXX_MODULES_DIRECTORY ANDROID_MK",
        multi: "TARGETS",
    };
    let parsed = KEYWORDS.parse(arguments);
    parsed.reject(parsed.unparsed())?;
    if parsed.has("ANDROID_MK") {
        bail!("kiln does not support export(ANDROID_MK).");
    }
    let members = match (parsed.one("EXPORT"), parsed.has("TARGETS")) {
        (Some(_), _) if parsed.has("APPEND") || parsed.has("EXPORT_LINK_INTERFACE_LIBRARIES") => {
            bail!("APPEND and EXPORT_LINK_INTERFACE_LIBRARIES go with TARGETS, not with EXPORT.")
        }
        (Some(set), false) if interp.model().export_sets.contains_key(set) => ExportMembers::Set(set.clone()),
        (Some(set), false) => {
            let error = Diagnostic::error(format!("No install(TARGETS) has named the export \"{set}\" yet."));
            return Err(error.suggest(set, interp.model().export_sets.keys()).into());
        }
        (None, true) => {
            let names = parsed.many("TARGETS");
            ExportMembers::Targets(names.iter().map(|name| targets::own_target(interp, name)).collect::<Result<_>>()?)
        }
        _ => bail!("export() needs either EXPORT or TARGETS."),
    };
    let lacks_value = |(_, values): &&(&Str, &[Str])| values.first().is_none_or(|value| value.is_empty());
    if let ExportMembers::Set(_) = members
        && let Some((keyword, _)) = parsed.in_order().iter().find(lacks_value)
        && interp.policy_or_warn(208, format_args!("{keyword} has no value and is ignored."))
    {
        bail!("{keyword} must be followed by a value.");
    }
    let mut export = export_file(interp, &parsed, members)?;
    export.file = interp.binary_path(&export.file);
    let earlier = interp.model().build_exports.iter().position(|other| other.file == export.file);
    if let Some(index) = earlier {
        if let (true, ExportMembers::Targets(old), ExportMembers::Targets(new)) =
            (parsed.has("APPEND"), &mut interp.model_mut().build_exports[index].members, &export.members)
        {
            old.extend(new);
            return Ok(());
        }
        if interp.policy_or_warn(103, format_args!("An earlier export to {} is lost.", export.file)) {
            bail!("An earlier export() already writes {}; APPEND adds to it.", export.file);
        }
        interp.model_mut().build_exports.remove(index);
    }
    interp.model_mut().build_exports.push(export);
    Ok(())
}

fn export_file(interp: &Interpreter, parsed: &Parsed, members: ExportMembers) -> Result<ExportFile> {
    if parsed.has("EXPORT_PACKAGE_DEPENDENCIES") {
        bail!("kiln does not support the experimental EXPORT_PACKAGE_DEPENDENCIES.");
    }
    let has_modules = |target: &Target| target.file_sets.values().any(|set| set.kind == "CXX_MODULES");
    if parsed.has("CXX_MODULES_DIRECTORY") && interp.model().targets.iter().any(has_modules) {
        bail!("kiln does not support CXX_MODULES_DIRECTORY.");
    }
    let file = match (parsed.one("FILE").filter(|file| !file.is_empty()), &members) {
        (Some(file), _) if file.ends_with(b".cmake") => file.clone(),
        (Some(file), _) => bail!("The name of the FILE \"{file}\" must end in .cmake."),
        (None, ExportMembers::Set(name)) => cat!(name, ".cmake"),
        (None, ExportMembers::Targets(_)) => bail!("FILE and its value must be given."),
    };
    let namespace = parsed.one("NAMESPACE").cloned().unwrap_or_default();
    Ok(ExportFile { members, file, namespace, directory: interp.project().current, origin: interp.trace() })
}

pub(super) fn install_export(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    const KEYWORDS: Keywords = placement_keywords!(
        flags: "EXPORT_LINK_INTERFACE_LIBRARIES EXPORT_PACKAGE_DEPENDENCIES",
        single: "NAMESPACE FILE CXX_MODULES_DIRECTORY",
        multi: ""
    );
    let parsed = KEYWORDS.parse(arguments);
    parsed.reject(parsed.unparsed().skip(1))?;
    let placement = placement::read(interp, &parsed, placement::default(interp))?;
    let ([set], false) = (parsed.leading, placement.destination.is_empty()) else {
        return Err(usage("install(EXPORT <name> DESTINATION <directory> ...)"));
    };
    let export = export_file(interp, &parsed, ExportMembers::Set(set.clone()))?;
    if export.file.find_byteset(":/\\").is_some() {
        bail!("The file name \"{}\" cannot hold a path; DESTINATION gives that.", export.file);
    }
    interp.model_mut().export_sets.entry(set.clone()).or_default();
    add_rule(interp, InstallAction::Export(export), placement, &[]);
    Ok(())
}

pub(super) fn is_build_export(interp: &Interpreter, file: &Str) -> bool {
    interp.model().build_exports.iter().any(|export| export.file == *file)
}

fn register_package(interp: &mut Interpreter, name: &Str) -> Result {
    if name.is_empty() || !name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(byte)) {
        bail!("A package's name has only letters, digits and \"_.-\", unlike \"{name}\".");
    }
    let is_wanted = match interp.policies().is_new(90) {
        true => interp.is_on("CMAKE_EXPORT_PACKAGE_REGISTRY"),
        false => !interp.is_on("CMAKE_EXPORT_NO_PACKAGE_REGISTRY"),
    };
    if let Some(home) = kiln_os::environment::get("HOME").filter(|_| is_wanted) {
        let directory = &interp.directory().binary_dir;
        let entry = path::join(&home, &cat!(".cmake/packages/", name, "/", hash::md5(directory)));
        if let Err(error) = kiln_os::atomic::write_if_changed(entry.as_path(), &cat!(directory, "\n")) {
            interp.report(Diagnostic::warning(format!("The package registry cannot be written: {error}.")));
        }
    }
    Ok(())
}
