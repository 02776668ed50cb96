//! The one build graph: how generators describe it, how it is read, and how it is kept between runs.
//!
//! Generators fill [`Fragment`]s, in parallel if they like, and gather them in a [`Manifest`]. A fragment is already
//! manifest text, so what kiln builds and what another tool reads from the file cannot disagree.
//!
//! Knows nothing of running commands, nor of who made the graph.

mod write;

pub use write::{Fragment, FragmentSink, Manifest, RuleBuilder, Shared, StepBuilder, Text, Value};
