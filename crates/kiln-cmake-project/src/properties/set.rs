//! `set_property` and its short forms.

use kiln_base::Str;
use kiln_cmake_base::list;
use kiln_cmake_lang::{Interpreter, Keywords, Parsed, Result, bail, usage};

use super::Owner;
use super::owner::{Change, find_directory};
use crate::ProjectAccess;

const SOURCE_OPTIONS: Keywords = Keywords { flags: "", single: "", multi: "DIRECTORY TARGET_DIRECTORY" };
const TEST_OPTIONS: Keywords = Keywords { flags: "", single: "DIRECTORY", multi: "" };

fn targets(interp: &Interpreter, names: &[Str]) -> Result<Vec<Owner>> {
    names.iter().map(|name| interp.require_target(name).map(Owner::Target)).collect()
}

fn sources(interp: &Interpreter, parsed: &Parsed) -> Result<Vec<Owner>> {
    if parsed.in_order().is_empty() {
        return Ok(parsed.leading.iter().map(|file| Owner::Source(interp.project().current, file.clone())).collect());
    }
    let mut directories = Vec::new();
    for (keyword, names) in parsed.in_order() {
        if names.is_empty() {
            bail!("{keyword} must be followed by a value.");
        }
        for name in *names {
            directories.push(match &***keyword {
                b"DIRECTORY" => find_directory(interp, Some(name))?,
                _ => interp.model().targets[interp.require_target(name)?].directory,
            });
        }
    }
    directories.sort();
    directories.dedup();
    let in_directory = |id| parsed.leading.iter().map(move |file| Owner::Source(id, interp.source_path(file)));
    Ok(directories.into_iter().flat_map(in_directory).collect())
}

fn tests(interp: &Interpreter, parsed: &Parsed) -> Result<Vec<Owner>> {
    parsed.require_values()?;
    let directory = find_directory(interp, parsed.one("DIRECTORY"))?;
    parsed.unparsed().map(|name| Owner::test(interp, directory, name)).collect()
}

pub(super) fn set_property(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let form = || usage("set_property(<scope> [<name>...] [APPEND] PROPERTY <property> [<value>...])");
    let split = arguments.iter().position(|word| *word == "PROPERTY").ok_or_else(form)?;
    let ([scope, subjects @ ..], [_, name, values @ ..]) = arguments.split_at(split) else { return Err(form()) };
    let mut change = Change::Replace;
    let mut is_not_a_mode = |word: &&Str| {
        match &***word {
            b"APPEND" => change = Change::Append,
            b"APPEND_STRING" => change = Change::AppendString,
            _ => return true,
        }
        false
    };
    let subjects: Vec<Str> = subjects.iter().filter(&mut is_not_a_mode).cloned().collect();
    let values: Vec<Str> = values.iter().filter(&mut is_not_a_mode).cloned().collect();
    let owners = match (&**scope, &subjects[..]) {
        (b"GLOBAL", []) => vec![Owner::Global],
        (b"DIRECTORY", [] | [_]) => vec![Owner::Directory(find_directory(interp, subjects.first())?)],
        (b"TARGET", names) => targets(interp, names)?,
        (b"FILE_SET", [sets @ .., keyword, target]) if *keyword == "TARGET" => {
            sets.iter().map(|set| Owner::file_set(interp, target, set)).collect::<Result<_>>()?
        }
        (b"SOURCE", words) => sources(interp, &SOURCE_OPTIONS.parse(words))?,
        (b"TEST", words) => tests(interp, &TEST_OPTIONS.parse(words))?,
        (b"CACHE", names) => names.iter().cloned().map(Owner::Cache).collect(),
        (b"INSTALL", names) => names.iter().cloned().map(Owner::Installed).collect(),
        _ => bail!(
            "The scope must be GLOBAL, one DIRECTORY, or TARGET, FILE_SET, SOURCE, TEST, CACHE or INSTALL with names."
        ),
    };
    let value = (!values.is_empty()).then(|| list::join_slice(&values));
    owners.iter().try_for_each(|owner| owner.change(interp, name, value.as_ref(), change))
}

/// Handles `<subject>... PROPERTIES <name> <value>...`.
fn set_pairs(
    interp: &mut Interpreter,
    arguments: &[Str],
    owners: fn(&Interpreter, &[Str]) -> Result<Vec<Owner>>,
) -> Result {
    let Some(split) = arguments.iter().position(|word| *word == "PROPERTIES") else {
        bail!("The names and values must follow the keyword PROPERTIES.");
    };
    let (pairs, unpaired) = arguments[split + 1..].as_chunks();
    if let [name] = unpaired {
        bail!(
            "Names and values must come in pairs, and \"{name}\" is left over. Is a value empty, or an unquoted list?"
        );
    }
    for owner in owners(interp, &arguments[..split])? {
        pairs.iter().try_for_each(|[name, value]| owner.set(interp, name, Some(value)))?;
    }
    Ok(())
}

pub(crate) fn set_target_properties(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    set_pairs(interp, arguments, targets)
}

pub(crate) fn set_source_files_properties(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    // The oldest form has no PROPERTIES, and gives a few properties as keywords.
    let is_old_keyword = |word: &Str| {
        matches!(&**word, b"GENERATED" | b"COMPILE_FLAGS" | b"OBJECT_DEPENDS" | b"ABSTRACT" | b"WRAP_EXCLUDE")
    };
    let first = arguments.iter().position(|word| *word == "PROPERTIES" || is_old_keyword(word));
    let mut words = arguments.to_vec();
    if let Some(mut index) = first.filter(|&index| is_old_keyword(&arguments[index])) {
        words.insert(index, "PROPERTIES".into());
        index += 1;
        while words.get(index).is_some_and(is_old_keyword) {
            if words[index] != "COMPILE_FLAGS" && words[index] != "OBJECT_DEPENDS" {
                words.insert(index + 1, "1".into());
            }
            index += 2;
        }
        if words.get(index).is_some_and(|word| *word == "PROPERTIES") {
            words.remove(index);
        }
    }
    set_pairs(interp, &words, |interp, words| sources(interp, &SOURCE_OPTIONS.parse(words)))
}

pub(crate) fn set_tests_properties(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    set_pairs(interp, arguments, |interp, words| tests(interp, &TEST_OPTIONS.parse(words)))
}

pub(super) fn set_directory_properties(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    set_pairs(interp, arguments, |interp, _| Ok(vec![Owner::Directory(interp.project().current)]))
}
