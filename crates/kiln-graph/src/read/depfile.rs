//! The Makefile rules in which compilers list the files that they read.

use kiln_base::{HashSet, Str, path, strip_bom};

/// Normalized paths, each once, in order of first mention.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Depfile {
    pub outputs: Vec<Str>,
    pub inputs: Vec<Str>,
}

pub fn parse(text: &[u8]) -> Result<Depfile, String> {
    let (mut depfile, mut rest, mut word) = (Depfile::default(), strip_bom(text), Vec::new());
    let (mut outputs, mut inputs) = (HashSet::default(), HashSet::default());
    let (mut has_colon, mut after_colon) = (false, false);
    // Compilers add a rule for each header, so that Make survives its removal. Such a rule has no inputs.
    let mut header_as_target = None;
    while !rest.is_empty() {
        word.clear();
        let ends_line = take_word(&mut rest, &mut word);
        let ends_in_colon = word.pop_if(|last| *last == b':').is_some();
        if !word.is_empty() {
            let file = path::normalize(&word);
            if inputs.contains(&file) {
                header_as_target = header_as_target.or((!after_colon).then_some(file));
            } else if !after_colon {
                depfile.outputs.extend(outputs.insert(file.clone()).then_some(file));
            } else if let Some(header) = header_as_target {
                return Err(format!("'{header}' is an input, so it cannot have inputs of its own"));
            } else {
                inputs.insert(file.clone());
                depfile.inputs.push(file);
            }
        }
        has_colon |= ends_in_colon;
        after_colon = (after_colon || ends_in_colon) && !ends_line;
        header_as_target = header_as_target.filter(|_| !ends_line);
    }
    if has_colon || depfile.outputs.is_empty() { Ok(depfile) } else { Err("expected ':' after the output".to_owned()) }
}

/// Moves a word, unescaped, from `rest` to `word`, and drops what ends it. Says whether that was the end of a rule.
fn take_word(rest: &mut &[u8], word: &mut Vec<u8>) -> bool {
    loop {
        let plain = rest.iter().take_while(|&&byte| byte > b' ' && byte != b'\\' && byte != b'$').count();
        word.extend_from_slice(&rest[..plain]);
        let slashes = rest[plain..].iter().take_while(|&&byte| byte == b'\\').count();
        let after = &rest[plain + slashes..];
        // How many of the backslashes stand for themselves, and whether they escape the next byte.
        let (kept, is_escaped) = match after {
            _ if slashes == 0 => (0, false),
            [b' ', ..] if slashes % 2 == 1 => (slashes / 2, true),
            [b':'] | [b':', ..=b' ', ..] => (slashes, true),
            [b'#' | b':', ..] => (slashes - 1, true),
            [b'\n', ..] | [b'\r', b'\n', ..] => (slashes - 1, false),
            _ => (slashes, false),
        };
        word.extend(std::iter::repeat_n(b'\\', kept));
        let (byte, tail) = match after {
            [b'$', b'$', tail @ ..] => (b'$', tail),
            [b'\r', b'\n', tail @ ..] | [b'\n', tail @ ..] => (b'\n', tail),
            [byte, tail @ ..] => (*byte, tail),
            [] => (b'\n', after),
        };
        *rest = tail;
        if byte <= b' ' && !is_escaped {
            return byte == b'\n' && slashes == 0;
        }
        word.push(byte);
    }
}
