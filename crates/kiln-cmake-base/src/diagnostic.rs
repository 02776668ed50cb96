//! Errors and warnings, in the outline that editors parse: `CMake Error at FILE:LINE (command):`.

use std::io::Write;
use std::ops::Range;

use kiln_base::{ByteSlice, Str, diagnostic, path};

use crate::{Policy, Site, Trace};

/// A runaway recursion has thousands of frames; its two ends say everything.
const FRAMES_SHOWN_AT_EACH_END: usize = 20;

/// The kinds of warning that `-W` and `cmake_diagnostic` control.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Author,
    Deprecated,
    Experimental,
    InstallAbsoluteDestination,
    NonTargetDirective,
    Policy,
    Strict,
    Uninitialized,
    UnusedCli,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    Ignore,
    Warn,
    SendError,
    FatalError,
}

/// In the order of the enum: each category, its name after `-W`, its parent and its default.
const CATEGORIES: [(Category, &str, Option<Category>, Action); 9] = [
    (Category::Author, "author", None, Action::Warn),
    (Category::Deprecated, "deprecated", Some(Category::Author), Action::Warn),
    (Category::Experimental, "experimental", Some(Category::Author), Action::Warn),
    (Category::InstallAbsoluteDestination, "install-absolute-destination", Some(Category::Strict), Action::Ignore),
    (Category::NonTargetDirective, "non-target-directive", Some(Category::Strict), Action::Ignore),
    (Category::Policy, "policy", Some(Category::Author), Action::Warn),
    (Category::Strict, "strict", Some(Category::Author), Action::Ignore),
    (Category::Uninitialized, "uninitialized", None, Action::Ignore),
    (Category::UnusedCli, "unused-cli", None, Action::Warn),
];

impl Category {
    pub fn all() -> impl Iterator<Item = Category> {
        CATEGORIES.iter().map(|row| row.0)
    }

    /// The name after `-W`.
    pub fn flag(self) -> &'static str {
        CATEGORIES[self as usize].1
    }

    /// The name in scripts, such as `CMD_AUTHOR`.
    pub fn identifier(self) -> String {
        format!("CMD_{}", self.flag().to_uppercase().replace('-', "_"))
    }

    pub fn parse(identifier: &[u8]) -> Option<Category> {
        Category::all().find(|category| category.identifier().as_bytes() == identifier)
    }

    /// This category and those below it.
    pub fn family(self) -> impl Iterator<Item = Category> {
        Category::all().filter(move |&member| {
            std::iter::successors(Some(member), |&category| CATEGORIES[category as usize].2).any(|up| up == self)
        })
    }
}

impl Action {
    pub const ALL: [Action; 4] = [Action::Ignore, Action::Warn, Action::SendError, Action::FatalError];

    pub fn name(self) -> &'static str {
        ["IGNORE", "WARN", "SEND_ERROR", "FATAL_ERROR"][self as usize]
    }
}

/// What to do about each category of warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WarningLevels([Action; CATEGORIES.len()]);

impl Default for WarningLevels {
    fn default() -> Self {
        WarningLevels(CATEGORIES.map(|row| row.3))
    }
}

impl WarningLevels {
    pub fn get(&self, category: Category) -> Action {
        self.0[category as usize]
    }

    pub fn set(&mut self, category: Category, action: Action) {
        self.0[category as usize] = action;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    /// Points out a likely mistake that CMake would pass over.
    Note,
    DebugLog,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub category: Option<Category>,
    pub message: Str,
    pub hint: Option<String>,
    pub trace: Trace,
    /// The bytes to mark in the innermost file, when they are not the command's name.
    pub span: Option<Range<usize>>,
}

impl Diagnostic {
    pub fn error(message: impl Into<Str>) -> Diagnostic {
        let (message, trace) = (message.into(), Trace::default());
        Diagnostic { severity: Severity::Error, category: None, message, hint: None, trace, span: None }
    }

    pub fn warning(message: impl Into<Str>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(message) }
    }

