//! Functions on strings and lists.

use kiln_base::{ByteSlice, Str};
use kiln_gn_model::{Data, Value};
use kiln_gn_syntax::ast::Call;
use kiln_gn_syntax::{Result, bail};

use super::Outcome;
use crate::interpreter::Interpreter;

/// No build splits a list into more parts; a larger count is a slip that would use up all memory.
const MAX_PARTS: usize = 1 << 20;

fn positive(value: &Value) -> Result<usize> {
    match usize::try_from(value.integer()?) {
        Ok(number @ 1..) => Ok(number),
        _ => bail!(value.origin, "This must be at least 1."),
    }
}

fn not_empty(value: &Value) -> Result<&Str> {
    match value.string()? {
        text if text.is_empty() => bail!(value.origin, "This string cannot be empty."),
        text => Ok(text),
    }
}

pub(super) fn join(_: &mut Interpreter, _: &Call, arguments: &[Value]) -> Outcome {
    Ok(Some(Data::String(kiln_base::join(arguments[1].strings()?, arguments[0].string()?))))
}

pub(super) fn replace(_: &mut Interpreter, _: &Call, arguments: &[Value]) -> Outcome {
    let most = arguments.get(3).map_or(Ok(usize::MAX), positive)?;
    Ok(Some(Data::String(
        arguments[0].string()?.replacen(not_empty(&arguments[1])?, arguments[2].string()?, most).into(),
    )))
}

pub(super) fn split(_: &mut Interpreter, call: &Call, arguments: &[Value]) -> Outcome {
    let text = arguments[0].string()?;
    let parts: Vec<&[u8]> = match arguments.get(1) {
        Some(separator) => text.split_str(not_empty(separator)?).collect(),
        None => text.split(u8::is_ascii_whitespace).filter(|part| !part.is_empty()).collect(),
    };
    Ok(Some(Data::strings(parts.into_iter().map(|part| text.share(part)), call.head)))
}

pub(super) fn split_list(_: &mut Interpreter, call: &Call, arguments: &[Value]) -> Outcome {
    let (items, count) = (arguments[0].list()?, positive(&arguments[1])?);
    if count > MAX_PARTS {
        bail!(arguments[1].origin, "A list can be split into at most {MAX_PARTS} parts.");
    }
    let start = |part: usize| part * (items.len() / count) + part.min(items.len() % count);
    let parts = (0..count).map(|part| Data::list(items[start(part)..start(part + 1)].to_vec()).at(call.head));
    Ok(Some(Data::list(parts.collect())))
}

pub(super) fn filter<const KEEP_MATCHES: bool>(_: &mut Interpreter, _: &Call, arguments: &[Value]) -> Outcome {
    let patterns = arguments[1].strings()?;
    let mut kept = Vec::new();
    for item in arguments[0].list()? {
        let text = item.string()?;
        if patterns.iter().any(|pattern| matches_file_pattern(pattern, text)) == KEEP_MATCHES {
            kept.push(item.clone());
        }
    }
    Ok(Some(Data::list(kept)))
}

/// In a file pattern, `*` is any text, and `\b` is a slash or either end of the string.
fn matches_file_pattern(mut pattern: &[u8], text: &[u8]) -> bool {
    // Whether the pattern so far can match each prefix of the text.
    let mut reached = vec![false; text.len() + 1];
    reached[0] = true;
    while let Some(first) = reached.iter().position(|&is_reached| is_reached) {
        let (byte, is_boundary, rest) = match pattern {
            [] => return reached[text.len()],
            [b'*', rest @ ..] => {
                reached[first..].fill(true);
                pattern = rest;
                continue;
            }
            [b'\\', b'b', rest @ ..] => (b'/', true, rest),
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (*byte, false, rest),
        };
        for end in (0..=text.len()).rev() {
            let stays = is_boundary && reached[end] && (end == 0 || end == text.len());
            reached[end] = stays || (end > 0 && reached[end - 1] && text[end - 1] == byte);
        }
        pattern = rest;
    }
    false
}
