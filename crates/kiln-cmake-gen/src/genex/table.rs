//! The table of all expressions.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use kiln_base::{HashMap, Str};

use super::evaluation::{Evaluation, Value};
use super::parse::Pieces;
use super::{linking, lists, logic, paths, properties, strings, targets, toolchain};

/// As the upper bound of a number of arguments.
pub(super) const ANY: usize = usize::MAX;

#[derive(Clone, Copy)]
pub(super) enum Action {
    Values(fn(&mut Evaluation, &[Str]) -> Value),
    /// Takes one argument, which may hold commas.
    Text(fn(&mut Evaluation, Str) -> Value),
    /// Evaluates only the arguments that it needs.
    Lazy(fn(&mut Evaluation, &[Pieces]) -> Value),
    /// One of many whose names are a subject and an ending, such as `CXX` and `_COMPILER_ID`. Takes both.
    Family(fn(&mut Evaluation, &str, &str, &[Str]) -> Value, &'static str),
}

#[derive(Clone)]
pub(super) struct Operator {
    pub name: &'static str,
    pub count: RangeInclusive<usize>,
    pub action: Action,
}

pub(super) const fn row(name: &'static str, count: RangeInclusive<usize>, action: Action) -> Operator {
    Operator { name, count, action }
}

/// A row for each subject with each ending.
pub(super) fn family(
    subjects: &[&str],
    endings: &[&'static str],
    count: RangeInclusive<usize>,
    action: fn(&mut Evaluation, &str, &str, &[Str]) -> Value,
) -> Vec<Operator> {
    let member =
        |subject, ending| row(format!("{subject}{ending}").leak(), count.clone(), Action::Family(action, ending));
    subjects.iter().flat_map(|subject| endings.iter().map(|ending| member(*subject, *ending))).collect()
}

impl Operator {
    pub(super) fn check_count(&self, given: usize) -> Result<(), String> {
        let wanted = match (*self.count.start(), *self.count.end()) {
            _ if self.count.contains(&given) => return Ok(()),
            (fewest, ANY) => format!("at least {fewest}"),
            (fewest, most) if fewest == most => fewest.to_string(),
            (fewest, most) => format!("{fewest} to {most}"),
        };
        Err(format!("The number of arguments of {} must be {wanted}, not {given}.", self.name))
    }
}

static TABLE: LazyLock<HashMap<&'static [u8], Operator>> = LazyLock::new(|| {
    let (toolchain_families, target_families) = (toolchain::families(), targets::families());
    let parts = [
        linking::ROWS,
        lists::ROWS,
        logic::ROWS,
        paths::ROWS,
        properties::ROWS,
        strings::ROWS,
        targets::ROWS,
        toolchain::ROWS,
        &toolchain_families,
        &target_families,
    ];
    parts.into_iter().flatten().map(|operator| (operator.name.as_bytes(), operator.clone())).collect()
});

pub(super) fn find(name: &[u8]) -> Option<&'static Operator> {
    TABLE.get(name)
}

pub(super) fn names() -> impl Iterator<Item = &'static [u8]> {
    TABLE.keys().copied()
}
