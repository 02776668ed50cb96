//! Dyndep files, in which a build finds out more about its own steps.

use kiln_base::{Str, path};

use super::Result;
use super::lexer::{Escaped, Lexer, Part};
use super::reader::release;

/// What one statement adds to the step that makes `output`.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Addition {
    pub output: Str,
    pub outputs: Vec<Str>,
    pub inputs: Vec<Str>,
    pub restat: bool,
}

pub fn parse(name: &[u8], text: &[u8]) -> Result<Vec<Addition>> {
    let lexer = &mut Lexer::new(name, text);
    if lexer.statement()? != Some(b"ninja_dyndep_version") {
        return Err(lexer.error("a dyndep file starts with 'ninja_dyndep_version = 1'"));
    }
    let (at, version) = (lexer.at, expand(lexer.assignment()?));
    if release(&version) != [1, 0] {
        return Err(lexer.error_at(at, format!("dyndep version {version} is not supported; only 1 is")));
    }
    let mut additions = Vec::new();
    while let Some(word) = lexer.statement()? {
        if word != b"build" {
            return Err(lexer.error("a dyndep file has only build statements"));
        }
        additions.push(statement(lexer)?);
    }
    Ok(additions)
}

fn statement(lexer: &mut Lexer) -> Result<Addition> {
    let start = lexer.at;
    let form = |lexer: &Lexer| lexer.error_at(start, "expected 'build OUTPUT | OUTPUTS: dyndep | INPUTS'");
    let [output] = <[Str; 1]>::try_from(paths(lexer)?).map_err(|_| form(lexer))?;
    let outputs = if lexer.eat("|") { paths(lexer)? } else { Vec::new() };
    if !lexer.eat(":") || lexer.name("'dyndep'")? != b"dyndep" {
        return Err(form(lexer));
    }
    let inputs = if lexer.eat("|") { paths(lexer)? } else { Vec::new() };
    lexer.end_of_line().map_err(|_| form(lexer))?;
    let restat = match lexer.binding()? {
        None => false,
        Some((_, b"restat", value)) => !expand(value).is_empty(),
        Some((at, ..)) => return Err(lexer.error_at(at, "a dyndep file can bind only 'restat'")),
    };
    Ok(Addition { output, outputs, inputs, restat })
}

fn paths(lexer: &mut Lexer) -> Result<Vec<Str>> {
    let mut paths = Vec::new();
    while let (at, Some(text)) = (lexer.at, lexer.path()?) {
        let path = Some(expand(text)).filter(|path| !path.is_empty());
        paths.push(path::normalize(&path.ok_or_else(|| lexer.error_at(at, "this path is empty when expanded"))?));
    }
    Ok(paths)
}

/// A dyndep file has no variables, so each is empty.
fn expand(text: Escaped) -> Str {
    kiln_base::join(text.parts().map(|part| if let Part::Text(text) = part { text } else { b"" }), "")
}
