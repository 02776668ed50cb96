//! `project`.

use kiln_base::{ByteSlice, Str, cat, path};
use kiln_cmake_base::version;
use kiln_cmake_lang::{CacheKind, FileScope, Interpreter, Keywords, Result, abort, usage};
use kiln_cmake_model::Model;

use crate::{ProjectAccess, languages};

const KEYWORDS: Keywords =
    Keywords { flags: "", single: "VERSION COMPAT_VERSION SPDX_LICENSE DESCRIPTION HOMEPAGE_URL", multi: "LANGUAGES" };
const VERSION_PARTS: [&str; 4] = ["VERSION_MAJOR", "VERSION_MINOR", "VERSION_PATCH", "VERSION_TWEAK"];
const COMPUTED: &str = "Set by project()";

pub(crate) fn project(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    if interp.project().current == Model::root_id() && interp.get("CMAKE_MINIMUM_REQUIRED_VERSION").is_none() {
        interp.warn("cmake_minimum_required() should come before project(), whose behaviour it affects.");
    }
    declare(interp, arguments)
}

pub(crate) fn declare(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [name, rest @ ..] = arguments else { return Err(usage("project(<name> ...)")) };
    let parsed = KEYWORDS.parse(rest);
    for (keyword, values) in parsed.in_order() {
        if parsed.in_order().iter().filter(|(other, _)| other == keyword).count() > 1 {
            abort!("{keyword} is given more than once.");
        } else if values.is_empty() && **keyword != "LANGUAGES" {
            interp.report(kiln_cmake_base::Diagnostic::warning(format!("{keyword} has no value and is ignored.")));
        }
    }
    let mut languages: Vec<Str> = parsed.unparsed().cloned().chain(parsed.many("LANGUAGES")).collect();
    if !parsed.has("LANGUAGES") && !parsed.in_order().is_empty() && !languages.is_empty() {
        abort!("With VERSION, DESCRIPTION and their like, languages must follow the keyword LANGUAGES.");
    }
    if languages.is_empty() && !parsed.has("LANGUAGES") {
        languages = vec!["C".into(), "CXX".into()];
    }

    include_each(interp, "CMAKE_PROJECT_INCLUDE_BEFORE".into())?;
    include_each(interp, cat!("CMAKE_PROJECT_", name, "_INCLUDE_BEFORE"))?;
    name_directory(interp, name);
    match parsed.one("VERSION") {
        Some(text) => {
            let parts = version_parts(interp, text)?;
            describe(interp, name, "VERSION", kiln_base::join(&parts, "."));
            for (index, field) in VERSION_PARTS.into_iter().enumerate() {
                describe(interp, name, field, parts.get(index).cloned().unwrap_or_default());
            }
        }
        None if parsed.has("COMPAT_VERSION") => abort!("COMPAT_VERSION needs a VERSION."),
        None => ["VERSION"].iter().chain(&VERSION_PARTS).for_each(|field| clear(interp, name, field)),
    }
    if let Some(oldest) = parsed.one("COMPAT_VERSION") {
        version_parts(interp, oldest)?;
        if version::compare(oldest, &interp.value("PROJECT_VERSION")).is_gt() {
            abort!("COMPAT_VERSION cannot be later than VERSION.");
        }
    }
    for field in ["COMPAT_VERSION", "SPDX_LICENSE", "DESCRIPTION", "HOMEPAGE_URL"] {
        describe(interp, name, field, parsed.one(field).cloned().unwrap_or_default());
    }
    languages::enable(interp, &languages, false)?;
    include_each(interp, "CMAKE_PROJECT_INCLUDE".into())?;
    include_each(interp, cat!("CMAKE_PROJECT_", name, "_INCLUDE"))
}

fn name_directory(interp: &mut Interpreter, name: &Str) {
    let is_top = interp.project().current == Model::root_id();
    let directory = interp.current_mut();
    directory.project_name = name.clone();
    let facts = [
        ("SOURCE_DIR", directory.source_dir.clone()),
        ("BINARY_DIR", directory.binary_dir.clone()),
        ("IS_TOP_LEVEL", if is_top { "ON" } else { "OFF" }.into()),
    ];
    for (field, value) in facts {
        let variable = cat!(name, "_", field);
        let is_normal =
            interp.policies().is_new(180) || interp.variables.get(kiln_cmake_lang::Name::new(&variable)).is_some();
        interp.cache.set(&variable, &value, CacheKind::Static, COMPUTED);
        interp.assign(variable, is_normal.then(|| value.clone()));
        interp.set(cat!("PROJECT_", field), value);
    }
    interp.set("PROJECT_NAME", name);
    set_top_level(interp, "NAME", name.clone());
}

fn set_top_level(interp: &mut Interpreter, field: &str, value: Str) {
    let variable = cat!("CMAKE_PROJECT_", field);
    if interp.project().current == Model::root_id() || interp.get(&variable).is_none() {
        interp.unset(&variable);
        interp.cache.set(variable, value, CacheKind::Static, COMPUTED);
    }
}

fn describe(interp: &mut Interpreter, name: &Str, field: &str, value: Str) {
    interp.set(cat!("PROJECT_", field), &value);
    interp.set(cat!(name, "_", field), &value);
    set_top_level(interp, field, value);
}

/// Empties what an earlier or enclosing project said.
fn clear(interp: &mut Interpreter, name: &Str, field: &str) {
    let top = (interp.project().current == Model::root_id()).then(|| Str::from("CMAKE_PROJECT"));
    for variable in ["PROJECT".into(), name.clone()].into_iter().chain(top).map(|stem| cat!(stem, "_", field)) {
        if !interp.value(&variable).is_empty() {
            interp.set(variable, Str::EMPTY);
        }
    }
}

fn version_parts(interp: &Interpreter, text: &Str) -> Result<Vec<Str>> {
    let parts: Vec<&[u8]> = text.split_str(".").filter(|_| !text.is_empty()).collect();
    if parts.len() > 4 || parts.iter().any(|part| part.is_empty() || !part.iter().all(u8::is_ascii_digit)) {
        abort!("\"{text}\" is not a version: it must be one to four numbers with dots between them.");
    }
    Ok(match interp.policies().is_new(96) {
        true => parts.into_iter().map(Str::from).collect(),
        false => version::components(text).into_iter().map(Str::display).collect(),
    })
}

/// Includes the files and modules that a variable lists.
pub(crate) fn include_each(interp: &mut Interpreter, variable: Str) -> Result {
    for name in interp.list(&variable) {
        let is_module = !path::is_absolute(&name) && !name.ends_with(b".cmake");
        let module = if is_module { interp.find_module(&cat!(name, ".cmake"))? } else { None };
        let file = interp.source_path(module.as_ref().unwrap_or(&name));
        if !file.as_path().is_file() {
            abort!("{variable} names \"{name}\", which is no file or module.");
        }
        interp.run_file(&file, FileScope::SHARED)?;
    }
    Ok(())
}
