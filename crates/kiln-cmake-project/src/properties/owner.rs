//! The things that have properties, behind one way to read and write them.

use kiln_base::{Str, path};
use kiln_cmake_base::{Trace, list, truth};
use kiln_cmake_lang::{CacheKind, Interpreter, Result, bail};
use kiln_cmake_model::{DirectoryId, Model, Properties, Target, TargetId};

use super::computed;
use crate::{ProjectAccess, file_sets};

/// To these, even `APPEND_STRING` adds an item.
const ALWAYS_LISTS: [&str; 10] = [
    "COMPILE_DEFINITIONS",
    "COMPILE_FEATURES",
    "COMPILE_OPTIONS",
    "INCLUDE_DIRECTORIES",
    "INTERFACE_LINK_LIBRARIES",
    "LINK_DIRECTORIES",
    "LINK_LIBRARIES",
    "LINK_OPTIONS",
    "PRECOMPILE_HEADERS",
    "SOURCES",
];

pub enum Owner {
    Global,
    Directory(DirectoryId),
    Target(TargetId),
    FileSet(TargetId, Str),
    Source(DirectoryId, Str),
    Test(DirectoryId, Str),
    Cache(Str),
    /// A path in the installed tree, for packagers.
    Installed(Str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Change {
    Replace,
    Append,
    AppendString,
}

/// The directory that a source or binary path names; the current one for none.
pub(super) fn find_directory(interp: &Interpreter, name: Option<&Str>) -> Result<DirectoryId> {
    let Some(name) = name else { return Ok(interp.project().current) };
    match interp.project().directory_ids.get(&interp.source_path(name)) {
        Some(&id) => Ok(id),
        None => bail!("\"{name}\" is not a directory of this project, or has not been added yet."),
    }
}

pub(crate) fn mark_generated(model: &mut Model, directory: DirectoryId, file: &[u8], origin: &Trace) {
    let directory = &mut model.directories[directory];
    let source = directory.sources.get_or_add(file);
    source.properties.set("GENERATED", "1", origin);
    model.generated.insert(path::absolute(&directory.binary_dir, &source.path));
}

impl Owner {
    pub(super) fn file_set(interp: &Interpreter, target: &Str, name: &Str) -> Result<Owner> {
        let id = interp.require_target(target)?;
        if !interp.model().targets[id].file_sets.contains_key(name) {
            bail!("The target \"{target}\" has no file set \"{name}\".");
        }
        Ok(Owner::FileSet(id, name.clone()))
    }

    pub(super) fn test(interp: &Interpreter, directory: DirectoryId, name: &Str) -> Result<Owner> {
        if !interp.model().directories[directory].tests.contains_key(name) {
            bail!("There is no test \"{name}\" in {}.", interp.model().directories[directory].source_dir);
        }
        Ok(Owner::Test(directory, name.clone()))
    }

    /// The properties that are stored, as opposed to computed.
    pub fn stored<'a>(&self, model: &'a Model) -> Option<&'a Properties> {
        Some(match self {
            Owner::Global => &model.properties,
            Owner::Directory(id) => &model.directories[*id].properties,
            Owner::Target(id) => &model.targets[*id].properties,
            Owner::FileSet(id, name) => &model.targets[*id].file_sets.get(name)?.properties,
            Owner::Source(id, name) => &model.directories[*id].sources.get(name)?.properties,
            Owner::Test(id, name) => &model.directories[*id].tests.get(name)?.properties,
            Owner::Installed(name) => model.installed_files.get(name)?,
            Owner::Cache(_) => return None,
        })
    }

    pub fn get(&self, interp: &Interpreter, name: &Str) -> Result<Option<Str>> {
        let (model, definitions) = (interp.model(), &interp.project().definitions);
        let stored = || self.stored(model)?.get(name).cloned();
        let inherited =
            |scope, id| definitions.is_inherited(scope, name).then(|| model.inherited_property(id, name).cloned())?;
        Ok(match self {
            Owner::Global => computed::global(interp, name).or_else(stored),
            Owner::Directory(id) => {
                computed::directory(interp, *id, name).or_else(stored).or_else(|| inherited("DIRECTORY", *id))
            }
            Owner::Target(id) => return target_property(interp, *id, name),
            Owner::FileSet(id, set) if *name == "TYPE" => Some(model.targets[*id].file_sets[set].kind.clone()),
            Owner::FileSet(id, set) if *name == "SCOPE" => Some(model.targets[*id].file_sets[set].scope.clone()),
            Owner::Source(id, file) => {
                computed::source(interp, *id, file, name).or_else(stored).or_else(|| inherited("SOURCE", *id))
            }
            Owner::Test(id, _) => stored().or_else(|| inherited("TEST", *id)),
            Owner::FileSet(..) | Owner::Installed(_) => stored(),
            Owner::Cache(entry) => interp.cache.entry(entry).and_then(|entry| match &**name {
                b"VALUE" => Some(entry.value.clone()),
                b"TYPE" => Some(entry.kind.name().into()),
                b"HELPSTRING" => Some(entry.help.clone()),
                b"ADVANCED" => entry.advanced.clone(),
                b"STRINGS" => entry.choices.clone(),
                _ => None,
            }),
        })
    }

    /// Sets a property, or removes it.
    pub fn set(&self, interp: &mut Interpreter, name: &Str, value: Option<&Str>) -> Result {
        self.change(interp, name, value, Change::Replace)
    }

