//! `file`: the choice of mode, and the modes that need only a line or two.

mod change;
mod copy;
mod elf;
mod globbing;
mod lock;
mod paths;
mod read;
mod transfer;

pub(crate) use change::write;
pub use globbing::write_glob_checks;
use kiln_base::{Str, path};
use kiln_cmake_base::hash::Hasher;
use kiln_cmake_base::truth;
use kiln_cmake_lang::{Interpreter, Result};
use kiln_os::files;

use crate::{concat, misuse, number};

const FORMS: &[&str] = &[
    "ARCHIVE_CREATE OUTPUT <archive> PATHS <path>... <option>...",
    "ARCHIVE_EXTRACT INPUT <archive> <option>...",
    "CHMOD|CHMOD_RECURSE <path>... PERMISSIONS <permission>...",
    "CONFIGURE OUTPUT <file> CONTENT <text> <option>...",
    "COPY|INSTALL <file>... DESTINATION <directory> <option>...",
    "COPY_FILE|RENAME <old> <new> <option>...",
    "CREATE_LINK <original> <link> [RESULT <variable>] [COPY_ON_ERROR] [SYMBOLIC]",
    "DIFFERENT <variable> FILES <file> <file>",
    "DOWNLOAD <url> [<file>] <option>...",
    "GET_RUNTIME_DEPENDENCIES <option>...",
    "GLOB|GLOB_RECURSE <variable> <option>... <pattern>...",
    "LOCK <path> <option>...",
    "MAKE_DIRECTORY|REMOVE|REMOVE_RECURSE|TOUCH|TOUCH_NOCREATE <path>...",
    "READ|STRINGS|TIMESTAMP|READ_SYMLINK|REAL_PATH <file> <variable> <option>...",
    "RELATIVE_PATH <variable> <directory> <file>",
    "SIZE|MD5|SHA1|SHA224|SHA256|SHA384|SHA512|SHA3_224|SHA3_256|SHA3_384|SHA3_512 <file> <variable>",
    "TO_CMAKE_PATH|TO_NATIVE_PATH <path> <variable>",
    "UPLOAD <file> <url> <option>...",
    "WRITE|APPEND <file> <text>...",
];

/// Every mode but `GENERATE`, which needs a project.
pub fn file(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [mode, rest @ ..] = arguments else { return Err(misuse("file", None, FORMS)) };
    match (mode.as_bytes(), rest) {
        (b"WRITE" | b"APPEND", [file, text @ ..]) => {
            write(interp, &in_source(interp, file), &concat(text), *mode == "APPEND")?
        }
        (b"READ", [file, output, options @ ..]) => interp.set(output, read::read(&in_source(interp, file), options)?),
        (b"STRINGS", [file, output, options @ ..]) => read::strings(interp, &in_source(interp, file), output, options)?,
        (b"GLOB" | b"GLOB_RECURSE", [output, words @ ..]) => globbing::glob(interp, mode, output, words)?,
        (b"MAKE_DIRECTORY", _) => change::make_directories(interp, rest)?,
        (b"REMOVE" | b"REMOVE_RECURSE", _) => change::remove(interp, rest, *mode == "REMOVE_RECURSE"),
        (b"TOUCH" | b"TOUCH_NOCREATE", _) => change::touch(interp, rest, *mode == "TOUCH")?,
        (b"RENAME", [old, new, options @ ..]) => change::rename(interp, old, new, options)?,
        (b"COPY_FILE", [old, new, options @ ..]) => change::copy_file(interp, old, new, options)?,
        (b"CREATE_LINK", [target, link, options @ ..]) => change::create_link(interp, target, link, options)?,
        (b"CHMOD" | b"CHMOD_RECURSE", _) => change::chmod(interp, rest, *mode == "CHMOD_RECURSE")?,
        (b"CONFIGURE", _) => crate::configure::configure_content(interp, rest)?,
        (b"ARCHIVE_CREATE", _) => crate::archive::create(rest)?,
        (b"ARCHIVE_EXTRACT", _) => crate::archive::extract(interp, rest)?,
        (b"COPY" | b"INSTALL", _) => copy::copy(interp, rest, *mode == "INSTALL")?,
        (b"RPATH_CHANGE" | b"RPATH_CHECK" | b"RPATH_REMOVE" | b"RPATH_SET", _) => elf::rpath(interp, mode, rest)?,
        (b"READ_ELF", [file, options @ ..]) => elf::read_elf(interp, file, options)?,
        (b"GET_RUNTIME_DEPENDENCIES", _) => elf::runtime_dependencies(interp, rest)?,
        (b"DOWNLOAD", [url, options @ ..]) => transfer::download(interp, url, options)?,
        (b"UPLOAD", [file, url, options @ ..]) => transfer::upload(interp, file, url, options)?,
        (b"LOCK", [path, options @ ..]) => lock::lock(interp, path, options)?,
        (b"READ_SYMLINK", [link, output, options @ ..]) => paths::read_symlink(interp, link, output, options)?,
        (b"REAL_PATH", [path, output, options @ ..]) => paths::real_path(interp, path, output, options)?,
        (b"RELATIVE_PATH", [output, from, to]) => interp.set(output, paths::relative_path(from, to)?),
        (b"TO_CMAKE_PATH" | b"TO_NATIVE_PATH", [list, output]) => {
            interp.set(output, paths::convert(list, *mode == "TO_NATIVE_PATH"));
        }
        (b"SIZE", [file, output]) => interp.set(output, number(read::size(file)?)),
        (b"TIMESTAMP", [file, output, options @ ..]) => {
            let time = in_source(interp, file).as_path().metadata().and_then(|metadata| metadata.modified());
            interp.set(output, time.map_or(Ok(Str::EMPTY), |time| crate::string::timestamp(time, options))?);
        }
        (b"DIFFERENT", [output, keyword, left, right]) if *keyword == "FILES" => {
            interp.set(output, truth::digit(!files::have_same_content(left.as_path(), right.as_path())));
        }
        (_, [file, output]) if let Some(mut hasher) = Hasher::named(mode) => {
            interp.set(output, hasher.of_reader(fs_err::File::open(file.as_path())?)?);
        }
        _ => return Err(misuse("file", Some(mode), FORMS)),
    }
    Ok(())
}

/// `file` under the current source directory. It is not normalized, since `..` may follow a symlink.
fn in_source(interp: &Interpreter, file: &[u8]) -> Str {
    path::join(&interp.directory().source_dir, file)
}

/// Puts `0` or the failure in the variable that `RESULT` named. Without one, a failure is an error.
fn conclude(interp: &mut Interpreter, variable: Option<&Str>, result: std::io::Result<()>) -> Result {
    match variable.filter(|variable| !variable.is_empty()) {
        Some(variable) => {
            // Scripts compare the result with the system's own words for the cause.
            let text = result.map_or_else(|error| error.to_string(), |()| "0".into());
            let cause = text.split_once(" (os error").and_then(|(text, _)| text.rsplit(": ").next());
            interp.set(variable, cause.unwrap_or(&text));
        }
        None => result?,
    }
    Ok(())
}
