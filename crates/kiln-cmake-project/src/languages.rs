//! Enabling languages: running the modules that find, describe and test a compiler, in their order.

use kiln_base::{Str, cat, path};
use kiln_cmake_base::{Diagnostic, truth};
use kiln_cmake_lang::{CacheKind, FileScope, Interpreter, Result, Stop, abort, usage};
use kiln_cmake_model::Language;
use kiln_os::environment;

use crate::{ProjectAccess, project};

pub(crate) fn enable_language(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let (optional, languages): (Vec<Str>, Vec<Str>) = arguments.iter().cloned().partition(|word| *word == "OPTIONAL");
    if arguments.is_empty() {
        return Err(usage("enable_language(<language>...)"));
    }
    if interp.current().project_name.is_empty() && interp.policy_or_warn(165, "project() should come first.") {
        abort!("project() must come before enable_language().");
    }
    enable(interp, &languages, !optional.is_empty())
}

/// Under CMP0220, languages that an inner scope enabled hold in this one too.
pub(crate) fn adopt_from_inner_scopes(interp: &mut Interpreter) -> Result {
    if !interp.policies().is_new(220) {
        return Ok(());
    }
    let is_missing = |language: &&Str| interp.get(variable(language, "INFORMATION_LOADED")).is_none();
    let missing: Vec<Str> = interp.model().languages.keys().filter(is_missing).cloned().collect();
    if missing.is_empty() { Ok(()) } else { enable(interp, &missing, true) }
}

fn variable(language: &[u8], suffix: &str) -> Str {
    cat!("CMAKE_", language, "_", suffix)
}

fn run_module(interp: &mut Interpreter, name: Str) -> Result {
    let errors_before = interp.error_count();
    match interp.find_module(&cat!(name, ".cmake"))? {
        Some(file) => interp.run_file(&file, FileScope::SHARED).map_err(Stop::fatal)?,
        None => abort!("There is no module {name}.cmake; is the name of the language right?"),
    }
    if interp.error_count() > errors_before { Err(Stop::Aborted) } else { Ok(()) }
}

fn run_module_once(interp: &mut Interpreter, name: Str, loaded: Str) -> Result {
    if interp.get(loaded).is_some() { Ok(()) } else { run_module(interp, name) }
}

pub(crate) fn enable(interp: &mut Interpreter, languages: &[Str], is_optional: bool) -> Result {
    if interp.directory().is_ending {
        return Err("A deferred call cannot enable languages.".to_owned().into());
    }
    let mut unique: Vec<&Str> = Vec::new();
    for language in languages.iter().filter(|language| **language != "NONE") {
        if !unique.contains(&language) {
            unique.push(language);
        }
    }
    let facts = prepare_system(interp)?;
    let file = |language: &Str| cat!(facts, "/CMake", language, "Compiler.cmake");
    let mut untested = Vec::new();
    for (index, &language) in unique.iter().enumerate() {
        interp.project_mut().next_language = unique.get(index + 1).copied().cloned();
        if load_compiler(interp, language, &file(language))? {
            untested.push(language);
        }
    }
    run_module_once(
        interp,
        "CMakeSystemSpecificInformation".into(),
        "CMAKE_SYSTEM_SPECIFIC_INFORMATION_LOADED".into(),
    )?;
    for language in unique {
        let result = describe_compiler(interp, language, is_optional, untested.contains(&language));
        let has_failed =
            result.is_err() || (untested.contains(&language) && !interp.is_on(variable(language, "COMPILER_WORKS")));
        if has_failed && !interp.model().is_try_compile {
            // The next run must look for this compiler again.
            let _ = std::fs::remove_file(file(language).as_path());
        }
        result?;
    }
    Ok(())
}

/// Loads what is known of the platform, and gives the directory where such facts are kept.
fn prepare_system(interp: &mut Interpreter) -> Result<Str> {
    let facts = interp.project().facts_dir.clone();
    interp.set("CMAKE_CFG_INTDIR", ".");
    interp.set("CMAKE_PLATFORM_INFO_DIR", &facts);
    if !interp.model().is_try_compile && interp.cache.get("CMAKE_PLATFORM_INFO_INITIALIZED").is_none() {
        // Without the cache that went with them, they cannot be trusted.
        if facts.as_path().exists() {
            fs_err::remove_dir_all(facts.as_path())?;
        }
        interp.cache.set("CMAKE_PLATFORM_INFO_INITIALIZED", "1", CacheKind::Internal, "The platform has been examined");
    }
    let is_first = interp.get("CMAKE_SYSTEM_LOADED").is_none();
    if is_first {
        let file = cat!(facts, "/CMakeSystem.cmake");
        if !file.as_path().exists() {
            run_module(interp, "CMakeDetermineSystem".into())?;
        }
        interp.run_file(&file, FileScope::SHARED).map_err(Stop::fatal)?;
        choose_make_program(interp);
    }
    run_module_once(interp, "CMakeSystemSpecificInitialize".into(), "CMAKE_SYSTEM_SPECIFIC_INITIALIZE_LOADED".into())?;
    if is_first && !std::mem::replace(&mut interp.project_mut().has_run_top_level_includes, true) {
        interp.project_mut().in_top_level_includes = true;
        let result = project::include_each(interp, "CMAKE_PROJECT_TOP_LEVEL_INCLUDES".into());
        interp.project_mut().in_top_level_includes = false;
        result?;
    }
    Ok(facts)
}

