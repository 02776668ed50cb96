//! Edits `sources` lists. Only a literal list that belongs to one target is touched, so that an edit means one thing.

use std::collections::BTreeMap;
use std::ops::Range;

use kiln_base::{ByteSlice, Str, cat};
use kiln_gn_model::{Data, Target};
use kiln_gn_syntax::{Result, Source, Span, format, parse};

use super::finding::{Finding, Kind, System};
use super::gn::Gn;

struct Edit {
    range: Range<usize>,
    replacement: Str,
}

/// Mends the findings that it can, and gives those.
pub(super) fn apply(gn: &Gn, findings: Vec<Finding>) -> Result<Vec<Finding>> {
    let mut files: BTreeMap<&Str, (&Source, Vec<Edit>)> = BTreeMap::new();
    let mut fixed = Vec::new();
    for finding in findings.into_iter().filter(|finding| finding.kind == Kind::Source) {
        let (Some(unit), Some(place)) = (finding.unit, finding.place) else { continue };
        let target = gn.details[unit].target;
        let edit = match finding.only_in {
            System::Cmake => addition(gn, target, &finding.item),
            System::Gn => removal(gn, target, place),
        };
        if let Some(edit) = edit {
            files.entry(&place.source.path).or_insert((place.source, Vec::new())).1.push(edit);
            fixed.push(finding);
        }
    }
    // Nothing is written until all is known to parse.
    let edited: Vec<_> =
        files.into_values().map(|(source, edits)| Ok((source, edit(source, edits)?))).collect::<Result<_>>()?;
    for (source, text) in edited {
        let on_disk = fs_err::read(source.path.as_path())?;
        let Some(byte_order_mark) = on_disk.strip_suffix(source.text) else {
            kiln_gn_syntax::bail!("{} changed while it was being compared.", source.path);
        };
        kiln_os::atomic::rewrite(source.path.as_path(), &cat!(byte_order_mark, text))?;
    }
    Ok(fixed)
}

/// A file that was in the standard layout stays so; in any other, nothing else changes.
fn edit(source: &'static Source, mut edits: Vec<Edit>) -> Result<Vec<u8>> {
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let (mut text, mut copied) = (Vec::new(), 0);
    for Edit { range, replacement } in edits {
        text.extend([&source.text[copied..range.start.max(copied)], &replacement].concat());
        copied = range.end.max(copied);
    }
    text.extend(&source.text[copied..]);
    let edited = Source::new(&source.name, &source.path, text);
    if format(source)? == source.text { format(edited) } else { parse(edited).map(|_| edited.text.to_vec()) }
}

/// Whether no other target of the same toolchain has something for which `is_shared` holds.
fn is_its_own(gn: &Gn, target: &Target, is_shared: impl Fn(&Target) -> bool) -> bool {
    let others =
        gn.build.targets.iter().filter(|other| other.toolchain == target.toolchain && other.label != target.label);
    !others.into_iter().any(is_shared)
}

/// The literal list that is first assigned to the target's `sources`.
fn main_list(gn: &Gn, target: &Target) -> Option<Span> {
    let list = target.sources_origin.filter(|list| list.text().starts_with(b"[") && list.text().ends_with(b"]"))?;
    let is_one_list = matches!(
        kiln_gn_syntax::parse_expression(Source::new("", "", list.text().to_vec())).ok()?.kind,
        kiln_gn_syntax::ast::ExpressionKind::List(_)
    );
    (is_one_list && is_its_own(gn, target, |other| other.sources_origin == Some(list))).then_some(list)
}

fn addition(gn: &Gn, target: &Target, source: &Str) -> Option<Edit> {
    let list = main_list(gn, target)?;
    let (text, literal) = (list.source.text, Data::String(source.clone()).at(list).literal());
    if is_under_a_false_condition(gn, list.source, &literal) || lies_with_another(gn, target, source) {
        return None;
    }
    let items = || target.sources.iter().map(|file| file.origin).filter(|item| list.contains(*item));
    let before = items().rfind(|item| item.text() < &literal[..] && text[item.end()..].starts_with(b","));
    let after = before.map_or(list.start() + 1, |item| item.end() + 1);
    let Some(line_end) = rest_of_line(text, after) else {
        return Some(Edit { range: after..after, replacement: cat!(" ", literal, ",") });
    };
    let model = before.or(items().next());
    let indent = indentation(text, model.unwrap_or(list).start());
    let newline = if text[..line_end].ends_with(b"\r\n") { "\r\n" } else { "\n" };
    Some(Edit {
        range: line_end..line_end,
        replacement: cat!(indent, if model.is_some() { "" } else { "  " }, literal, ",", newline),
    })
}

/// Whether the source lies in a subdirectory whose own targets compile files, one of which may be its place.
fn lies_with_another(gn: &Gn, target: &Target, source: &Str) -> bool {
    let directory = target.label.directory();
    let file = gn.build.layout.resolve(&directory, source);
    let mut others =
        gn.build.targets.iter().filter(|other| other.kind.is_binary()).map(|other| other.label.directory());
    others.any(|other| other.len() > directory.len() && file.starts_with(&other))
}

/// Whether the file's code holds this string where no target takes it from. Then it is for another configuration.
fn is_under_a_false_condition(gn: &Gn, file: &'static Source, literal: &[u8]) -> bool {
    let is_code = |&offset: &usize| !file.text[line_start(file.text, offset)..offset].contains(&b'#');
    file.text.find_iter(literal).filter(is_code).any(|offset| {
        let span = Span::new(file, offset..offset + literal.len());
        !gn.build.targets.iter().flat_map(|target| &target.sources).any(|source| source.origin == span)
    })
}

/// A source that was added later, under a condition, goes only when its file is gone: CMake may be configured without it.
fn removal(gn: &Gn, target: &Target, item: Span) -> Option<Edit> {
    let (text, file) = (item.source.text, target.sources.iter().find(|file| file.origin == item)?);
    let is_gone = !gn.build.layout.system(&file.path).as_path().exists();
    let is_item = matches!(text[..item.start()].trim_ascii_end().last(), Some(b'[' | b','))
        || text[line_start(text, item.start())..item.start()].trim_ascii().is_empty();
    let follower = text[item.end()..].trim_ascii_start();
    let is_removable = is_gone
        || (main_list(gn, target).is_some_and(|list| list.contains(item))
            && is_its_own(gn, target, |other| other.sources.iter().any(|file| file.origin == item)));
    if !(is_removable && is_item && item.text().starts_with(b"\"") && matches!(follower.first(), Some(b',' | b']'))) {
        return None;
    }
    let end = if follower.starts_with(b",") { text.len() - follower.len() + 1 } else { item.end() };
    let start = line_start(text, item.start());
    let whole_line = rest_of_line(text, end).filter(|_| text[start..item.start()].trim_ascii().is_empty());
    Some(Edit { range: whole_line.map_or(item.start()..end, |line_end| start..line_end), replacement: Str::EMPTY })
}

fn line_start(text: &[u8], offset: usize) -> usize {
    text[..offset].rfind_byte(b'\n').map_or(0, |newline| newline + 1)
}

fn indentation(text: &[u8], offset: usize) -> &[u8] {
    let line = &text[line_start(text, offset)..offset];
    &line[..line.len() - line.trim_ascii_start().len()]
}

/// Where the next line starts, if no more than a comment follows `offset` on its own.
fn rest_of_line(text: &[u8], offset: usize) -> Option<usize> {
    let length = text[offset..].find_byte(b'\n')?;
    matches!(text[offset..][..length].trim_ascii(), [] | [b'#', ..]).then_some(offset + length + 1)
}
