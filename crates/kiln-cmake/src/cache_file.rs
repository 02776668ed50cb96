//! `CMakeCache.txt`, in the format that CMake and the tools around it read.

use std::io;

use kiln_base::{ByteSlice, Str, cat, path, strip_bom};
use kiln_cmake_base::{Diagnostic, Site, Source, Trace};
use kiln_cmake_lang::{Cache, CacheEntry, CacheKind, Result};

const HEADER: &str = "\
# This is the CMakeCache file.
# Each entry is NAME:TYPE=VALUE, after its description. You may edit the values;
# the next build will notice. Leave the types as they are.
";

pub fn path_in(binary_dir: &[u8]) -> Str {
    path::join(binary_dir, b"CMakeCache.txt")
}

/// Reads `NAME:TYPE=VALUE` or `NAME=VALUE`, where the name may be in double quotes and the value in single ones.
pub(crate) fn parse_entry(text: &[u8]) -> Option<(Str, CacheKind, Str)> {
    let (name, rest) = match text.strip_prefix(b"\"").and_then(|rest| rest.split_once_str("\"")) {
        Some(quoted) => quoted,
        None => text.split_at(text.find_byteset(":=")?),
    };
    let (kind, value) = rest.split_once_str("=")?;
    let kind = match kind {
        [] => CacheKind::Uninitialized,
        _ => CacheKind::parse(kind.strip_prefix(b":")?).unwrap_or(CacheKind::String),
    };
    let value = value.trim_end_with(|end| matches!(end, ' ' | '\t' | '\r'));
    let unquoted = value.strip_prefix(b"'").and_then(|rest| rest.strip_suffix(b"'"));
    Some((name.into(), kind, unquoted.unwrap_or(value).into()))
}

/// The cache of a build directory, or `None` if it has none.
pub fn read(binary_dir: &[u8]) -> Result<Option<Cache>> {
    let file = path_in(binary_dir);
    match fs_err::read(file.as_path()) {
        Ok(text) => Ok(Some(parse(file, text)?)),
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

fn parse(file: Str, text: Vec<u8>) -> Result<Cache, Diagnostic> {
    let (mut cache, mut help, text) = (Cache::default(), Str::EMPTY, strip_bom(&text));
    for (number, line) in (1..).zip(text.lines().map(<[u8]>::trim_ascii_start)) {
        match line {
            [] | [b'#', ..] => {}
            [b'/', b'/', b'\\', b'n', more @ ..] => help.push(cat!("\n", more)),
            [b'/', b'/', more @ ..] => help.push(more),
            _ => {
                let Some((name, kind, value)) = parse_entry(line) else {
                    let start =
                        text.lines_with_terminator().take(number as usize - 1).map(<[u8]>::len).sum::<usize>() as u32;
                    let site = Site {
                        source: Source { path: file, text: text.to_vec() }.into(),
                        line: number,
                        start,
                        name_end: start,
                    };
                    return Err(Diagnostic::error("This line is not of the form NAME:TYPE=VALUE.")
                        .at(&Trace::default().calling(site)));
                };
                add(
                    &mut cache,
                    name,
                    CacheEntry { value, kind, help: std::mem::take(&mut help), ..CacheEntry::default() },
                );
            }
        }
    }
    Ok(cache)
}

/// Adds an entry, or the property of an earlier one that an entry such as `NAME-ADVANCED` stands for.
fn add(cache: &mut Cache, name: Str, entry: CacheEntry) {
    let property = name.rsplit_once_str("-").filter(|_| entry.kind == CacheKind::Internal);
    match property.map(|(owner, property)| (cache.entry_mut(owner), property)) {
        Some((Some(owner), b"ADVANCED")) => owner.advanced = Some(entry.value),
        Some((Some(owner), b"STRINGS")) => owner.choices = Some(entry.value),
        Some((_, b"ADVANCED" | b"STRINGS" | b"MODIFIED")) => {}
        _ => cache.insert(name, entry),
    }
}

pub(crate) fn write(binary_dir: &[u8], cache: &Cache) -> io::Result<()> {
    kiln_os::atomic::write_if_changed(path_in(binary_dir).as_path(), &render(cache)).map(drop)
}

fn render(cache: &Cache) -> Vec<u8> {
    let heading = |name| format!("\n########################\n# {name} cache entries\n########################\n\n");
    let (mut external, mut internal) =
        ([HEADER.into(), heading("EXTERNAL")].concat().into_bytes(), heading("INTERNAL").into_bytes());
    for (name, entry) in cache.sorted() {
        // Before CMP0102, `mark_as_advanced` makes an entry with no value, which is not kept.
        let is_blank = entry.kind == CacheKind::Uninitialized && entry.value.is_empty() && entry.help.is_empty();
        if is_blank && entry.advanced.is_some() {
            continue;
        }
        let is_internal = entry.kind == CacheKind::Internal;
        let section = if is_internal { &mut internal } else { &mut external };
        for (index, line) in entry.help.split_str("\n").enumerate().filter(|_| !entry.help.is_empty()) {
            section.extend([if index == 0 { &b"//"[..] } else { b"//\\n" }, line, b"\n"].concat());
        }
        render_entry(section, name, entry.kind, &entry.value);
        section.extend((!is_internal).then_some(b'\n'));
        for (suffix, value) in [("-ADVANCED", &entry.advanced), ("-STRINGS", &entry.choices)] {
            value.iter().for_each(|value| render_entry(&mut internal, &cat!(name, suffix), CacheKind::Internal, value));
        }
    }
    [external, internal].concat()
}

/// A line cannot hold more of a value than its first line.
fn render_entry(text: &mut Vec<u8>, name: &[u8], kind: CacheKind, value: &[u8]) {
    let value = value.split_str("\n").next().unwrap_or_default();
    let name_quote: &[u8] = if name.find_byteset(":=").is_some() || matches!(name, [b'/', b'/', ..] | [b'#' | b' ', ..])
    {
        b"\""
    } else {
        b""
    };
    let quote: &[u8] = if matches!(value, [.., b' ' | b'\t' | b'\r'] | [b'\'', .., b'\'']) { b"'" } else { b"" };
    for part in [name_quote, name, name_quote, b":", kind.name().as_bytes(), b"=", quote, value, quote, b"\n"] {
        text.extend_from_slice(part);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn entries_survive_the_file(name in "[A/#:= -]{1,6}", value in "[a'\" \t=:#\\\\é]{0,6}", help in "[a \n/]{0,6}", internal: bool) {
            let (mut cache, kind) = (Cache::default(), if internal { CacheKind::Internal } else { CacheKind::String });
            cache.set(&name, &*value, kind, &*help).choices = Some(value.as_str().into());
            let read = parse("file".into(), render(&cache)).unwrap();
            let entry = read.entry(&name).unwrap();
            prop_assert_eq!((&entry.value, entry.kind, &entry.help), (&Str::from(&*value), kind, &Str::from(help)));
            prop_assert_eq!(entry.choices.as_ref(), Some(&entry.value));
        }
    }
}
