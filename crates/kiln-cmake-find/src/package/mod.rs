//! `find_package`: choosing between a provider, a redirect, a find module and a configuration file.

mod config;
mod layout;
mod request;
mod search;

use kiln_base::{Str, cat, path};
use kiln_cmake_base::{Diagnostic, list, truth};
use kiln_cmake_lang::{FileScope, Interpreter, Result, Stop, bail, usage};
use kiln_cmake_project::ProjectAccess;

use crate::places;
use request::{Definitions, Request};
use search::Search;

/// Find modules that a policy takes away.
const REMOVED_MODULES: [(&str, u16); 8] = [
    ("Qt", 84),
    ("Dart", 145),
    ("CUDA", 146),
    ("PythonInterp", 148),
    ("PythonLibs", 148),
    ("Boost", 167),
    ("GCCXML", 188),
    ("CABLE", 191),
];

pub(crate) fn find_package(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [name, words @ ..] = arguments else { return Err(usage("find_package(<name> [<version>] [REQUIRED] ...)")) };
    let mut request = Request::parse(interp, name, words)?;
    let unwinds = request.parsed.has("UNWIND_INCLUDE");
    if interp.is_unwinding || (unwinds && interp.project().searches.package_roots.is_empty()) {
        bail!("UNWIND_INCLUDE is for a package's own files, and nothing can be found once it has failed.");
    }
    let is_forced = interp.is_on(cat!("CMAKE_REQUIRE_FIND_PACKAGE_", name));
    if is_forced && request.parsed.has("OPTIONAL") {
        interp.report(Diagnostic::warning(format!("CMAKE_REQUIRE_FIND_PACKAGE_{name} overrides OPTIONAL.")));
    }
    request.is_required |= is_forced;
    if interp.is_on(cat!("CMAKE_DISABLE_FIND_PACKAGE_", name)) {
        if request.is_required {
            bail!("{name} is required, but CMAKE_DISABLE_FIND_PACKAGE_{name} is on.");
        }
        return Ok(());
    }
    let provider = interp.project().dependency_provider.clone().filter(|provider| provider.finds_packages);
    if let Some(provider) = provider.filter(|_| !request.parsed.has("BYPASS_PROVIDER")) {
        let required = Vec::from_iter((is_forced && !request.parsed.has("REQUIRED")).then(|| Str::from("REQUIRED")));
        interp.call(&provider.command, &[&["FIND_PACKAGE".into()], arguments, &required].concat())?;
        if interp.is_on(request.variable("_FOUND")) {
            record(interp, &request);
            return Ok(());
        }
    }

    let roots = package_roots(interp, name);
    let searches = &mut interp.project_mut().searches;
    let was_explaining = searches.explains_all;
    searches.explains_all |= searches.explained_packages.contains(name);
    searches.package_roots.push(roots);
    let outcome = with_variables(interp, request.definitions(), |interp| find(interp, &request));
    let searches = &mut interp.project_mut().searches;
    searches.package_roots.pop();
    searches.explains_all = was_explaining;
    record(interp, &request);
    outcome?;
    if unwinds && !interp.is_on(request.variable("_FOUND")) {
        interp.is_unwinding = true;
        return Err(Stop::Return);
    }
    Ok(())
}

fn find(interp: &mut Interpreter, request: &Request) -> Result {
    let redirects = interp.value("CMAKE_FIND_PACKAGE_REDIRECTS_DIR");
    let is_redirected =
        |name: &Str| search::file_names(name).iter().any(|it| path::join(&redirects, it).as_path().exists());
    if let Some(name) = request.names().into_iter().find(|name| !redirects.is_empty() && is_redirected(name)) {
        config::directory_variable(request).store(interp, Some(redirects), true);
        let mut search = Search::new(interp, request, vec![name.clone()]);
        search.file_names = search::file_names(&name).into();
        let file = config::locate(interp, request, &mut search)?;
        return config::load(interp, request, &search, file);
    }
    let allows_config = !request.parsed.has("MODULE");
    let mut search = Search::new(interp, request, request.names());
    if allows_config && request.allows_module && interp.is_on("CMAKE_FIND_PACKAGE_PREFER_CONFIG") {
        let file = config::locate(interp, request, &mut search)?;
        if file.is_none() && run_module(interp, request)? {
            return Ok(());
        }
        return config::load(interp, request, &search, file);
    }
    if request.allows_module && run_module(interp, request)? {
        return Ok(());
    }
    let missing = || format!("There is no Find{}.cmake on CMAKE_MODULE_PATH.", request.name);
    if !allows_config {
        interp.set(request.variable("_FOUND"), truth::digit(false));
        if request.is_required {
            return Err(Stop::from(missing()).fatal());
        } else if !request.is_quiet() && !request.parsed.has("OPTIONAL") {
            interp.report(Diagnostic::warning(missing()));
            interp.warn("A project that asks for MODULE must supply the find module.");
        }
        return Ok(());
    }
    if request.allows_module && interp.is_on("CMAKE_FIND_PACKAGE_WARN_NO_MODULE") {
        interp.warn(missing() + " Say CONFIG to look for a configuration file alone.");
    }
    let file = config::locate(interp, request, &mut search)?;
    config::load(interp, request, &search, file)
}

