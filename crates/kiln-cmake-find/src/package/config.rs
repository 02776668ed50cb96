//! Finding a package by its configuration file, loading it, and saying why that failed.

use kiln_base::{Str, join, path};
use kiln_cmake_base::{Diagnostic, list, truth};
use kiln_cmake_lang::{CacheKind, Interpreter, Key, Result, Stop, bail};

use super::request::{Request, version_parts};
use super::search::Search;
use crate::places;
use crate::result::ResultVariable;

/// The variable that holds the directory of the configuration file.
pub(super) fn directory_variable(request: &Request) -> ResultVariable {
    ResultVariable {
        name: request.variable("_DIR").intern(),
        kind: CacheKind::Path,
        help: format!("The directory containing a CMake configuration file for {}.", request.name).into(),
        is_cached: true,
    }
}

pub(super) fn locate(interp: &mut Interpreter, request: &Request, search: &mut Search) -> Result<Option<Str>> {
    let variable = directory_variable(request);
    let known = interp.value(variable.name);
    let mut file = None;
    if !truth::is_off(&known) {
        file = search.in_directory(interp, &interp.source_path(&known))?;
    }
    if file.is_none() {
        file = search.everywhere(interp)?;
        variable.store(interp, file.as_ref().map(|file| path::parent(file).into()), true);
    }
    if places::is_explaining(interp) {
        places::explain(interp, request.name, &search.tried, file.as_ref());
    }
    Ok(file)
}

/// Runs the file that was located, if any, and sets the variables that say how it went.
pub(super) fn load(interp: &mut Interpreter, request: &Request, search: &Search, file: Option<Str>) -> Result {
    let (found_variable, reason_variable) = (request.variable("_FOUND"), request.variable("_NOT_FOUND_MESSAGE"));
    let is_denied = |interp: &Interpreter| interp.get(&found_variable).is_some_and(|value| !truth::is_on(value));
    let mut outcome = Ok(());
    if let Some(file) = &file {
        if is_denied(interp) {
            interp.unset(&found_variable);
        }
        interp.unset(&reason_variable);
        let version = search.considered.last().and_then(|(_, version)| version.clone()).unwrap_or_default();
        for (name, value) in version_parts(&request.variable("_VERSION"), &version) {
            interp.assign(name, Some(value).filter(|value| !value.is_empty()));
        }
        outcome = super::run_package_file(interp, request, file);
    } else if let Some(cps) = search.cps_file(interp) {
        bail!("{cps} is in the Common Package Specification, which kiln does not read.");
    }
    let is_found = file.is_some() && outcome.is_ok() && !is_denied(interp);
    interp.set(&found_variable, truth::digit(is_found));
    interp.assign(request.variable("_CONFIG"), file.clone().filter(|_| is_found));
    interp.set(request.variable("_CONSIDERED_CONFIGS"), list::join(search.considered.keys()));
    let versions = search.considered.values().map(|version| version.clone().unwrap_or_else(|| "unknown".into()));
    interp.set(request.variable("_CONSIDERED_VERSIONS"), list::join(versions));
    outcome?;
    if is_found {
        return Ok(());
    }
    let is_terse = !request.allows_module && search.considered.is_empty();
    if !request.is_required && (request.is_quiet() || is_terse || request.parsed.has("OPTIONAL")) {
        if !request.is_quiet() {
            interp.status(format!("Could NOT find {0} (missing: {0}_DIR)", request.name));
        }
        return Ok(());
    }
    let name = request.name;
    let problem = match file {
        Some(file) => format!("{file} says that {name} cannot be used.\n{}", interp.value(&reason_variable)),
        None => absence(request, search),
    };
    let hint = format!(
        "add its installation prefix to CMAKE_PREFIX_PATH or set {name}_DIR; --debug-find-pkg={name} lists the places tried"
    );
    if request.is_required {
        return Err(Stop::from(Diagnostic::error(problem.trim_end()).hint(hint)).fatal());
    }
    interp.report(Diagnostic::warning(problem.trim_end()).hint(hint));
    Ok(())
}

fn absence(request: &Request, search: &Search) -> String {
    let (name, version) = (request.name, &request.version.text);
    if search.considered.is_empty() {
        let module = if request.allows_module {
            format!("Find{name}.cmake on CMAKE_MODULE_PATH, and no ")
        } else {
            String::new()
        };
        return format!("Could not find the package {name}: there is no {module}{}.", join(&search.file_names, " or "));
    }
    let wanted = if version.is_empty() { "this build".into() } else { format!("the request for version {version}") };
    let mut text = format!("Could not find a package {name} that suits {wanted}. These do not:\n");
    for (file, version) in &search.considered {
        text += &format!("  {file}, version: {}\n", version.clone().unwrap_or_else(|| "unknown".into()));
    }
    text
}
