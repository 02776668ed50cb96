//! Making, listing and unpacking tar and zip archives. Unpacking never writes outside its destination.
//!
//! Knows nothing of CMake's command lines.

mod compression;
mod create;
mod extract;
mod read;

pub use compression::Compression;
pub use create::{Creation, Format, Owner};
pub use extract::Extraction;
use kiln_base::Str;
pub use read::read;

/// One member of an archive.
#[derive(Clone, Debug)]
pub struct Entry {
    pub name: Str,
    pub kind: Kind,
    /// The permission bits.
    pub mode: u32,
    pub size: u64,
    /// In seconds since 1970.
    pub modified: u64,
    pub owner: Owner,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Directory,
    Symlink(Str),
    /// Another name for an earlier member.
    HardLink(Str),
}
