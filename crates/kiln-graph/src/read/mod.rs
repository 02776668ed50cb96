//! Reading manifests, and the two other kinds of file that add to a graph.

pub mod depfile;
pub mod dyndep;
mod lexer;
mod reader;
mod rule;
mod step;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::Path;

use kiln_base::Str;

use crate::Graph;
use reader::Reader;

/// The release of Ninja whose manifests and logs kiln understands.
pub const NINJA_VERSION: &str = "1.13.2";

/// Why a file cannot be read: `FILE:LINE: cause` and the line itself, if there is one to blame.
#[derive(Debug)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

type Result<T> = std::result::Result<T, Error>;

impl Graph {
    /// Reads a manifest. Its name and those of the files that it includes are relative to `directory`.
    pub fn read(directory: &Path, manifest: &[u8]) -> Result<Graph> {
        let mut reader = Reader::new(directory);
        let content =
            reader.open(manifest).map_err(|error| Error(format!("loading '{}': {error}", Str::from(manifest))))?;
        reader.read(manifest, &content)?;
        Ok(reader.finish())
    }

    /// Reads a manifest that is in memory.
    pub fn parse(directory: &Path, text: &[u8]) -> Result<Graph> {
        let mut reader = Reader::new(directory);
        reader.read(b"build.ninja", text)?;
        Ok(reader.finish())
    }
}
