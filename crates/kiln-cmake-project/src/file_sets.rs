//! `target_sources(FILE_SET)`.

use kiln_base::{Str, cat};
use kiln_cmake_base::list;
use kiln_cmake_lang::{Interpreter, Keywords, Result, bail};
use kiln_cmake_model::{FileSet, Properties, TargetId, TargetKind};

use crate::ProjectAccess;
use crate::usage::{self, anchored};

/// Each type, and the property that lists a target's sets of it.
const KINDS: [(&str, &str); 3] =
    [("HEADERS", "HEADER_SETS"), ("SOURCES", "SOURCE_SETS"), ("CXX_MODULES", "CXX_MODULE_SETS")];

/// Whether a property lists file sets, and so is empty rather than unset when there are none.
pub(crate) fn is_listing(property: &[u8]) -> bool {
    KINDS.iter().any(|(_, listing)| listing.as_bytes() == property.strip_prefix(b"INTERFACE_").unwrap_or(property))
}

/// `arguments` are one or more runs of `FILE_SET <name> …`.
pub(crate) fn add(interp: &mut Interpreter, id: TargetId, scope: &Str, arguments: &[Str]) -> Result {
    if interp.model().targets[id].kind == TargetKind::Utility {
        bail!("A custom target cannot have file sets.");
    }
    arguments.chunk_by(|_, next| *next != "FILE_SET").try_for_each(|arguments| add_one(interp, id, scope, arguments))
}

fn add_one(interp: &mut Interpreter, id: TargetId, scope: &Str, arguments: &[Str]) -> Result {
    let parsed = Keywords { flags: "", single: "FILE_SET TYPE", multi: "BASE_DIRS FILES" }.parse_strictly(arguments)?;
    let (name, mut directories) = (parsed.required("FILE_SET")?, parsed.many("BASE_DIRS"));
    match interp.model().targets[id].file_sets.get(name) {
        Some(set) if set.scope != scope => bail!("The file set \"{name}\" is {}, not {scope}.", set.scope),
        Some(set) if parsed.one("TYPE").is_some_and(|kind| set.kind != kind) => {
            bail!("The file set \"{name}\" has the type {}.", set.kind)
        }
        Some(_) => {}
        None => {
            create(interp, id, scope, name, parsed.one("TYPE"))?;
            if directories.is_empty() {
                directories.push(interp.directory().source_dir.clone());
            }
        }
    }
    let anchor = |values: &[Str]| -> Vec<Str> { values.iter().map(|value| anchored(interp, value)).collect() };
    let (files, directories, origin) = (anchor(&parsed.many("FILES")), anchor(&directories), interp.trace());
    let set = &mut interp.model_mut().targets[id].file_sets[name];
    set.properties.append("SOURCES", &list::join(files), &origin);
    set.properties.append("BASE_DIRS", &list::join(&directories), &origin);
    if set.kind == "HEADERS" {
        let entry = list::join(list::split(&list::join(directories)).map(|it| cat!("$<BUILD_INTERFACE:", it, ">")));
        add_by_scope(interp, id, scope, "INCLUDE_DIRECTORIES", &entry);
    }
    Ok(())
}

fn create(interp: &mut Interpreter, id: TargetId, scope: &Str, name: &Str, kind: Option<&Str>) -> Result {
    let is_predefined = KINDS.iter().any(|(kind, _)| name == kind);
    let is_valid = name.first().is_some_and(|first| first.is_ascii_lowercase() || first.is_ascii_digit())
        && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if !is_predefined && !is_valid {
        bail!(
            "\"{name}\" cannot name a file set: use letters, digits and _, and start with a small letter or a digit."
        );
    }
    let Some((kind, listing)) = KINDS.into_iter().find(|(known, _)| kind.unwrap_or(name) == known) else {
        bail!("The new file set \"{name}\" needs a TYPE: HEADERS, SOURCES or CXX_MODULES.");
    };
    let target = &mut interp.model_mut().targets[id];
    if kind == "CXX_MODULES" && *scope == "INTERFACE" && !target.is_imported {
        bail!("A file set of CXX_MODULES cannot be INTERFACE, since the target must compile it.");
    }
    target
        .file_sets
        .insert(name.clone(), FileSet { kind: kind.into(), scope: scope.clone(), properties: Properties::default() });
    add_by_scope(interp, id, scope, listing, name);
    Ok(())
}

fn add_by_scope(interp: &mut Interpreter, id: TargetId, scope: &Str, property: &str, entry: &Str) {
    for (prefix, _) in [("", "INTERFACE"), ("INTERFACE_", "PRIVATE")].into_iter().filter(|(_, except)| scope != except)
    {
        usage::add(interp, id, cat!(prefix, property), entry, false);
    }
}