fn choose_make_program(interp: &mut Interpreter) {
    const NAME: &str = "CMAKE_MAKE_PROGRAM";
    if interp.get(NAME).is_none_or(|program| truth::is_off(program)) {
        let program = interp.project().make_program.clone();
        interp.cache.set(NAME, program, CacheKind::FilePath, "The program that runs the build").advanced =
            Some("1".into());
    }
}

/// Loads the compiler's file, first finding the compiler if there is none. Says whether it did have to.
fn load_compiler(interp: &mut Interpreter, language: &Str, file: &Str) -> Result<bool> {
    let is_loaded = interp.get(variable(language, "COMPILER_LOADED")).is_some();
    let is_new = if is_loaded { !interp.model().languages.contains_key(language) } else { !file.as_path().exists() };
    if is_new {
        if interp.model().is_try_compile {
            abort!("A try_compile uses {language}, which the project has not enabled.");
        }
        run_module(interp, cat!("CMakeDetermine", language, "Compiler"))?;
        if !interp.policies().is_new(132) {
            let name = interp.value(variable(language, "COMPILER_ENV_VAR"));
            if let Some(compiler) = interp.get(variable(language, "COMPILER")).filter(|_| !name.is_empty()) {
                environment::set(&name, Some(compiler))?;
            }
        }
    }
    if is_new || !is_loaded {
        interp.run_file(file, FileScope::SHARED).map_err(Stop::fatal)?;
    }
    interp.model_mut().languages.entry(language.clone()).or_default();
    Ok(is_new)
}

fn describe_compiler(interp: &mut Interpreter, language: &Str, is_optional: bool, is_untested: bool) -> Result {
    let name = variable(language, "COMPILER");
    let compiler = interp.value(&name);
    if !path::is_absolute(&compiler) || !compiler.as_path().exists() {
        if !is_optional {
            let found = if truth::is_off(&compiler) {
                "was not found".into()
            } else {
                format!("\"{compiler}\" is not a program that can be found")
            };
            let hint = format!(
                "set {name}, or the environment variable {}, to the compiler's full path",
                interp.value(variable(language, "COMPILER_ENV_VAR"))
            );
            return Err(Stop::from(Diagnostic::error(format!("The {language} compiler {found}.")).hint(hint)).fatal());
        }
    } else if let Some(asked) = interp.cache.get(&name).and_then(|asked| kiln_cmake_base::list::split(asked).next())
        && !is_untested
        && !interp.model().is_try_compile
        && environment::find_program(&asked).is_none_or(|asked| path::normalize(&asked) != path::normalize(&compiler))
    {
        let value = interp.cache.get(&name).cloned().unwrap_or_default();
        interp.project_mut().changed_compilers.insert(name, value);
    }
    run_module_once(interp, cat!("CMake", language, "Information"), variable(language, "INFORMATION_LOADED"))?;
    record(interp, language);
    if is_untested {
        run_module(interp, cat!("CMakeTest", language, "Compiler"))?;
        record(interp, language);
    }
    if interp.is_on(variable(language, "USE_LINKER_INFORMATION")) {
        let module = cat!("Internal/CMake", language, "LinkerInformation");
        run_module_once(interp, module, variable(language, "LINKER_INFORMATION_LOADED"))?;
    }
    Ok(())
}

fn record(interp: &mut Interpreter, language: &Str) {
    let preference = interp.value(variable(language, "LINKER_PREFERENCE"));
    let record = Language {
        source_extensions: interp.list(variable(language, "SOURCE_FILE_EXTENSIONS")),
        ignored_extensions: interp.list(variable(language, "IGNORE_EXTENSIONS")),
        output_extension: interp.value(variable(language, "OUTPUT_EXTENSION")),
        linker_preference: preference.parse().unwrap_or(if preference.starts_with(b"P") { 100 } else { 0 }),
    };
    interp.model_mut().languages.insert(language.clone(), record);
}
