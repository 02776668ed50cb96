//! Creating targets and aliases.

use std::sync::Arc;

use kiln_base::{ByteSlice, Str};
use kiln_cmake_base::{Diagnostic, list, truth};
use kiln_cmake_lang::{Interpreter, Result, bail, usage};
use kiln_cmake_model::{Model, Properties, Target, TargetId, TargetKind};

use crate::{ProjectAccess, defaults, linking};

const RESERVED_NAMES: [&str; 10] = [
    "all",
    "ALL_BUILD",
    "clean",
    "edit_cache",
    "help",
    "install",
    "INSTALL",
    "preinstall",
    "rebuild_cache",
    "ZERO_CHECK",
];

/// The words between a target's name and its sources.
#[derive(Default)]
struct Options<'a> {
    kind: Option<TargetKind>,
    is_imported: bool,
    is_global: bool,
    is_alias: bool,
    /// The properties to turn on.
    flags: Vec<&'static str>,
    sources: &'a [Str],
}

fn options(mut words: &[Str], is_library: bool) -> Options<'_> {
    let mut options = Options::default();
    while let [word, rest @ ..] = words {
        match (&**word, is_library) {
            (b"STATIC", true) => options.kind = Some(TargetKind::StaticLibrary),
            (b"SHARED", true) => options.kind = Some(TargetKind::SharedLibrary),
            (b"MODULE", true) => options.kind = Some(TargetKind::ModuleLibrary),
            (b"OBJECT", true) => options.kind = Some(TargetKind::ObjectLibrary),
            (b"INTERFACE", true) => options.kind = Some(TargetKind::InterfaceLibrary),
            (b"UNKNOWN", true) => options.kind = Some(TargetKind::UnknownLibrary),
            (b"SYMBOLIC", true) => options.flags.push("SYMBOLIC"),
            (b"WIN32", false) => options.flags.push("WIN32_EXECUTABLE"),
            (b"MACOSX_BUNDLE", false) => options.flags.push("MACOSX_BUNDLE"),
            (b"EXCLUDE_FROM_ALL", _) => options.flags.push("EXCLUDE_FROM_ALL"),
            (b"IMPORTED", _) => options.is_imported = true,
            (b"GLOBAL", _) if options.is_imported => options.is_global = true,
            (b"ALIAS", _) => options.is_alias = true,
            _ => break,
        }
        words = rest;
    }
    Options { sources: words, ..options }
}

pub(crate) fn add_executable(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [name, rest @ ..] = arguments else { return Err(usage("add_executable(<name> <source>...)")) };
    add(interp, name, TargetKind::Executable, &options(rest, false))
}

pub(crate) fn add_library(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [name, rest @ ..] = arguments else { return Err(usage("add_library(<name> [<type>] <source>...)")) };
    let options = options(rest, true);
    let mut kind = match options.kind {
        Some(TargetKind::UnknownLibrary) if !options.is_imported => bail!("Only an IMPORTED library can be UNKNOWN."),
        Some(kind) => kind,
        None if options.is_imported => bail!("An IMPORTED library needs a type, such as STATIC, SHARED or UNKNOWN."),
        None if truth::is_off(&interp.value("BUILD_SHARED_LIBS")) => TargetKind::StaticLibrary,
        None => TargetKind::SharedLibrary,
    };
    if matches!(kind, TargetKind::SharedLibrary | TargetKind::ModuleLibrary)
        && !options.is_alias
        && !interp.model().properties.is_on("TARGET_SUPPORTS_SHARED_LIBS")
    {
        if interp.policy_or_warn(164, format!("this platform has no shared libraries, so \"{name}\" is made static.")) {
            bail!("This platform does not support shared libraries, such as \"{name}\".");
        }
        kind = TargetKind::StaticLibrary;
    }
    add(interp, name, kind, &options)
}

fn add(interp: &mut Interpreter, name: &Str, kind: TargetKind, options: &Options) -> Result {
    if options.is_alias {
        return add_alias(interp, name, kind == TargetKind::Executable, options);
    }
    let id = create(interp, name, kind, options.is_imported, options.is_global)?;
    let target = &mut interp.model_mut().targets[id];
    for &flag in &options.flags {
        target.properties.set(flag, if flag == "EXCLUDE_FROM_ALL" { "TRUE" } else { "ON" }, &target.origin);
    }
    if !options.is_imported {
        target.properties.append("SOURCES", &list::join_slice(options.sources), &target.origin);
        linking::link_directory_libraries(interp, id);
    }
    Ok(())
}

