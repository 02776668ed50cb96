//! GN's command line: words, and `--switch` or `--switch=value` anywhere among them.

use std::ffi::OsString;

use kiln_base::{ByteSlice, Str};
use kiln_gn_model::{Data, Named, Value};
use kiln_gn_syntax::{Error, Result, Span};

pub(crate) struct CommandLine {
    pub command: Option<Str>,
    pub words: Vec<Str>,
    /// Names without their dashes, and values, which may be empty.
    pub switches: Vec<(Str, Str)>,
}

impl CommandLine {
    pub(crate) fn parse(arguments: impl IntoIterator<Item = OsString>) -> CommandLine {
        let (mut words, mut switches) = (Vec::new(), Vec::new());
        let mut arguments = arguments.into_iter().map(Str::from);
        while let Some(argument) = arguments.next() {
            match &argument[..] {
                b"--" => words.extend(arguments.by_ref()),
                [b'-', b'-', switch @ ..] | [b'-', switch @ ..] if !switch.is_empty() => {
                    let (name, value) = switch.split_once_str("=").unwrap_or((switch, b""));
                    switches.push((name.into(), value.into()));
                }
                _ => words.push(argument),
            }
        }
        CommandLine { command: (!words.is_empty()).then(|| words.remove(0)), words, switches }
    }

    pub(crate) fn values<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Str> {
        self.switches.iter().filter(move |(given, _)| given == name).map(|(_, value)| value)
    }

    pub(crate) fn value(&self, name: &str) -> Option<&Str> {
        self.values(name).last()
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.value(name).is_some()
    }

    pub(crate) fn number(&self, name: &str) -> Result<Option<usize>> {
        let parse =
            |text: &Str| text.parse().ok_or_else(|| Error::new(format!("--{name} takes a number, not \"{text}\".")));
        self.value(name).map(parse).transpose()
    }

    pub(crate) fn choice<T: Named>(&self, name: &str) -> Result<Option<T>> {
        let choose = |text| typed(text).choice().map_err(|error| error.help(format!("That is the value of --{name}.")));
        self.value(name).map(choose).transpose()
    }
}

/// Text from the command line as a value.
pub(crate) fn typed(text: &Str) -> Value {
    Data::String(text.clone()).at(Span::BUILT_IN)
}
