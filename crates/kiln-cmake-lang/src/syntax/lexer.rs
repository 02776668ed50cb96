//! Text to a flat list of calls.

use std::rc::Rc;
use std::sync::Arc;

use kiln_base::ByteSlice;
use kiln_cmake_base::{Category, Diagnostic, Site, Source};

use super::{Argument, Call, MOST_NESTING, Quoting, SyntaxError};
use crate::Name;

const MOST_WARNINGS: usize = 100;

/// The calls, and warnings about them.
pub(super) fn calls(source: &Arc<Source>) -> Result<(Vec<Rc<Call>>, Vec<SyntaxError>), SyntaxError> {
    let mut lexer = Lexer { source, text: &source.text, at: 0, line: 1, counted_to: 0, warnings: Vec::new() };
    if let Some(at) = source.text.find_byte(0) {
        let is_wide = matches!(source.text[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0, 0, 0xFE, 0xFF, ..]);
        return Err(
            lexer.error(at, if is_wide { "the file is UTF-16 or UTF-32; save it as UTF-8" } else { "a NUL byte" })
        );
    }
    let (mut calls, mut line_is_taken) = (Vec::new(), false);
    while let Some(byte) = lexer.peek() {
        match byte {
            b'\n' => (lexer.at, line_is_taken) = (lexer.at + 1, false),
            b' ' | b'\t' | b'\r' => lexer.at += 1,
            b'#' => line_is_taken |= lexer.comment()?,
            _ if line_is_taken => return Err(lexer.error(lexer.at, "a command must start on a line of its own")),
            _ => {
                calls.push(Rc::new(lexer.call()?));
                line_is_taken = true;
            }
        }
    }
    Ok((calls, lexer.warnings))
}

struct Lexer<'a> {
    source: &'a Arc<Source>,
    text: &'a [u8],
    at: usize,
    line: u32,
    counted_to: usize,
    warnings: Vec<SyntaxError>,
}

