//! From a target's libraries to its link line.
//!
//! `entries` gathers everything that the libraries lead to, `order` arranges it so that a one-pass linker finds every
//! symbol, and `line` spells the result.

mod directories;
mod entries;
mod features;
mod line;
mod options;
mod order;
mod rpath;

pub(crate) use line::LinkLine;
