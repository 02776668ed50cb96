//! lit's `diff`.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use kiln_base::ByteSlice;
use kiln_test_tools::Invocation;
use lexopt::prelude::*;
use similar::{DiffOp, DiffTag};

use super::tools;
use crate::pattern::Pattern;

#[derive(Default)]
struct Options {
    is_recursive: bool,
    is_unified: bool,
    context: Option<u32>,
    strips_returns: bool,
    /// What takes the place of each run of blanks.
    blank: Option<&'static str>,
    ignored_lines: Option<Pattern>,
    operands: Vec<PathBuf>,
}

fn parse(invocation: &Invocation) -> Result<Options, lexopt::Error> {
    let (mut options, mut parser) = (Options::default(), lexopt::Parser::from_args(invocation.arguments));
    while let Some(argument) = parser.next()? {
        match argument {
            Short('r') => options.is_recursive = true,
            Short('u') => options.is_unified = true,
            Short('U') => (options.is_unified, options.context) = (true, Some(parser.value()?.parse()?)),
            Short('w') => options.blank = Some(""),
            Short('b') => options.blank = options.blank.or(Some(" ")),
            Short('I') => options.ignored_lines = Some(Pattern::new(&format!("^(?:{})", parser.value()?.string()?))),
            Long("strip-trailing-cr") => options.strips_returns = true,
            Value(operand) => options.operands.push(operand.into()),
            _ => {
                return Err(
                    format!("{}; lit's has -b -I -r -u -U -w --strip-trailing-cr", argument.unexpected()).into()
                );
            }
        }
    }
    Ok(options)
}

pub(super) fn diff(invocation: &mut Invocation) -> io::Result<u8> {
    let options = parse(invocation).map_err(io::Error::other)?;
    let [left, right] = &options.operands[..] else { return Err(io::Error::other("expected two files")) };
    let paths =
        [left, right].map(|path| if path.as_os_str() == "-" { path.clone() } else { invocation.directory.join(path) });
    if options.is_recursive && !paths.iter().all(|path| path.is_dir()) {
        return Err(io::Error::other("-r needs two directories"));
    }
    compare(invocation, &options, [&paths[0], &paths[1]]).map(u8::from)
}

/// Says whether they differ.
fn compare(invocation: &mut Invocation, options: &Options, paths: [&Path; 2]) -> io::Result<bool> {
    if !options.is_recursive || !paths.iter().any(|path| path.is_dir()) {
        return compare_files(invocation, options, paths);
    }
    if let Some(file) = paths.iter().find(|path| !path.is_dir()) {
        writeln!(invocation.stdout, "{} is a file on one side and a directory on the other", file.display())?;
        return Ok(true);
    }
    let (mut names, mut differs) = (BTreeSet::new(), false);
    for entry in fs_err::read_dir(paths[0])?.chain(fs_err::read_dir(paths[1])?) {
        names.insert(entry?.file_name());
    }
    for name in names {
        let [left, right] = paths.map(|directory| directory.join(&name));
        differs |= match [&left, &right].map(|path| path.symlink_metadata().is_ok()) {
            [true, true] => compare(invocation, options, [&left, &right])?,
            [is_left, _] => {
                let directory = paths[usize::from(!is_left)];
                writeln!(invocation.stdout, "Only in {}: {}", directory.display(), name.display()).map(|()| true)?
            }
        };
    }
    Ok(differs)
}

