//! A flat list of calls to a tree of statements.

use std::cell::OnceCell;
use std::rc::Rc;

use kiln_base::ByteSlice;
use kiln_cmake_base::Diagnostic;

use super::{Argument, Block, Body, Branch, Call, MOST_NESTING, Statement, SyntaxError};

pub(super) fn arrange(calls: &[Rc<Call>]) -> Result<Block, SyntaxError> {
    let mut reader = Reader { rest: calls, depth: 0, only_checking: false };
    match reader.block()? {
        (block, None) => Ok(block),
        (_, Some(stray)) => {
            Err(error(stray, format!("{}() has no block to belong to.", stray.site.command().as_bstr())))
        }
    }
}

fn error(call: &Call, message: String) -> SyntaxError {
    (call.site.clone(), Diagnostic::error(message))
}

struct Reader<'a> {
    rest: &'a [Rc<Call>],
    depth: usize,
    /// Inside a definition, whose statements are thrown away.
    only_checking: bool,
}

impl<'a> Reader<'a> {
    /// Reads statements up to the end, or up to and including a call that ends or divides a block.
    fn block(&mut self) -> Result<(Block, Option<&'a Rc<Call>>), SyntaxError> {
        let mut statements = Vec::new();
        while let Some(call) = self.rest.split_off_first() {
            statements.push(match call.name.text() {
                b"if" => self.branches(call)?,
                b"foreach" => Statement::Foreach(call.clone(), self.body(call, &["endforeach"])?.0),
                b"while" => Statement::While(self.condition(call), self.body(call, &["endwhile"])?.0),
                b"block" => Statement::Scope(call.clone(), self.body(call, &["endblock"])?.0),
                b"function" => Statement::Function(call.clone(), self.definition(call, "endfunction")?),
                b"macro" => Statement::Macro(call.clone(), self.definition(call, "endmacro")?),
                b"elseif" | b"else" | b"endif" | b"endforeach" | b"endwhile" | b"endblock" | b"endfunction"
                | b"endmacro" => return Ok((statements.into(), Some(call))),
                _ => Statement::Call(call.clone()),
            });
        }
        Ok((statements.into(), None))
    }

    /// Reads a block that one of `ends` must close.
    fn body(&mut self, opening: &Call, ends: &[&str]) -> Result<(Block, &'a Rc<Call>), SyntaxError> {
        if self.depth == MOST_NESTING {
            return Err(error(opening, "Blocks nest over 1000 deep.".into()));
        }
        self.depth += 1;
        let (block, end) = self.block()?;
        self.depth -= 1;
        let (name, line, wanted) = (opening.site.command().as_bstr(), opening.site.line, ends[0]);
        match end {
            Some(end) if ends.iter().any(|name| name.as_bytes() == end.name.text()) => Ok((block, end)),
            Some(end) => Err(error(end, format!("Expected {wanted}() first, to close the {name}() on line {line}."))),
            None => Err(error(opening, format!("This {name}() has no {wanted}()."))),
        }
    }

    fn branches(&mut self, first: &'a Rc<Call>) -> Result<Statement, SyntaxError> {
        let (mut branches, mut call) = (Vec::new(), first);
        while call.name.text() != b"endif" {
            let is_else = call.name.text() == b"else";
            let (block, next) = self.body(first, if is_else { &["endif"] } else { &["endif", "elseif", "else"] })?;
            branches.push(Branch { call: self.condition(call), is_else, block });
            call = next;
        }
        Ok(Statement::If(branches))
    }

    fn condition(&self, call: &Rc<Call>) -> Rc<Call> {
        if self.only_checking {
            return call.clone();
        }
        let mut arguments = call.arguments.clone();
        arguments.iter_mut().for_each(Argument::prepare_for_condition);
        Rc::new(Call { name: call.name, arguments, site: call.site.clone() })
    }

    fn definition(&mut self, opening: &Call, end: &str) -> Result<Rc<Body>, SyntaxError> {
        let (start, was_checking) = (self.rest, std::mem::replace(&mut self.only_checking, true));
        self.body(opening, &[end])?;
        self.only_checking = was_checking;
        let length = if was_checking { 0 } else { start.len() - self.rest.len() - 1 };
        Ok(Rc::new(Body { calls: start[..length].to_vec(), compiled: OnceCell::new() }))
    }
}
