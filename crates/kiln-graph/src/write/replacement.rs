//! The new content of a file, which is written only from the moment that it differs from the old.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

pub(super) struct Replacement<'a> {
    /// The old file, for as long as it starts with all that has been given.
    old: Option<File>,
    matched: u64,
    new: &'a mut File,
    buffer: Vec<u8>,
}

impl<'a> Replacement<'a> {
    pub(super) fn new(old: &Path, new: &'a mut File) -> Self {
        Replacement { old: File::open(old).ok(), matched: 0, new, buffer: vec![0; 1 << 16] }
    }

    pub(super) fn write(&mut self, text: &[u8]) -> io::Result<()> {
        if let Some(old) = &mut self.old {
            let size = self.buffer.len();
            let mut comes_next = |piece: &[u8]| {
                let buffer = &mut self.buffer[..piece.len()];
                old.read_exact(buffer).is_ok() && buffer == piece
            };
            if text.chunks(size).all(&mut comes_next) {
                self.matched += text.len() as u64;
                return Ok(());
            }
        }
        self.catch_up()?;
        self.new.write_all(text)
    }

    /// Says whether the content differs, in which case the new file is complete.
    pub(super) fn finish(mut self) -> io::Result<bool> {
        if self.old.as_ref().is_some_and(|old| old.metadata().is_ok_and(|old| old.len() == self.matched)) {
            return Ok(false);
        }
        self.catch_up().map(|()| true)
    }

    fn catch_up(&mut self) -> io::Result<()> {
        let Some(mut old) = self.old.take() else { return Ok(()) };
        old.rewind()?;
        let copied = io::copy(&mut old.take(self.matched), self.new)?;
        if copied == self.matched { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}
