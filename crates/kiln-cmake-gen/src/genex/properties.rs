//! Expressions that read properties.

use kiln_base::{Str, cat, path};
use kiln_cmake_base::list;
use kiln_cmake_model::{DirectoryId, FileSet, SourceFile};

use super::evaluation::{Evaluation, Value, flag};
use super::strings::options;
use super::table::Action::Values;
use super::table::{ANY, Operator, row};
use super::{Purpose, Scope};
use crate::resolve::{Pass, Requirement, Usage};
use crate::view::View;

pub(super) const ROWS: &[Operator] = &[
    row("TARGET_PROPERTY", 1..=2, Values(target_property)),
    row("GLOBAL_PROPERTY", 1..=1, Values(|it, names| Ok(or_empty(it.scope.generator.model.properties.get(&names[0]))))),
    row("DIRECTORY_PROPERTY", 2..=2, Values(directory_property)),
    row("SOURCE_EXISTS", 1..=2, Values(|it, values| flag(source(it, values)?.is_some()))),
    row("SOURCE_PROPERTY", 2..=3, Values(source_property)),
    row("FILE_SET_EXISTS", 2..=2, Values(|it, values| flag(file_set(it, values)?.is_some()))),
    row("FILE_SET_PROPERTY", 3..=3, Values(file_set_property)),
    row("RULE_PROPERTY", 0..=ANY, Values(|_, _| Err("This has a meaning only in a custom rule.".into()))),
];

fn or_empty(value: Option<&Str>) -> Str {
    value.cloned().unwrap_or_default()
}

fn directory(evaluation: &Evaluation, name: &Str) -> Value<DirectoryId> {
    evaluation.varies()?;
    let directories = &evaluation.scope.generator.model.directories;
    let wanted = path::absolute(&directories[evaluation.scope.directory].source_dir, name);
    let found = directories.entries().find(|(_, it)| it.source_dir == wanted || it.binary_dir == wanted);
    Ok(found.ok_or_else(|| format!("{wanted} is not a directory of this project."))?.0)
}

fn directory_property(evaluation: &mut Evaluation, values: &[Str]) -> Value {
    let directory = &evaluation.scope.generator.model.directories[directory(evaluation, &values[0])?];
    Ok(match &*values[1] {
        b"SOURCE_DIR" => directory.source_dir.clone(),
        b"BINARY_DIR" => directory.binary_dir.clone(),
        name => or_empty(directory.properties.get(name)),
    })
}

/// The file, if the directory knows it, and what was said about it.
fn source<'a>(evaluation: &Evaluation<'a>, values: &[Str]) -> Value<Option<(Str, Option<&'a SourceFile>)>> {
    evaluation.varies()?;
    let generator = evaluation.scope.generator;
    let directory = &generator.model.directories[match options(&values[1..], ["DIRECTORY", "TARGET_DIRECTORY"])? {
        [Some(name), _] => directory(evaluation, &name)?,
        [_, Some(target)] => evaluation.target(&target)?.directory,
        _ => evaluation.scope.directory,
    }];
    let (file, described) = (path::absolute(&directory.source_dir, &values[0]), directory.sources.get(&values[0]));
    let lists_it = |&target| {
        let mut listed = generator.view(target).property("SOURCES").into_iter().flat_map(|it| list::items(it));
        listed.any(|name| path::absolute(&directory.source_dir, &name) == file)
    };
    Ok((described.is_some() || directory.targets.iter().any(lists_it)).then_some((file, described)))
}

fn source_property(evaluation: &mut Evaluation, values: &[Str]) -> Value {
    let (values, name) = (&values[..values.len() - 1], &values[values.len() - 1]);
    let (file, described) =
        source(evaluation, values)?.ok_or_else(|| format!("\"{}\" is not a known source.", values[0]))?;
    Ok(match (&**name, described.and_then(|it| it.properties.get(name))) {
        (b"LOCATION", _) => file,
        (b"LANGUAGE", None) => or_empty(evaluation.scope.generator.language_of(&file)),
        (_, value) => or_empty(value),
    })
}

fn file_set<'a>(evaluation: &Evaluation<'a>, values: &[Str]) -> Value<Option<&'a FileSet>> {
    let [target] = options(&values[1..2], ["TARGET"])?;
    Ok(evaluation.target(&target.unwrap_or_default())?.target.file_sets.get(&values[0]))
}