/// False when the package has no find module.
fn run_module(interp: &mut Interpreter, request: &Request) -> Result<bool> {
    let name = request.name;
    let Some(file) = interp.find_module(&cat!("Find", name, ".cmake"))? else { return Ok(false) };
    if let Some(&(_, policy)) = REMOVED_MODULES.iter().find(|(module, _)| name == module)
        && path::strip_directory(&file, &interp.module_root()?).is_some()
        && interp.policy_or_warn(policy, format_args!("The module Find{name} is used, which is being removed."))
    {
        return Ok(false);
    }
    if places::is_explaining(interp) {
        places::explain(interp, name, &[], Some(&file));
    }
    let marker = vec![(request.variable("_FIND_MODULE"), truth::digit(true))];
    with_variables(interp, marker, |interp| run_package_file(interp, request, &file))?;
    Ok(true)
}

fn run_package_file(interp: &mut Interpreter, request: &Request, file: &Str) -> Result {
    let is_global = request.parsed.has("GLOBAL") || interp.is_on("CMAKE_FIND_PACKAGE_TARGETS_GLOBAL");
    let was_global = interp.project().imports_are_global;
    interp.project_mut().imports_are_global |= is_global;
    let outcome = interp.run_file(file, FileScope { policies: !request.parsed.has("NO_POLICY_SCOPE"), warnings: true });
    interp.project_mut().imports_are_global = was_global;
    if std::mem::take(&mut interp.is_unwinding) {
        interp.set(request.variable("_FOUND"), truth::word(false));
    }
    outcome
}

/// Runs `body` with some variables set, and then puts back what they held.
fn with_variables(interp: &mut Interpreter, new: Definitions, body: impl FnOnce(&mut Interpreter) -> Result) -> Result {
    let old: Vec<_> = new.iter().map(|(name, _)| (name.clone(), interp.get(name).cloned())).collect();
    new.into_iter().for_each(|(name, value)| interp.set(name, value));
    let outcome = body(interp);
    old.into_iter().for_each(|(name, value)| interp.assign(name, value));
    outcome
}

/// The prefixes from `<name>_ROOT` and `<NAME>_ROOT`, as variables and in the environment.
fn package_roots(interp: &mut Interpreter, name: &Str) -> Vec<Str> {
    let read = |name: &Str| {
        let variable = cat!(name, "_ROOT");
        [interp.list(&variable), places::from_environment(&variable)]
    };
    let (mut exact, mut upper) = (read(name), read(&name.to_upper()));
    // Roots that both spellings give make no difference to warn about.
    upper.iter_mut().zip(&exact).filter(|(upper, exact)| upper == exact).for_each(|(upper, _)| upper.clear());
    for (roots, policy, name) in [(&mut exact, 74, name.clone()), (&mut upper, 144, name.to_upper())] {
        let is_set = roots.iter().any(|roots| !roots.is_empty());
        if is_set && !interp.policy_or_warn(policy, format_args!("{name}_ROOT is set, but ignored.")) {
            *roots = Default::default();
        }
    }
    if !interp.policies().is_new(74) {
        return Vec::new();
    }
    exact.into_iter().zip(upper).flat_map(|(exact, upper)| [exact, upper].concat()).collect()
}

/// Keeps the global properties that the `FeatureSummary` module reads.
fn record(interp: &mut Interpreter, request: &Request) {
    let (name, origin) = (request.name, interp.trace());
    let is_found = interp.is_on(request.variable("_FOUND")) || interp.is_on(cat!(name.to_upper(), "_FOUND"));
    let properties = &mut interp.model_mut().properties;
    for (property, belongs) in [("PACKAGES_FOUND", is_found), ("PACKAGES_NOT_FOUND", !is_found)] {
        let old = properties.get(property).cloned().unwrap_or_default();
        let others = list::split(&old).filter(|other| other != name);
        properties.set(property, list::join(others.chain(belongs.then(|| name.clone()))), &origin);
    }
    let version = &request.version;
    let wanted = match &version.highest {
        None if !version.text.is_empty() => cat!(if request.is_exact { "== " } else { ">= " }, version.text),
        _ => version.text.clone(),
    };
    let mut set = |fact: &str, value: Str| properties.set(cat!("_CMAKE_", name, fact), value, &origin);
    set("_TRANSITIVE_DEPENDENCY", "False".into());
    set("_QUIET", truth::word(request.is_quiet()));
    set("_REQUIRED_VERSION", wanted);
    if request.is_required {
        set("_TYPE", "REQUIRED".into());
    }
}
