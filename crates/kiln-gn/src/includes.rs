//! Finds the `#include` lines at the top of a C-family file.

use std::io::{self, BufRead, BufReader};
use std::ops::Range;

use kiln_base::{ByteSlice, Str, strip_bom};

/// Reading stops after this many lines of code in a row.
const MOST_CODE_LINES: usize = 10;

pub(crate) struct Include {
    pub name: Str,
    pub is_system: bool,
    /// Where the name stands in the file, after any byte order mark.
    pub range: Range<usize>,
}

pub(crate) fn scan(path: &Str) -> io::Result<Vec<Include>> {
    let mut reader = BufReader::new(std::fs::File::open(path.as_path())?);
    let (mut includes, mut buffer) = (Vec::new(), Vec::new());
    let (mut offset, mut code_lines) = (0, 0);
    while code_lines <= MOST_CODE_LINES && reader.read_until(b'\n', &mut buffer)? > 0 {
        let line = if offset == 0 { strip_bom(&buffer) } else { &buffer };
        if let Some((range, is_system)) = included_name(line) {
            if !line.contains_str("nogncheck") {
                includes.push(Include {
                    name: line[range.clone()].into(),
                    is_system,
                    range: offset + range.start..offset + range.end,
                });
                code_lines = 0;
            }
        } else if is_code(line) {
            code_lines += 1;
        }
        offset += line.len();
        buffer.clear();
    }
    Ok(includes)
}

fn is_code(line: &[u8]) -> bool {
    !line.trim_ascii().is_empty() && !["//", "/*", " *", "#"].iter().any(|start| line.starts_with_str(start))
}

/// Where the name stands in an include line, and whether it is in angle brackets.
fn included_name(line: &[u8]) -> Option<(Range<usize>, bool)> {
    let directive = line.trim_ascii_start().strip_prefix(b"#")?.trim_ascii_start();
    let (open, rest) =
        directive.strip_prefix(b"include").or(directive.strip_prefix(b"import"))?.trim_ascii_start().split_first()?;
    let close = match open {
        b'"' => b'"',
        b'<' => b'>',
        _ => return None,
    };
    let start = line.len() - rest.len();
    Some((start..start + rest.find_byte(close)?, close == b'>'))
}
