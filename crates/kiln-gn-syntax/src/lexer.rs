//! Splits text into tokens.

use kiln_base::ByteSlice;

use crate::ast::Operator;
use crate::{Result, Source, Span, bail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Token {
    Identifier,
    Integer,
    /// Plain when it holds no escape or expansion.
    String {
        plain: bool,
    },
    Boolean(bool),
    If,
    Else,
    Operator(Operator),
    Assign(Option<Operator>),
    /// One of `( ) [ ] { } , . !`
    Mark(u8),
    End,
}

pub(crate) struct Lexer {
    source: &'static Source,
    /// The source up to where the tokens end.
    text: &'static [u8],
    offset: usize,
    /// The comments passed so far, when someone wants them.
    pub comments: Option<Vec<Span>>,
}

pub(crate) fn is_identifier_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub fn is_identifier(text: &[u8]) -> bool {
    text.first().is_some_and(|first| !first.is_ascii_digit()) && text.iter().copied().all(is_identifier_byte)
}

impl Lexer {
    pub(crate) fn new(span: Span) -> Lexer {
        Lexer { source: span.source, text: &span.source.text[..span.end()], offset: span.start(), comments: None }
    }

    pub(crate) fn next(&mut self) -> Result<(Token, Span)> {
        self.skip_blanks();
        let rest = &self.text[self.offset..];
        let operator = |operator, length| (Token::Operator(operator), length);
        let (token, length) = match rest {
            [] => (Token::End, 0),
            [b'"', ..] => self.string(rest)?,
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => word(rest),
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => (Token::Integer, 1 + word(&rest[1..]).1),
            [b'=', b'=', ..] => operator(Operator::Equal, 2),
            [b'!', b'=', ..] => operator(Operator::NotEqual, 2),
            [b'<', b'=', ..] => operator(Operator::LessOrEqual, 2),
            [b'>', b'=', ..] => operator(Operator::GreaterOrEqual, 2),
            [b'&', b'&', ..] => operator(Operator::And, 2),
            [b'|', b'|', ..] => operator(Operator::Or, 2),
            [b'+', b'=', ..] => (Token::Assign(Some(Operator::Add)), 2),
            [b'-', b'=', ..] => (Token::Assign(Some(Operator::Subtract)), 2),
            [b'=', ..] => (Token::Assign(None), 1),
            [b'+', ..] => operator(Operator::Add, 1),
            [b'-', ..] => operator(Operator::Subtract, 1),
            [b'<', ..] => operator(Operator::Less, 1),
            [b'>', ..] => operator(Operator::Greater, 1),
            [mark @ (b'(' | b')' | b'[' | b']' | b'{' | b'}' | b',' | b'.' | b'!'), ..] => (Token::Mark(*mark), 1),
            _ => bail!(self.ahead(1), "{}", explain_stray(rest)),
        };
        let span = self.ahead(length);
        self.offset += length;
        Ok((token, span))
    }

    fn ahead(&self, length: usize) -> Span {
        Span::new(self.source, self.offset..self.offset + length)
    }

    fn skip_blanks(&mut self) {
        while let Some(&byte) = self.text.get(self.offset) {
            match byte {
                b' ' | b'\n' | b'\r' | b'\t' => self.offset += 1,
                b'#' => {
                    let rest = &self.text[self.offset..];
                    let comment = self.ahead(memchr::memchr(b'\n', rest).unwrap_or(rest.len()));
                    self.comments.iter_mut().for_each(|comments| comments.push(comment));
                    self.offset = comment.end();
                }
                _ => break,
            }
        }
    }

    fn string(&self, rest: &[u8]) -> Result<(Token, usize)> {
        let (mut length, mut plain) = (1, true);
        loop {
            match rest.get(length) {
                Some(b'"') => return Ok((Token::String { plain }, length + 1)),
                None | Some(b'\n') => bail!(self.ahead(length), "This string has no closing quote on its line."),
                Some(b'\\') if matches!(rest.get(length + 1), Some(b'"' | b'\\' | b'$')) => {
                    plain = false;
                    length += 1;
                }
                Some(b'$') => plain = false,
                Some(_) => {}
            }
            length += 1;
        }
    }
}

fn word(rest: &[u8]) -> (Token, usize) {
    let length = rest.iter().position(|&byte| !is_identifier_byte(byte)).unwrap_or(rest.len());
    let token = match &rest[..length] {
        b"if" => Token::If,
        b"else" => Token::Else,
        b"true" => Token::Boolean(true),
        b"false" => Token::Boolean(false),
        _ => Token::Identifier,
    };
    (token, length)
}

fn explain_stray(rest: &[u8]) -> String {
    match rest {
        [b';', ..] => "Statements do not end in a semicolon.".into(),
        [b'\'', ..] => "Strings are written in double quotes.".into(),
        [b'/', b'/' | b'*', ..] => "Comments start with #.".into(),
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0, ..] => "This file looks like UTF-16; save it as UTF-8.".into(),
        _ => format!("The character {:?} has no meaning outside a string.", rest.chars().next().unwrap_or_default()),
    }
}
