//! JSON as CMake reads and writes it: comments and trailing commas are allowed, and members are sorted.

use std::collections::BTreeMap;

use kiln_base::{ByteSlice, Str, cat, join};

const MOST_NESTING: usize = 1000;
/// An array of plain values that is shorter than this stays on one line.
const LINE_WIDTH: usize = 74;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    Null,
    Boolean(bool),
    Integer(i128),
    Real(f64),
    String(Str),
    Array(Vec<Value>),
    Object(BTreeMap<Str, Value>),
}

impl Value {
    /// Reads the value that `text` starts with.
    pub(super) fn parse(text: &Str) -> Result<Value, String> {
        let mut parser = Parser { text, rest: kiln_base::strip_bom(text) };
        parser.value(0).map_err(|cause| {
            let line = text[..text.len() - parser.rest.len()].split_str("\n").count();
            format!("failed parsing json string: {cause} in line {line}")
        })
    }

    pub(super) fn kind(&self) -> &'static str {
        match self {
            Value::Null => "NULL",
            Value::Boolean(_) => "BOOLEAN",
            Value::Integer(_) | Value::Real(_) => "NUMBER",
            Value::String(_) => "STRING",
            Value::Array(_) => "ARRAY",
            Value::Object(_) => "OBJECT",
        }
    }

    /// With no spaces. Each string is passed through `encode`.
    pub(super) fn compact(&self, encode: fn(&[u8]) -> Str) -> Str {
        match self {
            Value::Null => "null".into(),
            Value::Boolean(value) => Str::display(value),
            Value::Integer(value) => Str::display(value),
            Value::Real(value) => real(*value).into(),
            Value::String(text) => encode(text),
            Value::Array(items) => cat!("[", join(items.iter().map(|item| item.compact(encode)), ","), "]"),
            Value::Object(members) => {
                cat!("{", join(members.iter().map(|(name, it)| cat!(encode(name), ":", it.compact(encode))), ","), "}")
            }
        }
    }

    pub(super) fn styled(&self) -> Str {
        let mut text = Str::EMPTY;
        self.write(0, false, &mut text);
        text
    }

    /// The value on one line, if that is how it is written.
    fn line(&self) -> Option<Str> {
        let is_flat = |value: &Value| match value {
            Value::Array(items) => items.is_empty(),
            Value::Object(members) => members.is_empty(),
            _ => true,
        };
        match self {
            _ if is_flat(self) => Some(self.compact(quote)),
            Value::Array(items) if items.len() * 3 < LINE_WIDTH && items.iter().all(is_flat) => {
                let line = cat!("[ ", join(items.iter().map(|item| item.compact(quote)), ", "), " ]");
                (line.len() < LINE_WIDTH).then_some(line)
            }
            _ => None,
        }
    }

    fn write(&self, depth: usize, follows_name: bool, text: &mut Str) {
        if let Some(line) = self.line() {
            return text.push(line);
        }
        let (brackets, children): (_, Vec<(Option<&Str>, &Value)>) = match self {
            Value::Object(members) => (["{", "}"], members.iter().map(|(name, value)| (Some(name), value)).collect()),
            Value::Array(items) => (["[", "]"], items.iter().map(|item| (None, item)).collect()),
            _ => return,
        };
        let margin = cat!("\n", "  ".repeat(depth));
        text.push(cat!(if follows_name { &margin[..] } else { b"" }, brackets[0]));
        for (index, (name, child)) in children.into_iter().enumerate() {
            let label = name.map(|name| cat!(quote(name), " : ")).unwrap_or_default();
            text.push(cat!(if index > 0 { "," } else { "" }, margin, "  ", label));
            child.write(depth + 1, name.is_some(), text);
        }
        text.push(cat!(margin, brackets[1]));
    }
}

/// C's `%.17g`, with `.0` added to a whole number.
fn real(value: f64) -> String {
    let scientific = format!("{value:.16e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    match exponent.parse::<i32>().unwrap_or(0) {
        exponent @ -4..17 => {
            let fixed = format!("{value:.*}", (16 - exponent).max(1) as usize);
            let short = fixed.trim_end_matches('0');
            format!("{short}{}", if short.ends_with('.') { "0" } else { "" })
        }
        exponent => format!("{}e{exponent:+03}", digits.trim_end_matches('0').trim_end_matches('.')),
    }
}

/// A JSON string in plain ASCII.
pub(super) fn quote(text: &[u8]) -> Str {
    let mut quoted = Str::from("\"");
    for unit in text.to_str_lossy().encode_utf16() {
        match b"\"\\\x08\x0C\n\r\t".iter().position(|&special| unit == u16::from(special)) {
            Some(index) => quoted.push([b'\\', b"\"\\bfnrt"[index]]),
            None if (0x20..0x80).contains(&unit) => quoted.push([unit as u8]),
            None => quoted.push(format!("\\u{unit:04x}")),
        }
    }
    cat!(quoted, "\"")
}

