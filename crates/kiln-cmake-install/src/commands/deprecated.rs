//! `install_files`, `install_programs` and `install_targets`.

use kiln_base::{Str, cat, path};
use kiln_cmake_base::regex::Regex;
use kiln_cmake_lang::{Interpreter, Keywords, Result, usage};
use kiln_cmake_model::{InstallAction, Placement};

use super::{add_rule, placement, targets};

pub(super) fn install_files(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let names = match arguments {
        [_, keyword, names @ ..] if *keyword == "FILES" => names.to_vec(),
        [_, pattern] => matching(interp, pattern)?,
        [_, extension, names @ ..] => names.iter().map(|name| cat!(path::split_extension(name).0, extension)).collect(),
        _ => return Err(usage("install_files(<directory> FILES <file>...)")),
    };
    add_files(interp, &arguments[0], &names, false);
    Ok(())
}

pub(super) fn install_programs(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let names = match arguments {
        [] | [_] => return Err(usage("install_programs(<directory> FILES <file>...)")),
        [_, keyword, names @ ..] if *keyword == "FILES" => names.to_vec(),
        [_, pattern] => matching(interp, pattern)?,
        [_, names @ ..] => names.to_vec(),
    };
    add_files(interp, &arguments[0], &names, true);
    Ok(())
}

pub(super) fn install_targets(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [directory, words @ ..] = arguments else { return Err(usage("install_targets(<directory> <target>...)")) };
    let parsed = Keywords { flags: "", single: "RUNTIME_DIRECTORY", multi: "" }.parse(words);
    parsed.require_values()?;
    let words: Vec<Str> = parsed.unparsed().cloned().chain(["DESTINATION".into(), under_prefix(directory)]).collect();
    targets::built(interp, &words)
}

/// These commands write a directory under the prefix with a leading slash.
fn under_prefix(directory: &[u8]) -> Str {
    path::normalize(directory.get(1..).unwrap_or_default())
}

fn matching(interp: &Interpreter, pattern: &Str) -> Result<Vec<Str>> {
    let (regex, entries) = (Regex::new(pattern)?, interp.directory().source_dir.as_path().read_dir()?);
    let names = entries.flatten().map(|entry| Str::from(entry.file_name()));
    let mut names: Vec<Str> = names.filter(|name| regex.is_match(name)).collect();
    names.sort();
    Ok(names)
}

fn add_files(interp: &mut Interpreter, directory: &Str, names: &[Str], are_programs: bool) {
    // A file that is in neither tree is expected from the build.
    let locate = |name: &Str| match (interp.binary_path(name), interp.source_path(name)) {
        _ if name.starts_with(b"$<") => name.clone(),
        (built, source) if !built.as_path().exists() && source.as_path().exists() => source,
        (built, _) => built,
    };
    let action = InstallAction::Files { files: names.iter().map(locate).collect(), are_programs, new_name: None };
    add_rule(interp, action, Placement { destination: under_prefix(directory), ..placement::default(interp) }, &[]);
}
