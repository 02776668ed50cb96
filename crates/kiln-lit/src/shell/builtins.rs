//! The commands that the shell carries out itself. Except for `echo`, they ignore redirections, as lit's do.

use std::borrow::Cow;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use kiln_os::limits::Resource;

use super::stage::{self, Unwrapped};
use super::syntax::{Command, Word};
use super::{Abort, Shell, echo, words};
use crate::discovery::real_path;
use crate::launch::Finished;

type Builtin = fn(&mut Shell, &[Word]) -> Result<Finished, Abort>;

/// `None` if the command is not a builtin.
pub(super) fn run(
    shell: &mut Shell,
    command: &Command,
    unwrapped: &Unwrapped,
    is_piped: bool,
) -> Result<Option<Finished>, Abort> {
    let [Word { text: name, .. }, arguments @ ..] = unwrapped.words else {
        if is_piped || !command.redirects.is_empty() {
            shell.transcript.remark("warning: as in lit, env with no command is neither piped nor redirected");
        }
        return Ok(Some(print_environment(&unwrapped.environment)));
    };
    let builtin: Option<Builtin> = match name.as_str() {
        "echo" if is_piped => return Ok(None),
        "echo" | "@echo" => None,
        ":" => Some(|_, _| Ok(Finished::default())),
        "cd" => Some(cd),
        "pushd" => Some(pushd),
        "popd" => Some(popd),
        "export" => Some(export),
        "mkdir" => Some(mkdir),
        "rm" => Some(rm),
        "umask" => Some(umask),
        "ulimit" => Some(ulimit),
        _ => return Ok(None),
    };
    let misuse = match (&unwrapped.environment, builtin) {
        (Cow::Owned(_), _) => "run by env",
        _ if unwrapped.negation.needs_program() => "run by not --crash",
        _ if is_piped => "part of a pipeline",
        (_, Some(builtin)) => return builtin(shell, arguments).map(Some),
        (_, None) => return echo::echo(shell, arguments, &command.redirects).map(Some),
    };
    Err(Abort::Refused(format!("{name} is built into the shell, and cannot be {misuse}")))
}

fn print_environment(environment: &[(OsString, OsString)]) -> Finished {
    let mut sorted = environment.to_vec();
    sorted.sort();
    let lines: String =
        sorted.iter().map(|(name, value)| format!("{}={}\n", name.display(), value.display())).collect();
    Finished { stdout: lines.into(), ..Finished::default() }
}

fn only<'a>(command: &str, arguments: &'a [Word]) -> Result<&'a str, Abort> {
    match arguments {
        [argument] => words::plain(command, argument),
        _ => Err(Abort::Refused(format!("{command} takes one argument, not {}", arguments.len()))),
    }
}

/// A directory that does not exist is found out only by the next command.
fn cd(shell: &mut Shell, arguments: &[Word]) -> Result<Finished, Abort> {
    let target = only("cd", arguments)?;
    shell.directory = if target.starts_with('/') { target.into() } else { real_path(&shell.directory.join(target)) };
    Ok(Finished::default())
}

fn pushd(shell: &mut Shell, arguments: &[Word]) -> Result<Finished, Abort> {
    only("pushd", arguments)?;
    shell.pushed_directories.push(shell.directory.clone());
    cd(shell, arguments)
}

fn popd(shell: &mut Shell, arguments: &[Word]) -> Result<Finished, Abort> {
    let directory = shell.pushed_directories.pop().filter(|_| arguments.is_empty());
    shell.directory = directory.ok_or(Abort::Refused("popd takes no arguments, and needs a pushd before it".into()))?;
    Ok(Finished::default())
}

fn export(shell: &mut Shell, arguments: &[Word]) -> Result<Finished, Abort> {
    only("export", arguments)?;
    stage::change_environment(&mut shell.environment, arguments).map(|_| Finished::default())
}

fn umask(shell: &mut Shell, arguments: &[Word]) -> Result<Finished, Abort> {
    let text = only("umask", arguments)?;
    let mask = u32::from_str_radix(text, 8).map_err(|_| Abort::Refused(format!("umask: {text} is not in octal")))?;
    shell.limits.umask = Some(mask & 0o777);
    Ok(Finished::default())
}

fn ulimit(shell: &mut Shell, arguments: &[Word]) -> Result<Finished, Abort> {
    let usage = || Abort::Refused("ulimit takes one of -f, -n, -s and -v, then a number or 'unlimited'".into());
    let [option, amount] = arguments else { return Err(usage()) };
    let (resource, unit) = match option.text.as_str() {
        "-f" => (Resource::Fsize, 1),
        "-n" => (Resource::Nofile, 1),
        "-s" => (Resource::Stack, 1024),
        "-v" => (Resource::As, 1024),
        _ => return Err(usage()),
    };
    let limit = (amount.text != "unlimited").then(|| amount.text.parse::<u64>().map_err(|_| usage())).transpose()?;
    shell.limits.set(resource, limit.map(|limit| limit.saturating_mul(unit)));
    Ok(Finished::default())
}

fn mkdir(shell: &mut Shell, arguments: &[Word]) -> Result<Finished, Abort> {
    for_each_path(shell, "mkdir", arguments, &["-p"], |path, options| match options.is_empty() {
        true if path.is_dir() => Ok(()),
        true => fs_err::create_dir(path),
        false => fs_err::create_dir_all(path),
    })
}

fn rm(shell: &mut Shell, arguments: &[Word]) -> Result<Finished, Abort> {
    for_each_path(shell, "rm", arguments, &["-f", "-r", "-R"], |path, options| match fs_err::symlink_metadata(path) {
        Ok(_) => kiln_os::files::remove(path, options.iter().any(|option| *option != "-f")),
        Err(_) if options.contains(&"-f") => Ok(()),
        Err(error) => Err(error),
    })
}

fn for_each_path(
    shell: &Shell,
    command: &str,
    arguments: &[Word],
    known: &[&'static str],
    act: fn(&Path, &[&str]) -> io::Result<()>,
) -> Result<Finished, Abort> {
    let (options, operands) = words::options(&words::expand(arguments, &shell.directory), known)
        .map_err(|problem| Abort::Refused(format!("{command}: {problem}")))?;
    if operands.is_empty() {
        return Err(Abort::Refused(format!("{command} needs a path")));
    }
    // An empty name is no file, least of all the working directory.
    let path = |name: &OsString| if name.is_empty() { PathBuf::new() } else { shell.directory.join(name) };
    let errors = operands.iter().filter_map(|name| act(&path(name), &options).err());
    let stderr: String = errors.map(|error| format!("{command}: {error}\n")).collect();
    Ok(Finished { code: (!stderr.is_empty()).into(), stdout: Vec::new(), stderr: stderr.into() })
}
