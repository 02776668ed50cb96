//! `install(FILES)`, `install(PROGRAMS)`, `install(DIRECTORY)`, `install(SCRIPT)` and `install(CODE)`.

use kiln_base::{ByteSlice, Str, cat, path};
use kiln_cmake_lang::{Interpreter, Keywords, Result, bail};
use kiln_cmake_model::{InstallAction, Placement};
use kiln_cmake_script::permissions;

use super::add_rule;
use super::placement::{self, placement_keywords};

/// `name` under the current source directory, unless a generator expression may make it absolute.
fn in_source(interp: &Interpreter, name: &Str) -> Str {
    if name.starts_with(b"$<") { name.clone() } else { path::join(&interp.directory().source_dir, name) }
}

pub(super) fn absolute_files(interp: &Interpreter, names: &[Str]) -> Result<Vec<Str>> {
    let files: Vec<Str> = names.iter().map(|name| in_source(interp, name)).collect();
    if let Some(directory) = files.iter().find(|it| it.as_path().symlink_metadata().is_ok_and(|facts| facts.is_dir())) {
        bail!("{directory} is a directory; install(DIRECTORY) installs those.");
    }
    Ok(files)
}

pub(super) fn files(interp: &mut Interpreter, arguments: &[Str], are_programs: bool) -> Result {
    const KEYWORDS: Keywords = placement_keywords!(flags: "", single: "TYPE RENAME", multi: "BUILD_DEPENDS");
    let parsed = KEYWORDS.parse(arguments);
    parsed.reject(&parsed.stray)?;
    if parsed.leading.is_empty() {
        return Ok(());
    }
    let new_name = parsed.one("RENAME").filter(|name| !name.is_empty()).cloned();
    if new_name.is_some() && parsed.leading.len() > 1 {
        bail!("RENAME needs exactly one file.");
    }
    let files = absolute_files(interp, parsed.leading)?;
    if let Some(file) = files.iter().find(|file| super::export::is_build_export(interp, file)) {
        bail!("{file} comes from export(), and so only works in the build tree; use install(EXPORT).");
    }
    let placement = placement::read_with_type(interp, &parsed)?;
    add_rule(interp, InstallAction::Files { files, are_programs, new_name }, placement, &parsed.many("BUILD_DEPENDS"));
    Ok(())
}

pub(super) fn directories(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    const KEYWORDS: Keywords = placement_keywords!(
        flags: "USE_SOURCE_PERMISSIONS MESSAGE_NEVER FILES_MATCHING EXCLUDE",
        single: "TYPE PATTERN REGEX",
        multi: "FILE_PERMISSIONS DIRECTORY_PERMISSIONS BUILD_DEPENDS"
    );
    let parsed = KEYWORDS.parse(arguments);
    parsed.reject(&parsed.stray)?;
    let (mut options, mut is_matching) = (Vec::new(), false);
    for &(keyword, values) in parsed.in_order() {
        match keyword.as_bytes() {
            b"PATTERN" | b"REGEX" => is_matching = true,
            b"EXCLUDE" | b"PERMISSIONS" if !is_matching => bail!("{keyword} must follow a PATTERN or REGEX."),
            b"EXCLUDE" | b"PERMISSIONS" => {}
            _ if is_matching => bail!("{keyword} must come before any PATTERN or REGEX."),
            b"USE_SOURCE_PERMISSIONS" | b"FILES_MATCHING" | b"FILE_PERMISSIONS" | b"DIRECTORY_PERMISSIONS" => {}
            _ => continue,
        }
        if keyword.ends_with(b"PERMISSIONS") {
            permissions::parse(values)?;
        }
        if !values.is_empty() || !matches!(keyword.as_bytes(), b"PATTERN" | b"REGEX") {
            options.push(if *keyword == "DIRECTORY_PERMISSIONS" { "DIR_PERMISSIONS".into() } else { keyword.clone() });
            options.extend_from_slice(values);
        }
    }
    let directories: Vec<Str> = parsed.leading.iter().map(|name| in_source(interp, name)).collect();
    if let Some(file) = directories.iter().find(|it| it.as_path().metadata().is_ok_and(|facts| !facts.is_dir())) {
        bail!("{file} is not a directory; install(FILES) installs files.");
    }
    if directories.is_empty() && !parsed.has("DESTINATION") && !parsed.has("TYPE") {
        return Ok(());
    }
    let mut placement = Placement { permissions: Vec::new(), ..placement::read_with_type(interp, &parsed)? };
    if parsed.has("MESSAGE_NEVER") {
        placement.message_level = "NEVER".into();
    }
    add_rule(interp, InstallAction::Directories { directories, options }, placement, &parsed.many("BUILD_DEPENDS"));
    Ok(())
}

pub(super) fn code(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    const KEYWORDS: Keywords =
        Keywords { flags: "ALL_COMPONENTS EXCLUDE_FROM_ALL", single: "SCRIPT CODE COMPONENT", multi: "BUILD_DEPENDS" };
    let parsed = KEYWORDS.parse(arguments);
    parsed.require_values()?;
    if parsed.groups("COMPONENT").count() + usize::from(parsed.has("ALL_COMPONENTS")) > 1 {
        bail!("Code belongs either to one COMPONENT or to ALL_COMPONENTS.");
    }
    let component = parsed.one("COMPONENT").cloned().unwrap_or_else(|| placement::default_component(interp));
    let placement = Placement {
        component: Some(component).filter(|_| !parsed.has("ALL_COMPONENTS")),
        is_excluded_from_all: parsed.has("EXCLUDE_FROM_ALL"),
        ..Placement::default()
    };
    for (keyword, values) in parsed.in_order() {
        let text = match (keyword.as_bytes(), values) {
            (b"CODE", [code]) => code.clone(),
            (b"SCRIPT", [file]) if in_source(interp, file).as_path().is_dir() => {
                bail!("The SCRIPT {file} is a directory.")
            }
            (b"SCRIPT", [file]) => cat!("include(\"", in_source(interp, file), "\")"),
            _ => continue,
        };
        let has_expressions =
            text.contains_str("$<") && interp.policy_or_warn(87, "Generator expressions are left in the install code.");
        add_rule(
            interp,
            InstallAction::Code { text, has_expressions },
            placement.clone(),
            &parsed.many("BUILD_DEPENDS"),
        );
    }
    Ok(())
}
