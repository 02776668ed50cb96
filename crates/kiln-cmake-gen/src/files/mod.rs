//! The files that go with the graph.

mod generated;
mod tests;

use std::io::{self, Write};

use kiln_base::{Str, cat};

use crate::Generator;

#[derive(Clone)]
pub struct SideFile {
    pub path: Str,
    pub content: Str,
    /// `None` leaves it to the umask.
    pub mode: Option<u32>,
}

impl SideFile {
    pub(crate) fn new(path: Str, content: impl Into<Str>) -> SideFile {
        SideFile { path, content: content.into(), mode: None }
    }

    pub(crate) fn write(&self) -> io::Result<()> {
        let path = self.path.as_path();
        if !kiln_os::atomic::has_content(path, &self.content) {
            kiln_os::atomic::write_with(path, self.mode.unwrap_or(0o666), |file| file.write_all(&self.content))?;
        }
        match self.mode {
            Some(mode) if kiln_os::files::mode(path)? != mode => kiln_os::files::set_mode(path, mode),
            _ => Ok(()),
        }
    }
}

/// `entries` are JSON objects, each after a comma.
pub(crate) fn compile_commands(generator: &Generator, mut entries: Vec<u8>) -> Option<SideFile> {
    *entries.first_mut()? = b'[';
    entries.extend(b"\n]\n");
    Some(SideFile::new(cat!(generator.model.root().binary_dir, "/compile_commands.json"), entries))
}

/// A quoted argument of a CMake script that stands for exactly `text`.
pub(crate) fn script_word(text: &[u8]) -> Str {
    let mut word = vec![b'"'];
    for &byte in text {
        word.extend(matches!(byte, b'"' | b'\\' | b'$').then_some(b'\\'));
        word.push(byte);
    }
    word.push(b'"');
    word.into()
}
