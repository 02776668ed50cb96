//! Escapes and `$` expansions in string literals.

use kiln_base::ByteSlice;

use crate::ast::{Expression, ExpressionKind, Name, Place};
use crate::lexer::{is_identifier, is_identifier_byte};
use crate::parser::Parser;
use crate::{Error, Result, Span, bail};

/// Reads a literal whose span includes its quotes.
pub(crate) fn parse(literal: Span) -> Result<ExpressionKind> {
    let text = &literal.source.text[..literal.end() - 1];
    let mut pieces = Vec::new();
    let mut fixed = Vec::new();
    let fixed_piece = |fixed: Vec<u8>| Expression { kind: ExpressionKind::String(fixed.into()), span: literal };
    let mut offset = literal.start() + 1;
    while offset < text.len() {
        let span = |from: usize, to: usize| Span::new(literal.source, offset + from..offset + to);
        offset += match &text[offset..] {
            [b'\\', escaped @ (b'"' | b'\\' | b'$'), ..] => {
                fixed.push(*escaped);
                2
            }
            [b'$', b'0', rest @ ..] => {
                let wrong = || Error::at(span(0, 2), "A byte is written as $0x and two hexadecimal digits.");
                fixed.push(hexadecimal(rest).ok_or_else(wrong)?);
                5
            }
            [b'$', rest @ ..] => {
                let (place, length) = expansion(span(0, 1 + rest.len()))?;
                if !fixed.is_empty() {
                    pieces.push(fixed_piece(std::mem::take(&mut fixed)));
                }
                pieces.push(Expression { span: place.span, kind: ExpressionKind::Place(place) });
                length
            }
            rest => {
                fixed.push(rest[0]);
                1
            }
        };
    }
    if pieces.is_empty() {
        return Ok(ExpressionKind::String(fixed.into()));
    }
    pieces.extend((!fixed.is_empty()).then(|| fixed_piece(fixed)));
    Ok(ExpressionKind::Interpolation(pieces))
}

fn hexadecimal(text: &[u8]) -> Option<u8> {
    let [b'x', high, low, ..] = *text else { return None };
    Some((char::from(high).to_digit(16)? * 16 + char::from(low).to_digit(16)?) as u8)
}

/// The expansion at the start of `rest`, which runs from a `$` to the end of the string, and its length.
fn expansion(rest: Span) -> Result<(Place, usize)> {
    let part = |from: usize, to: usize| Span::new(rest.source, rest.start() + from..rest.start() + to);
    let text = rest.text();
    if text.starts_with(b"${") {
        let Some(close) = text.find_byte(b'}') else { bail!(part(0, 2), "This ${{ has no closing brace.") };
        return match Parser::new(part(2, close), false)?.whole_expression()?.kind {
            ExpressionKind::Place(place) => Ok((place, close + 1)),
            _ => bail!(part(2, close), "Only a variable, a member or an item can stand in ${{...}}."),
        };
    }
    let length = 1 + text[1..].iter().take_while(|&&byte| is_identifier_byte(byte)).count();
    let name = part(1, length);
    if !is_identifier(name.text()) {
        bail!(part(0, 1), "A variable name must follow $. For a dollar sign, write \\$.");
    }
    Ok((Place { variable: Name(name), selector: None, span: name }, length))
}
