//! Matching directives against the input, in order.

use std::ops::Range;

use crate::Options;
use crate::directive::{Directive, Directives, Kind};
use crate::nearest::{Nearest, nearest};
use crate::regex::Haystack;
use crate::text::line_breaks;
use crate::variables::Variables;

/// What one search for a directive came to.
pub(crate) struct Finding<'a> {
    pub directive: &'a Directive<'a>,
    pub outcome: Outcome,
    /// The match, or what was searched if there is none.
    pub range: Range<usize>,
    /// For a failure, the values of the variables that the pattern uses.
    pub values: Vec<String>,
}

pub(crate) enum Outcome {
    Matched,
    /// A `-NOT` found nothing.
    Absent,
    /// A `-DAG` match was passed over, as an earlier one has it.
    Overlapping,
    Missing {
        found_before: u32,
        nearest: Option<Nearest>,
    },
    /// The match is this many lines after the one before.
    WrongLine(usize),
    Forbidden,
    Unusable(String),
}

impl Outcome {
    /// The least verbosity at which this is reported. Failures always are.
    pub(crate) fn verbosity(&self) -> u8 {
        match self {
            Outcome::Matched => 1,
            Outcome::Absent | Outcome::Overlapping => 2,
            _ => 0,
        }
    }
}

/// The failure is among the findings.
struct Failed;

struct Run<'a, 'd> {
    options: &'d Options,
    implicit: &'d [Directive<'d>],
    input: Haystack<'a>,
    variables: Variables<'a>,
    findings: Vec<Finding<'d>>,
}

pub(crate) fn run<'d>(
    options: &'d Options,
    directives: &'d Directives<'d>,
    variables: Variables<'d>,
    input: &'d [u8],
) -> Vec<Finding<'d>> {
    let folded = options.ignore_case.then(|| input.to_ascii_lowercase());
    let haystack = Haystack { original: input, folded: folded.as_deref().unwrap_or(input) };
    let mut run = Run { options, implicit: &directives.implicit, input: haystack, variables, findings: Vec::new() };
    // A label ends a block. A failure gives up its block, and a missing label all that follow.
    let (mut rest, mut start) = (&directives.written[..], 0);
    loop {
        let label = rest.iter().position(|directive| directive.kind == Kind::Label);
        let Some(label) = label else {
            _ = run.block(rest, start..input.len());
            return run.findings;
        };
        let Ok(found) = run.expect(&rest[label], start..input.len(), 0) else { return run.findings };
        _ = run.block(&rest[..=label], start..found.end);
        (rest, start) = (&rest[label + 1..], found.end);
        if options.enable_var_scope {
            run.variables.forget_locals();
        }
    }
}

