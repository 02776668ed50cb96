//! The commands of `cmake -E`, which builds run thousands of times.
//!
//! Knows nothing of projects, and starts no interpreter.

mod bin2c;
mod capabilities;
mod checks;
mod depfile;
mod files;
mod print;
mod programs;
mod tar;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use kiln_base::Str;
use kiln_cmake_base::hash::Hasher;

/// Each command with its arguments, and what it does.
const COMMANDS: &[(&str, &str)] = &[
    ("bin2c [<option>...] [<input> [<output>]]", "write a file's bytes as a C array"),
    ("capabilities", "describe this program in JSON"),
    ("cat [--] <file>...", "print files"),
    ("chdir <directory> <command>...", "run a command in a directory"),
    ("compare_files [--ignore-eol] <file> <file>", "fail if two files differ"),
    ("copy <file>... <destination>", "copy files; also copy_if_different, copy_if_newer"),
    ("copy_directory <directory>... <destination>", "copy contents; also …_if_different, …_if_newer"),
    ("create_hardlink <target> <link>", "make a hard link"),
    ("create_symlink <target> <link>", "make a symbolic link"),
    ("echo <word>...", "print a line; echo_append leaves it open"),
    ("env [<name>=<value>...] [--] <command>...", "run a command; also --unset=<name>, --modify <change>"),
    ("environment", "print the environment"),
    ("false", "fail"),
    ("make_directory <directory>...", "make directories and their parents"),
    ("md5sum <file>...", "print hashes; also sha1sum, sha224sum … sha512sum"),
    ("rename <old> <new>", "move a file or directory"),
    ("rm [-rf] [--] <path>...", "remove files; also remove, remove_directory"),
    ("sleep <seconds>...", "wait"),
    ("tar c|x|t[vfzjJ] <archive> [<option>...] <path>...", "make, unpack or list an archive"),
    ("time <command>...", "run a command and say how long it took"),
    ("touch <file>...", "update or create files; touch_nocreate only updates"),
    ("true", "succeed"),
];

/// Takes the arguments after `-E`.
pub fn main(arguments: Vec<OsString>) -> ExitCode {
    let arguments: Vec<Str> = arguments.into_iter().map(Str::from).collect();
    let (name, rest) = arguments.split_first().map_or((&b""[..], &[][..]), |(name, rest)| (name, rest));
    ExitCode::from(run(name, rest).unwrap_or_else(|error| complain(&error)))
}

/// Returns the exit code.
fn run(name: &[u8], arguments: &[Str]) -> Result<u8> {
    match (name, arguments) {
        (b"cmake_transform_depfile", [_, _, _, _, top, current, input, output]) => {
            depfile::transform(top, current, input, output)?
        }
        (b"cmake_ninja_depends", _) => kiln_cmake_collate::scan_fortran(arguments)?,
        (b"cmake_ninja_dyndep", _) => kiln_cmake_collate::collate(arguments)?,
        (b"true", _) => {}
        (b"false", _) => return Ok(1),
        (b"echo", _) => print::words(arguments, "\n")?,
        (b"echo_append", _) => print::words(arguments, "")?,
        (b"cmake_echo_color", _) => print::in_color(arguments)?,
        (b"environment", _) => print::environment()?,
        (b"cat", _) => return print::cat(arguments),
        (b"capabilities", []) => print::words(&[capabilities::json().into()], "")?,
        (b"bin2c", _) => bin2c::run(arguments)?,
        (b"copy" | b"copy_if_different" | b"copy_if_newer", [_, _, ..]) => return files::copy(name, arguments),
        (b"copy_directory" | b"copy_directory_if_different" | b"copy_directory_if_newer", [_, _, ..]) => {
            return files::copy(name, arguments);
        }
        (b"compare_files", _) => return Ok(files::compare(arguments)),
        (b"create_hardlink", [target, _]) if !target.as_path().exists() => anyhow::bail!("{target} leads to no file"),
        (b"create_symlink" | b"create_hardlink", [target, link]) => {
            kiln_os::files::link(target.as_path(), link.as_path(), name == b"create_symlink")?;
        }
        (b"cmake_symlink_executable" | b"cmake_symlink_library", [_, _, ..]) => files::link_versions(arguments)?,
        (b"make_directory", _) => return Ok(each(arguments, |it| Ok(fs_err::create_dir_all(it.as_path())?))),
        (b"touch" | b"touch_nocreate", [_, ..]) => {
            return Ok(each(arguments, |file| Ok(kiln_os::files::touch(file.as_path(), name == b"touch")?)));
        }
        (b"rename", [old, new]) => fs_err::rename(old.as_path(), new.as_path())?,
        (b"rm", _) => return files::rm(arguments),
        (b"remove", [_, ..]) => return Ok(files::remove(arguments)),
        (b"remove_directory", [_, ..]) => return Ok(each(arguments, files::remove_directory)),
        (b"chdir", [directory, command @ ..]) if !command.is_empty() => return programs::chdir(directory, command),
        (b"env", _) => return programs::env(arguments),
        (b"time", [_, ..]) => return programs::time(arguments),
        (b"sleep", [_, ..]) => programs::sleep(arguments)?,
        (b"tar", [flags, archive, rest @ ..]) => tar::run(flags, archive, rest)?,
        (b"__run_co_compile", _) => return checks::run(arguments),
        ([algorithm @ .., b's', b'u', b'm'], [_, ..])
            if let Some(hasher) = Hasher::named(&algorithm.to_ascii_uppercase()) =>
        {
            return Ok(print::hashes(hasher, arguments));
        }
        _ => return Ok(usage(name)),
    }
    Ok(0)
}

fn usage(name: &[u8]) -> u8 {
    if !matches!(name, b"" | b"help") {
        eprintln!("CMake Error: \"{}\" is not a command of cmake -E, or its arguments do not fit.", Str::from(name));
    }
    eprintln!("Usage: cmake -E <command> [<argument>...]\n");
    COMMANDS.iter().for_each(|(form, purpose)| eprintln!("  {form:<52}{purpose}"));
    1
}

fn complain(error: &anyhow::Error) -> u8 {
    eprintln!("CMake Error: {error:#}");
    1
}

/// Acts on every item, even after one has failed. Returns the exit code.
fn each<'a>(items: impl IntoIterator<Item = &'a Str>, mut act: impl FnMut(&Str) -> Result<()>) -> u8 {
    items.into_iter().fold(0, |code, item| act(item).map_or_else(|error| complain(&error), |()| code))
}

/// Separates the arguments that start with a dash from the others, and from all that follow `--`.
fn split_options(arguments: &[Str]) -> (Vec<&Str>, Vec<&Str>) {
    let end = arguments.iter().position(|word| *word == "--").unwrap_or(arguments.len());
    let (options, mut others): (Vec<_>, Vec<_>) =
        arguments[..end].iter().partition(|word| matches!(word[..], [b'-', _, ..]));
    others.extend(arguments.iter().skip(end + 1));
    (options, others)
}

/// A file, or standard input for `-`.
fn open(file: &Str) -> Result<Box<dyn std::io::Read>> {
    Ok(if *file == "-" { Box::new(std::io::stdin()) } else { Box::new(fs_err::File::open(file.as_path())?) })
}
