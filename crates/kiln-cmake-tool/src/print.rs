//! The commands that only print.

use std::io::{self, Write};

use anyhow::{Result, bail};
use kiln_base::{Str, cat, join};
use kiln_cmake_base::hash::Hasher;

use crate::{each, open, split_options};

pub(crate) fn words(words: &[Str], ending: &str) -> io::Result<()> {
    io::stdout().write_all(&cat!(join(words, " "), ending))?;
    io::stdout().flush()
}

/// A build's output is never a terminal, so the colours are left out.
pub(crate) fn in_color(arguments: &[Str]) -> io::Result<()> {
    const STYLES: [&str; 11] =
        ["normal", "black", "red", "green", "yellow", "blue", "magenta", "cyan", "white", "bold", "switch="];
    let mut ending = "\n";
    for word in arguments {
        match word.strip_prefix(b"--") {
            Some(b"newline") => ending = "\n",
            Some(b"no-newline") => ending = "",
            Some(option) if STYLES.iter().chain(&["progress-"]).any(|style| option.starts_with(style.as_bytes())) => {}
            _ => words(std::slice::from_ref(word), ending)?,
        }
    }
    Ok(())
}

pub(crate) fn environment() -> io::Result<()> {
    std::env::vars_os().try_for_each(|(name, value)| words(&[cat!(Str::from(name), "=", Str::from(value))], "\n"))
}

pub(crate) fn cat(arguments: &[Str]) -> Result<u8> {
    let ((options, files), standard_input) = (split_options(arguments), Str::from("-"));
    if let Some(option) = options.first() {
        bail!("cat has no option {option}; put -- before a file of that name");
    }
    Ok(each(if arguments.is_empty() { vec![&standard_input] } else { files }, |file| {
        io::copy(&mut open(file)?, &mut io::stdout())?;
        Ok(io::stdout().flush()?)
    }))
}

/// The exit code is the number of files that could not be read.
pub(crate) fn hashes(mut hasher: Hasher, files: &[Str]) -> u8 {
    let mut print = |file: &Str| Ok(words(&[cat!(hasher.of_reader(open(file)?)?, "  ", file)], "\n")?);
    files.iter().map(|file| each([file], &mut print)).fold(0, u8::saturating_add)
}
