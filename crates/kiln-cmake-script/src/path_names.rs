//! `get_filename_component` and `separate_arguments`, and the older ways with paths that they share with `file`.

use kiln_base::{ByteSlice, Str, cat, path};
use kiln_cmake_base::{list, pure_path, text, truth, words};
use kiln_cmake_lang::{CacheKind, Interpreter, Keywords, Result, bail, usage};
use kiln_os::access::{self, Permission};
use kiln_os::environment;

/// The path with forward slashes, none repeated or trailing, and with `~` expanded.
pub fn tidy(path: &Str) -> Str {
    let is_tidy =
        !path.starts_with(b"~") && !path.ends_with(b"/") && !path.contains(&b'\\') && !path.contains_str("//");
    if is_tidy { path.clone() } else { pure_path::tidy(path, || environment::get("HOME")) }
}

/// `path` under `base` and the working directory, tidied and normalized.
pub(crate) fn full_path(base: &[u8], path: &Str) -> Str {
    let joined = path::join(base, &tidy(path));
    match &joined[..] {
        [b'/', b'/', ..] if path.starts_with(b"//") => cat!("/", path::normalize(&joined)),
        [b'/', ..] => path::absolute(b"", &joined),
        _ => path::absolute(&environment::working_directory(), &joined),
    }
}

/// The path with its symlinks resolved, or as it is when it leads nowhere.
pub fn real_path(path: &Str) -> Str {
    access::real_path(path).unwrap_or_else(|| path.clone())
}

/// The full path of a program that is named by a path or lies on `PATH`.
pub fn find_program(name: &[u8]) -> Option<Str> {
    let search_path = environment::get("PATH").unwrap_or_default();
    let mut candidates = [&b""[..]].into_iter().chain(search_path.split_str(":")).map(|it| path::join(it, name));
    let found =
        candidates.find(|it| access::is_allowed(it.as_path(), Permission::Execute) && !it.as_path().is_dir())?;
    Some(full_path(b"", &found))
}

/// The first word of a command line, unquoted, and all that follows it.
fn split_program(line: &Str) -> Option<(Str, Str)> {
    let start = line.iter().take_while(|&&byte| text::is_space(byte)).count();
    let (mut quote, mut is_escaped) = (None, false);
    let ends_word = |&byte: &u8| {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' | b'\'' if quote.is_none_or(|open| open == byte) => quote = quote.xor(Some(byte)),
            _ => return quote.is_none() && text::is_space(byte),
        }
        false
    };
    let end = line[start..].iter().position(ends_word).map_or(line.len(), |length| start + length);
    let program = words::split_unix(&line[start..end]).pop().filter(|_| quote.is_none() && !is_escaped)?;
    Some((program, line.slice(end..)))
}

pub(crate) fn get_filename_component(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [output, file, mode, options @ ..] = arguments else {
        return Err(usage("get_filename_component(<variable> <file> <mode> [BASE_DIR <directory>] [CACHE])").fatal());
    };
    let is_cached = options.last().is_some_and(|last| *last == "CACHE");
    if is_cached && interp.get(output).is_some_and(|old| !truth::is_not_found(old)) {
        return Ok(());
    }
    let option = |keyword: &str| options.windows(2).find(|pair| pair[0] == keyword).map(|pair| &pair[1]);
    let name = path::file_name(file);
    let from = |dot: Option<usize>| name.split_at(dot.unwrap_or(name.len()));
    let value = match mode.as_bytes() {
        b"DIRECTORY" | b"PATH" => directory(&tidy(file)),
        b"NAME" => file.share(name),
        b"NAME_WE" => file.share(from(name.find_byte(b'.')).0),
        b"EXT" => file.share(from(name.find_byte(b'.')).1),
        b"NAME_WLE" => file.share(from(name.rfind_byte(b'.')).0),
        b"LAST_EXT" => file.share(from(name.rfind_byte(b'.')).1),
        b"ABSOLUTE" | b"REALPATH" => {
            let full = full_path(option("BASE_DIR").unwrap_or(&interp.directory().source_dir), file);
            if *mode == "REALPATH" { real_path(&full) } else { full }
        }
        b"PROGRAM" => {
            let whole =
                find_program(file).filter(|_| !file.trim_ascii().is_empty()).map(|program| (program, Str::EMPTY));
            let split = || split_program(file).and_then(|(program, rest)| Some((find_program(&program)?, rest)));
            let (program, rest) = whole.or_else(split).unwrap_or_default();
            match option("PROGRAM_ARGS").filter(|_| !rest.is_empty()) {
                Some(variable) if is_cached => interp.declare_cache(variable, rest, CacheKind::String, "", false),
                Some(variable) => interp.set(variable, rest),
                None => {}
            }
            program
        }
        _ => kiln_cmake_lang::abort!("\"{mode}\" is not a component of a file name."),
    };
    if is_cached {
        let kind = if *mode == "PATH" { CacheKind::FilePath } else { CacheKind::String };
        interp.declare_cache(output, value, kind, "", false);
    } else {
        interp.set(output, value);
    }
    Ok(())
}

fn directory(file: &Str) -> Str {
    match path::parent(file) {
        [_, b':'] => file.slice(..3),
        parent => file.share(parent),
    }
}

pub(crate) fn separate_arguments(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let form =
        "separate_arguments(<variable> [UNIX_COMMAND|WINDOWS_COMMAND|NATIVE_COMMAND [PROGRAM [SEPARATE_ARGS]] <line>])";
    let [output, options @ ..] = arguments else { return Err(usage(form)) };
    if options.is_empty() {
        if let Some(value) = interp.get(output) {
            interp.set(output, text::replace(value, b" ", b";"));
        }
        return Ok(());
    }
    let flags = "UNIX_COMMAND WINDOWS_COMMAND NATIVE_COMMAND PROGRAM SEPARATE_ARGS";
    let parsed = Keywords { flags, ..Keywords::default() }.parse(options);
    if flags.split(' ').take(3).filter(|style| parsed.has(style)).count() != 1 || parsed.unparsed().count() > 1 {
        return Err(usage(form));
    }
    if parsed.has("SEPARATE_ARGS") && !parsed.has("PROGRAM") {
        bail!("SEPARATE_ARGS needs PROGRAM.");
    }
    let line = parsed.unparsed().next().cloned().unwrap_or_default();
    let mut words = match parsed.has("WINDOWS_COMMAND") {
        _ if parsed.has("PROGRAM") && !parsed.has("SEPARATE_ARGS") => {
            split_program(&line).map_or_else(Vec::new, |it| vec![it.0, it.1])
        }
        true => words::split_windows(&line),
        false => words::split_unix(&line),
    };
    if parsed.has("PROGRAM") {
        match words.first().and_then(|name| find_program(name)) {
            Some(program) => words[0] = program,
            None => words.clear(),
        }
    }
    interp.set(output, list::join(words.iter().map(|word| text::replace(word, b";", br"\;"))));
    Ok(())
}