impl<'a, 'd: 'a> Run<'a, 'd> {
    fn note(&mut self, directive: &'d Directive<'d>, outcome: Outcome, range: Range<usize>) {
        if outcome.verbosity() <= self.options.verbosity {
            let values = if outcome.verbosity() == 0 { directive.pattern.values(&self.variables) } else { Vec::new() };
            self.findings.push(Finding { directive, outcome, range, values });
        }
    }

    fn search(&mut self, directive: &'d Directive<'d>, within: Range<usize>) -> Result<Option<Range<usize>>, Failed> {
        let steps = directive.pattern.steps(&self.variables, self.options.ignore_case).map_err(|problem| {
            self.note(directive, Outcome::Unusable(problem), within.clone());
            Failed
        })?;
        let found = directive.pattern.find(&steps, self.input.slice(within.clone()), &mut self.variables);
        // The match of an empty line begins with the end of the line before.
        let lead = usize::from(directive.kind == Kind::Empty);
        Ok(found.map(|found| within.start + found.start + lead..within.start + found.end))
    }

    fn expect(
        &mut self,
        directive: &'d Directive<'d>,
        within: Range<usize>,
        found_before: u32,
    ) -> Result<Range<usize>, Failed> {
        self.search(directive, within.clone())?.ok_or_else(|| {
            let steps = directive.pattern.steps(&self.variables, self.options.ignore_case).unwrap_or_default();
            let nearest = nearest(directive.kind, &steps, self.input.folded, within.clone());
            self.note(directive, Outcome::Missing { found_before, nearest }, within);
            Failed
        })
    }

    fn block(&mut self, mut directives: &'d [Directive<'d>], within: Range<usize>) -> Result<(), Failed> {
        let mut at = within.start;
        let mut forbidden = Vec::new();
        loop {
            forbidden.extend(self.implicit);
            let unordered = directives.iter().take_while(|directive| !directive.kind.is_ordered()).count();
            for group in directives[..unordered].chunk_by(|left, right| left.kind == right.kind) {
                if group[0].kind == Kind::Not {
                    forbidden.extend(group);
                } else {
                    let covered = self.match_in_any_order(group, at..within.end)?;
                    self.forbid(&mut forbidden, at..covered.start)?;
                    at = covered.end;
                }
            }
            let Some((directive, rest)) = directives[unordered..].split_first() else {
                return self.forbid(&mut forbidden, at..within.end);
            };
            let covered = self.match_ordered(directive, at..within.end)?;
            self.forbid(&mut forbidden, at..covered.start)?;
            if directive.kind == Kind::Label {
                return Ok(());
            }
            (directives, at) = (rest, covered.end);
        }
    }

    fn match_ordered(&mut self, directive: &'d Directive<'d>, within: Range<usize>) -> Result<Range<usize>, Failed> {
        let mut covered = self.expect(directive, within.clone(), 0)?;
        if let Kind::Next | Kind::Empty | Kind::Same = directive.kind {
            let lines = line_breaks(&self.input.original[within.start..covered.start]);
            if lines != usize::from(directive.kind != Kind::Same) {
                self.note(directive, Outcome::WrongLine(lines), covered);
                return Err(Failed);
            }
        }
        self.note(directive, Outcome::Matched, covered.clone());
        for found_before in 1..if let Kind::Plain(count) = directive.kind { count } else { 1 } {
            let found = self.expect(directive, covered.end..within.end, found_before)?;
            covered.end = found.end;
            self.note(directive, Outcome::Matched, found);
        }
        Ok(covered)
    }

    /// Returns the range from the earliest match to the latest.
    fn match_in_any_order(&mut self, group: &'d [Directive<'d>], within: Range<usize>) -> Result<Range<usize>, Failed> {
        let mut taken: Vec<Range<usize>> = Vec::new();
        for directive in group {
            let mut found = self.expect(directive, within.clone(), 0)?;
            while !self.options.allow_dag_overlap {
                let index = taken.partition_point(|other| other.end <= found.start);
                let Some(other) = taken.get(index).filter(|other| other.start < found.end) else {
                    taken.insert(index, found.clone());
                    break;
                };
                self.note(directive, Outcome::Overlapping, found);
                found = self.expect(directive, other.end..within.end, 0)?;
            }
            taken.extend(self.options.allow_dag_overlap.then(|| found.clone()));
            self.note(directive, Outcome::Matched, found);
        }
        Ok(taken.into_iter().reduce(|all, one| all.start.min(one.start)..all.end.max(one.end)).unwrap_or(within))
    }

    fn forbid(&mut self, directives: &mut Vec<&'d Directive<'d>>, within: Range<usize>) -> Result<(), Failed> {
        let mut result = Ok(());
        for directive in directives.drain(..) {
            match self.search(directive, within.clone()) {
                Ok(None) => self.note(directive, Outcome::Absent, within.clone()),
                Ok(Some(found)) => {
                    self.note(directive, Outcome::Forbidden, found);
                    result = Err(Failed);
                }
                Err(Failed) => result = Err(Failed),
            }
        }
        result
    }
}