fn file_set_property(evaluation: &mut Evaluation, values: &[Str]) -> Value {
    let set = file_set(evaluation, values)?.ok_or_else(|| format!("There is no file set \"{}\".", values[0]))?;
    Ok(match &*values[2] {
        b"TYPE" => set.kind.clone(),
        b"SCOPE" => set.scope.clone(),
        name => or_empty(set.properties.get(name)),
    })
}

fn target_property(evaluation: &mut Evaluation, values: &[Str]) -> Value {
    let name = &values[values.len() - 1];
    if name.is_empty() || !name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return Err(format!("\"{name}\" cannot be the name of a property.").into());
    }
    let target = if values.len() == 1 { evaluation.consumer()? } else { evaluation.target(&values[0])? };
    let is_alias = values.len() == 2 && target.name != values[0];
    match &**name {
        b"ALIASED_TARGET" => return Ok(if is_alias { target.name.clone() } else { Str::EMPTY }),
        b"ALIAS_GLOBAL" if is_alias => return Ok(kiln_cmake_base::truth::word(target.is_global)),
        b"LINKER_LANGUAGE" if !target.is_imported => return Ok(target.link_language().clone()),
        _ => {}
    }
    if let Some(configuration) = name.strip_prefix(b"LOCATION").filter(|rest| matches!(rest, [] | [b'_', ..])) {
        let configuration = configuration.get(1..).unwrap_or_default();
        let location = crate::imported_location(target.generator.model, target.id, configuration);
        return location
            .filter(|_| target.is_imported)
            .ok_or_else(|| "Use $<TARGET_FILE> for a target's location.".into());
    }
    let is_choosing_libraries = matches!(evaluation.scope.purpose, Purpose::Libraries(..));
    let base = name.strip_prefix(b"INTERFACE_").unwrap_or(name);
    let usage = match Requirement::named(base) {
        Some(requirement) => Some(requirement.usage(target)),
        None if is_choosing_libraries => None,
        None if base == b"LINK_LIBRARIES" && evaluation.is_new(189) => Some(Usage::Link),
        None => target.custom_transitive_usage(base),
    };
    match usage {
        Some(usage) => transitive_property(evaluation, target, name, base, usage),
        None => {
            let compatible = if is_choosing_libraries { None } else { target.compatible_value(name) };
            Ok(compatible.or_else(|| target.generator.model.target_property(target.id, name)).unwrap_or_default())
        }
    }
}

/// A usage requirement: the target's own value, and then those that its libraries hand on.
fn transitive_property<'a>(
    evaluation: &mut Evaluation<'a>,
    target: View<'a>,
    name: &Str,
    base: &[u8],
    usage: Usage,
) -> Value {
    let key = (target.id, name.clone());
    if evaluation.reading.last() == Some(&key) {
        return Err(format!("The property {name} of \"{}\" refers to itself.", target.name).into());
    }
    if evaluation.reading.contains(&key) {
        return Ok(Str::EMPTY);
    }
    let (interface, is_interface) = (cat!("INTERFACE_", base), name != base);
    let consumer = match evaluation.scope.consumer.filter(|_| is_interface) {
        Some(_) => evaluation.consumer()?,
        None => target,
    };
    let own = match Requirement::named(base).filter(|_| !is_interface) {
        Some(Requirement::Sources) => return Ok(list::join(target.listed_sources(evaluation.scope.language))),
        Some(Requirement::Definitions) => {
            list::join(target.home().properties.get(name).into_iter().chain(target.property(name)))
        }
        _ => or_empty(target.property(name)),
    };
    let libraries = match evaluation.scope.purpose {
        Purpose::Libraries(..) => Vec::new(),
        _ if is_interface => consumer.walk([target.id], usage, Pass::Final).0.split_off(1),
        _ => target.closure(usage, Pass::Final).to_vec(),
    };
    let purpose = match Requirement::named(base) {
        _ if base == b"LINK_LIBRARIES" => Purpose::Libraries(Usage::Link, Pass::Final),
        Some(requirement) if evaluation.scope.purpose == Purpose::General => requirement.purpose(),
        _ => evaluation.scope.purpose,
    };
    let handed_on = libraries.into_iter().filter_map(|id| Some((id, target.other(id).property(&interface)?)));
    evaluation.reading.push(key);
    let mut items = Vec::new();
    for (owner, text) in [(target.id, &own)].into_iter().chain(handed_on) {
        let scope = Scope { consumer: Some(consumer.id), owner: Some(owner), purpose, ..evaluation.scope };
        let value = evaluation.text_in(scope, text)?;
        items.extend(list::split(&value).filter(|item| !item.starts_with(b"::@")));
    }
    evaluation.reading.pop();
    Ok(list::join(items))
}
