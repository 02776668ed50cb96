//! The `target_*` commands that take `PRIVATE`, `PUBLIC` and `INTERFACE` groups of values.

use kiln_base::{Str, cat, path};
use kiln_cmake_base::{Diagnostic, list};
use kiln_cmake_lang::{Interpreter, Keywords, Result, bail, usage};
use kiln_cmake_model::{Properties, TargetId, TargetKind};

use crate::{ProjectAccess, file_sets};

/// A call such as `target_include_directories(t SYSTEM BEFORE PUBLIC a b PRIVATE c)`.
struct Request<'a> {
    target: TargetId,
    modifiers: &'a [Str],
    groups: Vec<(&'a Str, &'a [Str])>,
}

impl<'a> Request<'a> {
    fn parse(
        interp: &Interpreter,
        arguments: &'a [Str],
        modifiers: &[&str],
        takes_sources: bool,
    ) -> Result<Request<'a>> {
        let [name, rest @ ..] = arguments else { return Err(usage("<target> PRIVATE|PUBLIC|INTERFACE <item>...")) };
        let id = interp.require_target(name)?;
        let parsed = Keywords { flags: "", single: "", multi: "PRIVATE PUBLIC INTERFACE" }.parse(rest);
        parsed.reject(parsed.leading.iter().filter(|word| !modifiers.iter().any(|modifier| *word == modifier)))?;
        if rest.is_empty() {
            bail!("The target must be followed by PRIVATE, PUBLIC or INTERFACE.");
        }
        let target = &interp.model().targets[id];
        for (scope, _) in parsed.in_order().iter().filter(|(_, values)| !values.is_empty()) {
            let only = match target.kind {
                TargetKind::Utility if takes_sources => "PRIVATE",
                TargetKind::Utility => bail!("\"{name}\" is a custom target, which compiles nothing."),
                TargetKind::InterfaceLibrary if !takes_sources => "INTERFACE",
                _ if target.is_imported => "INTERFACE",
                _ => continue,
            };
            if **scope != only {
                bail!("Only {only} items can be given to a target such as \"{name}\", not {scope} ones.");
            }
        }
        Ok(Request { target: id, modifiers: parsed.leading, groups: parsed.in_order().to_vec() })
    }

    fn has(&self, modifier: &str) -> bool {
        self.modifiers.iter().any(|word| *word == modifier)
    }

    /// Adds each group to `property`, to its `INTERFACE_` twin, or to both.
    fn apply(
        &self,
        interp: &mut Interpreter,
        property: &'static str,
        convert: impl Fn(&Interpreter, &Str) -> Str,
    ) -> Result {
        for &(scope, values) in &self.groups {
            let entry = list::join(values.iter().map(|value| convert(interp, value)));
            let own_is_before = self.has("BEFORE") && (property != "COMPILE_OPTIONS" || interp.policies().is_new(101));
            if *scope != "INTERFACE" {
                add(interp, self.target, Str::from_static(property), &entry, own_is_before);
            }
            if *scope != "PRIVATE" {
                add(interp, self.target, cat!("INTERFACE_", property), &entry, self.has("BEFORE"));
            }
        }
        Ok(())
    }
}

pub(crate) fn add(interp: &mut Interpreter, target: TargetId, property: Str, entry: &Str, is_before: bool) {
    let (origin, add) = (interp.trace(), if is_before { Properties::prepend } else { Properties::append });
    add(&mut interp.model_mut().targets[target].properties, property, entry, &origin);
}

fn unchanged(_: &Interpreter, value: &Str) -> Str {
    value.clone()
}

/// Under the current source directory, unless absolute or starting with a generator expression.
pub(crate) fn anchored(interp: &Interpreter, value: &Str) -> Str {
    if value.starts_with(b"$<") { value.clone() } else { path::join(&interp.directory().source_dir, value) }
}

pub(crate) fn without_dash_d(definition: &Str) -> Str {
    definition.slice(if definition.starts_with(b"-D") { 2.. } else { 0.. })
}

pub(crate) fn target_compile_definitions(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    Request::parse(interp, arguments, &[], false)?.apply(interp, "COMPILE_DEFINITIONS", |_, it| without_dash_d(it))
}

