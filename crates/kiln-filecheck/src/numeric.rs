//! Numeric blocks: `[[#FORMAT, NAME: == EXPRESSION]]`, in which every part is optional.

use std::fmt;

use kiln_base::ByteSlice;
use num_bigint::{BigInt, Sign};

use crate::text::{Cursor, trim};
use crate::variables::{Variables, eat_name};
use crate::{Result, fail};

/// Bounds the depth of an expression's tree.
const MOST_OPERANDS: usize = 500;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Format {
    /// One of `udxX`.
    letter: u8,
    least_digits: u16,
    has_prefix: bool,
}

impl Default for Format {
    fn default() -> Format {
        Format { letter: b'u', least_digits: 0, has_prefix: false }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let precision = if self.least_digits > 0 { format!(".{}", self.least_digits) } else { String::new() };
        write!(out, "%{}{precision}{}", if self.has_prefix { "#" } else { "" }, self.letter as char)
    }
}

impl Format {
    /// Also says whether the letter was given.
    fn parse(source: &[u8]) -> Option<(Format, bool)> {
        let mut rest = trim(source).strip_prefix(b"%")?;
        let has_prefix = rest.eat("#");
        let least_digits = if rest.eat(".") { rest.eat_number()? } else { 0 };
        let letter = match *rest {
            [] => b'u',
            [letter @ (b'u' | b'd' | b'x' | b'X')] => letter,
            _ => return None,
        };
        let format = Format { letter, least_digits, has_prefix };
        (!has_prefix || format.radix() == 16).then_some((format, !rest.is_empty()))
    }

    fn radix(self) -> u32 {
        if self.letter.eq_ignore_ascii_case(&b'x') { 16 } else { 10 }
    }

    fn prefix(self) -> &'static str {
        if self.has_prefix { "0x" } else { "" }
    }

    /// A regular expression for any number in this format.
    pub(crate) fn wildcard(self) -> String {
        let sign = if self.letter == b'd' { "-?" } else { self.prefix() };
        let letters = if self.radix() == 10 {
            ""
        } else if self.letter == b'x' {
            "a-f"
        } else {
            "A-F"
        };
        match self.least_digits {
            0 => format!("{sign}[0-9{letters}]+"),
            digits => format!("{sign}([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{digits}}}"),
        }
    }

    pub(crate) fn write(self, value: &BigInt) -> std::result::Result<String, String> {
        let sign = if value.sign() == Sign::Minus { "-" } else { "" };
        if !sign.is_empty() && self.letter != b'd' {
            return Err(format!("{value} is negative, which the format {self} cannot show"));
        }
        let digits = value.magnitude().to_str_radix(self.radix());
        let digits = if self.letter == b'X' { digits.to_uppercase() } else { digits };
        Ok(format!("{sign}{}{digits:0>width$}", self.prefix(), width = self.least_digits.into()))
    }

    pub(crate) fn read(self, text: &[u8]) -> Option<BigInt> {
        BigInt::parse_bytes(text.get(self.prefix().len()..)?, self.radix())
    }
}

/// `None` for a division by zero.
type Operator = fn(BigInt, BigInt) -> Option<BigInt>;

const FUNCTIONS: [(&str, Operator); 6] = [
    ("add", |left, right| Some(left + right)),
    ("sub", |left, right| Some(left - right)),
    ("mul", |left, right| Some(left * right)),
    ("div", |left, right| left.checked_div(&right)),
    ("min", |left, right| Some(left.min(right))),
    ("max", |left, right| Some(left.max(right))),
];

pub(crate) enum Expression {
    Literal(BigInt),
    Line(Option<usize>),
    Variable(usize),
    Apply(Operator, Box<[Expression; 2]>),
}

impl Expression {
    pub(crate) fn evaluate(&self, variables: &Variables) -> std::result::Result<BigInt, String> {
        match self {
            Expression::Literal(value) => Ok(value.clone()),
            Expression::Line(line) => line.map(BigInt::from).ok_or_else(|| "@LINE has no value in an option".into()),
            Expression::Variable(index) => {
                let (name, variable) = variables.numbers.get_index(*index).expect("the index came from this table");
                variable.value.clone().ok_or_else(|| format!("the numeric variable '{}' has no value", name.as_bstr()))
            }
            Expression::Apply(operator, operands) => {
                let (left, right) = (operands[0].evaluate(variables)?, operands[1].evaluate(variables)?);
                operator(left, right).ok_or_else(|| "the expression divides by zero".into())
            }
        }
    }
}

pub(crate) struct Block {
    pub format: Format,
    pub defines: Option<usize>,
    pub expression: Option<Expression>,
}

impl Block {
    /// Parses what follows `[[#`.
    pub(crate) fn parse<'a>(source: &'a [u8], variables: &mut Variables<'a>, line: Option<usize>) -> Result<'a, Block> {
        let (format, rest) = Block::split_format(source);
        let (name, expression) = rest.split_once_str(":").map_or((None, rest), |(name, rest)| (Some(name), rest));
        Block::from_parts(format, name, expression, variables, line)
    }

