//! From words to arguments: `%{readfile:…}`, wildcards and options.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Abort;
use super::syntax::Word;

/// Replaces each `%{readfile:NAME}`, which waits until the command is about to run.
pub(super) fn replace_readfile<E>(text: &str, mut with: impl FnMut(&str) -> Result<String, E>) -> Result<String, E> {
    let (mut result, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("%{readfile:")
        && let Some((name, after)) = after.split_once('}')
    {
        result.extend([before, &with(name)?]);
        rest = after;
    }
    Ok(result + rest)
}

pub(super) fn with_files_read<'a>(words: &'a [Word], directory: &Path) -> Result<Cow<'a, [Word]>, Abort> {
    if !words.iter().any(|word| word.text.contains("%{readfile:")) {
        return Ok(words.into());
    }
    let read =
        |name: &str| fs_err::read_to_string(directory.join(name)).map_err(|error| Abort::Refused(error.to_string()));
    words.iter().map(|word| Ok(Word { text: replace_readfile(&word.text, read)?, ..*word })).collect()
}

/// A pattern becomes the absolute paths that match it, or else stays as it is.
pub(super) fn expand(words: &[Word], directory: &Path) -> Vec<OsString> {
    let mut arguments = Vec::with_capacity(words.len());
    for word in words {
        let mut found = if word.is_pattern { search(&word.text, directory) } else { Vec::new() };
        if found.is_empty() {
            found.push(word.text.clone().into());
        }
        found.sort();
        arguments.append(&mut found);
    }
    arguments
}

fn search(pattern: &str, directory: &Path) -> Vec<OsString> {
    let mut paths = vec![if pattern.starts_with('/') { PathBuf::from("/") } else { directory.to_owned() }];
    for part in pattern.split('/') {
        if !part.contains(['*', '?', '[']) {
            paths.iter_mut().for_each(|path| path.push(part));
            continue;
        }
        let matches = |name: &[u8]| {
            (part.starts_with('.') || !name.starts_with(b".")) && kiln_base::wildcard::matches(part.as_bytes(), name)
        };
        let entries = paths.iter().flat_map(std::fs::read_dir).flatten().flatten();
        paths =
            entries.filter(|entry| matches(entry.file_name().as_encoded_bytes())).map(|entry| entry.path()).collect();
    }
    paths.into_iter().filter(|path| path.symlink_metadata().is_ok()).map(PathBuf::into_os_string).collect()
}

/// For the commands that lit cannot give a pattern to.
pub(super) fn plain<'a>(command: &str, word: &'a Word) -> Result<&'a str, Abort> {
    match word.is_pattern {
        true => Err(Abort::Unresolved(format!("{command} takes no wildcards; put {} in quotes", word.text))),
        false => Ok(&word.text),
    }
}

/// Separates the `known` options, such as `-r` or `--long`, from the operands.
pub(super) fn options(
    arguments: &[OsString],
    known: &[&'static str],
) -> Result<(Vec<&'static str>, Vec<OsString>), String> {
    let (mut options, mut operands) = (Vec::new(), Vec::new());
    let mut parser = lexopt::Parser::from_args(arguments);
    while let Some(argument) = parser.next().map_err(|error| error.to_string())? {
        let typed = match argument {
            lexopt::Arg::Short(letter) => format!("-{letter}"),
            lexopt::Arg::Long(name) => format!("--{name}"),
            lexopt::Arg::Value(operand) => {
                operands.push(operand);
                continue;
            }
        };
        let option = known.iter().find(|option| **option == typed);
        options.push(*option.ok_or_else(|| format!("lit's has no option {typed}, only {}", known.join(" ")))?);
    }
    Ok((options, operands))
}
