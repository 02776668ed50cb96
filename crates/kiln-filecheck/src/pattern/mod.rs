//! The text of one directive: literal text, `{{regular expressions}}` and `[[variables]]`.

mod parse;

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use kiln_base::ByteSlice;

use crate::numeric::{Expression, Format};
use crate::regex::{self, Haystack, Node, Step};
use crate::variables::Variables;
pub(crate) use parse::PatternParser;

enum Piece<'a> {
    Text(&'a [u8]),
    Node(Rc<Node>),
    String(usize),
    /// With the block as it was written.
    Number(&'a [u8], Format, Box<Expression>),
    /// Matches again what this range of pieces matched.
    Again(Range<usize>),
}

#[derive(Clone, Copy, PartialEq)]
enum Target {
    String(usize),
    Number(usize),
}

#[derive(Default)]
pub(crate) struct Pattern<'a> {
    pieces: Vec<Piece<'a>>,
    /// Each variable that a match sets, with its range of pieces and its group number.
    definitions: Vec<(Target, Range<usize>, usize)>,
}

impl<'a> Pattern<'a> {
    pub(crate) fn literal(text: &'a [u8]) -> Pattern<'a> {
        Pattern { pieces: vec![Piece::Text(text)], definitions: Vec::new() }
    }

    pub(crate) fn empty_line() -> Pattern<'a> {
        let pieces = vec![Piece::Text(b"\n"), Piece::Node(Node::Anchor(regex::Anchor::LineEnd).into())];
        Pattern { pieces, definitions: Vec::new() }
    }

    /// Whether this uses any variable or defines a string.
    pub(crate) fn has_variables(&self) -> bool {
        self.pieces.iter().any(|piece| matches!(piece, Piece::String(_) | Piece::Number(..)))
            || self.definitions.iter().any(|(target, ..)| matches!(target, Target::String(_)))
    }

    /// One step for each piece, or why a value is lacking.
    pub(crate) fn steps(&self, variables: &Variables<'a>, fold: bool) -> std::result::Result<Vec<Step<'_>>, String> {
        let mut steps = Vec::with_capacity(self.pieces.len());
        let text =
            |text| Step::Text(if fold { Cow::Owned(<[u8]>::to_ascii_lowercase(text)) } else { Cow::Borrowed(text) });
        for piece in &self.pieces {
            steps.push(match piece {
                Piece::Text(literal) => text(literal),
                Piece::Node(node) => Step::Node(node),
                Piece::Again(pieces) => Step::Again(pieces.clone()),
                Piece::String(index) => {
                    text(variables.strings[*index].value.ok_or_else(|| undefined(*index, variables))?)
                }
                Piece::Number(_, format, expression) => {
                    let number = format.write(&expression.evaluate(variables)?)?;
                    Step::Text(if fold { number.to_ascii_lowercase() } else { number }.into_bytes().into())
                }
            });
        }
        Ok(steps)
    }

    /// The present values of the variables and expressions that this uses, in words.
    pub(crate) fn values(&self, variables: &Variables) -> Vec<String> {
        let describe = |piece: &Piece| match piece {
            Piece::String(index) => {
                let (name, variable) = variables.strings.get_index(*index)?;
                Some(format!("[[{}]] is '{}'", name.as_bstr(), variable.value?.as_bstr()))
            }
            Piece::Number(source, format, expression) => Some(format!(
                "[[{}]] is {}",
                source.as_bstr(),
                format.write(&expression.evaluate(variables).ok()?).ok()?
            )),
            _ => None,
        };
        self.pieces.iter().filter_map(describe).collect::<kiln_base::IndexSet<_>>().into_iter().collect()
    }

    /// Finds the first match and sets the variables that it defines.
    pub(crate) fn find(
        &self,
        steps: &[Step],
        haystack: Haystack<'a>,
        variables: &mut Variables<'a>,
    ) -> Option<Range<usize>> {
        // A pattern made only of empty variables matches nothing, rather than everything.
        if self.definitions.is_empty() && steps.iter().all(|step| matches!(step, Step::Text(text) if text.is_empty())) {
            return None;
        }
        let found = haystack.find(steps, !self.definitions.is_empty())?;
        for (target, pieces, _) in &self.definitions {
            let text = &haystack.original[found.boundaries[pieces.start]..found.boundaries[pieces.end]];
            match *target {
                Target::String(index) => variables.set_string(index, text),
                Target::Number(index) => variables.numbers[index].value = variables.numbers[index].format.read(text),
            }
        }
        Some(found.range)
    }
}

fn undefined(index: usize, variables: &Variables) -> String {
    let name = variables.strings.get_index(index).expect("the index came from this table").0;
    let defined = variables.strings.iter().filter(|(_, variable)| variable.value.is_some()).map(|(name, _)| name);
    let hint =
        kiln_base::diagnostic::nearest(name, defined).map(|meant| format!("; did you mean '{}'?", meant.as_bstr()));
    format!("the variable '{}' has no value{}", name.as_bstr(), hint.unwrap_or_default())
}
