//! The Boolean expressions over features that `REQUIRES`, `UNSUPPORTED`, `XFAIL` and `%if` take.

use crate::pattern::Pattern;

const MOST_NESTING: usize = 200;

/// The one feature that every suite has.
const TRUE: &str = "true";

/// `features` gives those that are available.
pub(crate) fn evaluate<'a, F>(expression: &str, features: F) -> Result<bool, String>
where
    F: IntoIterator<Item = &'a String> + Copy,
{
    parse(expression, |name| {
        let mut available = features.into_iter().map(String::as_str).chain([TRUE]);
        if !name.contains("{{") {
            return Ok(available.any(|feature| feature == name));
        }
        let pattern = Pattern::shared(&name_as_regex(name));
        available.try_fold(false, |is_found, feature| Ok(is_found || pattern.is_found_in(feature)?))
    })
}

/// The features that an expression names.
pub(crate) fn names(expression: &str) -> Result<Vec<&str>, String> {
    let mut names = Vec::new();
    parse(expression, |name| {
        names.extend((name != TRUE).then_some(name));
        Ok(false)
    })?;
    Ok(names)
}

fn name_as_regex(mut name: &str) -> String {
    let mut regex = String::from("^");
    while let Some(piece) = first_piece(name) {
        name = &name[piece.len()..];
        regex += &match piece.strip_prefix("{{").and_then(|piece| piece.strip_suffix("}}")) {
            Some(inner) => format!("(?:{inner})"),
            None => regex::escape(piece),
        };
    }
    regex + "$"
}

/// A name is made of plain characters and `{{regular expressions}}`.
fn first_piece(text: &str) -> Option<&str> {
    let length = match text.strip_prefix("{{") {
        Some(rest) => {
            let first = rest.chars().next()?.len_utf8();
            first + rest[first..].find("}}")? + 4
        }
        None => text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"-+=._".contains(byte)).count(),
    };
    (length > 0).then(|| &text[..length])
}

fn parse<'a>(expression: &'a str, value_of: impl FnMut(&'a str) -> Result<bool, String>) -> Result<bool, String> {
    let mut parser = Parser { rest: expression, value_of };
    let value = parser.either(0).and_then(|value| match parser.rest.trim() {
        "" => Ok(value),
        _ => Err(parser.expected("'&&' or '||'")),
    });
    value.map_err(|problem| format!("in the condition '{}': {problem}", expression.trim()))
}

struct Parser<'a, F> {
    rest: &'a str,
    value_of: F,
}

impl<'a, F: FnMut(&'a str) -> Result<bool, String>> Parser<'a, F> {
    fn take(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.trim() {
            "" => format!("expected {what} at the end"),
            rest => format!("expected {what} before '{rest}'"),
        }
    }

    fn either(&mut self, depth: usize) -> Result<bool, String> {
        let mut value = self.both(depth)?;
        while self.take("||") {
            value |= self.both(depth)?;
        }
        Ok(value)
    }

    fn both(&mut self, depth: usize) -> Result<bool, String> {
        let mut value = self.operand(depth)?;
        while self.take("&&") {
            value &= self.operand(depth)?;
        }
        Ok(value)
    }

    fn operand(&mut self, depth: usize) -> Result<bool, String> {
        if depth == MOST_NESTING {
            return Err(format!("it nests more than {MOST_NESTING} deep"));
        }
        if self.take("!") {
            return self.operand(depth + 1).map(|value| !value);
        }
        if self.take("(") {
            let value = self.either(depth + 1)?;
            return if self.take(")") { Ok(value) } else { Err(self.expected("')'")) };
        }
        let start = self.rest;
        while let Some(piece) = first_piece(self.rest) {
            self.rest = &self.rest[piece.len()..];
        }
        match &start[..start.len() - self.rest.len()] {
            "" => Err(self.expected("a feature")),
            name => (self.value_of)(name),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// An expression with its value when only `yes` and `a.b` are available.
    fn expressions() -> impl Strategy<Value = (String, bool)> {
        let names =
            [("yes", true), ("true", true), ("y{{e|a}}s", true), ("a.b", true), ("{{e}}", false), ("a.{{}}}", false)];
        prop::sample::select(names.map(|(name, value)| (name.to_owned(), value)).to_vec()).prop_recursive(
            4,
            20,
            3,
            |inner| {
                prop_oneof![
                    inner.clone().prop_map(|(text, value)| (format!("!({text})"), !value)),
                    [inner.clone(), inner.clone(), inner]
                        .prop_map(|[(a, x), (b, y), (c, z)]| { (format!("({a}) || ({b})&&({c})"), x || y && z) }),
                ]
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn operators_bind_as_in_c((text, value) in expressions()) {
            prop_assert_eq!(evaluate(&text, &["yes".to_owned(), "a.b".to_owned()]), Ok(value));
        }

        #[test]
        fn whatever_evaluates_has_names(text in r"[a!()&|{} é]{0,12}") {
            prop_assert!(evaluate(&text, &[]).is_err() || names(&text).is_ok_and(|names| !names.is_empty()));
        }
    }

    #[test]
    fn deep_nesting_is_refused() {
        assert!(evaluate(&"(".repeat(100_000), &[]).unwrap_err().ends_with("nests more than 200 deep"));
    }
}
