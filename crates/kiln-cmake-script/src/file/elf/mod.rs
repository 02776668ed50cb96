//! `file(RPATH_CHANGE)`, `RPATH_CHECK`, `RPATH_REMOVE`, `RPATH_SET` and `READ_ELF`, which install scripts use.

mod dependencies;
mod dynamic;

pub(super) use dependencies::runtime_dependencies;
use dynamic::Dynamic;
use kiln_base::{ByteSlice, Str, cat};
use kiln_cmake_lang::{Interpreter, Keywords, Result, bail};
use kiln_os::install;

fn read(file: &Str) -> Result<Option<Dynamic>> {
    Ok(Dynamic::read(&kiln_os::mapped::Content::of(fs_err::File::open(file.as_path())?.file())?))
}

/// Where `part` stands in `whole` as a run of entire entries.
fn position(whole: &[u8], part: &[u8]) -> Option<usize> {
    cat!(":", whole, ":").find(cat!(":", part, ":"))
}

pub(super) fn rpath(interp: &mut Interpreter, mode: &Str, arguments: &[Str]) -> Result {
    const KEYWORDS: Keywords =
        Keywords { flags: "INSTALL_REMOVE_ENVIRONMENT_RPATH", single: "FILE RPATH OLD_RPATH NEW_RPATH", multi: "" };
    let parsed = KEYWORDS.parse_strictly(arguments)?;
    let file = parsed.required("FILE")?;
    match mode.as_bytes() {
        b"RPATH_CHECK" => {
            let wanted = parsed.required("RPATH")?;
            let Ok(dynamic) = read(file) else { return Ok(()) };
            let current = dynamic.as_ref().and_then(|it| it.search_path(false).or(it.search_path(true)));
            // The file is removed so that it is installed afresh, with room for the new value.
            if !current.map_or(wanted.is_empty(), |it| !wanted.is_empty() && position(it, wanted).is_some()) {
                fs_err::remove_file(file.as_path())?;
            }
        }
        b"RPATH_REMOVE" => {
            if rewrite(file, b"", |_| Ok(Some(Str::EMPTY)))? {
                interp.status(cat!("Removed runtime path from \"", file, "\""));
            }
        }
        b"RPATH_SET" => {
            let new = parsed.required("NEW_RPATH")?;
            if rewrite(file, new, |_| Ok(Some(new.clone())))? {
                interp.status(cat!("Set non-toolchain portion of runtime path of \"", file, "\" to \"", new, "\""));
            }
        }
        _ => {
            let (old, new) = (parsed.required("OLD_RPATH")?, parsed.required("NEW_RPATH")?);
            let keeps_start = !parsed.has("INSTALL_REMOVE_ENVIRONMENT_RPATH");
            let change = |current: &Str| match position(current, old) {
                Some(start) => {
                    let after = &current[start + old.len()..];
                    let before = if new.is_empty() && after.is_empty() { start.saturating_sub(1) } else { start };
                    Ok(Some(cat!(&current[..if keeps_start { before } else { 0 }], new, after)))
                }
                None if new.is_empty() || position(current, new).is_some() => Ok(None),
                None => bail!("The runtime path of {file} is \"{current}\", which lacks the expected \"{old}\"."),
            };
            if rewrite(file, new, change)? {
                interp.status(cat!("Set non-toolchain portion of runtime path of \"", file, "\" to \"", new, "\""));
            }
        }
    }
    Ok(())
}

/// Gives each search path the value that `change` makes of it, and says whether the file changed.
fn rewrite(file: &Str, new: &[u8], change: impl Fn(&Str) -> Result<Option<Str>>) -> Result<bool> {
    let dynamic = read(file)?.unwrap_or_default();
    if dynamic.search_paths.is_empty() && !new.is_empty() {
        bail!("{file} is not an ELF file with a runtime path, so it cannot be given \"{}\".", new.as_bstr());
    }
    let (mut edits, mut is_all_empty) = (Vec::new(), true);
    for entry in &dynamic.search_paths {
        let value = change(&entry.value)?;
        is_all_empty &= value.as_ref().is_some_and(|value| value.is_empty());
        if let Some(value) = value {
            let too_long =
                || format!("The runtime path \"{value}\" does not fit where {file} has \"{}\".", entry.value);
            edits.push(entry.replacement(&value).ok_or_else(too_long)?);
        }
    }
    if edits.is_empty() {
        return Ok(false);
    }
    let patched = install::patch(file.as_path(), &if is_all_empty { dynamic.removal() } else { edits });
    patched.map_err(|error| format!("Cannot change {file}: {error}."))?;
    Ok(true)
}

pub(super) fn read_elf(interp: &mut Interpreter, file: &Str, options: &[Str]) -> Result {
    let parsed = Keywords { flags: "", single: "RPATH RUNPATH CAPTURE_ERROR", multi: "" }.parse_strictly(options)?;
    let Some(dynamic) = read(file)? else {
        let problem = format!("{file} is not a valid ELF file.");
        let Some(variable) = parsed.one("CAPTURE_ERROR") else { return Err(problem.into()) };
        interp.set(variable, problem);
        return Ok(());
    };
    for (keyword, is_runpath) in [("RPATH", false), ("RUNPATH", true)] {
        if let Some((variable, value)) = parsed.one(keyword).zip(dynamic.search_path(is_runpath)) {
            interp.set(variable, value.replace(":", ";"));
        }
    }
    Ok(())
}
