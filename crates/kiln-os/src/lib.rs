//! Everything that kiln asks of the operating system: files, processes and the cache directory.
//!
//! Knows nothing of build systems. A port to another system changes this crate.

pub mod access;
pub mod atomic;
pub mod cache;
pub mod capture;
pub mod clock;
pub mod confined;
pub mod environment;
pub mod files;
pub mod host;
pub mod install;
pub mod interrupt;
pub mod jobserver;
pub mod limits;
pub mod links;
pub mod lock;
pub mod mapped;
pub mod memory;
pub mod pipeline;
pub mod process;
pub mod process_tree;
pub mod progress;
pub mod seccomp;
pub mod stamp;
pub mod terminal;
pub mod wait;
