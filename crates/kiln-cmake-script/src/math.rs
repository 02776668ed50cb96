//! `math`.

use kiln_base::Str;
use kiln_cmake_base::text::is_space;
use kiln_cmake_lang::{Interpreter, Result, bail};

use crate::{misuse, number};

const FORMS: &[&str] =
    &["EXPR <variable> <expression> [OUTPUT_FORMAT DECIMAL|HEXADECIMAL]", "INCREMENT|DECREMENT <variable>"];

const MOST_NESTING: usize = 1000;

pub(crate) fn math(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let words: Vec<&[u8]> = arguments.iter().map(Str::as_bytes).collect();
    let value = match words[..] {
        [b"EXPR", _, _] | [b"EXPR", _, _, b"OUTPUT_FORMAT", b"DECIMAL"] => number(evaluate(interp, &arguments[2])?),
        [b"EXPR", _, _, b"OUTPUT_FORMAT", b"HEXADECIMAL"] => format!("{:#x}", evaluate(interp, &arguments[2])?).into(),
        [b"INCREMENT", _] => step(interp, &arguments[1], 1)?,
        [b"DECREMENT", _] => step(interp, &arguments[1], -1)?,
        _ => return Err(misuse("math", arguments.first(), FORMS)),
    };
    interp.set(&arguments[1], value);
    Ok(())
}

fn step(interp: &Interpreter, name: &Str, change: i64) -> Result<Str> {
    let Some(old) = interp.get(name) else { bail!("The variable \"{name}\" is not defined.") };
    match old.parse::<i64>().map(|old| old.checked_add(change)) {
        Some(Some(new)) => Ok(number(new)),
        Some(None) => bail!("{old} {change:+} does not fit in 64 bits."),
        None => bail!("The variable \"{name}\" holds \"{old}\", which is not a 64-bit decimal number."),
    }
}

fn evaluate(interp: &Interpreter, expression: &Str) -> Result<i64> {
    let mut parser = Parser { rest: expression, depth: 0, warnings: Vec::new() };
    let result = parser.expression(0).and_then(|value| match parser.peek() {
        None => Ok(value),
        Some(_) => Err("an operator is missing"),
    });
    let value = result.map_err(|cause| format!("Cannot evaluate \"{expression}\": {cause}."))?;
    if !parser.warnings.is_empty() {
        interp.warn(format!("In \"{expression}\", {}.", parser.warnings.join(", and ")));
    }
    Ok(value)
}

struct Parser<'a> {
    rest: &'a [u8],
    depth: usize,
    warnings: Vec<String>,
}

impl Parser<'_> {
    /// The first byte of the next token. Bytes that start none are skipped.
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.rest {
                [] => return None,
                [byte @ (b'<' | b'>'), second, ..] if byte == second => return Some(byte),
                [byte, ..] if byte.is_ascii_digit() || b"+-*/%|&^~()".contains(&byte) => return Some(byte),
                [byte, ..] if is_space(byte) => {}
                [byte, ..] => self.warnings.push(format!("\"{}\" is ignored", byte.escape_ascii())),
            }
            self.rest = &self.rest[1..];
        }
    }

    /// Reads operators that bind more tightly than `floor`.
    fn expression(&mut self, floor: u8) -> Result<i64, &'static str> {
        let mut left = self.operand()?;
        while let Some(operator) = self.peek().filter(|&operator| precedence(operator) > floor) {
            self.rest = &self.rest[if matches!(operator, b'<' | b'>') { 2 } else { 1 }..];
            let right = self.expression(precedence(operator))?;
            let (value, overflows) = apply(operator, left, right)?;
            if overflows {
                self.warnings.push(format!("the operation on {left} and {right} does not fit in 64 bits"));
            }
            left = value;
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<i64, &'static str> {
        let first = self.peek().ok_or("a number is missing at the end")?;
        if first.is_ascii_digit() {
            return self.number();
        }
        (self.rest, self.depth) = (&self.rest[1..], self.depth + 1);
        let value = match first {
            _ if self.depth > MOST_NESTING => return Err("it nests more than 1000 deep"),
            b'+' => self.operand()?,
            b'~' => !self.operand()?,
            b'-' => {
                let (value, overflows) = self.operand()?.overflowing_neg();
                self.warnings.extend(overflows.then(|| format!("the negation of {value} does not fit in 64 bits")));
                value
            }
            b'(' => {
                let value = self.expression(0)?;
                self.peek();
                self.rest = self.rest.strip_prefix(b")").ok_or("a \")\" is missing")?;
                value
            }
            _ => return Err("a number is missing"),
        };
        self.depth -= 1;
        Ok(value)
    }

    fn number(&mut self) -> Result<i64, &'static str> {
        let (radix, text) = match self.rest {
            [b'0', b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit() => (16, &self.rest[2..]),
            decimal => (10, decimal),
        };
        let digits = text.iter().map_while(|&byte| char::from(byte).to_digit(radix));
        self.rest = &text[digits.clone().count()..];
        let grow = |value: i64, digit: u32| value.checked_mul(radix.into())?.checked_add(digit.into());
        digits.into_iter().try_fold(0, grow).ok_or("a number does not fit in 64 bits")
    }
}

fn precedence(operator: u8) -> u8 {
    match operator {
        b'|' => 1,
        b'^' => 2,
        b'&' => 3,
        b'<' | b'>' => 4,
        b'+' | b'-' => 5,
        b'*' | b'/' | b'%' => 6,
        _ => 0,
    }
}

/// The result, and whether it wrapped around.
fn apply(operator: u8, left: i64, right: i64) -> Result<(i64, bool), &'static str> {
    let is_bad_shift = !(0..64).contains(&right);
    Ok(match operator {
        b'|' => (left | right, false),
        b'^' => (left ^ right, false),
        b'&' => (left & right, false),
        b'<' => (left.wrapping_shl(right as u32), is_bad_shift),
        b'>' => (left.wrapping_shr(right as u32), is_bad_shift),
        b'+' => left.overflowing_add(right),
        b'-' => left.overflowing_sub(right),
        b'*' => left.overflowing_mul(right),
        _ if right == 0 => return Err("it divides by zero"),
        b'/' => (left.checked_div(right).ok_or("a quotient does not fit in 64 bits")?, false),
        _ => (left.wrapping_rem(right), false),
    })
}
