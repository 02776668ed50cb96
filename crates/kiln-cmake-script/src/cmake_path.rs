//! `cmake_path`.

use std::hash::BuildHasher;

use kiln_base::{ByteSlice, Str, cat, join, path};
use kiln_cmake_base::{list, pure_path};
use kiln_cmake_lang::{Interpreter, Keywords, Parsed, Result, bail};

use crate::misuse;

const FORMS: &[&str] = &[
    "ABSOLUTE_PATH <path-variable> [BASE_DIRECTORY <path>] [NORMALIZE] [OUTPUT_VARIABLE <variable>]",
    "APPEND|APPEND_STRING <path-variable> <input>... [OUTPUT_VARIABLE <variable>]",
    "COMPARE <path> EQUAL|NOT_EQUAL <path> <variable>",
    "CONVERT <paths> TO_CMAKE_PATH_LIST|TO_NATIVE_PATH_LIST <variable> [NORMALIZE]",
    "GET <path-variable> <component> [LAST_ONLY] <variable>",
    "HAS_ROOT_NAME|HAS_ROOT_DIRECTORY|HAS_ROOT_PATH|HAS_FILENAME|HAS_EXTENSION|HAS_STEM <path-variable> <variable>",
    "HAS_RELATIVE_PART|HAS_PARENT_PATH|IS_ABSOLUTE|IS_RELATIVE|HASH <path-variable> <variable>",
    "IS_PREFIX <path-variable> <path> [NORMALIZE] <variable>",
    "NATIVE_PATH <path-variable> [NORMALIZE] <variable>",
    "NORMAL_PATH|REMOVE_FILENAME <path-variable> [OUTPUT_VARIABLE <variable>]",
    "RELATIVE_PATH <path-variable> [BASE_DIRECTORY <path>] [OUTPUT_VARIABLE <variable>]",
    "REMOVE_EXTENSION <path-variable> [LAST_ONLY] [OUTPUT_VARIABLE <variable>]",
    "REPLACE_EXTENSION <path-variable> [LAST_ONLY] <extension> [OUTPUT_VARIABLE <variable>]",
    "REPLACE_FILENAME <path-variable> <name> [OUTPUT_VARIABLE <variable>]",
    "SET <path-variable> [NORMALIZE] <path>",
];

fn keywords(mode: &[u8], rest: &[Str]) -> Keywords {
    let (flags, single) = match mode {
        b"GET" if rest.first().is_some_and(|part| *part == "EXTENSION" || *part == "STEM") => ("LAST_ONLY", ""),
        b"SET" | b"NATIVE_PATH" | b"CONVERT" | b"IS_PREFIX" => ("NORMALIZE", ""),
        b"APPEND" | b"APPEND_STRING" | b"NORMAL_PATH" | b"REMOVE_FILENAME" | b"REPLACE_FILENAME" => {
            ("", "OUTPUT_VARIABLE")
        }
        b"REMOVE_EXTENSION" | b"REPLACE_EXTENSION" => ("LAST_ONLY", "OUTPUT_VARIABLE"),
        b"RELATIVE_PATH" => ("", "OUTPUT_VARIABLE BASE_DIRECTORY"),
        b"ABSOLUTE_PATH" => ("NORMALIZE", "OUTPUT_VARIABLE BASE_DIRECTORY"),
        _ => ("", ""),
    };
    Keywords { flags, single, multi: "" }
}

pub(crate) fn cmake_path(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [mode, name, rest @ ..] = arguments else { return Err(misuse("cmake_path", arguments.first(), FORMS)) };
    let parsed = keywords(mode, rest).parse(rest);
    parsed.require_values()?;
    let Some((output, value)) = evaluate(interp, mode, name, &parsed)? else {
        return Err(misuse("cmake_path", Some(mode), FORMS));
    };
    if output.is_empty() || name.is_empty() && *mode == "APPEND" {
        bail!("The name of a variable cannot be empty.");
    }
    interp.set(output, value);
    Ok(())
}

