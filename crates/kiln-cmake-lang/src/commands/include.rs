//! `include` and `include_guard`.

use kiln_base::{Str, cat, path};
use kiln_cmake_base::Diagnostic;

use crate::{FileScope, Interpreter, Keywords, Result, Stop, bail, usage};

/// Modules that a policy takes away.
const REMOVED_MODULES: [(&str, u16); 12] = [
    ("Documentation", 106),
    ("WriteCompilerDetectionHeader", 120),
    ("Dart", 145),
    ("FindDart", 145),
    ("FindCUDA", 146),
    ("FindPythonInterp", 148),
    ("FindPythonLibs", 148),
    ("FindBoost", 167),
    ("CMakeFindFrameworks", 173),
    ("FindGCCXML", 188),
    ("FindCABLE", 191),
    ("CMakeDetermineVSServicePack", 196),
];

pub(super) fn include(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    const KEYWORDS: Keywords =
        Keywords { flags: "OPTIONAL NO_POLICY_SCOPE NO_DIAGNOSTIC_SCOPE", single: "RESULT_VARIABLE", multi: "" };
    let [name, options @ ..] = arguments else { return Err(usage("include(<file|module> [OPTIONAL] ...)")) };
    let parsed = KEYWORDS.parse(options);
    parsed.reject(parsed.leading.iter().skip(1).chain(&parsed.stray))?;
    parsed.require_values()?;
    if name.is_empty() {
        interp.warn("include() was given an empty name and does nothing.");
        return Ok(());
    }
    let module = if path::is_absolute(name) { None } else { find_module(interp, name)? };
    let file = interp.source_path(module.as_ref().unwrap_or(name));
    let is_found = module.is_some() || file.as_path().is_file();
    if is_found {
        let scope =
            FileScope { policies: !parsed.has("NO_POLICY_SCOPE"), warnings: !parsed.has("NO_DIAGNOSTIC_SCOPE") };
        interp.run_file(&file, scope)?;
        if interp.is_unwinding {
            return Err(Stop::Return);
        }
    } else if !parsed.has("OPTIONAL") {
        return Err(not_found(interp, name, &file));
    }
    if let Some(variable) = parsed.one("RESULT_VARIABLE") {
        interp.set(variable, if is_found { file } else { "NOTFOUND".into() });
    }
    Ok(())
}

fn find_module(interp: &mut Interpreter, name: &Str) -> Result<Option<Str>> {
    // Naming a file must not make a script fetch the module library.
    if name.ends_with(b".cmake") && interp.module_root.is_empty() {
        return Ok(None);
    }
    let file = interp.find_module(&cat!(name, ".cmake"))?;
    let removal = REMOVED_MODULES.iter().find(|(module, _)| name == module);
    let removal = removal.filter(|_| file.as_ref().is_some_and(|file| file.starts_with(&interp.module_root)));
    let is_removed =
        removal.is_some_and(|(_, policy)| interp.policy_or_warn(*policy, format!("the module {name} is obsolete.")));
    Ok(file.filter(|_| !is_removed))
}

fn not_found(interp: &Interpreter, name: &Str, file: &Str) -> Stop {
    if file.as_path().is_dir() {
        return format!("\"{name}\" is a directory, not a script.").into();
    }
    let mut directories = interp.list("CMAKE_MODULE_PATH");
    directories.push(cat!(interp.module_root, "/Modules"));
    let files = directories.iter().filter_map(|directory| directory.as_path().read_dir().ok()).flatten().flatten();
    let modules = files.map(|file| Str::from(file.path().file_stem().unwrap_or_default()));
    Diagnostic::error(format!("There is no file or module \"{name}\" to include.")).suggest(name, modules).into()
}

pub(super) fn include_guard(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let file = interp.value(crate::name!("CMAKE_CURRENT_LIST_FILE"));
    let is_first = match arguments {
        [] => {
            let variable = cat!("__INCGUARD_", file, "__");
            let is_first = interp.get(&variable).is_none();
            interp.set(variable, "1");
            is_first
        }
        [scope] if *scope == "GLOBAL" => interp.global_guards.insert(file),
        [scope] if *scope == "DIRECTORY" => {
            !interp.directories.iter().any(|directory| directory.guards.contains(&file))
                && interp.directory_mut().guards.insert(file)
        }
        _ => bail!("include_guard() takes DIRECTORY, GLOBAL or nothing."),
    };
    interp.returning.clear();
    if is_first { Ok(()) } else { Err(Stop::Return) }
}
