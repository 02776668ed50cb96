//! `get_property` and its short forms.

use kiln_base::{Str, cat};
use kiln_cmake_base::truth;
use kiln_cmake_lang::{Interpreter, Keywords, Parsed, Result, bail, usage};

use super::owner::find_directory;
use super::{Owner, computed};
use crate::ProjectAccess;

/// The source file `name` as the directory that the options choose knows it.
fn source_owner(interp: &Interpreter, name: &Str, parsed: &Parsed) -> Result<Owner> {
    let directory = match (parsed.one("DIRECTORY"), parsed.one("TARGET_DIRECTORY")) {
        (None, None) => return Ok(Owner::Source(interp.project().current, name.clone())),
        (None, Some(target)) => interp.model().targets[interp.require_target(target)?].directory,
        (directory, _) => find_directory(interp, directory)?,
    };
    Ok(Owner::Source(directory, interp.source_path(name)))
}

fn target_property(interp: &Interpreter, target: &Str, name: &Str) -> Result<Option<Str>> {
    let id = interp.require_target(target)?;
    let original = &interp.model().targets[id].name;
    match &**name {
        b"ALIASED_TARGET" => Ok((original != target).then(|| original.clone())),
        b"ALIAS_GLOBAL" => {
            Ok((original != target).then(|| truth::word(!interp.current().local_names.contains_key(target))))
        }
        _ => Owner::Target(id).get(interp, name),
    }
}

pub(super) fn get_property(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    const KEYWORDS: Keywords =
        Keywords { flags: "SET DEFINED BRIEF_DOCS FULL_DOCS", single: "DIRECTORY TARGET_DIRECTORY TARGET", multi: "" };
    let form = || usage("get_property(<variable> <scope> [<name>] PROPERTY <property> [SET | DEFINED ...])");
    let [variable, scope, rest @ ..] = arguments else { return Err(form()) };
    let split = rest.iter().position(|word| *word == "PROPERTY").ok_or_else(form)?;
    let ([_, name, mode @ ..], options) = (&rest[split..], &rest[..split]) else { return Err(form()) };
    let (subject, options) = (options.first(), KEYWORDS.parse_strictly(options.get(1..).unwrap_or_default())?);
    let mode = KEYWORDS.parse_strictly(mode)?;
    let definition =
        || interp.project().definitions.get(if *scope == "CACHE" { b"CACHED_VARIABLE" } else { scope }, name);
    if mode.has("DEFINED") || mode.has("BRIEF_DOCS") || mode.has("FULL_DOCS") {
        let text = definition()
            .map(|it| if mode.has("BRIEF_DOCS") { &it.brief } else { &it.full })
            .filter(|it| !it.is_empty());
        let answer = if mode.has("DEFINED") {
            truth::digit(definition().is_some())
        } else {
            text.cloned().unwrap_or("NOTFOUND".into())
        };
        interp.set(variable, answer);
        return Ok(());
    }
    let value = match (&**scope, subject) {
        (b"GLOBAL", None) => Owner::Global.get(interp, name)?,
        (b"VARIABLE", None) => interp.get(name).cloned(),
        (b"DIRECTORY", directory) => Owner::Directory(find_directory(interp, directory)?).get(interp, name)?,
        (b"TARGET", Some(target)) => target_property(interp, target, name)?,
        (b"FILE_SET", Some(set)) => Owner::file_set(interp, options.required("TARGET")?, set)?.get(interp, name)?,
        (b"SOURCE", Some(file)) => source_owner(interp, file, &options)?.get(interp, name)?,
        (b"TEST", Some(test)) => {
            Owner::test(interp, find_directory(interp, options.one("DIRECTORY"))?, test)?.get(interp, name)?
        }
        (b"CACHE", Some(entry)) => Owner::Cache(entry.clone()).get(interp, name)?,
        (b"INSTALL", Some(file)) => Owner::Installed(file.clone()).get(interp, name)?,
        _ => bail!(
            "The scope must be GLOBAL, VARIABLE or DIRECTORY, or TARGET, FILE_SET, SOURCE, TEST, CACHE or INSTALL and a name."
        ),
    };
    interp.assign(variable, if mode.has("SET") { Some(truth::digit(value.is_some())) } else { value });
    Ok(())
}

pub(crate) fn get_target_property(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [variable, target, name] = arguments else {
        return Err(usage("get_target_property(<variable> <target> <property>)"));
    };
    let value = target_property(interp, target, name)?;
    interp.set(variable, value.unwrap_or_else(|| cat!(variable, "-NOTFOUND")));
    Ok(())
}

pub(crate) fn get_source_file_property(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [variable, file, options @ .., name] = arguments else {
        return Err(usage("get_source_file_property(<variable> <file> [DIRECTORY <dir>] <property>)"));
    };
    let options = Keywords { flags: "", single: "DIRECTORY TARGET_DIRECTORY", multi: "" }.parse_strictly(options)?;
    let value = source_owner(interp, file, &options)?.get(interp, name)?;
    interp.set(variable, value.unwrap_or("NOTFOUND".into()));
    Ok(())
}

pub(crate) fn get_test_property(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [test, name, options @ .., variable] = arguments else {
        return Err(usage("get_test_property(<test> <property> [DIRECTORY <dir>] <variable>)"));
    };
    let options = Keywords { flags: "", single: "DIRECTORY", multi: "" }.parse_strictly(options)?;
    let value = Owner::Test(find_directory(interp, options.one("DIRECTORY"))?, test.clone()).get(interp, name)?;
    interp.set(variable, value.unwrap_or("NOTFOUND".into()));
    Ok(())
}

pub(super) fn get_directory_property(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let (variable, directory, question) = match arguments {
        [variable, keyword, directory, rest @ ..] if *keyword == "DIRECTORY" => (variable, Some(directory), rest),
        [variable, rest @ ..] => (variable, None, rest),
        [] => (&Str::EMPTY, None, arguments),
    };
    let directory = find_directory(interp, directory)?;
    let value = match question {
        [keyword, name, ..] if *keyword == "DEFINITION" => computed::directory_variable(interp, directory, name),
        [name, ..] if *name != "DEFINITION" => Owner::Directory(directory).get(interp, name)?,
        _ => return Err(usage("get_directory_property(<variable> [DIRECTORY <dir>] <property> | DEFINITION <name>)")),
    };
    interp.set(variable, value.unwrap_or_default());
    Ok(())
}

pub(super) fn get_cmake_property(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [variable, name, ..] = arguments else { return Err(usage("get_cmake_property(<variable> <property>)")) };
    let owner = if *name == "VARIABLES" || *name == "MACROS" {
        Owner::Directory(interp.project().current)
    } else {
        Owner::Global
    };
    let value = owner.get(interp, name)?;
    interp.set(variable, value.unwrap_or("NOTFOUND".into()));
    Ok(())
}
