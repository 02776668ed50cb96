//! The directives in a test file, and the commands that they come to.

mod conditional;
mod parse;
mod paths;
mod substitution;

pub(crate) use parse::parse;
pub(crate) use paths::Paths;
pub(crate) use substitution::{Expander, Substitution};

#[derive(Default, Debug, PartialEq)]
pub(crate) struct Script {
    pub steps: Vec<Line<Step>>,
    pub requires: Vec<Line<String>>,
    pub unsupported: Vec<Line<String>>,
    pub xfail: Vec<Line<String>>,
    pub retries: Option<usize>,
}

impl Script {
    pub(crate) fn conditions(&self) -> impl Iterator<Item = &Line<String>> {
        self.requires.iter().chain(&self.unsupported).chain(&self.xfail)
    }
}

#[derive(Debug, PartialEq)]
pub(crate) enum Step {
    Run(String),
    Define { name: String, value: String, is_new: bool },
}

/// Something from a test file, with the line on which it starts.
#[derive(Debug, PartialEq)]
pub(crate) struct Line<T> {
    /// 0 for what is on no line, such as a command that the suite adds.
    pub number: usize,
    pub content: T,
}

impl<T> Line<T> {
    pub(crate) fn with<U>(&self, content: U) -> Line<U> {
        Line { number: self.number, content }
    }
}

/// Why a test is malformed.
pub(crate) type Fault = Line<String>;
