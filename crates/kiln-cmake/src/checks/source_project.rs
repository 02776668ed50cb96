//! The project that a check of source files stands for, declared by calling commands rather than from a script.

use kiln_base::{ByteSlice, IndexSet, Str, cat, path};
use kiln_cmake_base::{CMAKE_VERSION, PolicyStatus, list};
use kiln_cmake_lang::{Interpreter, Parsed, Result, bail};
use kiln_cmake_model::TargetKind;
use kiln_cmake_project::{ProjectAccess, adopt_imported};

/// Policies that hold in the check as they do where it is asked for. The others are new.
const INHERITED_POLICIES: [u16; 14] = [83, 91, 104, 123, 126, 128, 136, 141, 155, 157, 181, 184, 210, 214];

fn call(
    interp: &mut Interpreter,
    command: &'static str,
    fixed: &[&Str],
    more: impl IntoIterator<Item = Str>,
) -> Result {
    let arguments: Vec<Str> = fixed.iter().copied().cloned().chain(more).collect();
    interp.call(&Str::from_static(command), &arguments)
}

fn languages_of(outer: &Interpreter, files: &[Str]) -> Result<Vec<Str>> {
    let mut languages = std::collections::BTreeSet::new();
    for file in files {
        let extension = path::split_extension(file).1.get(1..).unwrap_or_default();
        let has = |extensions: &[Str]| extensions.iter().any(|known| *known == extension);
        let enabled = &outer.model().languages;
        match enabled.iter().rfind(|(_, language)| has(&language.source_extensions)) {
            Some((name, _)) => drop(languages.insert(name.clone())),
            None if enabled.values().any(|language| has(&language.ignored_extensions)) => {}
            None => bail!(
                "No enabled language ({}) compiles {file}; enable its language first.",
                kiln_base::join(enabled.keys(), ", ")
            ),
        }
    }
    Ok(languages.into_iter().collect())
}

pub(super) fn declare(
    inner: &mut Interpreter,
    outer: &Interpreter,
    options: &Parsed,
    name: &Str,
    files: &[Str],
) -> Result {
    let languages = languages_of(outer, files)?;
    call(inner, "cmake_minimum_required", &[&"VERSION".into(), &CMAKE_VERSION.into()], [])?;
    for number in INHERITED_POLICIES.into_iter().filter(|&number| !outer.policies().is_new(number)) {
        inner.set_policy(number, PolicyStatus::Old);
    }
    let overrides = languages.iter().map(|language| cat!("CMAKE_USER_MAKE_RULES_OVERRIDE_", language));
    for variable in ["CMAKE_MODULE_PATH", "CMAKE_USER_MAKE_RULES_OVERRIDE"].map(Str::from).into_iter().chain(overrides)
    {
        inner.assign(&variable, outer.get(&variable).cloned());
    }
    call(inner, "project", &[&"CMAKE_TRY_COMPILE".into()], languages.iter().cloned())?;
    if options.has("__CMAKE_INTERNAL") {
        // Detecting the compiler's own include directories must not see those of a toolchain file.
        inner.current_mut().properties.remove("INCLUDE_DIRECTORIES");
    }
    copy_flags(inner, outer, &languages);
    call(inner, "include_directories", &[], inner.list("INCLUDE_DIRECTORIES"))?;
    call(inner, "link_directories", &[], inner.list("LINK_DIRECTORIES"))?;
    call(inner, "add_definitions", &[], options.many("COMPILE_DEFINITIONS").iter().flat_map(list::split))?;

    let is_archive = match &*outer.value("CMAKE_TRY_COMPILE_TARGET_TYPE") {
        b"" | b"EXECUTABLE" => false,
        b"STATIC_LIBRARY" => true,
        other => {
            bail!("CMAKE_TRY_COMPILE_TARGET_TYPE is \"{}\", but must be EXECUTABLE or STATIC_LIBRARY.", other.as_bstr())
        }
    };
    let here = inner.directory().binary_dir.clone();
    inner.set(if is_archive { "CMAKE_ARCHIVE_OUTPUT_DIRECTORY" } else { "CMAKE_RUNTIME_OUTPUT_DIRECTORY" }, here);
    let kind = is_archive.then(|| Str::from("STATIC"));
    call(
        inner,
        if is_archive { "add_library" } else { "add_executable" },
        &[name],
        kind.into_iter().chain(files.iter().cloned()),
    )?;

    let mut properties = standards(outer, options, &languages);
    properties.extend(
        options.one("LINKER_LANGUAGE").into_iter().flat_map(|language| ["LINKER_LANGUAGE".into(), language.clone()]),
    );
    if options.has("LINK_OPTIONS") {
        properties.extend([if is_archive { "STATIC_LIBRARY_OPTIONS" } else { "LINK_OPTIONS" }.into(), {
            let inherited = inner.current().properties.get("LINK_OPTIONS").filter(|_| !is_archive).cloned();
            list::join(inherited.into_iter().chain(options.many("LINK_OPTIONS")))
        }]);
    }
    call(inner, "set_target_properties", &[name, &"PROPERTIES".into()], properties)?;

    let libraries: Vec<Str> = match options.has("LINK_LIBRARIES") {
        true => options.many("LINK_LIBRARIES").iter().map(|library| library.trim_ascii().into()).collect(),
        false => inner.list("LINK_LIBRARIES"),
    };
    if options.has("LINK_LIBRARIES") {
        import_targets(inner, outer, &libraries)?;
    }
    call(inner, "target_link_libraries", &[name], libraries)
}