    /// Parses the older `[[@LINE]]`, `[[@LINE+N]]` and `[[@LINE-N]]`.
    pub(crate) fn parse_line_offset(source: &[u8], line: Option<usize>) -> Result<'_, Block> {
        let offset = match source.strip_prefix(b"@LINE") {
            Some([]) => Some(0),
            Some([sign @ (b'+' | b'-'), number @ ..]) if !number.starts_with(b"+") => {
                let number = number.to_str().ok().and_then(|number| number.parse::<i128>().ok());
                number.and_then(|number| number.checked_mul(if *sign == b'+' { 1 } else { -1 }))
            }
            _ => None,
        };
        let Some(offset) = offset else { return fail(source, "expected @LINE, @LINE+NUMBER or @LINE-NUMBER") };
        let sum =
            Expression::Apply(FUNCTIONS[0].1, [Expression::Line(line), Expression::Literal(offset.into())].into());
        Ok(Block { format: Format::default(), defines: None, expression: Some(sum) })
    }

    pub(crate) fn split_format(source: &[u8]) -> (Option<&[u8]>, &[u8]) {
        let parts = source.split_once_str(",").filter(|(format, _)| !format.contains(&b'('));
        parts.map_or((None, source), |(format, rest)| (Some(format), rest))
    }

    pub(crate) fn from_parts<'a>(
        format: Option<&'a [u8]>,
        name: Option<&'a [u8]>,
        source: &'a [u8],
        variables: &mut Variables<'a>,
        line: Option<usize>,
    ) -> Result<'a, Block> {
        let (stated, has_letter) = match format.map(|text| (text, Format::parse(text))) {
            Some((text, None)) => return fail(text, "expected a format such as %u, %d, %x, %#x or %.8X"),
            Some((_, Some(parsed))) => parsed,
            None => (Format::default(), false),
        };
        let mut parser = Parser { rest: trim(source), variables, line, formats: Vec::new(), operands: 0 };
        let is_present = parser.rest.eat("==") || !parser.rest.is_empty();
        let expression = is_present.then(|| parser.sum()).transpose()?;
        if !parser.rest.is_empty() {
            return fail(parser.rest, "expected '+', '-' or the end of the expression");
        }
        parser.formats.dedup();
        let format = match parser.formats[..] {
            [inferred] if !has_letter => inferred,
            [first, second, ..] if !has_letter => {
                return fail(source, format!("the variables have different formats, {first} and {second}; state one"));
            }
            _ => stated,
        };
        let defines = name.map(|name| variables.define_number(trim(name), format, line)).transpose()?;
        Ok(Block { format, defines, expression })
    }
}

struct Parser<'a, 'v> {
    rest: &'a [u8],
    variables: &'v mut Variables<'a>,
    line: Option<usize>,
    /// Those of the variables used.
    formats: Vec<Format>,
    operands: usize,
}

impl<'a> Parser<'a, '_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.skip_blanks();
        self.rest.eat(token)
    }

    fn sum_before(&mut self, token: &str) -> Result<'a, Expression> {
        let sum = self.sum()?;
        if self.eat(token) { Ok(sum) } else { fail(self.rest, format!("expected '{token}'")) }
    }

    fn sum(&mut self) -> Result<'a, Expression> {
        let mut sum = self.operand()?;
        while let Some(index) = ["+", "-"].into_iter().position(|sign| self.eat(sign)) {
            sum = Expression::Apply(FUNCTIONS[index].1, [sum, self.operand()?].into());
        }
        Ok(sum)
    }

    fn operand(&mut self) -> Result<'a, Expression> {
        self.operands += 1;
        if self.operands > MOST_OPERANDS {
            return fail(self.rest, format!("the expression has more than {MOST_OPERANDS} operands"));
        }
        if self.eat("(") {
            return self.sum_before(")");
        }
        match eat_name(&mut self.rest) {
            None => self.literal(),
            Some(name) if self.eat("(") => match FUNCTIONS.iter().find(|(known, _)| known.as_bytes() == name) {
                Some((_, function)) => {
                    Ok(Expression::Apply(*function, [self.sum_before(",")?, self.sum_before(")")?].into()))
                }
                None => fail(name, "the functions are add, sub, mul, div, min and max"),
            },
            Some(b"@LINE") => {
                self.formats.push(Format::default());
                Ok(Expression::Line(self.line))
            }
            Some(name @ [b'@', ..]) => fail(name, "the only name that starts with '@' is @LINE"),
            Some(name) => {
                let index = self.variables.use_number(name, self.line)?;
                self.formats.push(self.variables.numbers[index].format);
                Ok(Expression::Variable(index))
            }
        }
    }

    fn literal(&mut self) -> Result<'a, Expression> {
        let start = self.rest;
        let is_negative = self.rest.eat("-");
        let (prefix, radix) = match self.rest {
            [b'0', b'x' | b'X', ..] => (2, 16),
            [b'0', b'b' | b'B', ..] => (2, 2),
            [b'0', b'o', ..] => (2, 8),
            [b'0', b'0'..=b'9', ..] => (1, 8),
            _ => (0, 10),
        };
        self.rest.advance(prefix);
        match BigInt::parse_bytes(self.rest.eat_while(|byte| char::from(byte).is_digit(radix)), radix) {
            Some(value) => Ok(Expression::Literal(if is_negative { -value } else { value })),
            None => fail(start, "expected a number, a variable or a function"),
        }
    }
}