    pub fn note(message: impl Into<Str>) -> Diagnostic {
        Diagnostic { severity: Severity::Note, ..Diagnostic::error(message) }
    }

    /// A warning that the user can silence or make an error.
    pub fn of(category: Category, message: impl Into<Str>) -> Diagnostic {
        Diagnostic { category: Some(category), ..Diagnostic::warning(message) }
    }

    /// The warning that an unset policy made a difference.
    pub fn policy(number: u16, consequence: impl std::fmt::Display) -> Diagnostic {
        let policy = Policy(number);
        Diagnostic::of(Category::Policy, format!("Policy {policy} is not set: {consequence}"))
            .hint(format!("choose with cmake_policy(SET {policy} NEW); `cmake --help-policy {policy}` explains it"))
    }

    pub fn at(self, trace: &Trace) -> Diagnostic {
        Diagnostic { trace: trace.clone(), ..self }
    }

    pub fn hint(self, hint: impl Into<String>) -> Diagnostic {
        Diagnostic { hint: Some(hint.into()), ..self }
    }

    /// Adds "did you mean" when one of the candidates is close to what was typed.
    pub fn suggest<T: AsRef<[u8]>>(self, typed: &[u8], candidates: impl IntoIterator<Item = T>) -> Diagnostic {
        match diagnostic::nearest(typed, candidates) {
            Some(meant) => self.hint(format!("did you mean \"{}\"?", meant.as_ref().as_bstr())),
            None => self,
        }
    }

    /// The text for the terminal, with paths under `source_root` relative to it.
    pub fn render(&self, source_root: &[u8]) -> Vec<u8> {
        let mut text = Vec::new();
        self.write(&mut text, source_root).expect("writing to memory cannot fail");
        text
    }

    fn write(&self, text: &mut Vec<u8>, source_root: &[u8]) -> std::io::Result<()> {
        let place = |text: &mut Vec<u8>, site: &Site| {
            let file = &site.source.path;
            text.extend(path::strip_directory(file, source_root).filter(|_| !source_root.is_empty()).unwrap_or(file));
            match (site.line, site.command()) {
                (0, _) => Ok(()),
                (line, []) => write!(text, ":{line}"),
                (line, command) => write!(text, ":{line} ({})", command.as_bstr()),
            }
        };
        let sites: Vec<&Site> = self.trace.sites().collect();
        text.extend(["CMake Error", "CMake Warning", "Note", "CMake Debug Log"][self.severity as usize].bytes());
        if let Some(category) = self.category {
            write!(text, " ({})", category.flag())?;
        }
        if let Some(site) = sites.first() {
            write!(text, " {} ", if site.line == 0 { "in" } else { "at" })?;
            place(text, site)?;
        }
        writeln!(text, ":")?;
        for line in self.message.trim_end_with(|end| end == '\n').lines() {
            text.extend([if line.is_empty() { &b""[..] } else { b"  " }, line, b"\n"].concat());
        }
        if let Some(site) = sites.first().filter(|site| site.line > 0) {
            let span = self.span.clone().unwrap_or(site.start as usize..site.name_end as usize);
            for line in diagnostic::excerpt(&site.source.text, span, "").lines() {
                writeln!(text, "  {line}")?;
            }
        }
        if let Some(hint) = &self.hint {
            writeln!(text, "  hint: {hint}")?;
        }
        let callers = sites.get(1..).unwrap_or_default();
        if !callers.is_empty() {
            writeln!(text, "Call Stack (most recent call first):")?;
        }
        let hidden = FRAMES_SHOWN_AT_EACH_END..callers.len().saturating_sub(FRAMES_SHOWN_AT_EACH_END);
        for (index, site) in callers.iter().enumerate() {
            if !hidden.contains(&index) {
                write!(text, "  ")?;
                place(text, site)?;
                writeln!(text)?;
            } else if index == hidden.start {
                writeln!(text, "  ... {} more calls ...", hidden.len())?;
            }
        }
        writeln!(text, "\n")
    }
}
