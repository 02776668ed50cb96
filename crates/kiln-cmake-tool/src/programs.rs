//! The commands that run another program, or wait.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use kiln_base::Str;
use kiln_cmake_base::environment::Changes;

/// `words` is not empty.
pub(crate) fn command(words: &[Str]) -> Command {
    let mut command = Command::new(words[0].as_path());
    command.args(words[1..].iter().map(Str::as_path));
    command
}

/// Runs a command and returns its exit code. Death by a signal is an error.
pub(crate) fn run(command: &mut Command) -> Result<u8> {
    let outcome = kiln_os::pipeline::spawn(command).and_then(|mut child| child.wait());
    match outcome.as_ref().ok().and_then(|status| status.code()) {
        Some(code) => Ok(code as u8),
        None => bail!("{}: {}", command.get_program().display(), kiln_cmake_script::describe_status(&outcome)),
    }
}

pub(crate) fn chdir(directory: &Str, words: &[Str]) -> Result<u8> {
    ensure!(directory.as_path().is_dir(), "{directory} is not a directory");
    run(command(words).current_dir(directory.as_path()))
}

pub(crate) fn env(mut arguments: &[Str]) -> Result<u8> {
    let mut changes = Changes::default();
    let words = loop {
        let change = match arguments {
            [end, words @ ..] if *end == "--" => break words,
            [option, ..] if *option == "--modify" => {
                arguments = &arguments[1..];
                arguments.first().context("--modify must be followed by NAME=operation:value")?.clone()
            }
            [option, ..] if let Some(name) = option.strip_prefix(b"--unset=") => kiln_base::cat!(name, "=unset:"),
            [option, ..] if option.starts_with(b"-") => bail!("env has no option {option}"),
            [entry, ..] if let Some(equals) = entry.iter().position(|&byte| byte == b'=') => {
                kiln_base::cat!(entry[..equals], "=set:", entry[equals + 1..])
            }
            words => break words,
        };
        changes.modify(&change).map_err(|message| anyhow!(message))?;
        arguments = &arguments[1..];
    };
    ensure!(!words.is_empty(), "env needs a command to run");
    let mut command = command(words);
    changes.apply(&mut command);
    run(&mut command)
}

pub(crate) fn time(words: &[Str]) -> Result<u8> {
    let start = Instant::now();
    let result = run(&mut command(words));
    crate::print::words(&[format!("Elapsed time (seconds): {:.6}", start.elapsed().as_secs_f64()).into()], "\n")?;
    result
}

pub(crate) fn sleep(times: &[Str]) -> Result<()> {
    let duration = |time: &Str| {
        let seconds = time.share(time.strip_suffix(b"s").unwrap_or(time)).parse::<f64>();
        let duration = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds.max(0.0)).ok());
        duration.with_context(|| format!("\"{time}\" is not a number of seconds"))
    };
    times.iter().map(duration).collect::<Result<Vec<_>>>()?.into_iter().for_each(std::thread::sleep);
    Ok(())
}
