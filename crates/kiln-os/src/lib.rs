//! Everything that kiln asks of the operating system: files, processes and the cache directory.
//!
//! Knows nothing of build systems. A port to another system changes this crate.

pub mod access;
pub mod atomic;
pub mod cache;
pub mod clock;
pub mod environment;
pub mod files;
pub mod host;
pub mod links;
pub mod pipeline;
