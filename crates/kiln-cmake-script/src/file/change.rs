//! The modes of `file` that change the disk.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use kiln_base::{Str, path};
use kiln_cmake_lang::{Interpreter, Keywords, Result, Stop, bail};
use kiln_os::files;

use super::{conclude, in_source};
use crate::permissions::{self, check_may_write};

/// Writes in place, as scripts expect: links, permissions and devices stay what they are.
pub(crate) fn write(interp: &Interpreter, file: &Str, text: &[u8], appends: bool) -> Result {
    check_may_write(interp, file)?;
    let path = file.as_path();
    let open = || fs_err::File::options().create(true).write(true).append(appends).truncate(!appends).open(path);
    let mut opened = match open() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            fs_err::create_dir_all(path::from_bytes(path::parent(file))).and_then(|()| open())
        }
        Err(error) if error.kind() == ErrorKind::PermissionDenied && path.is_file() => {
            let mode = files::mode(path)?;
            let opened = files::set_mode(path, mode | 0o200).and_then(|()| open());
            files::set_mode(path, mode).and(opened)
        }
        opened => opened,
    }?;
    Ok(opened.write_all(text)?)
}

pub(super) fn make_directories(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let parsed = Keywords { single: "RESULT", ..Keywords::default() }.parse(arguments);
    parsed.reject(&parsed.stray)?;
    parsed.require_values()?;
    let directories: Vec<Str> = parsed.leading.iter().map(|directory| in_source(interp, directory)).collect();
    directories.iter().try_for_each(|directory| check_may_write(interp, directory))?;
    let results: Vec<_> = directories.iter().map(|directory| fs_err::create_dir_all(directory.as_path())).collect();
    conclude(interp, parsed.one("RESULT"), results.into_iter().collect())
}

pub(super) fn remove(interp: &Interpreter, paths: &[Str], is_recursive: bool) {
    for path in paths {
        if path.is_empty() {
            interp.warn("An empty file name is ignored.");
        } else {
            // Scripts count on this never failing.
            let _ = files::remove(in_source(interp, path).as_path(), is_recursive);
        }
    }
}

pub(super) fn touch(interp: &Interpreter, paths: &[Str], creates: bool) -> Result {
    paths.iter().map(|path| in_source(interp, path)).try_for_each(|path| {
        check_may_write(interp, &path)?;
        Ok(files::touch(path.as_path(), creates)?)
    })
}

pub(super) fn rename(interp: &mut Interpreter, old: &Str, new: &Str, options: &[Str]) -> Result {
    let parsed = Keywords { flags: "NO_REPLACE", single: "RESULT", multi: "" }.parse_strictly(options)?;
    let (old, new) = (in_source(interp, old), in_source(interp, new));
    let result = match parsed.has("NO_REPLACE") && new.as_path().exists() {
        true if parsed.has("RESULT") => Err(io::Error::other("NO_REPLACE")),
        true => bail!("{new} exists, and NO_REPLACE forbids putting {old} in its place."),
        false => fs_err::rename(old.as_path(), new.as_path()),
    };
    conclude(interp, parsed.one("RESULT"), result)
}

pub(super) fn copy_file(interp: &mut Interpreter, old: &Str, new: &Str, options: &[Str]) -> Result {
    let keywords = Keywords { flags: "ONLY_IF_DIFFERENT INPUT_MAY_BE_RECENT", single: "RESULT", multi: "" };
    let (parsed, old, new) = (keywords.parse_strictly(options)?, in_source(interp, old), in_source(interp, new));
    let result = match (old.as_path(), new.as_path()) {
        (from, _) if from.is_dir() => Err(io::Error::other("cannot copy a directory")),
        (_, to) if to.is_dir() => Err(io::Error::other("cannot copy to a directory")),
        (from, to) if parsed.has("ONLY_IF_DIFFERENT") && files::have_same_content(from, to) => Ok(()),
        (from, to) => fs_err::metadata(path::from_bytes(path::parent(&new))).and_then(|_| files::copy(from, to)),
    };
    conclude(interp, parsed.one("RESULT"), result)
}

pub(super) fn create_link(interp: &mut Interpreter, target: &Str, link: &Str, options: &[Str]) -> Result {
    let parsed = Keywords { flags: "COPY_ON_ERROR SYMBOLIC", single: "RESULT", multi: "" }.parse_strictly(options)?;
    let (from, to) = (target.as_path(), link.as_path());
    let result = match from == to {
        true => Err(io::Error::other(format!("cannot link `{link}` to itself"))),
        false => files::link(from, to, parsed.has("SYMBOLIC")),
    };
    let result = match result {
        Err(_) if parsed.has("COPY_ON_ERROR") && from != to && from.is_dir() => {
            match interp.policy_or_warn(205, format!("The content of the directory {target} is not copied.")) {
                true => files::copy_directory(from, to, &files::copy),
                false => fs_err::create_dir_all(to),
            }
        }
        Err(_) if parsed.has("COPY_ON_ERROR") && from != to => files::copy(from, to),
        result => result,
    };
    conclude(interp, parsed.one("RESULT"), result)
}

pub(super) fn chmod(interp: &Interpreter, arguments: &[Str], is_recursive: bool) -> Result {
    let multi = "PERMISSIONS FILE_PERMISSIONS DIRECTORY_PERMISSIONS";
    let parsed = Keywords { multi, ..Keywords::default() }.parse(arguments);
    let mode = |keyword| match parsed.many(keyword) {
        _ if !parsed.has(keyword) => Ok(None),
        words if words.is_empty() => bail!("{keyword} must be followed by permissions."),
        words => permissions::parse(&words).map(Some),
    };
    let modes = match (mode("PERMISSIONS"), mode("FILE_PERMISSIONS"), mode("DIRECTORY_PERMISSIONS")) {
        (Ok(None), Ok(None), Ok(None)) | (Ok(Some(_)), Ok(Some(_)), Ok(Some(_))) => {
            Err(Stop::from("Give one or two of PERMISSIONS, FILE_PERMISSIONS and DIRECTORY_PERMISSIONS.".to_owned()))
        }
        (both, file, directory) => both.and_then(|both| Ok([file?.or(both), directory?.or(both)])),
    };
    let apply = |modes| {
        parsed.leading.iter().try_for_each(|it| set_modes(in_source(interp, it).as_path(), modes, is_recursive))
    };
    modes.and_then(|modes| Ok(apply(modes)?)).map_err(Stop::fatal)
}

/// `modes` are those for files and for directories.
fn set_modes(path: &Path, modes: [Option<u32>; 2], is_recursive: bool) -> io::Result<()> {
    let is_directory = fs_err::metadata(path)?.is_dir();
    if is_directory && is_recursive {
        for entry in fs_err::read_dir(path)? {
            let entry = entry?;
            if entry.path().exists() {
                set_modes(&entry.path(), modes, !entry.file_type()?.is_symlink())?;
            }
        }
    }
    modes[usize::from(is_directory)].map_or(Ok(()), |mode| files::set_mode(path, mode))
}