    pub(super) fn change(&self, interp: &mut Interpreter, name: &Str, value: Option<&Str>, change: Change) -> Result {
        // Global properties are mostly a project's own bookkeeping, changed very often and never blamed.
        let origin = if matches!(self, Owner::Global) { Trace::default() } else { interp.trace() };
        let (current, is_strict) = (interp.project().current, interp.policies().is_new(160));
        let is_always_a_list = matches!(self, Owner::Directory(_) | Owner::Target(_) | Owner::Source(..))
            && ALWAYS_LISTS.iter().any(|list| name == list);
        let model = interp.model_mut();
        let properties = match self {
            Owner::Cache(entry) => return change_cache(interp, entry, name, value, change),
            Owner::Global => &mut model.properties,
            Owner::Directory(id) => &mut model.directories[*id].properties,
            Owner::Target(id) if *name == "IMPORTED_GLOBAL" => return make_global(model, *id, current, value),
            Owner::Target(id) => match Target::file_set_property(name) {
                Some((set, property))
                    if !file_sets::is_listing(name) && model.targets[*id].file_sets.contains_key(set) =>
                {
                    return Owner::FileSet(*id, set.into()).change(interp, &property.into(), value, change);
                }
                _ => {
                    let target = &mut model.targets[*id];
                    check_writable(target, name, is_strict)?;

                    &mut target.properties
                }
            },
            Owner::FileSet(id, set) => &mut model.targets[*id].file_sets[set].properties,
            Owner::Source(id, file) if *name == "GENERATED" && value.is_some_and(|value| truth::is_on(value)) => {
                mark_generated(model, *id, file, &origin);
                return Ok(());
            }
            Owner::Source(id, file) => &mut model.directories[*id].sources.get_or_add(file).properties,
            Owner::Test(id, test) => &mut model.directories[*id].tests[test].properties,
            Owner::Installed(file) => model.installed_files.entry(file.clone()).or_default(),
        };
        match (change, value) {
            (Change::Replace, Some(value)) => properties.set(name, value, &origin),
            (Change::Replace, None) => properties.remove(name),
            (Change::Append, Some(value)) => properties.append(name, value, &origin),
            (Change::AppendString, Some(value)) if is_always_a_list => properties.append(name, value, &origin),
            (Change::AppendString, Some(value)) => properties.append_string(name, value, &origin),
            (_, None) => {}
        }
        Ok(())
    }
}

fn target_property(interp: &Interpreter, id: TargetId, name: &Str) -> Result<Option<Str>> {
    let (model, target) = (interp.model(), &interp.model().targets[id]);
    let configuration = if *name == "LOCATION" { Some(&b""[..]) } else { name.strip_prefix(b"LOCATION_") };
    match configuration {
        Some(configuration) if target.is_imported => Ok((interp.project().imported_location)(model, id, configuration)),
        Some(_) if target.kind.compiles_sources() => {
            bail!("Where \"{0}\" is built is not known yet; use $<TARGET_FILE:{0}> instead of {name}.", target.name)
        }
        _ => Ok(model.target_property(id, name).or_else(|| match &**name {
            b"SYMBOLIC" => Some(truth::word(false)),
            _ => file_sets::is_listing(name).then_some(Str::EMPTY),
        })),
    }
}

fn check_writable(target: &Target, name: &Str, is_strict: bool) -> Result {
    let is_read_only = match &**name {
        b"NAME" | b"TYPE" | b"MANUALLY_ADDED_DEPENDENCIES" => true,
        b"EXPORT_NAME" | b"SOURCES" => target.is_imported,
        b"ALIAS_GLOBAL" | b"BINARY_DIR" | b"IMPORTED" | b"LOCATION" | b"SOURCE_DIR" => is_strict,
        _ => file_sets::is_listing(name),
    };
    if is_read_only {
        bail!("The property {name} of \"{}\" is read-only.", target.name);
    }
    Ok(())
}

fn make_global(model: &mut Model, id: TargetId, current: DirectoryId, value: Option<&Str>) -> Result {
    let target = &mut model.targets[id];
    if !target.is_imported
        || !value.is_some_and(|value| truth::is_on(value))
        || (!target.is_global && target.directory != current)
    {
        bail!(
            "IMPORTED_GLOBAL of \"{}\" can only be turned on, for an imported target, where it was created.",
            target.name
        );
    }
    target.is_global = true;
    model.global_names.entry(target.name.clone()).or_insert(id);
    Ok(())
}

fn change_cache(interp: &mut Interpreter, entry_name: &Str, name: &Str, value: Option<&Str>, change: Change) -> Result {
    let mut new = match change {
        Change::Replace => Str::EMPTY,
        _ => Owner::Cache(entry_name.clone()).get(interp, name)?.unwrap_or_default(),
    };
    match (change, value) {
        (Change::Append, Some(value)) if !value.is_empty() => list::append(&mut new, value),
        (_, value) => new.push(value.map_or(&[][..], |value| value)),
    }
    let Some(entry) = interp.cache.entry_mut(entry_name) else { bail!("There is no cache entry \"{entry_name}\".") };
    match (&**name, CacheKind::parse(&new)) {
        (b"VALUE", _) => entry.value = new,
        (b"HELPSTRING", _) => entry.help = new,
        (b"STRINGS", _) => entry.choices = value.map(|_| new),
        (b"ADVANCED", _) if truth::is_on(&new) || truth::is_off(&new) => entry.advanced = value.map(|_| new),
        (b"TYPE", Some(kind)) => entry.kind = kind,
        (b"ADVANCED" | b"TYPE", _) => bail!("\"{new}\" is not a value that {name} can have."),
        _ => bail!("Of a cache entry, only ADVANCED, HELPSTRING, STRINGS, TYPE and VALUE can be set, not {name}."),
    }
    Ok(())
}
