//! `target_link_libraries` and `link_libraries`.

use kiln_base::{ByteSlice, Id, Str, cat};
use kiln_cmake_base::{Diagnostic, list};
use kiln_cmake_lang::{Interpreter, Result, bail, usage};
use kiln_cmake_model::{LinkSignature, TargetId, TargetKind};

use crate::{ProjectAccess, directory_flags};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Private,
    Public,
    Interface,
}

/// An item, made conditional on the configuration if `debug` or `optimized` stood before it.
fn for_configuration(interp: &Interpreter, item: Str, keyword: Option<&Str>) -> Str {
    let Some(keyword) = keyword.filter(|keyword| **keyword != "general") else { return item };
    let configurations = interp.model().properties.get("DEBUG_CONFIGURATIONS").map_or("DEBUG".into(), Str::to_upper);
    let is_debug = cat!("$<CONFIG:", kiln_base::join(list::items(&configurations), ","), ">");
    if *keyword == "debug" { cat!("$<", is_debug, ":", item, ">") } else { cat!("$<$<NOT:", is_debug, ">:", item, ">") }
}

/// The items, with configuration keywords applied and unquoted generator expressions put back together.
fn items(interp: &Interpreter, words: &[Str]) -> Result<Vec<Str>> {
    let (mut items, mut keyword, mut start, mut open) = (Vec::with_capacity(words.len()), None, 0, 0_usize);
    for (index, word) in words.iter().enumerate() {
        if open == 0 && matches!(&**word, b"debug" | b"optimized" | b"general") {
            if keyword.replace(word).is_some() {
                interp.warn(format!("\"{word}\" follows another such keyword, which is ignored."));
            }
            start = index + 1;
            continue;
        }
        if open > 0 || word.contains(&b'$') {
            open = (open + word.find_iter("$<").count()).saturating_sub(word.find_iter(">").count());
        }
        if open == 0 || index + 1 == words.len() {
            let item = list::join_slice(&words[start..=index]);
            items.extend((!item.is_empty()).then(|| for_configuration(interp, item, keyword.take())));
            start = index + 1;
        }
    }
    match keyword {
        Some(keyword) => bail!("\"{keyword}\" must be followed by a library."),
        None => Ok(items),
    }
}

fn keyword(word: &[u8]) -> Option<(Scope, LinkSignature)> {
    Some(match word {
        b"PRIVATE" => (Scope::Private, LinkSignature::Keyword),
        b"PUBLIC" => (Scope::Public, LinkSignature::Keyword),
        b"INTERFACE" => (Scope::Interface, LinkSignature::Keyword),
        b"LINK_PRIVATE" => (Scope::Private, LinkSignature::Plain),
        b"LINK_PUBLIC" => (Scope::Public, LinkSignature::Plain),
        b"LINK_INTERFACE_LIBRARIES" => (Scope::Interface, LinkSignature::Plain),
        _ => return None,
    })
}

pub(crate) fn target_link_libraries(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [name, words @ ..] = arguments else { return Err(usage("target_link_libraries(<target> <item>...)")) };
    let id = interp.require_target(name).map_err(kiln_cmake_lang::Stop::fatal)?;
    if interp.model().targets[id].kind == TargetKind::Utility {
        bail!("\"{name}\" is a custom target, which links nothing.");
    }
    let opening = words.first().and_then(|word| keyword(word));
    for group in words.chunk_by(|_, next| keyword(next).is_none()) {
        let (scope, signature, words) = match (keyword(&group[0]), opening) {
            (None, _) => (Scope::Public, LinkSignature::Plain, group),
            (Some((scope, signature)), Some((_, first))) if signature == first => (scope, signature, &group[1..]),
            _ => bail!("{} must come right after the target, or after items under a keyword of its kind.", group[0]),
        };
        let items = items(interp, words)?;
        if !items.is_empty() {
            check(interp, id, scope, signature, &items)?;
            link(interp, id, scope, &items);
        }
    }
    Ok(())
}

