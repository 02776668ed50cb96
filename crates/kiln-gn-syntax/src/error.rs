//! Errors that show the expression at fault and the places that led to it.

use std::fmt::{self, Write};

use kiln_base::ByteSlice;
use kiln_base::diagnostic::{excerpt, nearest};

use crate::Span;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub struct Error(Box<Report>);

#[derive(Clone, Debug)]
struct Report {
    main: Remark,
    /// Places to look at, and advice without a place.
    notes: Vec<Remark>,
}

#[derive(Clone, Debug)]
struct Remark {
    span: Span,
    text: String,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Error {
        Error::at(Span::BUILT_IN, message)
    }

    #[cold]
    pub fn at(span: Span, message: impl Into<String>) -> Error {
        Error(Box::new(Report { main: Remark { span, text: message.into() }, notes: Vec::new() }))
    }

    pub fn span(&self) -> Span {
        self.0.main.span
    }

    /// Adds another place, unless the error already shows it. An error without a place takes this one.
    pub fn see(mut self, span: Span, text: impl Into<String>) -> Error {
        let is_shown = self.0.notes.iter().chain([&self.0.main]).any(|remark| remark.span == span);
        if self.0.main.span.is_built_in() {
            self.0.main.span = span;
        } else if !span.is_built_in() && !is_shown {
            self.0.notes.push(Remark { span, text: text.into() });
        }
        self
    }

    /// Points the error at the expression that used a bad value, and keeps where the value was written as a note.
    pub fn used_at(mut self, usage: Span) -> Error {
        let origin = self.span();
        if !usage.contains(origin) {
            self.0.main.span = usage;
            self = self.see(origin, "The value comes from here.");
        }
        self
    }

    pub fn help(mut self, text: impl Into<String>) -> Error {
        self.0.notes.push(Remark { span: Span::BUILT_IN, text: text.into() });
        self
    }

    /// Suggests the candidate that `typed` was probably meant to be.
    pub fn suggest<T: AsRef<[u8]>>(self, typed: &[u8], candidates: impl IntoIterator<Item = T>) -> Error {
        match nearest(typed, candidates) {
            Some(meant) => self.help(format!("Did you mean \"{}\"?", meant.as_ref().as_bstr())),
            None => self,
        }
    }

    /// The report, starting with `severity`: `ERROR` or `WARNING`.
    pub fn render(&self, severity: &str) -> String {
        let mut report = String::new();
        let mut add = |placed: &str, unplaced: &str, Remark { span, text }: &Remark| {
            let _ = if span.is_built_in() {
                writeln!(report, "{unplaced}{text}")
            } else {
                write!(report, "{placed} {span}: {text}\n{}", excerpt(span.source.text, span.start()..span.end(), ""))
            };
        };
        add(&format!("{severity} at"), &format!("{severity} "), &self.0.main);
        self.0.notes.iter().for_each(|note| add("See", "", note));
        report
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.render("ERROR").trim_end())
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Error {
        Error::new(error.to_string())
    }
}

/// Returns an error with a formatted message, at a span when one is given first.
#[macro_export]
macro_rules! bail {
    ($message:literal $($rest:tt)*) => {
        return Err($crate::Error::new(format!($message $($rest)*)))
    };
    ($span:expr, $($format:tt)+) => {
        return Err($crate::Error::at($span, format!($($format)+)))
    };
}
