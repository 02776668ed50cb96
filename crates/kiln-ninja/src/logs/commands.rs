//! `.ninja_log`, version 7: a line for each output that was built.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use kiln_base::{ByteSlice, IndexMap, Str};

const HEADER: &[u8] = b"# ninja log v7\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    /// In milliseconds since that build began.
    pub start: u32,
    pub end: u32,
    /// Inputs up to this time are accounted for in the output.
    pub modified: i64,
    pub hash: u64,
}

#[derive(Default)]
pub(crate) struct CommandLog {
    path: Option<PathBuf>,
    entries: IndexMap<Str, Entry>,
    lines: usize,
    /// The file cannot be added to as it is.
    is_damaged: bool,
}

impl CommandLog {
    pub(super) fn read(path: &Path) -> io::Result<CommandLog> {
        let text = super::read(path)?;
        let mut log = CommandLog { path: Some(path.into()), ..CommandLog::default() };
        let Some(body) = text.strip_prefix(HEADER) else {
            log.is_damaged = !text.is_empty();
            if log.is_damaged {
                crate::report(
                    "warning",
                    format!("{} is not in the format of Ninja 1.13; starting a new one", path.display()),
                );
            }
            return Ok(log);
        };
        log.entries.reserve(memchr::memchr_iter(b'\n', body).count());
        for line in body.lines_with_terminator() {
            match parse(line) {
                Some((output, entry)) => _ = log.entries.insert(output.into(), entry),
                None => log.is_damaged = true,
            }
            log.lines += 1;
        }
        Ok(log)
    }

    pub(crate) fn get(&self, output: &[u8]) -> Option<&Entry> {
        self.entries.get(output)
    }

    pub(crate) fn outputs(&self) -> impl Iterator<Item = &Str> {
        self.entries.keys()
    }

    pub(super) fn is_bloated(&self) -> bool {
        self.is_damaged || self.lines > (3 * self.entries.len()).max(100)
    }

    pub(crate) fn record<'a>(&mut self, outputs: impl Iterator<Item = &'a [u8]>, entry: Entry) -> io::Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        let mut lines = Vec::new();
        for output in outputs {
            write(&mut lines, output, &entry);
            self.entries.insert(output.into(), entry);
        }
        super::append(path, |length| if length == 0 { HEADER } else { b"" }, &lines)
    }

    /// Writes the log anew, with the entries for which `keep`, which may change them, says yes.
    pub(crate) fn rewrite(&mut self, mut keep: impl FnMut(&[u8], &mut Entry) -> bool) -> io::Result<()> {
        let Some(path) = self.path.as_ref().filter(|_| self.lines > 0 || self.is_damaged) else { return Ok(()) };
        self.entries.retain(|output, entry| keep(output, entry));
        let mut text = HEADER.to_vec();
        self.entries.iter().for_each(|(output, entry)| write(&mut text, output, entry));
        (self.lines, self.is_damaged) = (self.entries.len(), false);
        kiln_os::atomic::write(path, &text)
    }
}

fn parse(line: &[u8]) -> Option<(&[u8], Entry)> {
    let (mut rest, hash) = line.strip_suffix(b"\n")?.rsplit_once_str("\t")?;
    let mut number = || {
        let digits = rest.split_off(..=memchr::memchr(b'\t', rest)?)?;
        str::from_utf8(digits).ok()?.trim_ascii_end().parse::<i64>().ok()
    };
    let (start, end, modified) = (number()? as u32, number()? as u32, number()?);
    Some((rest, Entry { start, end, modified, hash: u64::from_str_radix(str::from_utf8(hash).ok()?, 16).ok()? }))
}

fn write(text: &mut Vec<u8>, output: &[u8], entry: &Entry) {
    // Writing to a vector cannot fail.
    _ = write!(text, "{}\t{}\t{}\t", entry.start, entry.end, entry.modified);
    text.extend_from_slice(output);
    _ = writeln!(text, "\t{:x}", entry.hash);
}
