//! `set`, `unset`, `option` and `mark_as_advanced`.

use kiln_base::Str;
use kiln_cmake_base::{list, truth};
use kiln_os::environment;

use crate::watch::Access;
use crate::{CacheKind, Interpreter, Key, Keywords, Result, bail, usage};

/// The name inside `ENV{…}` or `CACHE{…}`.
fn braced<'a>(name: &'a [u8], opening: &str) -> Option<&'a [u8]> {
    name.strip_suffix(b"}")?.strip_prefix(opening.as_bytes()).filter(|name| !name.is_empty())
}

pub(super) fn set(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [name, values @ ..] = arguments else { return Err(usage("set(<variable> <value>...)")) };
    if let Some(name) = braced(name, "ENV{") {
        return set_environment(interp, name, values);
    }
    if let Some(name) = braced(name, "CACHE{") {
        return set_cache_with_keywords(interp, name, values);
    }
    if matches!(&name[..], b"CMAKE_WARN_DEPRECATED" | b"CMAKE_ERROR_DEPRECATED")
        && !values.iter().any(|it| *it == "CACHE")
    {
        interp.policy_or_warn(218, format!("{name} still has an effect; use cmake_diagnostic() instead."));
    }
    match values {
        [] => interp.unset(name),
        [values @ .., last] if *last == "PARENT_SCOPE" => {
            set_in_parent(interp, name, (!values.is_empty()).then(|| list::join_slice(values)));
        }
        [values @ .., cache, kind, help, force] if *cache == "CACHE" && *force == "FORCE" => {
            set_cache(interp, name, values, Some(kind), help, true);
        }
        [.., last] if *last == "CACHE" => bail!("CACHE must be followed by a type and a description."),
        [.., cache, _] if *cache == "CACHE" => bail!("CACHE must be followed by a type and a description."),
        [values @ .., cache, kind, help] if *cache == "CACHE" => {
            set_cache(interp, name, values, Some(kind), help, false)
        }
        [_, _, _, .., last] if *last == "FORCE" => bail!("FORCE must follow CACHE, a type and a description."),
        _ => interp.set(name, list::join_slice(values)),
    }
    Ok(())
}

fn set_environment(interp: &Interpreter, name: &[u8], values: &[Str]) -> Result {
    match values.first().filter(|value| !value.is_empty()) {
        Some(value) => environment::set(name, Some(value))?,
        None if environment::get(name).is_some() => environment::set(name, Some(b""))?,
        None => {}
    }
    if let Some(extra) = values.get(1) {
        interp.warn(format!("An environment variable takes one value; \"{extra}\" and what follows are ignored."));
    }
    Ok(())
}

fn set_in_parent(interp: &mut Interpreter, name: &Str, value: Option<Str>) {
    let key = name.intern();
    interp.notice(key, Access::Modified, value.as_ref());
    if interp.variables.set_in_parent(key, value) {
        interp.note_setting(key, interp.variables.depth() - 1);
    } else {
        interp.warn(format!("Cannot set \"{name}\" in the parent scope: this scope has none."));
    }
}

fn set_cache_with_keywords(interp: &mut Interpreter, name: &[u8], arguments: &[Str]) -> Result {
    let Some(split) = arguments.iter().position(|word| *word == "VALUE") else {
        return Err(usage("set(CACHE{<variable>} [TYPE <type>] [HELP <text>...] [FORCE] VALUE <value>...)"));
    };
    let parsed = Keywords { flags: "FORCE", single: "TYPE", multi: "HELP" }.parse_strictly(&arguments[..split])?;
    if let Some(kind) = parsed.one("TYPE").filter(|kind| CacheKind::parse(kind).is_none()) {
        bail!("\"{kind}\" is not a type of cache entry.");
    }
    let kept = interp.cache.entry(name).filter(|_| !parsed.has("HELP")).map(|entry| entry.help.clone());
    let help = kept.unwrap_or_else(|| parsed.many("HELP").concat().into());
    set_cache(interp, name, &arguments[split + 1..], parsed.one("TYPE"), &help, parsed.has("FORCE"));
    Ok(())
}

fn set_cache(interp: &mut Interpreter, name: &[u8], values: &[Str], kind: Option<&Str>, help: &Str, force: bool) {
    let name = name.intern();
    let declared = interp.cache.entry(name).inspect(|entry| entry.used.set(true)).map(|entry| entry.kind);
    let declared = declared.filter(|kind| *kind != CacheKind::Uninitialized);
    let kind = match kind {
        None => declared.unwrap_or(CacheKind::String),
        Some(kind) => CacheKind::parse(kind).unwrap_or_else(|| {
            interp.warn(format!("\"{kind}\" is not a type of cache entry; STRING is used instead."));
            CacheKind::String
        }),
    };
    let force = force || kind == CacheKind::Internal;
    if force || declared.is_none() {
        interp.declare_cache(name, list::join_slice(values), kind, help, force);
    } else {
        interp.note_offer(name, &list::join_slice(values), false);
    }
}

pub(super) fn unset(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    match arguments {
        [name] | [name, _] if let Some(name) = braced(name, "ENV{") => environment::set(name, None)?,
        [name] if let Some(name) = braced(name, "CACHE{") => drop(interp.cache.remove(name)),
        [name] => interp.unset(name),
        [name, scope] if *scope == "CACHE" => drop(interp.cache.remove(name)),
        [name, scope] if *scope == "PARENT_SCOPE" => set_in_parent(interp, name, None),
        _ => return Err(usage("unset(<variable> [CACHE | PARENT_SCOPE])")),
    }
    Ok(())
}

pub(super) fn option(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let (name, help, is_on) = match arguments {
        [name, help] => (name, help, false),
        [name, help, value] => (name, help, truth::is_on(value)),
        _ => return Err(usage("option(<variable> <description> [<value>])")),
    };
    let default = Str::from_static(if is_on { "ON" } else { "OFF" });
    let (key, is_normal) = (name.intern(), interp.variables.get(name.intern()).is_some());
    if is_normal && interp.policies().is_new(77) {
        return Ok(());
    }
    if let Some(entry) = interp.cache.entry_mut(key).filter(|entry| entry.kind != CacheKind::Uninitialized) {
        entry.help = help.clone();
        entry.used.set(true);
        if truth::is_off(&entry.value) == is_on {
            interp.note_offer(key, &default, false);
        }
        return Ok(());
    }
    interp.declare_cache(key, default, CacheKind::Bool, help, false);
    if is_normal {
        interp.variables.set(key, None);
        interp.policy_or_warn(77, format!("option() removes the normal variable \"{name}\"."));
    }
    Ok(())
}

pub(super) fn mark_as_advanced(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let (forced, names) = match arguments {
        [] => return Err(usage("mark_as_advanced([CLEAR | FORCE] <variable>...)")),
        [mode, names @ ..] if *mode == "CLEAR" || *mode == "FORCE" => (Some(*mode == "FORCE"), names),
        names => (None, names),
    };
    for name in names {
        if interp.cache.entry(name).is_none() && !interp.policies().is_new(102) {
            interp.cache.set(name, Str::EMPTY, CacheKind::Uninitialized, Str::EMPTY);
        }
        if let Some(entry) = interp.cache.entry_mut(name).filter(|entry| forced.is_some() || entry.advanced.is_none()) {
            entry.advanced = Some(truth::digit(forced.unwrap_or(true)));
        }
    }
    Ok(())
}
