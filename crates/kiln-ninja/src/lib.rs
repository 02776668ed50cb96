//! The build engine, and its command line, which is Ninja's.
//!
//! A run goes one way: a `Tree` is a graph in a directory, a `Scan` finds what in it is out of date, and a `Build`
//! plans those steps and hands their commands to a `Runner`.
//!
//! Knows nothing of who made the graph.

mod build;
mod cli;
mod library;
mod logs;
mod options;
mod run;
mod scan;
mod tools;
mod tree;

pub use cli::main;
pub use library::{Tidy, Transcript, after_generating, build_in_memory, has_built};
pub use run::{Direct, Finished, Job, Launcher};

/// Writes to standard error. Unlike `eprintln!`, a closed stream is no reason to stop.
fn report(kind: &str, message: impl std::fmt::Display) {
    _ = std::io::Write::write_all(&mut std::io::stderr(), format!("ninja: {kind}: {message:#}\n").as_bytes());
}
