//! The commands that copy, link, compare and remove files.

use std::io;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use kiln_base::{ByteSlice, Str, path};
use kiln_os::files;

use crate::{complain, each, split_options};

/// Any of the six `copy` commands.
pub(crate) fn copy(command: &[u8], arguments: &[Str]) -> Result<u8> {
    let mut sources: Vec<&Str> = arguments.iter().collect();
    let flag = sources.iter().position(|word| **word == "-t");
    let destination = match flag {
        Some(flag) if flag + 1 == sources.len() => bail!("-t must be followed by a directory"),
        Some(flag) => sources.drain(flag..flag + 2).next_back(),
        None => sources.pop(),
    };
    let destination = destination.map_or(Path::new(""), Str::as_path);
    let modified = |file: &Path| file.metadata().and_then(|metadata| metadata.modified()).ok();
    let copy_file = |from: &Path, to: &Path| -> io::Result<()> {
        let is_current = (command.ends_with(b"_if_different") && files::have_same_content(from, to))
            || (command.ends_with(b"_if_newer") && modified(from).is_some_and(|time| Some(time) <= modified(to)));
        match is_current {
            true => Ok(()),
            false if from.is_dir() => fs_err::create_dir_all(to),
            false => files::copy(from, to),
        }
    };
    if command.starts_with(b"copy_directory") {
        return Ok(each(sources, |source| Ok(files::copy_directory(source.as_path(), destination, &copy_file)?)));
    }
    let is_directory = destination.is_dir();
    ensure!(is_directory || (sources.len() == 1 && flag.is_none()), "{} is not a directory", destination.display());
    Ok(each(sources, |source| {
        let inside = destination.join(path::from_bytes(path::file_name(source)));
        Ok(copy_file(source.as_path(), if is_directory { &inside } else { destination })?)
    }))
}

pub(crate) fn compare(arguments: &[Str]) -> u8 {
    let is_same = match arguments {
        [left, right] => files::have_same_content(left.as_path(), right.as_path()),
        [option, left, right] if *option == "--ignore-eol" => match [left, right].map(|it| std::fs::read(it.as_path()))
        {
            [Ok(left), Ok(right)] => left.replace("\r\n", "\n") == right.replace("\r\n", "\n"),
            _ => false,
        },
        _ => return 1 + complain(&anyhow::anyhow!("compare_files takes two files, perhaps after --ignore-eol")),
    };
    u8::from(!is_same)
}

/// Makes each name a link to the one before it, as in `libz.so.1.3`, `libz.so.1`, `libz.so`.
pub(crate) fn link_versions(names: &[Str]) -> io::Result<()> {
    let mut pairs = names.windows(2).filter(|pair| path::normalize(&pair[0]) != path::normalize(&pair[1]));
    pairs.try_for_each(|pair| files::link(path::from_bytes(path::file_name(&pair[0])), pair[1].as_path(), true))
}

pub(crate) fn rm(arguments: &[Str]) -> Result<u8> {
    let (options, paths) = split_options(arguments);
    if let Some(option) = options.iter().find(|option| option[1..].find_not_byteset("rRf").is_some()) {
        bail!("rm has no option {option}");
    }
    ensure!(!paths.is_empty(), "rm needs a file or directory to remove");
    let has = |letters: &str| options.iter().any(|option| option.find_byteset(letters).is_some());
    Ok(each(paths, |path| {
        ensure!(!path.is_empty(), "rm was given an empty name");
        if !has("f") {
            fs_err::symlink_metadata(path.as_path())?;
        }
        Ok(files::remove(path.as_path(), has("rR"))?)
    }))
}

pub(crate) fn remove(arguments: &[Str]) -> u8 {
    let is_force = |word: &&Str| matches!(&word[..], b"-f" | b"\\-f");
    let is_forced = arguments.iter().any(|word| is_force(&word));
    let fails = |file: &&Str| files::remove(file.as_path(), false).is_err() && !is_forced && file.as_path().exists();
    u8::from(arguments.iter().filter(|word| !is_force(word)).any(|file| fails(&file)))
}

pub(crate) fn remove_directory(directory: &Str) -> Result<()> {
    if directory.as_path().is_dir() {
        files::remove(directory.as_path(), true)?;
    }
    Ok(())
}
