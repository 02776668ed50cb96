//! Command lines in LLVM's style: one dash or two, `=VALUE` or a separate value, and `@FILE` for more arguments.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::Path;

use kiln_base::diagnostic::nearest;
use kiln_base::{ByteSlice, path};

use crate::Failure;

/// Stops a response file that names itself.
const MOST_RESPONSE_FILES: usize = 100;

pub(crate) struct Arguments {
    words: VecDeque<Vec<u8>>,
    pub positional: Vec<OsString>,
    /// The current option, without its dashes.
    current: Vec<u8>,
}

pub(crate) fn misuse<T>(message: String) -> Result<T, Failure> {
    Err(Failure(1, message))
}

/// Splits at whitespace, minding quotes and backslashes.
pub(crate) fn split(text: &[u8]) -> Vec<Vec<u8>> {
    let (mut words, mut quote, mut bytes) = (vec![Vec::new()], None, text.iter().copied());
    while let Some(byte) = bytes.next() {
        let word = words.last_mut().expect("there is always a word");
        match byte {
            b'\\' => word.push(bytes.next().unwrap_or(byte)),
            _ if quote == Some(byte) => quote = None,
            b'"' | b'\'' if quote.is_none() => quote = Some(byte),
            _ if quote.is_none() && byte.is_ascii_whitespace() => words.push(Vec::new()),
            _ => word.push(byte),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

impl Arguments {
    pub(crate) fn new(first: Vec<Vec<u8>>, given: &[OsString], directory: &Path) -> Result<Arguments, Failure> {
        let mut words: VecDeque<_> =
            first.into_iter().chain(given.iter().map(|word| word.as_encoded_bytes().into())).collect();
        let (mut index, mut files) = (0, 0);
        while let Some(word) = words.get(index) {
            match word.strip_prefix(b"@").and_then(|name| std::fs::read(directory.join(path::from_bytes(name))).ok()) {
                None => index += 1,
                Some(_) if files == MOST_RESPONSE_FILES => {
                    return misuse(format!("{} includes itself", word.as_bstr()));
                }
                Some(content) => {
                    words.remove(index);
                    split(kiln_base::strip_bom(&content)).into_iter().rev().for_each(|word| words.insert(index, word));
                    files += 1;
                }
            }
        }
        Ok(Arguments { words, positional: Vec::new(), current: Vec::new() })
    }

    /// The name of the next option.
    pub(crate) fn next_option(&mut self) -> Option<String> {
        let mut options_ended = false;
        while let Some(word) = self.words.pop_front() {
            match &word[..] {
                b"--" if !options_ended => options_ended = true,
                [b'-', b'-', option @ ..] | [b'-', option @ ..] if !options_ended && !option.is_empty() => {
                    self.current = option.to_vec();
                    return Some(self.name().to_str_lossy().into_owned());
                }
                _ => self.positional.push(path::from_bytes(&word).into()),
            }
        }
        None
    }

    pub(crate) fn whole_option(&self) -> &[u8] {
        &self.current
    }

    fn name(&self) -> &[u8] {
        self.current.split_once_str("=").map_or(&self.current, |(name, _)| name)
    }

    fn attached(&self) -> Option<&[u8]> {
        self.current.split_once_str("=").map(|(_, value)| value)
    }

    pub(crate) fn value(&mut self) -> Result<Vec<u8>, Failure> {
        let value = self.attached().map(Vec::from).or_else(|| self.words.pop_front());
        value.ok_or_else(|| Failure(1, format!("--{} needs a value", self.name().as_bstr())))
    }

    pub(crate) fn switch(&self) -> Result<bool, Failure> {
        match self.attached() {
            None | Some(b"" | b"1" | b"true" | b"True" | b"TRUE") => Ok(true),
            Some(b"0" | b"false" | b"False" | b"FALSE") => Ok(false),
            Some(other) => {
                misuse(format!("--{} takes true or false, not '{}'", self.name().as_bstr(), other.as_bstr()))
            }
        }
    }

    pub(crate) fn choice<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T, Failure> {
        let value = self.value()?;
        choices.iter().find(|(name, _)| name.as_bytes() == value).map(|(_, choice)| *choice).ok_or_else(|| {
            let names = choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
            Failure(1, format!("--{} takes one of {names}, not '{}'", self.name().as_bstr(), value.as_bstr()))
        })
    }

    /// The error for the current option, with a suggestion from those that `help` lists.
    pub(crate) fn unknown<T>(&self, help: &str) -> Result<T, Failure> {
        let known = help.split([' ', '=', ',', '\n']).filter_map(|word| word.strip_prefix("--"));
        let hint =
            nearest(self.name(), known).map_or("--help lists them".into(), |meant| format!("did you mean --{meant}?"));
        misuse(format!("there is no option --{}; {hint}", self.name().as_bstr()))
    }
}