/// The variable to set and its value; `None` when the arguments fit no form.
fn evaluate<'a>(
    interp: &mut Interpreter,
    mode: &Str,
    name: &'a Str,
    parsed: &'a Parsed,
) -> Result<Option<(&'a Str, Str)>> {
    let used =
        |keyword: &str| parsed.in_order().iter().rfind(|(found, _)| **found == keyword).map(|(_, values)| *values);
    let value_of = |keyword| used(keyword).and_then(<[Str]>::first);
    let (inputs, last_only) = (parsed.unparsed().collect::<Vec<_>>(), used("LAST_ONLY").is_some());
    let normalized = |path: Str| if used("NORMALIZE").is_some() { pure_path::normal(&path) } else { path };
    let (given, base) =
        (interp.get(name).cloned(), value_of("BASE_DIRECTORY").unwrap_or(&interp.directory().source_dir));
    let path =
        || given.clone().ok_or_else(|| format!("The variable \"{name}\", which should hold a path, is not defined."));
    let changed = value_of("OUTPUT_VARIABLE").unwrap_or(name);
    let switch = |is_on| Str::from_static(if is_on { "ON" } else { "OFF" });
    Ok(Some(match (mode.as_bytes(), &inputs[..]) {
        (b"SET", [input]) => (name, normalized(pure_path::generic(input))),
        (b"GET", [part, output]) => match pure_path::component(&path()?, part, last_only) {
            Some(value) => (*output, value.into()),
            None => bail!("\"{part}\" is not a component of a path."),
        },
        (b"APPEND", _) => {
            (changed, inputs.iter().fold(given.unwrap_or_default(), |path, tail| pure_path::append(&path, tail)))
        }
        (b"APPEND_STRING", _) => (changed, cat!(path()?, join(inputs, ""))),
        (b"REMOVE_FILENAME", []) => (changed, pure_path::remove_file_name(&path()?).into()),
        (b"REPLACE_FILENAME", [] | [_]) => (changed, pure_path::replace_file_name(&path()?, &join(inputs, ""))),
        (b"REMOVE_EXTENSION", []) => (changed, pure_path::remove_extension(&path()?, last_only).into()),
        (b"REPLACE_EXTENSION", [] | [_]) => {
            (changed, pure_path::replace_extension(&path()?, &join(inputs, ""), last_only))
        }
        (b"NORMAL_PATH", []) => (changed, pure_path::normal(&path()?)),
        (b"RELATIVE_PATH", []) => (changed, pure_path::relative(&path()?, base)),
        (b"ABSOLUTE_PATH", []) => (changed, normalized(pure_path::append(base, &path()?))),
        (b"NATIVE_PATH", [output]) => (*output, normalized(path()?)),
        (b"CONVERT", [to, output]) if **to == "TO_CMAKE_PATH_LIST" => {
            (*output, list::join(search_path(name).map(|path| normalized(pure_path::generic(path)))))
        }
        (b"CONVERT", [to, output]) if **to == "TO_NATIVE_PATH_LIST" => {
            (*output, join(list::split(name).map(normalized), ":"))
        }
        (b"COMPARE", [test, other, output]) if **test == "EQUAL" || **test == "NOT_EQUAL" => {
            (*output, switch((pure_path::parts(name) == pure_path::parts(other)) == (**test == "EQUAL")))
        }
        (b"IS_ABSOLUTE", [output]) => (*output, switch(path::is_absolute(&path()?))),
        (b"IS_RELATIVE", [output]) => (*output, switch(!path::is_absolute(&path()?))),
        (b"IS_PREFIX", [whole, output]) => {
            let prefix = normalized(path()?);
            let is_refused = prefix.is_empty()
                && !output.is_empty()
                && interp.policy_or_warn(223, "An empty path is a prefix of every path.");
            (*output, switch(!is_refused && pure_path::is_prefix(&prefix, &normalized(Str::clone(whole)))))
        }
        (b"HASH", [output]) => {
            let hash = kiln_base::HashSet::<()>::default().hasher().hash_one(pure_path::normal(&path()?));
            (*output, format!("{hash:x}").into())
        }
        ([b'H', b'A', b'S', b'_', part @ ..], [output]) => match pure_path::component(&path()?, part, true) {
            Some(value) => (*output, switch(!value.is_empty())),
            None => return Ok(None),
        },
        _ => return Ok(None),
    }))
}

/// The directories of a search path. A colon that starts an entry belongs to it.
pub(crate) fn search_path(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut is_done = rest.is_empty();
    std::iter::from_fn(move || {
        let end = rest.get(1..).and_then(|tail| tail.find_byte(b':')).map(|colon| colon + 1);
        let entry = (!is_done).then(|| &rest[..end.unwrap_or(rest.len())]);
        (rest, is_done) = (end.map_or(&[][..], |end| &rest[end + 1..]), end.is_none());
        entry
    })
}
