//! What stands around a command: its `env` and `not` prefixes, and its redirections.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};

use super::syntax::{Redirect, Word};
use super::{Abort, words};
use crate::config::{Environment, set_variable};

/// A command without the `env`, `not` and `!` in front of it.
pub(super) struct Unwrapped<'a> {
    /// Empty for an `env` with no command.
    pub words: &'a [Word],
    /// Owned if there was an `env`.
    pub environment: Cow<'a, [(OsString, OsString)]>,
    pub negation: Negation,
}

#[derive(Default)]
pub(super) struct Negation {
    /// Each `not`, `!` and `--crash`.
    pub words: Vec<&'static str>,
}

impl Negation {
    /// Only the real `not` can expect a crash.
    pub(super) fn needs_program(&self) -> bool {
        self.words.contains(&"--crash")
    }

    pub(super) fn apply(&self, code: i32) -> i32 {
        match self.words.len() {
            0 => code,
            _ if code < 0 && self.words.contains(&"not") => 1,
            count => i32::from((code == 0) == (count % 2 == 1)),
        }
    }
}

pub(super) fn unwrap<'a>(mut words: &'a [Word], environment: &'a Environment) -> Result<Unwrapped<'a>, Abort> {
    let (mut environment, mut negation) = (Cow::Borrowed(&environment[..]), Negation::default());
    while let [first, rest @ ..] = words {
        match (first.text.as_str(), negation.words.last()) {
            ("env", _) => {
                words = change_environment(environment.to_mut(), rest)?;
                continue;
            }
            ("not", _) => negation.words.push("not"),
            ("!", _) => negation.words.push("!"),
            ("--crash", Some(&"not")) => negation.words.push("--crash"),
            _ => break,
        }
        if rest.is_empty() {
            return Err(Abort::Refused(format!("expected a command after '{}'", first.text)));
        }
        words = rest;
    }
    Ok(Unwrapped { words, environment, negation })
}

/// Applies `NAME=VALUE`, `-u NAME` and `-i`, and returns the words after them.
pub(super) fn change_environment<'a>(
    environment: &mut Environment,
    mut words: &'a [Word],
) -> Result<&'a [Word], Abort> {
    while let [first, rest @ ..] = words {
        match (words::plain("env", first)?, rest) {
            ("-u", [name, rest @ ..]) => {
                environment.retain(|(other, _)| *other != *name.text);
                words = rest;
                continue;
            }
            ("-u", []) => {}
            ("-i", _) => environment.clear(),
            (text, _) if let Some((name, value)) = text.split_once('=') => set_variable(environment, name, value),
            _ => break,
        }
        words = rest;
    }
    Ok(words)
}

/// Where a command's streams lead. `None` is the pipeline.
pub(super) struct Streams {
    pub input: Option<File>,
    pub output: Option<File>,
    pub errors: Errors,
    /// The files that it writes.
    pub written: Vec<PathBuf>,
}

pub(super) enum Errors {
    Captured,
    /// Into the pipe that its output would take.
    Piped,
    File(File),
}

pub(super) fn open_streams(redirects: &[Redirect], directory: &Path) -> Result<Streams, Abort> {
    // For each stream, the index of the redirection that it follows. Only the last for each is opened.
    let (mut input, mut output, mut errors, mut is_merged) = (None, None, None, false);
    for (index, Redirect { operator, target }) in redirects.iter().enumerate() {
        match operator.as_str() {
            "<" => input = Some(index),
            ">" | ">>" => output = Some(index),
            "2>" | "2>>" => errors = Some(index),
            "2>&" if target.text == "1" => (errors, is_merged) = (output, true),
            // Even `>&2`, which writes a file named 2.
            ">&" | "&>" => (output, errors) = (Some(index), Some(index)),
            "<<" => return Err(Abort::Unresolved("the internal shell has no here-documents ('<<')".into())),
            _ => return Err(Abort::Refused(format!("the internal shell cannot redirect {operator}{}", target.text))),
        }
    }
    let mut written = Vec::new();
    let mut open = |index: usize| {
        let Redirect { operator, target } = &redirects[index];
        let [name] = &words::expand(std::slice::from_ref(target), directory)[..] else {
            return Err(Abort::Refused(format!("cannot redirect to {}, which matches several files", target.text)));
        };
        let (path, reads, appends) = (directory.join(name), operator == "<", operator.ends_with(">>"));
        let mut how = fs_err::OpenOptions::new();
        how.read(reads).write(!reads).create(!reads).append(appends).truncate(!reads && !appends);
        let file = how.open(&path)?;
        written.extend((!reads).then_some(path));
        Ok(file.into_file())
    };
    let (input, output_file) = (input.map(&mut open).transpose()?, output.map(&mut open).transpose()?);
    let errors = match (errors, &output_file) {
        (None, _) if is_merged => Errors::Piped,
        (None, _) => Errors::Captured,
        (_, Some(file)) if errors == output => Errors::File(file.try_clone()?),
        (Some(index), _) => Errors::File(open(index)?),
    };
    Ok(Streams { input, output: output_file, errors, written })
}
