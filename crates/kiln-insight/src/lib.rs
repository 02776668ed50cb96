//! Commands that explain builds from what evaluating them gave.
//!
//! Knows nothing of how a project's files are evaluated.

pub mod drift;
pub mod why;
