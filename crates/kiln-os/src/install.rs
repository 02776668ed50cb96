//! Copying a file with its time and a chosen mode, in few system calls.

use std::fs::{File, FileTimes, Metadata, OpenOptions, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

/// Below this, reading and writing beats asking the kernel to copy.
const SMALL_FILE: u64 = 16 * 1024;

pub fn mode(facts: &Metadata) -> u32 {
    facts.mode() & 0o7777
}

pub fn is_same_file(left: &Metadata, right: &Metadata) -> bool {
    (left.dev(), left.ino()) == (right.dev(), right.ino())
}

/// Whether `copy` carries the time of `source`, perhaps cut to whole seconds by another tool or file system.
pub fn has_time_of(copy: &Metadata, source: &Metadata) -> bool {
    copy.mtime() == source.mtime() && [0, source.mtime_nsec()].contains(&copy.mtime_nsec())
}

/// Copies `from`, which `facts` describes, to `to`. What is there already is replaced in one step. The time is set
/// last, so that a copy which was cut short never looks up to date.
pub fn copy(from: &Path, facts: &Metadata, to: &Path, mode: u32) -> io::Result<()> {
    let mut source = File::open(from)?;
    let mut fill = |file: &mut File| {
        let mut buffer = [0; SMALL_FILE as usize];
        let length = if facts.len() < SMALL_FILE { source.read(&mut buffer)? } else { 0 };
        file.write_all(&buffer[..length])?;
        if length as u64 != facts.len() {
            io::copy(&mut source, file)?;
        }
        file.set_permissions(Permissions::from_mode(mode))?;
        file.set_times(FileTimes::new().set_modified(facts.modified()?))
    };
    match OpenOptions::new().write(true).create_new(true).mode(0o600).open(to) {
        Ok(mut file) => fill(&mut file).inspect_err(|_| drop(std::fs::remove_file(to))),
        Err(_) => crate::atomic::write_with(to, 0o600, fill),
    }
}

/// Overwrites parts of a file, each at its offset, and keeps its time and mode. It need not be writable.
pub fn patch(path: &Path, edits: &[(u64, Vec<u8>)]) -> io::Result<()> {
    use std::os::unix::fs::FileExt;
    let facts = std::fs::metadata(path)?;
    crate::files::set_mode(path, mode(&facts) | 0o200)?;
    let written = OpenOptions::new().write(true).open(path).and_then(|file| {
        edits.iter().try_for_each(|(offset, bytes)| file.write_all_at(bytes, *offset))?;
        file.set_modified(facts.modified()?)
    });
    crate::files::set_mode(path, mode(&facts)).and(written)
}
