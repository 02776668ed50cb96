//! Generator expressions. Each is a row of a table, in the file for its subject.

mod evaluation;
mod export;
mod linking;
mod lists;
mod logic;
mod parse;
mod paths;
mod properties;
mod strings;
mod table;
mod targets;
mod toolchain;

use kiln_base::{ByteSlice, Str};
use kiln_cmake_base::{Diagnostic, Policies, Trace, list};
use kiln_cmake_model::{DirectoryId, Properties, TargetId};

use self::evaluation::{Evaluation, Fault};
pub use self::export::for_export;
pub(crate) use self::linking::Marker;
use crate::Generator;
use crate::resolve::{Pass, Usage};

/// What a value is for, which decides the expressions that it may hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    General,
    /// A list of libraries, followed for the given reason.
    Libraries(Usage, Pass),
    /// Link options, directories or dependencies.
    Linking,
}

/// Where an expression is evaluated.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub generator: &'a Generator<'a>,
    pub directory: DirectoryId,
    /// The target that is being built.
    pub consumer: Option<TargetId>,
    /// The target whose property holds the expression.
    pub owner: Option<TargetId>,
    /// The language that is being compiled.
    pub language: Option<&'a Str>,
    pub purpose: Purpose,
    pub policies: &'a Policies,
    pub origin: &'a Trace,
}

/// A value with what its evaluation touched.
#[derive(Default)]
pub(crate) struct Outcome {
    pub value: Str,
    /// The targets whose files it names.
    pub needs: Vec<TargetId>,
    /// The targets whose objects it names.
    pub objects_of: Vec<TargetId>,
    pub asks_link_language: bool,
}

pub(crate) fn has_expression(text: &[u8]) -> bool {
    text.contains(&b'$') && text.contains_str("$<")
}

impl<'a> Scope<'a> {
    pub(crate) fn new(generator: &'a Generator<'a>, directory: DirectoryId, origin: &'a Trace) -> Scope<'a> {
        let (policies, purpose) = (&generator.model.directories[directory].policies, Purpose::General);
        Scope { generator, directory, consumer: None, owner: None, language: None, purpose, policies, origin }
    }

    pub(crate) fn for_target(self, target: TargetId) -> Scope<'a> {
        Scope { consumer: Some(target), owner: Some(target), ..self }
    }

    pub(crate) fn compiling(self, language: &'a Str) -> Scope<'a> {
        Scope { language: Some(language), ..self }
    }

    pub(crate) fn at(self, origin: &'a Trace) -> Scope<'a> {
        Scope { origin, ..self }
    }

    pub(crate) fn evaluate(self, text: &Str) -> Str {
        if has_expression(text) { self.outcome(text).value } else { text.clone() }
    }

    pub(crate) fn outcome(self, text: &Str) -> Outcome {
        self.run(text, false).unwrap_or_default()
    }

    /// The value, if it is the same whichever target consumes it.
    pub(crate) fn for_any_consumer(self, text: &Str) -> Option<Str> {
        self.run(text, true).map(|outcome| outcome.value)
    }

    /// A property, each entry evaluated where it was written.
    pub(crate) fn property(self, properties: &'a Properties, name: impl AsRef<[u8]>) -> Option<Str> {
        let property = properties.property(name)?;
        if !has_expression(property.value()) {
            return Some(property.value().clone());
        }
        Some(list::join(whole_entries(property).map(|(entry, origin)| self.at(origin).evaluate(&entry))))
    }

    pub(crate) fn list(self, properties: &'a Properties, name: impl AsRef<[u8]>) -> Vec<Str> {
        self.property(properties, name).map_or_else(Vec::new, |value| list::split(&value).collect())
    }

    fn run(self, text: &Str, is_probing: bool) -> Option<Outcome> {
        let mut evaluation = Evaluation::new(self, is_probing);
        match evaluation.text(text) {
            Ok(value) => Some(Outcome { value, ..evaluation.outcome }),
            Err(Fault::NeedsConsumer) => None,
            Err(Fault::Invalid(message) | Fault::Placed(message)) => {
                self.generator.report(Diagnostic::error(message).at(self.origin));
                Some(Outcome::default())
            }
        }
    }
}

/// A property's entries, with those that split a generator expression between them joined again.
pub(crate) fn whole_entries(property: &kiln_cmake_model::Property) -> impl Iterator<Item = (Str, &Trace)> {
    let depth = |text: &[u8]| {
        let step = |open: usize, at: usize| match text[at] {
            b'>' => open.saturating_sub(1),
            b'$' if text.get(at + 1) == Some(&b'<') => open + 1,
            _ => open,
        };
        if text.contains(&b'$') { (0..text.len()).fold(0, step) } else { 0 }
    };
    let mut entries = property.entries();
    std::iter::from_fn(move || {
        let (mut entry, origin) = entries.next()?;
        while depth(&entry) > 0
            && let Some((more, _)) = entries.next()
        {
            list::append(&mut entry, &more);
        }
        Some((entry, origin))
    })
}