fn compare_files(invocation: &mut Invocation, options: &Options, paths: [&Path; 2]) -> io::Result<bool> {
    let mut read =
        |path: &Path| tools::read(invocation, if path.as_os_str() == "-" { Path::new("/dev/stdin") } else { path });
    let contents = [read(paths[0])?, read(paths[1])?];
    if contents[0] == contents[1] {
        return Ok(false);
    }
    // The options that loosen the comparison hold only for text.
    let is_text = contents.iter().all(|content| content.is_utf8());
    let lines_of = |index: usize| match contents[index].to_str() {
        Ok(text) if is_text => text_lines(text, options).map_err(io::Error::other),
        _ => Ok(contents[index].lines_with_terminator().map(Vec::from).collect()),
    };
    let lines = [lines_of(0)?, lines_of(1)?];
    if lines[0] == lines[1] {
        return Ok(false);
    }
    let deadline = Some(Instant::now() + Duration::from_secs(1));
    let changes = similar::capture_diff_slices_deadline(similar::Algorithm::Myers, &lines[0], &lines[1], deadline);
    let (is_unified, mut output) = (options.is_unified || !is_text, Vec::new());
    let marks = if is_unified { ["---", "+++"] } else { ["***", "---"] };
    writeln!(output, "{} {}\n{} {}", marks[0], paths[0].display(), marks[1], paths[1].display())?;
    for hunk in similar::group_diff_ops(changes, options.context.unwrap_or(3) as usize) {
        if is_unified { unified_hunk(&mut output, &hunk, &lines) } else { context_hunk(&mut output, &hunk, &lines) }?;
    }
    invocation.stdout.write_all(&output).map(|()| true)
}

type Lines = Vec<Vec<u8>>;

fn text_lines(text: &str, options: &Options) -> Result<Lines, String> {
    let mut lines = Vec::new();
    for mut line in text.split_inclusive('\n').map(Cow::Borrowed) {
        if let Some(stripped) = line.strip_suffix("\r\n").filter(|_| options.strips_returns) {
            line = format!("{stripped}\n").into();
        }
        if let Some(blank) = options.blank {
            line = (Vec::from_iter(line.split_whitespace()).join(blank) + "\n").into();
        }
        let is_ignored = |pattern: &Pattern| pattern.is_found_in(line.strip_suffix('\n').unwrap_or(&line));
        if !options.ignored_lines.as_ref().map_or(Ok(false), is_ignored)? {
            lines.push(line.into_owned().into_bytes());
        }
    }
    Ok(lines)
}

fn side(change: &DiffOp, index: usize) -> Range<usize> {
    if index == 0 { change.old_range() } else { change.new_range() }
}

/// The first line and the count of lines of one side of a hunk. An empty one is placed after the line before it.
fn extent(hunk: &[DiffOp], index: usize) -> (usize, usize) {
    let count = hunk.iter().map(|change| side(change, index).len()).sum();
    (hunk.first().map_or(0, |change| side(change, index).start) + usize::from(count > 0), count)
}

fn write_lines(output: &mut Vec<u8>, mark: &str, lines: &[Vec<u8>]) {
    for line in lines {
        output.extend([mark.as_bytes(), line, if line.ends_with(b"\n") { b"" } else { b"\n" }].concat());
    }
}

fn unified_hunk(output: &mut Vec<u8>, hunk: &[DiffOp], lines: &[Lines; 2]) -> io::Result<()> {
    let [old, new] = [0, 1].map(|index| match extent(hunk, index) {
        (first, 1) => first.to_string(),
        (first, count) => format!("{first},{count}"),
    });
    writeln!(output, "@@ -{old} +{new} @@")?;
    for change in hunk {
        let is_equal = change.tag() == DiffTag::Equal;
        write_lines(output, if is_equal { " " } else { "-" }, &lines[0][change.old_range()]);
        write_lines(output, "+", if is_equal { &[] } else { &lines[1][change.new_range()] });
    }
    Ok(())
}

fn context_hunk(output: &mut Vec<u8>, hunk: &[DiffOp], lines: &[Lines; 2]) -> io::Result<()> {
    writeln!(output, "***************")?;
    for (index, (before, after, own)) in [("***", "****", "- "), ("---", "----", "+ ")].into_iter().enumerate() {
        match extent(hunk, index) {
            (first, ..2) => writeln!(output, "{before} {first} {after}"),
            (first, count) => writeln!(output, "{before} {first},{} {after}", first + count - 1),
        }?;
        let has_changes = hunk.iter().any(|change| change.tag() != DiffTag::Equal && !side(change, index).is_empty());
        for change in hunk.iter().filter(|_| has_changes) {
            let mark = match change.tag() {
                DiffTag::Equal => "  ",
                DiffTag::Replace => "! ",
                DiffTag::Delete | DiffTag::Insert => own,
            };
            write_lines(output, mark, &lines[index][side(change, index)]);
        }
    }
    Ok(())
}