struct Parser<'a> {
    text: &'a Str,
    rest: &'a [u8],
}

impl Parser<'_> {
    /// Takes `token`, if it comes next after spaces and comments.
    fn eat(&mut self, token: &str) -> bool {
        loop {
            self.rest = self.rest.trim_ascii_start();
            let end = match self.rest {
                [b'/', b'/', ..] => "\n",
                [b'/', b'*', ..] => "*/",
                _ => return self.rest.strip_prefix(token.as_bytes()).map(|rest| self.rest = rest).is_some(),
            };
            self.rest = self.rest[2..].split_once_str(end).map_or(&[], |(_, rest)| rest);
        }
    }

    fn value(&mut self, depth: usize) -> Result<Value, &'static str> {
        if depth > MOST_NESTING {
            Err("values nest more than 1000 deep")
        } else if self.eat("\"") {
            self.string().map(Value::String)
        } else if self.eat("[") {
            self.sequence("]", |parser| parser.value(depth + 1)).map(Value::Array)
        } else if self.eat("{") {
            let member = |parser: &mut Self| {
                let name = parser.eat("\"").then(|| parser.string()).ok_or("a member's name is missing")??;
                Ok((name, parser.eat(":").then(|| parser.value(depth + 1)).ok_or("a \":\" is missing")??))
            };
            self.sequence("}", member).map(|members| Value::Object(members.into_iter().collect()))
        } else {
            let words = [("null", Value::Null), ("true", Value::Boolean(true)), ("false", Value::Boolean(false))];
            words
                .into_iter()
                .find(|(word, _)| self.eat(word))
                .map(|(_, value)| value)
                .or_else(|| self.number())
                .ok_or("a value is missing")
        }
    }

    fn sequence<T>(
        &mut self,
        end: &str,
        item: impl Fn(&mut Self) -> Result<T, &'static str>,
    ) -> Result<Vec<T>, &'static str> {
        let mut items = Vec::new();
        while !self.eat(end) {
            items.push(item(self)?);
            if !self.eat(",") {
                return if self.eat(end) { Ok(items) } else { Err("a \",\" or a closing bracket is missing") };
            }
        }
        Ok(items)
    }

    fn number(&mut self) -> Option<Value> {
        let length = self.rest.iter().take_while(|byte| byte.is_ascii_digit() || b"+-.eE".contains(byte)).count();
        let word = str::from_utf8(self.rest.split_off(..length)?).ok().filter(|word| !word.starts_with('.'))?;
        let integer = word.parse().ok().filter(|value| (i128::from(i64::MIN)..=i128::from(u64::MAX)).contains(value));
        integer.map(Value::Integer).or_else(|| word.parse().ok().filter(|real: &f64| real.is_finite()).map(Value::Real))
    }

    /// Reads on from after the opening quote.
    fn string(&mut self) -> Result<Str, &'static str> {
        let mut string = Vec::new();
        loop {
            let stop = self.rest.find_byteset("\"\\").ok_or("a string is never closed")?;
            let (plain, is_end) = (&self.rest[..stop], self.rest[stop] == b'"');
            self.rest = &self.rest[stop + 1..];
            if is_end {
                return Ok(if string.is_empty() { self.text.share(plain) } else { cat!(string, plain) });
            }
            string.extend_from_slice(plain);
            string.extend(self.escape().ok_or("a string has a bad escape")?.bytes());
        }
    }

    fn escape(&mut self) -> Option<String> {
        let letter = *self.rest.split_off_first()?;
        if let Some(index) = b"\"\\/bfnrt".find_byte(letter) {
            return Some("\"\\/\x08\x0C\n\r\t"[index..=index].into());
        }
        let mut units = vec![self.unit().filter(|_| letter == b'u')?];
        if (0xD800..0xDC00).contains(&units[0]) {
            self.rest = self.rest.strip_prefix(b"\\u")?;
            units.push(self.unit()?);
        }
        Some(String::from_utf16_lossy(&units))
    }

    fn unit(&mut self) -> Option<u16> {
        u16::from_str_radix(str::from_utf8(self.rest.split_off(..4)?).ok()?, 16).ok()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn values() -> impl Strategy<Value = Value> {
        let text = || any::<String>().prop_map(Str::from);
        let real = prop::num::f64::NORMAL.prop_map(Value::Real);
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<i64>().prop_map(|it| Value::Integer(it.into())),
            real,
            text().prop_map(Value::String)
        ];
        leaf.prop_recursive(3, 20, 4, move |inner| {
            let object = prop::collection::btree_map(text(), inner.clone(), 0..4).prop_map(Value::Object);
            prop_oneof![prop::collection::vec(inner, 0..4).prop_map(Value::Array), object]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn reads_what_it_writes(value in values()) {
            prop_assert_eq!(&Value::parse(&value.styled()).unwrap(), &value);
            prop_assert_eq!(Value::parse(&value.compact(quote)).unwrap(), value);
        }
    }
}