fn is_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl<'a> Lexer<'a> {
    fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    fn end_of(&self, from: usize, belongs: impl Fn(u8) -> bool) -> usize {
        from + self.text[from..].iter().take_while(|&&byte| belongs(byte)).count()
    }

    /// Offsets must be asked for in order.
    fn line_of(&mut self, offset: usize) -> u32 {
        self.line += self.text[self.counted_to..offset].iter().filter(|&&byte| byte == b'\n').count() as u32;
        self.counted_to = offset;
        self.line
    }

    fn error(&self, at: usize, cause: &str) -> SyntaxError {
        let line = kiln_base::diagnostic::position(self.text, at).0 as u32;
        let site = Site { source: self.source.clone(), line, start: at as u32, name_end: at as u32 };
        (site, Diagnostic { span: Some(at..at + 1), ..Diagnostic::error(format!("Parse error: {cause}.")) })
    }

    /// Skips a comment and says whether it was in brackets.
    fn comment(&mut self) -> Result<bool, SyntaxError> {
        self.at += 1;
        let in_brackets = self.bracketed()?.is_some();
        if !in_brackets {
            self.at = self.text[self.at..].find_byte(b'\n').map_or(self.text.len(), |length| self.at + length);
        }
        Ok(in_brackets)
    }

    /// Takes `[=[ … ]=]` if that is what comes next.
    fn bracketed(&mut self) -> Result<Option<&'a [u8]>, SyntaxError> {
        if self.peek() != Some(b'[') {
            return Ok(None);
        }
        let second = self.end_of(self.at + 1, |byte| byte == b'=');
        if self.text.get(second) != Some(&b'[') {
            return Ok(None);
        }
        let (closing, rest) = ([b"]", &self.text[self.at + 1..second], b"]"].concat(), &self.text[second + 1..]);
        let length = rest.find(&closing).ok_or_else(|| self.error(self.at, "this bracket is never closed"))?;
        self.at = second + 1 + length + closing.len();
        Ok(Some(rest[..length].strip_prefix(b"\n").unwrap_or(&rest[..length])))
    }

    fn call(&mut self) -> Result<Call, SyntaxError> {
        let (start, name_end) = (self.at, self.end_of(self.at, is_identifier));
        if name_end == start || self.text[start].is_ascii_digit() {
            return Err(self.error(start, "expected the name of a command"));
        }
        let site = Site {
            source: self.source.clone(),
            line: self.line_of(start),
            start: start as u32,
            name_end: name_end as u32,
        };
        self.at = self.end_of(name_end, |byte| matches!(byte, b' ' | b'\t'));
        if self.peek() != Some(b'(') {
            return Err(self.error(self.at, "expected \"(\" after the name of the command"));
        }
        self.at += 1;
        Ok(Call { name: Name::new(&site.command().to_ascii_lowercase()), arguments: self.arguments(start)?, site })
    }

    fn arguments(&mut self, call_start: usize) -> Result<Vec<Argument>, SyntaxError> {
        let (mut arguments, mut depth, mut bracket_end, mut argument_end) = (Vec::new(), 0, 0, 0);
        loop {
            let start = self.at;
            let byte = self.peek().ok_or_else(|| self.error(call_start, "this command has no closing \")\""))?;
            self.at += 1;
            let (raw, quoting) = match byte {
                b' ' | b'\t' | b'\r' | b'\n' => continue,
                b'#' => {
                    self.at = start;
                    if self.comment()? {
                        bracket_end = self.at;
                    }
                    continue;
                }
                b')' if depth == 0 => return Ok(arguments),
                b'(' if depth == MOST_NESTING => return Err(self.error(start, "parentheses nest over 1000 deep")),
                b'(' | b')' => {
                    depth = if byte == b'(' { depth + 1 } else { depth - 1 };
                    (&self.text[start..self.at], Quoting::Bare)
                }
                _ if start == bracket_end => return Err(self.error(start, "expected a space after the bracket")),
                b'"' => (self.quoted(start)?, Quoting::Quoted),
                _ => {
                    self.at = start;
                    match self.bracketed()? {
                        Some(_) if start == argument_end => {
                            return Err(self.error(start, "expected a space before the bracket"));
                        }
                        Some(text) => {
                            bracket_end = self.at;
                            (text, Quoting::Bracket)
                        }
                        None => (self.bare()?, Quoting::Bare),
                    }
                }
            };
            if start == argument_end && !matches!(byte, b'(' | b')') && self.warnings.len() < MOST_WARNINGS {
                let (site, Diagnostic { span, .. }) = self.error(start, "");
                let warning =
                    Diagnostic::of(Category::Author, "This is a new argument, though no space comes before it.");
                self.warnings.push((site, Diagnostic { span, ..warning }));
            }
            argument_end = if byte == b'(' { 0 } else { self.at };
            arguments.push(Argument::new(raw.into(), quoting, start as u32, self.line_of(start), &[]));
        }
    }

    fn quoted(&mut self, start: usize) -> Result<&'a [u8], SyntaxError> {
        while let Some(length) = self.text.get(self.at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
            self.at += length + 1;
            if self.text[self.at - 1] == b'"' {
                return Ok(&self.text[start + 1..self.at - 1]);
            }
            self.at += 1;
        }
        Err(self.error(start, "this string has no closing quote"))
    }

    fn bare(&mut self) -> Result<&'a [u8], SyntaxError> {
        let start = self.at;
        while let Some(end) = self.bare_element(self.at).or_else(|| self.embedded_string()) {
            self.at = end;
        }
        if self.at == start {
            Err(self.error(start, "a backslash ends the line"))
        } else {
            Ok(&self.text[start..self.at])
        }
    }

    /// The end of one character, escape or `$(NAME)` of a bare argument.
    fn bare_element(&self, at: usize) -> Option<usize> {
        match self.text[at..] {
            [] | [b' ' | b'\t' | b'\r' | b'\n' | b'(' | b')' | b'#' | b'"', ..] | [b'\\'] | [b'\\', b'\n', ..] => None,
            [b'\\', ..] => Some(at + 2),
            [b'$', b'(', ..] => {
                let end = self.end_of(at + 2, is_identifier);
                Some(if self.text.get(end) == Some(&b')') { end + 1 } else { at + 1 })
            }
            _ => Some(at + 1),
        }
    }

    /// The end of a string inside a bare argument, as in `-Da="b c"`, whose quotes are part of the value.
    fn embedded_string(&self) -> Option<usize> {
        let mut at = (self.peek()? == b'"').then_some(self.at + 1)?;
        loop {
            at = match self.text.get(at)? {
                b'"' => return Some(at + 1),
                b' ' | b'\t' => at + 1,
                _ => self.bare_element(at)?,
            };
        }
    }
}