pub(crate) fn target_compile_options(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    Request::parse(interp, arguments, &["BEFORE"], false)?.apply(interp, "COMPILE_OPTIONS", unchanged)
}

pub(crate) fn target_link_options(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    Request::parse(interp, arguments, &["BEFORE"], false)?.apply(interp, "LINK_OPTIONS", unchanged)
}

pub(crate) fn target_link_directories(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let convert = |interp: &Interpreter, directory: &Str| anchored(interp, &path::tidy_slashes(directory));
    Request::parse(interp, arguments, &["BEFORE"], false)?.apply(interp, "LINK_DIRECTORIES", convert)
}

pub(crate) fn target_compile_features(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let request = Request::parse(interp, arguments, &[], false)?;
    let own = request.groups.iter().filter(|(scope, _)| **scope != "INTERFACE").flat_map(|(_, features)| *features);
    for feature in own.filter(|feature| !feature.contains(&b'$') && !feature.contains(&b'>')) {
        let language = Str::from(feature.split(|&byte| byte == b'_').next().unwrap_or_default()).to_upper();
        let available = interp.list(cat!("CMAKE_", language, "_COMPILE_FEATURES"));
        let is_known = crate::properties::known_features(&language).any(|known| known == feature);
        if !is_known || (interp.model().languages.contains_key(&language) && !available.contains(feature)) {
            let error = Diagnostic::error(format!("The compiler is not known to have the feature \"{feature}\"."));
            return Err(error.suggest(feature, available).into());
        }
    }
    request.apply(interp, "COMPILE_FEATURES", unchanged)
}

pub(crate) fn target_include_directories(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let request = Request::parse(interp, arguments, &["SYSTEM", "BEFORE", "AFTER"], false)?;
    for &(scope, values) in request.groups.iter().filter(|_| request.has("SYSTEM")) {
        let directories: Vec<Str> = values.iter().map(|value| anchored(interp, value)).collect();
        if *scope != "PRIVATE" {
            add(
                interp,
                request.target,
                "INTERFACE_SYSTEM_INCLUDE_DIRECTORIES".into(),
                &list::join(&directories),
                false,
            );
        }
        if *scope != "INTERFACE" {
            interp.model_mut().targets[request.target].system_includes.extend(directories);
        }
    }
    request.apply(interp, "INCLUDE_DIRECTORIES", anchored)
}

pub(crate) fn target_precompile_headers(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    if let [name, keyword, other] = arguments
        && *keyword == "REUSE_FROM"
    {
        return crate::Owner::Target(interp.require_target(name)?).set(
            interp,
            &"PRECOMPILE_HEADERS_REUSE_FROM".into(),
            Some(other),
        );
    }
    let convert = |interp: &Interpreter, header: &Str| match header.first() {
        Some(b'<' | b'"') => header.clone(),
        _ => anchored(interp, header),
    };
    Request::parse(interp, arguments, &[], false)?.apply(interp, "PRECOMPILE_HEADERS", convert)
}

pub(crate) fn target_sources(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let request = Request::parse(interp, arguments, &[], true)?;
    let is_at_home = interp.model().targets[request.target].directory == interp.project().current;
    for &(scope, sources) in &request.groups {
        if sources.first().is_some_and(|word| *word == "FILE_SET") {
            file_sets::add(interp, request.target, scope, sources)?;
            continue;
        }
        let written = list::join_slice(sources);
        let absolute = list::join(sources.iter().map(|source| anchored(interp, source)));
        let is_anchored = absolute != written
            && (!is_at_home || *scope != "PRIVATE")
            && interp.policy_or_warn(76, "relative sources are left relative to the target's directory.");
        if *scope != "INTERFACE" {
            add(
                interp,
                request.target,
                "SOURCES".into(),
                if is_anchored && !is_at_home { &absolute } else { &written },
                false,
            );
        }
        if *scope != "PRIVATE" {
            add(
                interp,
                request.target,
                "INTERFACE_SOURCES".into(),
                if is_anchored { &absolute } else { &written },
                false,
            );
        }
    }
    Ok(())
}
