//! What `string()` and `$<STRING:>` both do to text. Errors are whole sentences.

use std::rc::Rc;

use kiln_base::{ByteSlice, Str, cat};

use crate::list;
use crate::regex::{Match, Regex};

/// White space as C has it, which includes the vertical tab.
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

pub fn strip_end(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|&byte| !is_space(byte)).map_or(0, |last| last + 1)]
}

pub fn strip(text: &Str) -> Str {
    let kept = strip_end(text);
    text.slice(kept.iter().take_while(|&&byte| is_space(byte)).count()..kept.len())
}

/// The number that `text` starts with, or zero, as C's `atoi` reads it.
pub fn leading_number(text: &[u8]) -> i64 {
    let (sign, digits) = match text.trim_ascii_start() {
        [b'-', digits @ ..] => (-1, digits),
        [b'+', digits @ ..] | digits => (1, digits),
    };
    let digits = digits.iter().take_while(|byte| byte.is_ascii_digit());
    sign * digits.fold(0_i64, |number, digit| number.saturating_mul(10).saturating_add(i64::from(digit - b'0')))
}

/// A `length` of -1 takes all the rest.
pub fn substring(text: &Str, begin: i64, length: i64) -> Result<Str, String> {
    let Some(start) = usize::try_from(begin).ok().filter(|start| *start <= text.len()) else {
        return Err(format!("The index {begin} is out of range for a string of length {}.", text.len()));
    };
    match length {
        ..-1 => Err(format!("The length {length} must be -1 or more.")),
        -1 => Ok(text.slice(start..)),
        _ => Ok(text.slice(start..text.len().min(start + length as usize))),
    }
}

pub fn replace(text: &Str, old: &[u8], new: &[u8]) -> Str {
    if old.is_empty() || !text.contains_str(old) { text.clone() } else { text.replace(old, new).into() }
}

pub fn c_identifier(text: &[u8]) -> Str {
    let guard = text.first().filter(|byte| byte.is_ascii_digit()).map(|_| b'_');
    let bytes = text.iter().map(|&byte| if byte.is_ascii_alphanumeric() { byte } else { b'_' });
    guard.into_iter().chain(bytes).collect::<Vec<u8>>().into()
}

pub fn hex(bytes: &[u8]) -> Str {
    let digits = |byte: &u8| [byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]);
    bytes.iter().flat_map(digits).collect::<Vec<u8>>().into()
}

/// The bytes that these numbers stand for.
pub fn ascii(codes: &[Str]) -> Result<Str, String> {
    let byte = |code: &Str| {
        let byte = u8::try_from(leading_number(code)).ok().filter(|byte| *byte != 0);
        byte.ok_or_else(|| format!("\"{code}\" is not the code of a character, from 1 to 255."))
    };
    Ok(codes.iter().map(byte).collect::<Result<Vec<u8>, _>>()?.into())
}

/// The list without its generator expressions and empty items. An expression that never closes stays.
pub fn genex_strip(text: &Str) -> Str {
    let (mut kept, mut rest) = (Vec::new(), text.as_bytes());
    while let Some(start) = rest.find("$<") {
        let mut depth = 0;
        let closes = |&at: &usize| {
            depth += i32::from(rest[at..].starts_with(b"$<")) - i32::from(rest[at] == b'>');
            depth == 0
        };
        let Some(end) = (start..rest.len()).find(closes) else { break };
        kept.extend_from_slice(&rest[..start]);
        rest = &rest[end + 1..];
    }
    list::join(cat!(kept, rest).split(|&byte| byte == b';').filter(|item| !item.is_empty()))
}

/// A regex that matches exactly `text`.
pub fn regex_quote(text: &[u8]) -> Str {
    let escaped = |&byte: &u8| br"^$.*+?()[]|\".contains(&byte).then_some(b'\\').into_iter().chain([byte]);
    text.iter().flat_map(escaped).collect::<Vec<u8>>().into()
}

/// A match, and the text that its ranges index.
pub type Found = (Str, Match);

/// Every match from left to right, each with where it lies in `text`. Unless `anchors_once` (CMP0186), `^` also
/// matches where the previous match ended.
fn matches(regex: &Regex, text: &[u8], anchors_once: bool) -> impl Iterator<Item = (usize, Match)> {
    let (mut next, mut was_empty) = (0, false);
    std::iter::from_fn(move || {
        let offset = if anchors_once { 0 } else { next };
        let (rest, start) = (&text[offset..], next - offset);
        let found = match was_empty {
            true if start == rest.len() => return None,
            true => regex.find_nonempty(rest, start).or_else(|| regex.find_at(rest, start + 1))?,
            false => regex.find_at(rest, start)?,
        };
        (next, was_empty) = (offset + found.range().end, found.range().is_empty());
        Some((offset, found))
    })
}

/// The list of all matches, and the last of them.
pub fn regex_match_all(regex: &Regex, text: &Str, anchors_once: bool) -> (Str, Option<Found>) {
    let (mut all, mut last) = (Vec::new(), None);
    for (offset, found) in matches(regex, text, anchors_once) {
        all.push(&text[offset..][found.range()]);
        last = Some((offset, found));
    }
    (list::join(all), last.map(|(offset, found)| (text.slice(offset..), found)))
}

/// A regex and what to put in place of each match.
pub struct Replacement {
    regex: Rc<Regex>,
    template: Str,
    anchors_once: bool,
}

impl Replacement {
    /// `anchors_once` is CMP0186.
    pub fn new(pattern: &[u8], template: &Str, anchors_once: bool) -> Result<Replacement, String> {
        let mut bytes = template.iter();
        while bytes.any(|&byte| byte == b'\\') {
            if !matches!(bytes.next(), Some(b'0'..=b'9' | b'n' | b'\\')) {
                return Err(format!("In the replacement \"{template}\", only a digit, n or \\ may follow a \\."));
            }
        }
        Ok(Replacement { regex: Regex::new(pattern)?, template: template.clone(), anchors_once })
    }

    /// The new text, and the last match.
    pub fn apply(&self, text: &Str) -> Result<(Str, Option<Found>), String> {
        let (mut output, mut copied, mut last) = (Vec::new(), 0, None);
        for (offset, found) in matches(&self.regex, text, self.anchors_once) {
            output.extend_from_slice(&text[copied..offset + found.range().start]);
            self.expand(&text[offset..], &found, &mut output)?;
            copied = offset + found.range().end;
            last = Some((offset, found));
        }
        let Some((offset, found)) = last else { return Ok((text.clone(), None)) };
        Ok((cat!(output, text[copied..]), Some((text.slice(offset..), found))))
    }

    fn expand(&self, text: &[u8], found: &Match, output: &mut Vec<u8>) -> Result<(), String> {
        let mut bytes = self.template.iter().copied();
        while let Some(byte) = bytes.next() {
            match (byte == b'\\').then(|| bytes.next()).flatten() {
                Some(digit @ b'0'..=b'9') => {
                    let group = usize::from(digit - b'0');
                    if group > self.regex.group_count() {
                        return Err(format!("The replacement uses \\{group}, but the regex has no such group."));
                    }
                    output.extend_from_slice(&text[found.group(group).unwrap_or_default()]);
                }
                Some(b'n') => output.push(b'\n'),
                _ => output.push(byte),
            }
        }
        Ok(())
    }
}