fn check(interp: &mut Interpreter, id: TargetId, scope: Scope, signature: LinkSignature, items: &[Str]) -> Result {
    let target = &interp.model().targets[id];
    let name = &target.name;
    if (target.is_imported || target.kind == TargetKind::InterfaceLibrary)
        && (scope, signature) != (Scope::Interface, LinkSignature::Keyword)
    {
        bail!("\"{name}\" is not linked here, so it takes only INTERFACE items.");
    }
    if let Some((_, earlier)) = target.link_signature.as_ref().filter(|(earlier, _)| *earlier != signature) {
        let error =
            Diagnostic::error(format!("Calls for \"{name}\" must all use PRIVATE, PUBLIC or INTERFACE, or none may."));
        let place = earlier.sites().next().map(|site| format!("{}:{}", site.source.path, site.line));
        return Err(error.hint(format!("the other form was used at {}", place.unwrap_or_default())).into());
    }
    if scope != Scope::Interface {
        if target.directory != interp.project().current && !interp.policies().is_new(79) {
            let error =
                Diagnostic::error(format!("\"{name}\" is built in another directory, so it cannot link more here."));
            return Err(error.hint("this is allowed with cmake_policy(SET CMP0079 NEW)").into());
        }
        for library in items.iter().filter_map(|item| interp.find_target(item)).map(|id| &interp.model().targets[id]) {
            let is_linkable = match library.kind {
                TargetKind::Executable => library.properties.is_on("ENABLE_EXPORTS"),
                kind => !matches!(kind, TargetKind::ModuleLibrary | TargetKind::Utility),
            };
            if !is_linkable {
                bail!("\"{}\" has the type {}, which nothing can link to.", library.name, library.kind.name());
            }
        }
    }
    let origin = interp.trace();
    interp.model_mut().targets[id].link_signature.get_or_insert((signature, origin));
    Ok(())
}

fn link(interp: &mut Interpreter, id: TargetId, scope: Scope, items: &[Str]) {
    let (origin, here, looks_up_here) = (interp.trace(), interp.project().current, interp.policies().is_new(79));
    let target = &mut interp.model_mut().targets[id];
    let is_archive = matches!(target.kind, TargetKind::StaticLibrary | TargetKind::ObjectLibrary);
    let marks =
        (looks_up_here && target.directory != here).then(|| [format!("::@({})", here.index()).into(), "::@".into()]);
    let mut add = |property: &'static str, items: &mut dyn Iterator<Item = Str>| {
        let (opening, closing) = marks.clone().map(|[opening, closing]| (opening, closing)).unzip();
        for item in opening.into_iter().chain(items).chain(closing) {
            target.properties.append(Str::from_static(property), &item, &origin);
        }
    };
    if scope != Scope::Interface {
        add("LINK_LIBRARIES", &mut items.iter().cloned());
    }
    if scope != Scope::Private {
        add("INTERFACE_LINK_LIBRARIES", &mut items.iter().cloned());
    } else if is_archive {
        add("INTERFACE_LINK_LIBRARIES", &mut items.iter().map(|item| cat!("$<LINK_ONLY:", item, ">")));
    }
}

pub(crate) fn link_libraries(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    directory_flags::discourage(interp, "target_link_libraries");
    let (entry, origin) = (list::join(items(interp, arguments)?), interp.trace());
    interp.current_mut().properties.append("LINK_LIBRARIES", &entry, &origin);
    Ok(())
}

/// Gives a new target what `link_libraries` named.
pub(crate) fn link_directory_libraries(interp: &mut Interpreter, id: TargetId) {
    let Some(libraries) = interp.current().properties.get("LINK_LIBRARIES").cloned() else { return };
    if interp.model().targets[id].kind != TargetKind::InterfaceLibrary {
        link(interp, id, Scope::Public, &[libraries]);
    }
}