fn check_name(interp: &Interpreter, name: &Str, is_built: bool) -> Result {
    let is_valid = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.+-:".contains(byte);
    if name.is_empty() || !name.iter().all(is_valid) || (is_built && name.contains_str(":")) {
        bail!(
            "\"{name}\" cannot name this target: use letters, digits and _.+- (and :: if it is IMPORTED or an ALIAS)."
        );
    }
    if RESERVED_NAMES.iter().any(|reserved| name == reserved) || (*name == "codegen" && interp.policies().is_new(171)) {
        bail!("The target name \"{name}\" is reserved.");
    }
    Ok(())
}

fn name_taken(interp: &Interpreter, name: &Str, other: TargetId) -> Diagnostic {
    let error = Diagnostic::error(format!("There is already a target named \"{name}\"."));
    match interp.model().targets[other].origin.sites().next() {
        Some(site) => error.hint(format!("it was created at {}:{}", site.source.path, site.line)),
        None => error,
    }
}

pub(crate) fn create(
    interp: &mut Interpreter,
    name: &Str,
    kind: TargetKind,
    is_imported: bool,
    is_global: bool,
) -> Result<TargetId> {
    check_name(interp, name, !is_imported)?;
    if let Some(other) = interp.find_target(name) {
        return Err(name_taken(interp, name, other).into());
    }
    let origin = interp.trace();
    let mut target = Target {
        name: name.clone(),
        kind,
        directory: interp.project().current,
        is_imported,
        is_global: !is_imported || is_global || interp.project().imports_are_global,
        properties: Properties::default(),
        dependencies: Vec::new(),
        system_includes: Vec::new(),
        file_sets: Default::default(),
        events: Vec::new(),
        utility: None,
        link_signature: None,
        is_installed: false,
        policies: *interp.policies(),
        origin: origin.clone(),
    };
    defaults::initialize(interp, &mut target, &origin);
    let directory = interp.current();
    if is_imported || directory.properties.is_on("SYSTEM") {
        target.properties.set("SYSTEM", "ON", &origin);
    }
    if !is_imported {
        for name in ["INCLUDE_DIRECTORIES", "COMPILE_OPTIONS", "LINK_OPTIONS", "LINK_DIRECTORIES"] {
            if let Some(property) = directory.properties.property(name).filter(|it| !it.value().is_empty()) {
                target.properties.insert(Str::from_static(name), property.clone());
            }
        }
        target.system_includes = directory.system_includes.clone();
    }
    Ok(register(interp, target))
}

fn register(interp: &mut Interpreter, target: Target) -> TargetId {
    let (name, is_imported, is_global) = (target.name.clone(), target.is_imported, target.is_global);
    let id = interp.model_mut().targets.push(target);
    let directory = interp.current_mut();
    if is_imported { &mut directory.imported_targets } else { &mut directory.targets }.push(id);
    give_name(interp, name, id, is_global);
    id
}

fn give_name(interp: &mut Interpreter, name: Str, id: TargetId, is_global: bool) {
    let names = if is_global {
        &mut interp.model_mut().global_names
    } else {
        Arc::make_mut(&mut interp.current_mut().local_names)
    };
    names.insert(name, id);
}

/// Copies an imported target of another project into this one, under `name`.
pub fn adopt_imported(interp: &mut Interpreter, name: &Str, from: &Model, id: TargetId) {
    let original = &from.targets[id];
    let target = Target {
        name: name.clone(),
        directory: interp.project().current,
        properties: original.properties.clone(),
        dependencies: Vec::new(),
        system_includes: Vec::new(),
        file_sets: Default::default(),
        events: Vec::new(),
        utility: None,
        link_signature: None,
        is_installed: false,
        origin: original.origin.clone(),
        ..*original
    };
    register(interp, target);
}

fn add_alias(interp: &mut Interpreter, name: &Str, is_executable: bool, options: &Options) -> Result {
    let ([original], None, false, []) = (options.sources, options.kind, options.is_imported, &options.flags[..]) else {
        bail!("ALIAS takes the name of one target, and no other option.");
    };
    check_name(interp, name, false)?;
    let id = interp.require_target(original)?;
    let target = &interp.model().targets[id];
    if target.name != original {
        bail!("\"{original}\" is itself an alias; name \"{}\" instead.", target.name);
    }
    if target.kind == TargetKind::Utility || is_executable != (target.kind == TargetKind::Executable) {
        bail!("\"{original}\" is not {}.", if is_executable { "an executable" } else { "a library" });
    }
    match interp.find_target(name) {
        Some(other) if is_executable || interp.policies().is_new(107) => {
            return Err(name_taken(interp, name, other).into());
        }
        _ => give_name(interp, name.clone(), id, target.is_global),
    }
    Ok(())
}

pub(crate) fn add_dependencies(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [name, dependencies @ ..] = arguments else { return Err(usage("add_dependencies(<target> <dependency>...)")) };
    let (id, origin) = (interp.require_target(name)?, interp.trace());
    interp.model_mut().targets[id].dependencies.extend(dependencies.iter().map(|name| (name.clone(), origin.clone())));
    Ok(())
}