fn copy_flags(inner: &mut Interpreter, outer: &Interpreter, languages: &[Str]) {
    let configuration = Some(outer.value("CMAKE_TRY_COMPILE_CONFIGURATION").to_upper()).filter(|it| !it.is_empty());
    let configuration = configuration.unwrap_or("DEBUG".into());
    let mut copy = |variable: Str, addition: Option<&str>| {
        let addition = addition.map(|name| cat!(" ", inner.value(name))).unwrap_or_default();
        inner.set(&variable, cat!(outer.value(&variable), addition));
    };
    for language in languages {
        copy(cat!("CMAKE_", language, "_FLAGS"), Some("COMPILE_DEFINITIONS"));
        if outer.policies().is_new(66) {
            copy(cat!("CMAKE_", language, "_FLAGS_", configuration), None);
        }
        if outer.policies().is_new(210) {
            copy(cat!("CMAKE_", language, "_LINK_FLAGS"), None);
            copy(cat!("CMAKE_", language, "_LINK_FLAGS_", configuration), None);
        }
    }
    copy("CMAKE_EXE_LINKER_FLAGS".into(), Some("EXE_LINKER_FLAGS"));
}

/// Names and values of the properties that choose language standards.
fn standards(outer: &Interpreter, options: &Parsed, languages: &[Str]) -> Vec<Str> {
    let is_standard = |keyword: &Str| keyword.contains_str("_STANDARD") || keyword.ends_with(b"_EXTENSIONS");
    let honours_variables =
        outer.policies().is_new(67) || options.in_order().iter().any(|(keyword, _)| is_standard(keyword));
    let names = languages
        .iter()
        .flat_map(|language| ["_STANDARD", "_STANDARD_REQUIRED", "_EXTENSIONS"].map(|it| cat!(language, it)));
    let pair = |name: Str| {
        let given =
            options.in_order().iter().rfind(|(keyword, _)| **keyword == name).and_then(|(_, values)| values.first());
        let value = given.or(outer.get(cat!("CMAKE_", name)).filter(|_| honours_variables))?.clone();
        (!value.is_empty()).then_some([name, value])
    };
    names.filter_map(pair).flatten().collect()
}

/// Copies the imported targets that `libraries` name, and those that their properties name in turn.
fn import_targets(inner: &mut Interpreter, outer: &Interpreter, libraries: &[Str]) -> Result {
    let (model, mut names) = (outer.model(), IndexSet::<Str>::default());
    let mentioned = |text: &Str| -> Vec<Str> {
        // A single colon ends the name of a generator expression; a double one is part of a target's name.
        let words = text.replace("::", "\0");
        words.split(|byte| b";,<>:$ ".contains(byte)).map(|word| word.replace("\0", "::").into()).collect()
    };
    names.extend(libraries.iter().flat_map(mentioned));
    let mut next = 0;
    while let Some(name) = names.get_index(next).cloned() {
        next += 1;
        let Some(id) = outer.find_target(&name).filter(|&id| model.targets[id].is_imported) else { continue };
        let target = &model.targets[id];
        if libraries.contains(&name)
            && target.kind == TargetKind::Executable
            && !target.properties.is_on("ENABLE_EXPORTS")
        {
            bail!("\"{name}\" is an executable, so a check cannot link to it.");
        }
        if inner.find_target(&name).is_none() {
            adopt_imported(inner, &name, model, id);
        }
        names.extend(target.properties.sorted().into_iter().flat_map(|(_, property)| mentioned(property.value())));
    }
    Ok(())
}
