//! The `rule` statement.

use kiln_base::{ByteSlice, Id};

use super::Result;
use super::lexer::{Escaped, Lexer, Part};
use super::reader::{Reader, unknown};
use crate::expand::{KEYS, Key, Meaning, Scopes};
use crate::graph::{NONE, Piece, Rule, RuleId, Step};
use crate::strings::Span;

/// How often expanding one value may come back to the rule for another.
const MOST_REFERENCES: usize = 1000;

impl Reader<'_> {
    pub(super) fn read_rule(&mut self, lexer: &mut Lexer) -> Result<()> {
        let (start, name) = (lexer.at, lexer.name("a rule name")?);
        lexer.end_of_line()?;
        let mut values = [None; KEYS.len()];
        while let Some((at, key, text)) = lexer.binding()? {
            let position = KEYS.iter().position(|known| known.as_bytes() == key);
            let unknown = || lexer.error_at(at, unknown("rule variable", key, KEYS.map(str::as_bytes)));
            values[position.ok_or_else(unknown)?] = Some(text);
        }
        let has = |key: Key| values[key as usize].is_some_and(|text| !text.0.is_empty());
        let fault = if !has(Key::Command) {
            "this rule needs a line 'command = ...'".to_owned()
        } else if has(Key::Rspfile) != has(Key::RspfileContent) {
            "a rule needs both rspfile and rspfile_content, or neither".to_owned()
        } else if self.add_rule(name, values) {
            return Ok(());
        } else {
            format!("duplicate rule '{}'", name.as_bstr())
        };
        Err(lexer.error_at(start, fault))
    }

    /// Says whether the name was new to the scope.
    pub(super) fn add_rule(&mut self, name: &[u8], values: [Option<Escaped>; KEYS.len()]) -> bool {
        let (words, pieces) = (&mut self.graph.words, self.graph.pieces.to_mut());
        let first = pieces.len();
        let templates = values.map(|text| {
            let Some(text) = text else { return Span { start: NONE, end: NONE } };
            let start = pieces.len();
            pieces.extend(text.parts().map(|part| match part {
                Part::Text(text) => Piece { word: words.intern(text), is_variable: 0 },
                Part::Variable(name) => Piece { word: words.intern(name), is_variable: 1 },
            }));
            Span::new(start, pieces.len())
        });
        let is_bound = |name: u32| values.get(name as usize).is_some_and(Option::is_some);
        self.is_tangled.push(pieces[first..].iter().any(|piece| piece.is_variable != 0 && is_bound(piece.word)));
        let (name, id) = (words.intern(name), RuleId::new(self.graph.rules.len()));
        self.graph.rules.to_mut().push(Rule { name, scope: self.scope, templates });
        self.scopes[self.scope as usize].rules.insert(name, id).is_none()
    }

    pub(super) fn find_rule(&self, name: &[u8]) -> std::result::Result<RuleId, String> {
        let parent = |&scope: &u32| Some(self.scopes.parent(scope)).filter(|&parent| parent != NONE);
        let visible =
            || std::iter::successors(Some(self.scope), parent).map(|scope| &self.scopes[scope as usize].rules);
        let found = self.graph.words.find(name).and_then(|name| visible().find_map(|rules| rules.get(&name)));
        found.copied().ok_or_else(|| {
            unknown(
                "build rule",
                name,
                visible().flat_map(|rules| rules.keys()).map(|&name| self.graph.words.get(name)),
            )
        })
    }

    /// A variable of the step's rule whose expansion would not end.
    pub(super) fn endless_variable(&self, step: Step) -> Option<&'static str> {
        if !self.is_tangled[step.rule().index()] {
            return None;
        }
        (0..).zip(KEYS).find(|&(name, _)| !self.ends(step, name, &mut { MOST_REFERENCES })).map(|(_, key)| key)
    }

    fn ends(&self, step: Step, name: u32, allowance: &mut usize) -> bool {
        let Meaning::Template(pieces) = step.meaning(&self.scopes, name) else { return true };
        let Some(left) = allowance.checked_sub(1) else { return false };
        *allowance = left;
        pieces.iter().all(|piece| piece.is_variable == 0 || self.ends(step, piece.word, allowance))
    }
}
