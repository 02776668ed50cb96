//! A manifest's statements, and the scopes that they act in.

use std::fs::File;
use std::io;
use std::path::Path;

use kiln_base::{ByteSlice, HashMap, Id, Str, diagnostic, path};
use kiln_os::mapped::Content;
use kiln_os::stamp::Identity;

use super::lexer::{Escaped, Lexer, Part};
use super::{NINJA_VERSION, Result};
use crate::expand::{KEYS, SPECIAL, Scopes};
use crate::graph::{Binding, Graph, NONE, Pool, PoolId, RuleId, Scope, Source};
use crate::strings::Span;

const DEEPEST_INCLUDE: usize = 200;
const LONGEST_VALUE: usize = 1 << 26;
/// Keeps every offset within 32 bits.
const MOST_TEXT: usize = 3 << 30;

#[derive(Default)]
pub(super) struct OpenScope {
    parent: u32,
    variables: HashMap<u32, u32>,
    pub rules: HashMap<u32, RuleId>,
}

impl Scopes for Vec<OpenScope> {
    fn own(&self, scope: u32, name: u32) -> Option<u32> {
        self[scope as usize].variables.get(&name).copied()
    }

    fn parent(&self, scope: u32) -> u32 {
        self[scope as usize].parent
    }
}

pub(super) struct Reader<'a> {
    directory: &'a Path,
    pub graph: Graph,
    pub scopes: Vec<OpenScope>,
    pub scope: u32,
    pub pools: HashMap<u32, PoolId>,
    /// By file: whether its path reads as itself, having nothing that needs an escape.
    pub is_plain: Vec<bool>,
    /// By rule: whether its variables refer to each other, which could be without end.
    pub is_tangled: Vec<bool>,
    pub buffer: Vec<u8>,
    depth: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn new(directory: &'a Path) -> Reader<'a> {
        let mut reader = Reader {
            directory,
            graph: Graph::default(),
            scopes: vec![OpenScope { parent: NONE, ..OpenScope::default() }],
            scope: 0,
            pools: HashMap::default(),
            is_plain: Vec::new(),
            is_tangled: Vec::new(),
            buffer: Vec::new(),
            depth: 0,
        };
        for name in KEYS.iter().chain(&SPECIAL) {
            reader.graph.words.intern(name.as_bytes());
        }
        reader.add_rule(b"phony", [None; KEYS.len()]);
        reader.add_pool(b"", 0);
        reader.add_pool(b"console", 1);
        reader
    }

    pub(super) fn finish(mut self) -> Graph {
        let bindings = self.graph.bindings.to_mut();
        for scope in self.scopes {
            let start = bindings.len();
            bindings.extend(scope.variables.into_iter().map(|(name, value)| Binding { name, value }));
            bindings[start..].sort_unstable_by_key(|binding| binding.name);
            self.graph.scopes.to_mut().push(Scope { parent: scope.parent, bindings: Span::new(start, bindings.len()) });
        }
        self.graph
    }

    pub(super) fn open(&mut self, name: &[u8]) -> io::Result<Content> {
        let file = File::open(self.directory.join(path::from_bytes(name)))?;
        let Identity { inode, size, modified, changed } = Identity::from(&file.metadata()?);
        let path = self.graph.words.intern(name).into();
        self.graph.sources.to_mut().push(Source { path, inode, size, modified, changed });
        Content::of(&file)
    }

    pub(super) fn read(&mut self, name: &[u8], text: &[u8]) -> Result<()> {
        let lexer = &mut Lexer::new(name, text);
        while let Some(word) = lexer.statement()? {
            match word {
                b"build" => self.read_step(lexer),
                b"rule" => self.read_rule(lexer),
                b"pool" => self.read_pool(lexer),
                b"default" => self.read_defaults(lexer),
                b"include" => self.read_nested(lexer, false),
                b"subninja" => self.read_nested(lexer, true),
                name => self.read_variable(lexer, name),
            }?;
        }
        Ok(())
    }

    /// Expands `text` into the buffer, taking variables first from `local`, a run of the graph's bindings.
    pub(super) fn expand(&mut self, lexer: &Lexer, text: Escaped, local: Span) -> Result<()> {
        self.buffer.clear();
        for part in text.parts() {
            let value = match part {
                Part::Text(text) => text,
                Part::Variable(name) => self.look_up(name, local).map_or(&[][..], |word| self.graph.words.get(word)),
            };
            self.buffer.extend_from_slice(value);
            if self.buffer.len() > LONGEST_VALUE {
                return Err(lexer.error_at(lexer.at - 1, "this value passes the limit of 64 MiB"));
            }
        }
        Ok(())
    }

    fn look_up(&self, name: &[u8], local: Span) -> Option<u32> {
        let name = self.graph.words.find(name)?;
        let own = self.graph.bindings[local.range()].iter().rfind(|binding| binding.name == name);
        own.map(|binding| binding.value).or_else(|| self.scopes.inherited(self.scope, name))
    }

    /// The word that `text` expands to.
    pub(super) fn value(&mut self, lexer: &Lexer, text: Escaped) -> Result<u32> {
        if self.graph.words.text.len() + self.graph.paths.text.len() + self.graph.mentions.len() > MOST_TEXT {
            return Err(lexer.error_at(lexer.at - 1, "the manifest passes the limit of 3 GiB of distinct text"));
        }
        let mut parts = text.parts();
        match (parts.next(), parts.next()) {
            (Some(Part::Text(text)), None) => return Ok(self.graph.words.intern(text)),
            (Some(Part::Variable(name)), None) => {
                if let Some(word) = self.look_up(name, Span::default()) {
                    return Ok(word);
                }
            }
            _ => {}
        }
        self.expand(lexer, text, Span::default())?;
        Ok(self.graph.words.intern(&self.buffer))
    }

    fn read_variable(&mut self, lexer: &mut Lexer, name: &[u8]) -> Result<()> {
        let (at, text) = (lexer.at, lexer.assignment()?);
        let value = self.value(lexer, text)?;
        if name == b"ninja_required_version" {
            let required = self.graph.words.get(value);
            if release(required) > release(NINJA_VERSION.as_bytes()) {
                let required = required.as_bstr();
                return Err(lexer.error_at(at, format!("this needs Ninja {required}; kiln is Ninja {NINJA_VERSION}")));
            }
        }
        self.scopes[self.scope as usize].variables.insert(self.graph.words.intern(name), value);
        Ok(())
    }

    fn add_pool(&mut self, name: &[u8], depth: u32) -> bool {
        let (name, id) = (self.graph.words.intern(name), PoolId::new(self.graph.pools.len()));
        self.graph.pools.to_mut().push(Pool { name, depth });
        self.pools.insert(name, id).is_none()
    }

    fn read_pool(&mut self, lexer: &mut Lexer) -> Result<()> {
        let (start, name) = (lexer.at, lexer.name("a pool name")?);
        lexer.end_of_line()?;
        let mut depth = None;
        while let Some((at, key, text)) = lexer.binding()? {
            if key != b"depth" {
                return Err(lexer.error_at(at, format!("a pool has only a depth, not '{}'", key.as_bstr())));
            }
            self.expand(lexer, text, Span::default())?;
            let number = Str::from(self.buffer.trim_ascii()).parse();
            depth = Some(number.ok_or_else(|| lexer.error_at(at, "a pool's depth is a whole number, 0 or more"))?);
        }
        let depth = depth.ok_or_else(|| lexer.error_at(start, "this pool needs a line 'depth = NUMBER'"))?;
        if self.add_pool(name, depth) {
            return Ok(());
        }
        Err(lexer.error_at(start, format!("duplicate pool '{}'", name.as_bstr())))
    }

    fn read_defaults(&mut self, lexer: &mut Lexer) -> Result<()> {
        let before = self.graph.defaults.len();
        while let (at, Some(text)) = (lexer.at, lexer.path()?) {
            self.expand(lexer, text, Span::default())?;
            let target = path::normalize(&self.buffer);
            let Some(file) = self.graph.file(&target) else {
                let known = self.graph.files().map(|file| self.graph.path(file));
                return Err(lexer.error_at(at, unknown("target", &target, known)));
            };
            self.graph.defaults.to_mut().push(file);
        }
        if self.graph.defaults.len() == before { Err(lexer.expected("a target")) } else { lexer.end_of_line() }
    }

    fn read_nested(&mut self, lexer: &mut Lexer, has_own_scope: bool) -> Result<()> {
        let (at, text) = (lexer.at, lexer.path()?.ok_or_else(|| lexer.expected("a file name"))?);
        lexer.end_of_line()?;
        self.expand(lexer, text, Span::default())?;
        let name = Str::from(&self.buffer[..]);
        if self.depth == DEEPEST_INCLUDE {
            return Err(
                lexer.error_at(at, format!("files are nested {DEEPEST_INCLUDE} deep; does '{name}' include itself?"))
            );
        }
        let content = self.open(&name).map_err(|error| lexer.error_at(at, format!("loading '{name}': {error}")))?;
        let outer = self.scope;
        if has_own_scope {
            self.scope = self.scopes.len() as u32;
            self.scopes.push(OpenScope { parent: outer, ..OpenScope::default() });
        }
        self.depth += 1;
        self.read(&name, &content)?;
        self.depth -= 1;
        self.scope = outer;
        Ok(())
    }
}

/// The first two numbers of a version.
pub(super) fn release(version: &[u8]) -> [u32; 2] {
    let mut numbers = version.split_str(".").map(|part| {
        Str::from(&part[..part.iter().take_while(|byte| byte.is_ascii_digit()).count()]).parse().unwrap_or(0)
    });
    [(); 2].map(|()| numbers.next().unwrap_or(0))
}

pub(super) fn unknown<'a>(kind: &str, name: &[u8], known: impl IntoIterator<Item = &'a [u8]>) -> String {
    let hint = diagnostic::nearest(name, known).map(|meant| format!(", did you mean '{}'?", meant.as_bstr()));
    format!("unknown {kind} '{}'{}", name.as_bstr(), hint.unwrap_or_default())
}
