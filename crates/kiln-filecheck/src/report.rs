//! Diagnostics. Each starts with `FILE:LINE:COLUMN: error:`, which editors parse.

use std::fmt::Write;
use std::ops::Range;

use kiln_base::ByteSlice;
use kiln_base::diagnostic::excerpt;

use crate::directive::Kind;
use crate::dump::dump;
use crate::run::{Finding, Outcome};
use crate::text::{line_end, offset_in};
use crate::{Dump, Error, Options, Source};

/// A text with an index of its lines.
pub(crate) struct Lines<'a> {
    pub source: Source<'a>,
    starts: std::cell::OnceCell<Vec<usize>>,
}

impl<'a> Lines<'a> {
    fn new(source: Source<'a>) -> Lines<'a> {
        Lines { source, starts: Default::default() }
    }

    pub(crate) fn starts(&self) -> &[usize] {
        let after_breaks = memchr::memchr_iter(b'\n', self.source.text).map(|newline| newline + 1);
        self.starts.get_or_init(|| std::iter::once(0).chain(after_breaks).collect())
    }

    /// Counted from 0.
    pub(crate) fn line_of(&self, offset: usize) -> usize {
        self.starts().partition_point(|&start| start <= offset) - 1
    }
}

pub(crate) struct Report<'a> {
    options: &'a Options,
    checks: Lines<'a>,
    input: Lines<'a>,
    pub text: String,
}

/// Wraps `text` in a terminal's codes for bold and a colour, if colour is wanted.
pub(crate) fn paint(options: &Options, is_error: bool, text: &str) -> String {
    if options.color { format!("\x1b[1;{}m{text}\x1b[0m", if is_error { 31 } else { 36 }) } else { text.into() }
}

impl Finding<'_> {
    pub(crate) fn is_failure(&self) -> bool {
        self.outcome.verbosity() == 0
    }

    pub(crate) fn summary(&self) -> String {
        match (&self.outcome, self.directive.kind) {
            (Outcome::Matched, _) => "matches".into(),
            (Outcome::Absent, _) => "absent, as it should be".into(),
            (Outcome::Overlapping, _) => "this match is already taken".into(),
            (Outcome::Missing { found_before: found @ 1.., .. }, Kind::Plain(count)) => {
                format!("only {found} of {count} matches")
            }
            (Outcome::Missing { .. }, _) => "no match".into(),
            (Outcome::WrongLine(0), _) => "the match is on the same line as the one before, not the next".into(),
            (Outcome::WrongLine(1), _) => "the match is on the next line, not the same one".into(),
            (Outcome::WrongLine(lines), _) => format!("the match is {lines} lines after the one before"),
            (Outcome::Forbidden, _) => "the input has this forbidden text".into(),
            (Outcome::Unusable(problem), _) => problem.clone(),
        }
    }
}

impl<'a> Report<'a> {
    pub(crate) fn new(options: &'a Options, checks: Source<'a>, input: Source<'a>) -> Report<'a> {
        Report { options, checks: Lines::new(checks), input: Lines::new(input), text: String::new() }
    }

    fn located(&self, lines: &Lines, span: Range<usize>, level: &str, message: &str, label: &str) -> String {
        let (Source { name, text }, line) = (lines.source, lines.line_of(span.start));
        let (column, level) = (span.start - lines.starts()[line] + 1, paint(self.options, level == "error", level));
        format!("{name}:{}:{column}: {level}: {message}\n{}", line + 1, excerpt(text, span, label))
    }

    /// A diagnostic about part of the check file or of an option.
    fn about_checks(&mut self, part: &[u8], level: &str, message: &str) {
        let painted = paint(self.options, level == "error", level);
        self.text += &match offset_in(self.checks.source.text, part) {
            Some(0) if part.is_empty() => format!("{}: {painted}: {message}\n", self.checks.source.name),
            Some(start) => self.located(&self.checks, start..start + part.len(), level, message, ""),
            None => format!("command line: {painted}: {message}\n  in '{}'\n", part.as_bstr()),
        };
    }

    fn about_input(&mut self, span: Range<usize>, message: &str, label: &str) {
        self.text += &self.located(&self.input, span, "note", message, label);
    }

    pub(crate) fn fault(&mut self, error: &Error) -> u8 {
        self.about_checks(error.at, "error", &error.message);
        error.status
    }

    pub(crate) fn empty_input(&mut self) -> u8 {
        let (name, error) = (self.input.source.name, paint(self.options, true, "error"));
        self.text = format!("{name}: {error}: the input is empty; if it may be, pass --allow-empty\n");
        2
    }

    pub(crate) fn findings(&mut self, findings: &[Finding]) -> u8 {
        let has_failed = findings.iter().any(Finding::is_failure);
        let when = self.options.dump.unwrap_or(Dump::Fail);
        // Successes go in the dump, if there can be one.
        findings
            .iter()
            .filter(|finding| finding.is_failure() || when == Dump::Never)
            .for_each(|finding| self.finding(finding));
        if when == Dump::Always || (when == Dump::Fail && has_failed) {
            self.text += &dump(self.options, &self.input, findings);
        }
        has_failed.into()
    }

    fn finding(&mut self, finding: &Finding) {
        let message = format!("{}: {}", finding.directive.name.as_bstr(), finding.summary());
        self.about_checks(finding.directive.source, if finding.is_failure() { "error" } else { "remark" }, &message);
        finding.values.iter().for_each(|value| _ = writeln!(self.text, "  = {value}"));
        let start = finding.range.start;
        match &finding.outcome {
            Outcome::Missing { nearest: Some(nearest), .. } => {
                let span = nearest.at..line_end(self.input.source.text, nearest.at);
                self.about_input(span, "the nearest line", &format!("expected {}", nearest.expected));
            }
            Outcome::Missing { .. } | Outcome::Absent => self.about_input(start..start, "searched from here", ""),
            Outcome::Unusable(_) => {}
            _ => self.about_input(finding.range.clone(), "the match", ""),
        }
    }
}
