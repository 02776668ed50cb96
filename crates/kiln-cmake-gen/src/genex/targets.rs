//! Expressions on targets and their files.

use kiln_base::{Str, cat, path};
use kiln_cmake_base::{Policy, list};
use kiln_cmake_model::TargetKind;

use super::evaluation::{Evaluation, Value, flag};
use super::table::Action::{Text, Values};
use super::table::{Operator, family, row};
use crate::view::View;

pub(super) const ROWS: &[Operator] = &[
    row("TARGET_EXISTS", 1..=1, Values(|it, names| flag(it.find_target(&names[0])?.is_some()))),
    row(
        "TARGET_NAME_IF_EXISTS",
        1..=1,
        Values(|it, names| Ok(it.find_target(&names[0])?.map_or(Str::EMPTY, |_| names[0].clone()))),
    ),
    row("TARGET_NAME", 1..=1, Text(|_, name| Ok(name))),
    row("TARGET_POLICY", 1..=1, Values(policy)),
    row("TARGET_OBJECTS", 1..=2, Values(objects)),
    row("TARGET_INTERMEDIATE_DIR", 1..=1, Values(|it, names| Ok(it.target(&names[0])?.support_directory()))),
    row("TARGET_RUNTIME_DLLS", 1..=1, Values(|it, names| it.target(&names[0]).map(|_| Str::EMPTY))),
    row("TARGET_RUNTIME_DLL_DIRS", 1..=1, Values(|it, names| it.target(&names[0]).map(|_| Str::EMPTY))),
];

pub(super) fn families() -> Vec<Operator> {
    let files = [
        "TARGET_FILE",
        "TARGET_IMPORT_FILE",
        "TARGET_LINKER_FILE",
        "TARGET_LINKER_LIBRARY_FILE",
        "TARGET_LINKER_IMPORT_FILE",
    ];
    let mut rows = family(&files, &["", "_NAME", "_DIR", "_PREFIX", "_SUFFIX"], 1..=1, file);
    rows.extend(family(&files, &["_BASE_NAME"], 1..=2, file));
    rows.extend(family(&["TARGET_SONAME_FILE", "TARGET_SONAME_IMPORT_FILE"], &["", "_NAME", "_DIR"], 1..=1, file));
    rows.extend(family(&["TARGET_PDB_FILE"], &["", "_NAME", "_DIR", "_BASE_NAME"], 1..=2, |_, _, _, _| {
        Err("This platform's linker makes no PDB files.".into())
    }));
    rows.extend(family(&["TARGET_BUNDLE"], &["_DIR", "_DIR_NAME", "_CONTENT_DIR"], 1..=1, |_, _, _, _| {
        Err("This platform has no bundles.".into())
    }));
    rows
}

fn policy(evaluation: &mut Evaluation, names: &[Str]) -> Value {
    let policy = Policy::parse(&names[0]).ok_or_else(|| format!("\"{}\" is not a policy.", names[0]))?;
    flag(evaluation.consumer()?.policies.is_new(policy.0))
}

fn wrong_type(target: View, lacked: &str) -> super::evaluation::Fault {
    format!("\"{}\" has the type {}, and so no {lacked}.", target.name, target.kind.name()).into()
}

fn file(evaluation: &mut Evaluation, which: &str, part: &str, values: &[Str]) -> Value {
    let target = evaluation.target(&values[0])?;
    if !target.has_artifact() {
        return Err(wrong_type(target, "file"));
    }
    if which.contains("LINKER") && target.kind == TargetKind::Executable && !target.exports_symbols() {
        return Err(wrong_type(target, "file to link to"));
    }
    if which.contains("SONAME") && target.kind != TargetKind::SharedLibrary {
        return Err(wrong_type(target, "soname"));
    }
    if part.is_empty() || (matches!(part, "_NAME" | "_DIR") && !evaluation.is_new(112)) {
        evaluation.outcome.needs.push(target.id);
    }
    if which.contains("IMPORT") {
        return Ok(Str::EMPTY);
    }
    let artifact = target.artifact();
    let name = match which {
        "TARGET_FILE" => &artifact.real_name,
        "TARGET_SONAME_FILE" => artifact.soname.as_ref().unwrap_or(&artifact.real_name),
        _ => &artifact.name,
    };
    Ok(match (part, values.get(1).map(|option| &**option)) {
        ("", _) => path::join(&artifact.directory, name),
        ("_NAME", _) => path::file_name(name).into(),
        ("_DIR", _) => artifact.directory.clone(),
        ("_PREFIX", _) => artifact.prefix.clone(),
        ("_SUFFIX", _) => artifact.suffix.clone(),
        (_, None | Some(b"POSTFIX:INCLUDE")) => cat!(artifact.stem, artifact.postfix),
        (_, Some(b"POSTFIX:EXCLUDE")) => artifact.stem.clone(),
        _ => return Err("The option must be POSTFIX:INCLUDE or POSTFIX:EXCLUDE.".into()),
    })
}

fn objects(evaluation: &mut Evaluation, values: &[Str]) -> Value {
    let target = evaluation.target(&values[0])?;
    if !target.kind.compiles_sources() {
        return Err(wrong_type(target, "objects"));
    }
    evaluation.outcome.objects_of.push(target.id);
    let mut objects = target.object_files();
    if let [Some(sources)] = super::strings::options(&values[1..], ["SOURCE_FILES"])? {
        let wanted: Vec<Str> = list::items(&sources).map(|it| path::absolute(&target.home().source_dir, &it)).collect();
        if let Some(stranger) = wanted.iter().find(|source| !objects.iter().any(|it| it.source == **source)) {
            return Err(format!("\"{}\" does not compile {stranger}.", target.name).into());
        }
        objects.retain(|object| wanted.contains(&object.source));
    }
    // The dot is where other generators put the configuration.
    let directory = cat!(target.support_directory(), "/./");
    Ok(list::join(objects.into_iter().map(|it| if target.is_imported { it.path } else { cat!(directory, it.name) })))
}
