//! Input files and positions in them.

use std::fmt;
use std::ops::Range;

use kiln_base::{Str, diagnostic, strip_bom};

/// The text of a file. It lives until the process ends, so that any value can point at where it was written.
pub struct Source {
    /// What messages call the file, such as `//base/BUILD.gn`.
    pub name: Str,
    /// Where the file is on disk; empty for text from elsewhere.
    pub path: Str,
    pub text: &'static [u8],
}

impl Source {
    pub fn new(name: impl Into<Str>, path: impl Into<Str>, text: Vec<u8>) -> &'static Source {
        Box::leak(Box::new(Source { name: name.into(), path: path.into(), text: strip_bom(text.leak()) }))
    }
}

/// A stretch of a source.
#[derive(Clone, Copy)]
pub struct Span {
    pub source: &'static Source,
    start: u32,
    end: u32,
}

static BUILT_IN: Source = Source { name: Str::EMPTY, path: Str::EMPTY, text: b"" };

impl Span {
    /// The origin of values that no file wrote.
    pub const BUILT_IN: Span = Span { source: &BUILT_IN, start: 0, end: 0 };

    /// The parser refuses files whose offsets would not fit.
    pub fn new(source: &'static Source, range: Range<usize>) -> Span {
        Span { source, start: range.start as u32, end: range.end as u32 }
    }

    pub fn is_built_in(self) -> bool {
        std::ptr::eq(self.source, &BUILT_IN)
    }

    pub fn start(self) -> usize {
        self.start as usize
    }

    pub fn end(self) -> usize {
        self.end as usize
    }

    pub fn text(self) -> &'static [u8] {
        &self.source.text[self.start()..self.end()]
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }

    pub fn contains(self, other: Span) -> bool {
        std::ptr::eq(self.source, other.source) && self.start <= other.start && other.end <= self.end
    }

    pub fn line(self) -> usize {
        diagnostic::position(self.source.text, self.start()).0
    }

    /// Orders spans the same way in every run.
    pub fn sort_key(self) -> (&'static Str, u32) {
        (&self.source.name, self.start)
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Span) -> bool {
        self.contains(*other) && other.contains(*self)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (line, column) = diagnostic::position(self.source.text, self.start());
        write!(formatter, "{}:{line}:{column}", self.source.name)
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
