//! The `build` statement.

use kiln_base::{ByteSlice, Id, path};

use super::Result;
use super::lexer::{Escaped, Lexer, is_special};
use super::reader::{Reader, unknown};
use crate::expand::Key;
use crate::graph::{Binding, FileId, NONE, PoolId, StepId, StepRecord};
use crate::strings::Span;

/// A path with escapes, which may use the bindings that follow it, and its place among the graph's mentions.
type Postponed<'a> = (usize, Escaped<'a>);

impl Reader<'_> {
    pub(super) fn read_step(&mut self, lexer: &mut Lexer) -> Result<()> {
        let (start, postponed) = (lexer.at, &mut Vec::new());
        let mut bounds = [self.graph.mentions.len() as u32; 7];
        bounds[1] = self.read_paths(lexer, None, postponed)?;
        bounds[2] = self.read_paths(lexer, Some("|"), postponed)?;
        if bounds[2] == bounds[0] {
            return Err(lexer.expected("an output"));
        }
        lexer.expect(":")?;
        let (at, name) = (lexer.at, lexer.name("a rule name")?);
        let rule = self.find_rule(name).map_err(|fault| lexer.error_at(at, fault))?;
        for (bound, mark) in bounds[3..].iter_mut().zip([None, Some("|"), Some("||"), Some("|@")]) {
            *bound = self.read_paths(lexer, mark, postponed)?;
        }
        lexer.end_of_line()?;

        let first = self.graph.bindings.len();
        while let Some((_, name, text)) = lexer.binding()? {
            let binding = Binding { name: self.graph.words.intern(name), value: self.value(lexer, text)? };
            self.graph.bindings.to_mut().push(binding);
        }
        let bindings = Span::new(first, self.graph.bindings.len());
        for &(mention, text) in &*postponed {
            self.expand(lexer, text, bindings)?;
            if self.buffer.is_empty() {
                return Err(lexer.error_at(start, format!("the path '{}' is empty when expanded", text.0.as_bstr())));
            }
            let path = path::normalize(&self.buffer);
            self.graph.mentions.to_mut()[mention] = self.add_file(&path);
        }
        let record = StepRecord { rule, pool: PoolId::DEFAULT, scope: self.scope, dyndep: NONE, bindings, bounds };
        self.add_step(record).map_err(|fault| lexer.error_at(start, fault))
    }

    /// Reads a list of paths, if the mark that it needs is there. Returns where the mentions now end.
    fn read_paths<'a>(
        &mut self,
        lexer: &mut Lexer<'a>,
        mark: Option<&str>,
        postponed: &mut Vec<Postponed<'a>>,
    ) -> Result<u32> {
        let is_present = mark.is_none_or(|mark| lexer.eat(mark));
        while let Some(file) = if is_present { self.read_path(lexer, postponed)? } else { None } {
            self.graph.mentions.to_mut().push(file);
        }
        Ok(self.graph.mentions.len() as u32)
    }

    #[inline]
    fn read_path<'a>(&mut self, lexer: &mut Lexer<'a>, postponed: &mut Vec<Postponed<'a>>) -> Result<Option<FileId>> {
        // Nearly all of a large manifest is paths that were seen before, and those need no second look at their bytes.
        let word = lexer.peek_word();
        if let Some(file) = self.graph.file(word).filter(|file| self.is_plain[file.index()]) {
            lexer.take(word.len());
            return Ok(Some(file));
        }
        Ok(lexer.path()?.map(|text| {
            if text.0.contains(&b'$') {
                postponed.push((self.graph.mentions.len(), text));
                return FileId::new(0);
            }
            self.add_file(&path::normalize(text.0))
        }))
    }

    fn add_file(&mut self, path: &[u8]) -> FileId {
        let file = self.graph.paths.intern(path) as usize;
        if file == self.is_plain.len() {
            self.is_plain.push(!path.iter().any(|&byte| is_special(byte)));
            self.graph.producers.to_mut().push(NONE);
        }
        FileId::new(file)
    }

    fn add_step(&mut self, record: StepRecord) -> std::result::Result<(), String> {
        let id = StepId::new(self.graph.steps.len());
        self.graph.steps.to_mut().push(record);
        for mention in record.bounds[0]..record.bounds[2] {
            let output = self.graph.mentions[mention as usize];
            if let Some(other) = self.graph.producer(output) {
                let (path, rule) =
                    (self.graph.path(output).as_bstr(), self.graph.rule_name(self.graph.step(other).rule()));
                return Err(match other == id {
                    true => format!("{path} is an output of this step twice"),
                    false => format!("multiple rules generate {path}: this step and an earlier '{}'", rule.as_bstr()),
                });
            }
            self.graph.producers.to_mut()[output.index()] = id.index() as u32;
        }
        self.drop_self_reference(id);

        let step = self.graph.step(id);
        if let Some(key) = self.endless_variable(step) {
            return Err(format!("cycle in rule variables: expanding '{key}' never ends"));
        }
        self.buffer.clear();
        step.expand(&self.scopes, Key::Pool as u32, true, &mut self.buffer);
        let pool = *self.graph.words.find(&self.buffer).and_then(|name| self.pools.get(&name)).ok_or_else(|| {
            unknown("pool name", &self.buffer, self.pools.keys().map(|&name| self.graph.words.get(name)))
        })?;
        self.buffer.clear();
        step.expand(&self.scopes, Key::Dyndep as u32, false, &mut self.buffer);
        let mut dyndep = NONE;
        if !self.buffer.is_empty() {
            let input = self.graph.file(&path::normalize(&self.buffer)).filter(|file| step.all_inputs().contains(file));
            let fault = || format!("dyndep '{}' is not an input of this step", self.buffer.as_bstr());
            dyndep = input.ok_or_else(fault)?.index() as u32;
        }
        let record = &mut self.graph.steps.to_mut()[id.index()];
        (record.pool, record.dyndep) = (pool, dyndep);
        Ok(())
    }

    fn drop_self_reference(&mut self, id: StepId) {
        let step = self.graph.step(id);
        let (&[output], [_], []) = (step.all_outputs(), step.explicit_outputs(), step.implicit_inputs()) else {
            return;
        };
        if !step.is_phony() || !step.all_inputs().contains(&output) {
            return;
        }
        let (bounds, mentions) = (&mut self.graph.steps.to_mut()[id.index()].bounds, self.graph.mentions.to_mut());
        for mention in (bounds[2]..bounds[5]).rev() {
            if mentions[mention as usize] == output {
                mentions.remove(mention as usize);
                bounds.iter_mut().filter(|bound| **bound > mention).for_each(|bound| *bound -= 1);
            }
        }
        self.graph.self_references.to_mut().push(output);
    }
}
