//! `cmake -E cmake_transform_depfile`: a custom command's depfile, with its paths as the manifest spells them.

use std::collections::BTreeSet;
use std::io;

use kiln_base::{Str, cat, join, path};

/// The input's paths are relative to `current`; the output's to `top`, when they lie under it.
pub(crate) fn transform(top: &Str, current: &Str, input: &Str, output: &Str) -> io::Result<()> {
    let text = fs_err::read(input.as_path()).or_else(|error| match error.kind() {
        io::ErrorKind::NotFound => {
            eprintln!("CMake Warning:\n  The command did not write its depfile, {input}.\n");
            Ok(Vec::new())
        }
        _ => Err(error),
    })?;
    let spell = |file: &Str| escape(path::strip_directory(file, top).unwrap_or(file));
    let mut rewritten = Str::EMPTY;
    for (targets, sources) in rules(&text) {
        let full = |file: &Str| path::absolute(current, file);
        let sources: BTreeSet<Str> = sources.into_iter().collect();
        rewritten.push(cat!(join(targets.iter().map(|target| spell(&full(target))), " \\\n  "), ":"));
        sources.iter().for_each(|source| rewritten.push(cat!(" \\\n  ", spell(&full(source)))));
        rewritten.push("\n");
    }
    kiln_os::atomic::write(output.as_path(), &rewritten)
}

fn escape(file: &[u8]) -> Str {
    let guard = |byte| match byte {
        b' ' | b'#' | b'\\' => Some(b'\\'),
        b'$' => Some(b'$'),
        _ => None,
    };
    file.iter().flat_map(|&byte| guard(byte).into_iter().chain([byte])).collect::<Vec<u8>>().into()
}

/// The targets and the sources of each rule.
fn rules(mut text: &[u8]) -> Vec<(Vec<Str>, Vec<Str>)> {
    let (mut rules, mut targets, mut words, mut word) = (Vec::new(), None, Vec::new(), Vec::new());
    loop {
        let (length, literal) = match *text {
            [b'\\', b'\n', ..] => (2, None),
            [b'\\', b'\r', b'\n', ..] => (3, None),
            [b'\\', byte @ (b' ' | b'#' | b':'), ..] | [b'$', byte @ b'$', ..] => (2, Some(byte)),
            [b':'] | [b':', b' ' | b'\t' | b'\r' | b'\n', ..] | [b':', b'\\', b'\r' | b'\n', ..] => (1, None),
            [] | [b' ' | b'\t' | b'\r' | b'\n', ..] => (1, None),
            [byte, ..] => (1, Some(byte)),
        };
        word.extend(literal);
        if literal.is_none() && !word.is_empty() {
            words.push(Str::from(std::mem::take(&mut word)));
        }
        match text {
            [b':', ..] if literal.is_none() && targets.is_none() => targets = Some(std::mem::take(&mut words)),
            [] | [b'\n', ..] => rules.extend(targets.take().zip(Some(std::mem::take(&mut words)))),
            _ => {}
        }
        let Some(rest) = text.get(length..) else { return rules };
        text = rest;
    }
}
