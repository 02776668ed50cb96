//! `split-file FILE DIRECTORY`: writes each part of a file that follows a line such as `//--- name`.

use std::io;
use std::path::Path;

use kiln_base::{ByteSlice, IndexMap, path};

use crate::arguments::{Arguments, misuse};
use crate::{Failure, Invocation};

const HELP: &str = "\
Usage: split-file [OPTIONS] FILE DIRECTORY

Writes each part of FILE to a file in DIRECTORY. A part follows a line that starts
with // or any one character, then three dashes, a space and the part's name:

  //--- include/a.h

Options:
  --leading-lines      start each part with empty lines, to keep its line numbers
  --no-leading-lines   do not (default)
  --help, --version
";

type Parts<'a> = IndexMap<&'a [u8], Part>;

struct Part {
    lines_before: usize,
    content: Vec<u8>,
}

pub fn split_file(invocation: Invocation) -> u8 {
    invocation.run("split-file", run)
}

fn run(invocation: &mut Invocation) -> Result<u8, Failure> {
    let mut arguments = Arguments::new(Vec::new(), invocation.arguments, invocation.directory)?;
    let mut keeps_line_numbers = false;
    while let Some(name) = arguments.next_option() {
        match &*name {
            "leading-lines" => keeps_line_numbers = arguments.switch()?,
            "no-leading-lines" => _ = arguments.switch()?,
            "h" | "help" | "help-hidden" | "help-list" => return invocation.print(HELP),
            "version" => return invocation.print(concat!("split-file of kiln ", env!("CARGO_PKG_VERSION"), "\n")),
            _ => return arguments.unknown(HELP),
        }
    }
    let (file, directory) = match &arguments.positional[..] {
        [file, directory] if !directory.is_empty() => (file, invocation.directory.join(directory)),
        _ => return misuse("give a file and a directory; --help explains".into()),
    };
    let failed = |error: io::Error| Failure(1, error.to_string());
    let text = invocation.read(file).map_err(failed)?;
    let (parts, problems) = parts(&text);
    for (line, problem) in &problems {
        _ = writeln!(invocation.stderr, "{}:{line}: error: {problem}", file.display());
    }
    if !problems.is_empty() {
        return Ok(1);
    }
    if parts.is_empty() {
        return misuse(format!("{} has no line such as '//--- name' to start a part", file.display()));
    }
    make_way(&directory).map_err(failed)?;
    let line_break =
        if text.lines_with_terminator().next().is_some_and(|line| line.ends_with(b"\r\n")) { "\r\n" } else { "\n" };
    for (name, part) in parts {
        let lead = line_break.repeat(if keeps_line_numbers { part.lines_before } else { 0 });
        let output = directory.join(path::from_bytes(name.trim_start_with(|c| c == '/')));
        fs_err::create_dir_all(output.parent().unwrap_or(&directory)).map_err(failed)?;
        fs_err::write(output, [lead.as_bytes(), &part.content].concat()).map_err(failed)?;
    }
    Ok(0)
}

/// Also returns each faulty separator's line number and problem.
fn parts(text: &[u8]) -> (Parts<'_>, Vec<(usize, String)>) {
    let (mut parts, mut problems) = (Parts::default(), Vec::new());
    for (line, number) in text.lines_with_terminator().zip(1..) {
        let bare = line.lines().next().unwrap_or_default();
        match bare.get(if bare.starts_with(b"//") { 2 } else { 1 }..).and_then(|rest| rest.strip_prefix(b"--- ")) {
            None => parts.last_mut().into_iter().for_each(|(_, part)| part.content.extend_from_slice(line)),
            Some([]) => problems.push((number, "the part has no name".into())),
            Some(name) if name != name.trim_ascii() => {
                problems.push((number, "the name starts or ends with a space".into()))
            }
            Some(name) => {
                if let Some(first) = parts.insert(name, Part { lines_before: number, content: Vec::new() }) {
                    problems.push((number, format!("line {} already starts '{}'", first.lines_before, name.as_bstr())));
                }
            }
        }
    }
    (parts, problems)
}

/// Removes a plain file that is where the directory should be, as a test's earlier `%t` often is.
fn make_way(directory: &Path) -> io::Result<()> {
    match directory.metadata() {
        Ok(found) if found.is_file() => fs_err::remove_file(directory),
        Ok(found) if !found.is_dir() => Err(io::Error::other(format!("{} is a special file", directory.display()))),
        _ => Ok(()),
    }
}
