//! Scripts, compiled once into trees of statements whose arguments are already split into text and variables.

mod argument;
mod blocks;
mod lexer;

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

pub(crate) use argument::{Argument, Form, Namespace, Piece, Quoting, parameter_index};
use kiln_base::{ByteSlice, Str, strip_bom};
use kiln_cmake_base::{Diagnostic, Site, Source, Trace};

use crate::Name;

/// How deeply blocks, parentheses and variable references may nest.
pub(crate) const MOST_NESTING: usize = 1000;

/// One command as written.
pub struct Call {
    /// In lower case.
    pub(crate) name: Name,
    pub(crate) arguments: Vec<Argument>,
    pub site: Site,
}

impl Call {
    /// The arguments before variables are replaced.
    pub fn raw_arguments(&self) -> impl Iterator<Item = &Str> {
        self.arguments.iter().map(|argument| &argument.raw)
    }
}

pub(crate) type Block = Box<[Statement]>;

pub(crate) enum Statement {
    Call(Rc<Call>),
    /// `if`, each `elseif`, and `else`, which has no condition.
    If(Vec<Branch>),
    Foreach(Rc<Call>, Block),
    While(Rc<Call>, Block),
    Scope(Rc<Call>, Block),
    Function(Rc<Call>, Rc<Body>),
    Macro(Rc<Call>, Rc<Body>),
}

pub(crate) struct Branch {
    pub call: Rc<Call>,
    pub is_else: bool,
    pub block: Block,
}

/// The commands of a function or macro. They are arranged into blocks at the first call, which most never get.
pub(crate) struct Body {
    pub calls: Vec<Rc<Call>>,
    pub compiled: OnceCell<Block>,
}

pub(crate) struct Script {
    pub source: Arc<Source>,
    pub calls: Vec<Rc<Call>>,
    pub block: Block,
    pub warnings: Vec<SyntaxError>,
}

impl Script {
    /// The text of a file as the lexer wants it.
    pub(crate) fn clean(text: &[u8]) -> Vec<u8> {
        strip_bom(text).replace("\r\n", "\n")
    }

    /// `caller` is what asked for the file, for the stack under a syntax error.
    pub(crate) fn parse(path: Str, text: Vec<u8>, caller: impl FnOnce() -> Trace) -> Result<Script, Diagnostic> {
        let source = Arc::new(Source { path, text });
        let script = lexer::calls(&source)
            .and_then(|(calls, warnings)| Ok(Script { block: blocks::arrange(&calls)?, calls, source, warnings }));
        script.map_err(|(site, error)| error.at(&caller().calling(site)))
    }
}

/// Arranges calls that were part of a script that parsed.
pub(crate) fn compile(calls: &[Rc<Call>]) -> Block {
    blocks::arrange(calls).unwrap_or_else(|_| unreachable!("the blocks were matched when the file was read"))
}

type SyntaxError = (Site, Diagnostic);

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

        #[test]
        fn any_text_parses_or_gets_a_printable_error(
            text in r#"(a\(|if\(|else\(\)\n|endif\(\)\n|macro\(m\)\n|endmacro\(\)\n|\)\n|\$\{|\[=?\[|\]=?\]|[ a()"\\#$}\n;é]){0,24}"#
        ) {
            if let Err(error) = Script::parse("f".into(), text.into_bytes(), Trace::default) {
                prop_assert!(error.render(b"").starts_with(b"CMake Error at f:"));
            }
        }
    }
}
