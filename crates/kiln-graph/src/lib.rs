//! The one build graph: how generators describe it, how it is read, and how it is kept between runs.
//!
//! Generators fill [`Fragment`]s, in parallel if they like, and gather them in a [`Manifest`]. A fragment is already
//! manifest text, so what kiln builds and what another tool reads from the file cannot disagree. Reading gives a
//! [`Graph`]: flat arrays without pointers, which a [`snapshot`] stores as they are and maps back in.
//!
//! Knows nothing of running commands, nor of who made the graph.

mod expand;
mod graph;
mod read;
pub mod snapshot;
mod strings;
mod write;

pub use expand::Key;
pub use graph::{FileId, Graph, PoolId, RuleId, Step, StepId};
pub use read::{Error, NINJA_VERSION, depfile, dyndep};
pub use write::{Fragment, FragmentSink, Manifest, RuleBuilder, Shared, StepBuilder, Text, Value};
