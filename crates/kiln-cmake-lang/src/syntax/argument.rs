//! One argument, split into literal text and variable references.

use kiln_base::{ByteSlice, Str};

use super::MOST_NESTING;
use crate::Name;
use crate::condition::Keyword;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Quoting {
    Bare,
    Quoted,
    Bracket,
}

#[derive(Clone)]
pub(crate) struct Argument {
    /// As written, without its quotes or brackets.
    pub raw: Str,
    pub quoting: Quoting,
    pub start: u32,
    pub line: u32,
    pub form: Form,
}

#[derive(Clone)]
pub(crate) enum Form {
    /// `raw` is the one value.
    Verbatim,
    /// Like `Verbatim`, in a condition, where a bare word may be an operator or a variable.
    Word(Name, Option<Keyword>),
    Pieces(Box<[Piece]>),
    /// An error only if the command runs.
    Malformed(Box<str>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Namespace {
    Variable,
    Environment,
    Cache,
}

#[derive(Clone)]
pub(crate) enum Piece {
    Text(Str),
    Variable(Name),
    /// An argument of the running macro; the variable of that name stands in when the call had too few.
    Parameter(usize, Name),
    /// A reference whose name must be put together first, or that is not to a variable.
    Lookup(Namespace, Box<[Piece]>),
}

impl Argument {
    /// `parameters` are the names that a macro replaces, when this argument is in one.
    pub(crate) fn new(raw: Str, quoting: Quoting, start: u32, line: u32, parameters: &[Str]) -> Argument {
        let is_special = |byte: &u8| matches!(byte, b'$' | b'\\') || (*byte == b';' && quoting == Quoting::Bare);
        let form = match quoting {
            Quoting::Bracket => Form::Verbatim,
            _ if !(raw.iter().any(is_special) || (raw.is_empty() && quoting == Quoting::Bare)) => Form::Verbatim,
            _ => Splitter { rest: &raw, line, parameters }.pieces(0).map_or_else(Form::Malformed, Form::Pieces),
        };
        Argument { raw, quoting, start, line, form }
    }

    pub(crate) fn prepare_for_condition(&mut self) {
        if let (Form::Verbatim, Quoting::Bare) = (&self.form, self.quoting) {
            self.form = Form::Word(Name::new(&self.raw), Keyword::parse(&self.raw));
        }
    }
}

struct Splitter<'a> {
    rest: &'a [u8],
    line: u32,
    parameters: &'a [Str],
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"/_.+-".contains(&byte)
}

impl Splitter<'_> {
    /// Reads to the end, or at a `depth` above zero to the brace that closes a reference.
    fn pieces(&mut self, depth: usize) -> Result<Box<[Piece]>, Box<str>> {
        if depth > MOST_NESTING {
            return Err("variable references nest over 1000 deep".into());
        }
        let (mut pieces, mut text) = (Vec::new(), Vec::new());
        loop {
            match self.rest.split_off_first().copied() {
                None if depth > 0 => return Err("a variable reference has no closing \"}\"".into()),
                None => break,
                Some(b'}') if depth > 0 => break,
                Some(b'\\') => self.escape(&mut text, depth > 0)?,
                Some(b'$') => match self.opening()? {
                    Some(namespace) => {
                        if !text.is_empty() {
                            pieces.push(Piece::Text(std::mem::take(&mut text).into()));
                        }
                        let name = self.pieces(depth + 1)?;
                        pieces.push(self.reference(namespace, name));
                    }
                    None => text.push(b'$'),
                },
                Some(byte) if depth > 0 && !is_name_byte(byte) && !b"@\n".contains(&byte) => {
                    return Err(format!("'{}' cannot be part of a variable's name", [byte].as_bstr()).into());
                }
                Some(byte) => text.push(byte),
            }
        }
        if !text.is_empty() {
            pieces.push(Piece::Text(text.into()));
        }
        Ok(pieces.into())
    }

    fn escape(&mut self, text: &mut Vec<u8>, in_name: bool) -> Result<(), Box<str>> {
        match self.rest.split_off_first().copied() {
            Some(b't') => text.push(b'\t'),
            Some(b'n') => text.push(b'\n'),
            Some(b'r') => text.push(b'\r'),
            Some(b'\n') => {}
            // Splitting a list is what removes this backslash.
            Some(b';') if !in_name => text.extend(b"\\;"),
            Some(byte) if byte.is_ascii_alphanumeric() => {
                return Err(format!("\\{0} is not an escape; write \\\\{0} for a backslash", byte as char).into());
            }
            Some(byte) => text.push(byte),
            None => return Err("it ends in a backslash".into()),
        }
        Ok(())
    }

    /// Takes what opens a reference, after its `$`.
    fn opening(&mut self) -> Result<Option<Namespace>, Box<str>> {
        let (word, rest) = self.rest.split_at(self.rest.iter().take_while(|&&byte| is_name_byte(byte)).count());
        let Some(rest) = rest.strip_prefix(b"{") else { return Ok(None) };
        self.rest = rest;
        match word {
            b"" => Ok(Some(Namespace::Variable)),
            b"ENV" => Ok(Some(Namespace::Environment)),
            b"CACHE" => Ok(Some(Namespace::Cache)),
            _ => Err(format!("${}{{}} is none of ${{}}, $ENV{{}} and $CACHE{{}}", word.as_bstr()).into()),
        }
    }

    fn reference(&self, namespace: Namespace, name: Box<[Piece]>) -> Piece {
        match (namespace, &*name) {
            (Namespace::Variable, [Piece::Text(name)]) => match parameter_index(self.parameters, name) {
                Some(index) => Piece::Parameter(index, Name::new(name)),
                None if *name == "CMAKE_CURRENT_LIST_LINE" => Piece::Text(Str::display(self.line)),
                None => Piece::Variable(Name::new(name)),
            },
            _ => Piece::Lookup(namespace, name),
        }
    }
}

/// A macro's values are `ARGC`, `ARGN`, `ARGV` and then its arguments, and `parameters` names the first of those.
pub(crate) fn parameter_index(parameters: &[Str], name: &[u8]) -> Option<usize> {
    parameters.iter().position(|parameter| *parameter == name).or_else(|| {
        let digits = name.strip_prefix(b"ARGV").filter(|_| !parameters.is_empty())?;
        let number: u16 = str::from_utf8(digits).ok()?.parse().ok()?;
        (number.to_string().as_bytes() == digits).then_some(3 + usize::from(number))
    })
}
