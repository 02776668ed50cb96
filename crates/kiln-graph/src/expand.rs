//! Expanding a step's variables, which is put off until someone needs them.

use kiln_base::{Id, shell};

use crate::graph::{FileId, Graph, NONE, Piece, RuleId, Step, StepRecord};

/// The variables that a rule may bind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Command,
    Description,
    Depfile,
    Deps,
    MsvcDepsPrefix,
    Dyndep,
    Generator,
    Pool,
    Restat,
    Rspfile,
    RspfileContent,
}

/// In the order of [`Key`]. These and then [`SPECIAL`] are the first words of every graph.
pub(crate) const KEYS: [&str; 11] = [
    "command",
    "description",
    "depfile",
    "deps",
    "msvc_deps_prefix",
    "dyndep",
    "generator",
    "pool",
    "restat",
    "rspfile",
    "rspfile_content",
];
pub(crate) const SPECIAL: [&str; 3] = ["in", "in_newline", "out"];
const IN: u32 = KEYS.len() as u32;
const IN_NEWLINE: u32 = IN + 1;
const OUT: u32 = IN + 2;

/// What a name means to a step.
pub(crate) enum Meaning<'a> {
    Files(&'a [FileId], u8),
    Word(Option<u32>),
    Template(&'a [Piece]),
}

/// The variables of files, which are in tables while a manifest is being read and in the graph afterwards.
pub(crate) trait Scopes {
    fn own(&self, scope: u32, name: u32) -> Option<u32>;
    fn parent(&self, scope: u32) -> u32;

    fn inherited(&self, mut scope: u32, name: u32) -> Option<u32> {
        while scope != NONE {
            if let Some(value) = self.own(scope, name) {
                return Some(value);
            }
            scope = self.parent(scope);
        }
        None
    }
}

impl Scopes for Graph {
    fn own(&self, scope: u32, name: u32) -> Option<u32> {
        let bindings = &self.bindings[self.scopes[scope as usize].bindings.range()];
        bindings.binary_search_by_key(&name, |binding| binding.name).ok().map(|found| bindings[found].value)
    }

    fn parent(&self, scope: u32) -> u32 {
        self.scopes[scope as usize].parent
    }
}

impl Graph {
    /// A variable of the top file, such as `builddir`.
    pub fn variable(&self, name: &str) -> &[u8] {
        let value = self.words.find(name.as_bytes()).and_then(|name| self.own(0, name));
        value.map_or(&[], |value| self.words.get(value))
    }

    /// A rule's value as manifest text, unexpanded.
    pub fn rule_text(&self, rule: RuleId, key: Key) -> Option<Vec<u8>> {
        let text = |piece: &Piece| match self.words.get(piece.word) {
            name if piece.is_variable != 0 => [b"${", name, b"}"].concat(),
            text => text.to_vec(),
        };
        Some(self.template(rule, key as u32)?.iter().flat_map(text).collect())
    }

    pub(crate) fn template(&self, rule: RuleId, name: u32) -> Option<&[Piece]> {
        let span = self.rules[rule.index()].templates.get(name as usize).filter(|span| span.start != NONE)?;
        Some(&self.pieces[span.range()])
    }
}

impl<'a> Step<'a> {
    /// The value as a shell or a person reads it: with the paths of `$in` and `$out` quoted.
    pub fn text(self, key: Key) -> Vec<u8> {
        let mut text = Vec::new();
        self.append(key, &mut text);
        text
    }

    pub fn append(self, key: Key, text: &mut Vec<u8>) {
        self.expand(self.graph, key as u32, true, text);
    }

    /// The value as a file name: with nothing quoted.
    pub fn file_name(self, key: Key) -> Vec<u8> {
        let mut text = Vec::new();
        self.expand(self.graph, key as u32, false, &mut text);
        text
    }

    /// Whether the value is not empty.
    pub fn has(self, key: Key) -> bool {
        match self.meaning(self.graph, key as u32) {
            Meaning::Word(word) => word.is_some_and(|word| !self.graph.words.get(word).is_empty()),
            _ => !self.file_name(key).is_empty(),
        }
    }

    pub(crate) fn meaning(self, scopes: &impl Scopes, name: u32) -> Meaning<'a> {
        match name {
            IN => return Meaning::Files(self.explicit_inputs(), b' '),
            IN_NEWLINE => return Meaning::Files(self.explicit_inputs(), b'\n'),
            OUT => return Meaning::Files(self.explicit_outputs(), b' '),
            _ => {}
        }
        let StepRecord { rule, scope, bindings, .. } = *self.record;
        let nearest = match &self.graph.bindings[bindings.range()] {
            // For Ninja, a step without bindings has those of its file, which so come before its rule's.
            [] => scopes.own(scope, name),
            bindings => bindings.iter().rfind(|binding| binding.name == name).map(|binding| binding.value),
        };
        match (nearest, self.graph.template(rule, name)) {
            (None, Some(template)) => Meaning::Template(template),
            _ => Meaning::Word(nearest.or_else(|| scopes.inherited(scope, name))),
        }
    }

    pub(crate) fn expand(self, scopes: &impl Scopes, name: u32, quotes: bool, text: &mut Vec<u8>) {
        match self.meaning(scopes, name) {
            Meaning::Word(word) => text.extend_from_slice(word.map_or(&[], |word| self.graph.words.get(word))),
            Meaning::Template(pieces) => pieces.iter().for_each(|piece| match piece.is_variable {
                0 => text.extend_from_slice(self.graph.words.get(piece.word)),
                _ => self.expand(scopes, piece.word, quotes, text),
            }),
            Meaning::Files(files, separator) => {
                for (position, &file) in files.iter().enumerate() {
                    text.extend((position > 0).then_some(separator));
                    if quotes {
                        shell::quote_into(text, self.graph.path(file));
                    } else {
                        text.extend_from_slice(self.graph.path(file));
                    }
                }
            }
        }
    }
}
