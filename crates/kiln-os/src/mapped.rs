//! Reading large files without copying them.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;

/// Below this size, copying is cheaper than mapping.
const SMALL: u64 = 1 << 18;

/// All of a file. Keep it for long only if the file is replaced rather than rewritten.
pub enum Content {
    Mapped(memmap2::Mmap),
    Copied(Vec<u8>),
}

impl Content {
    #[expect(unsafe_code)]
    pub fn of(mut file: &File) -> io::Result<Content> {
        if file.metadata()?.len() < SMALL {
            let mut bytes = Vec::new();
            return file.read_to_end(&mut bytes).map(|_| Content::Copied(bytes));
        }
        // SAFETY: kiln only replaces or appends to the files that it maps. Should another program rewrite one
        // meanwhile, readers check every index that they take from it, and truncation ends the process with a signal.
        unsafe { memmap2::MmapOptions::new().populate().map(file) }.map(Content::Mapped)
    }
}

impl Default for Content {
    fn default() -> Content {
        Content::Copied(Vec::new())
    }
}

impl Deref for Content {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Content::Mapped(map) => map,
            Content::Copied(bytes) => bytes,
        }
    }
}
