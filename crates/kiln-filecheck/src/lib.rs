//! Checks an input against the directives of a check file: bytes in, verdict out.
//!
//! Knows nothing of files, processes or command lines.

mod directive;
mod dump;
mod nearest;
mod numeric;
mod options;
mod pattern;
mod regex;
mod report;
mod run;
mod text;
mod variables;

pub use dump::HELP as DUMP_HELP;
pub use options::{Dump, DumpFilter, Options};

use report::Report;

/// A text, and the name by which diagnostics call it.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
}

pub struct Verdict {
    /// FileCheck's exit status: 0 for a match, 1 for a mismatch, 2 if the check could not be made.
    pub status: u8,
    /// Diagnostics, for standard error.
    pub report: String,
}

/// A fault in the directives or options.
#[derive(Debug)]
struct Error<'a> {
    /// The part of the check file, or of an option, that is at fault.
    at: &'a [u8],
    message: String,
    status: u8,
}

type Result<'a, T> = std::result::Result<T, Error<'a>>;

fn fail<'a, T>(at: &'a [u8], message: impl Into<String>) -> Result<'a, T> {
    Err(Error { at, message: message.into(), status: 2 })
}

pub fn check(options: &Options, checks: Source, input: Source) -> Verdict {
    let canonical = [checks.text, input.text].map(|text| text::canonical(text, options.strict_whitespace));
    let (checks, input) = (Source { text: &canonical[0], ..checks }, Source { text: &canonical[1], ..input });
    let mut report = Report::new(options, checks, input);
    let status = match directive::parse(options, checks.text) {
        Err(error) => report.fault(&error),
        Ok(_) if input.text.is_empty() && !options.allow_empty => report.empty_input(),
        Ok((directives, variables)) => report.findings(&run::run(options, &directives, variables, input.text)),
    };
    Verdict { status, report: report.text }
}
