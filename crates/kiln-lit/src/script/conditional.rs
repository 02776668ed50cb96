//! `%if condition %{ text %} %else %{ text %}`.

use kiln_base::HashSet;

use crate::condition;

const MOST_NESTING: usize = 200;

pub(super) fn expand(mut text: &str, features: &HashSet<String>) -> Result<String, String> {
    read(&mut text, 0, features)
}

/// Consumes up to the end of the text or, inside a branch, past its `%}`.
fn read(text: &mut &str, depth: usize, features: &HashSet<String>) -> Result<String, String> {
    if depth == MOST_NESTING {
        return Err(format!("%if nests more than {MOST_NESTING} deep"));
    }
    let mut result = String::new();
    while let Some((before, rest)) = text.split_once('%') {
        result += before;
        *text = rest;
        if depth > 0 && take(text, "}") {
            return Ok(result);
        }
        if !take(text, "if ") {
            result.push('%');
            continue;
        }
        let expression;
        (expression, *text) = text.split_once("%{").ok_or("%if needs '%{' after its condition")?;
        let (then, mut otherwise) = (read(text, depth + 1, features)?, String::new());
        if let Some(rest) = text.trim_start().strip_prefix("%else") {
            *text = rest.trim_start().strip_prefix("%{").ok_or("%else needs '%{' after it")?;
            otherwise = read(text, depth + 1, features)?;
        }
        result += if condition::evaluate(expression, features)? { &then } else { &otherwise };
    }
    if depth > 0 { Err("a branch of %if has no closing '%}'".into()) } else { Ok(result + text) }
}

fn take(text: &mut &str, token: &str) -> bool {
    text.strip_prefix(token).map(|rest| *text = rest).is_some()
}
