//! Byte strings, typed ids, lexical paths and pieces of diagnostics.
//!
//! Knows nothing of build systems, and never touches the disk.

pub mod diagnostic;
mod id;
pub mod path;
pub mod shell;
mod string;
pub mod wildcard;

pub use bstr::{BStr, BString, ByteSlice, ByteVec};
pub use id::{Id, IdVec};
pub use rustc_hash::{FxHashMap as HashMap, FxHashSet as HashSet};
pub use string::{Str, join, strip_bom};

/// A map that iterates in insertion order.
pub type IndexMap<K, V> = indexmap::IndexMap<K, V, rustc_hash::FxBuildHasher>;
/// A set that iterates in insertion order.
pub type IndexSet<T> = indexmap::IndexSet<T, rustc_hash::FxBuildHasher>;
