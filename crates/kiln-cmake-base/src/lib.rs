//! What the CMake interpreter, model and generator all need: lists, truth, versions, regexes, policies,
//! backtraces and diagnostics.
//!
//! Knows nothing of commands or targets, and touches no files.

mod diagnostic;
pub mod environment;
pub mod hash;
mod history;
pub mod list;
pub mod list_ops;
mod policy;
pub mod pure_path;
pub mod regex;
pub mod text;
mod trace;
pub mod truth;
pub mod version;
pub mod volatile;
pub mod words;

pub use diagnostic::{Action, Category, Diagnostic, Severity, WarningLevels};
pub use history::{History, Moment};
pub use policy::{Policies, Policy, PolicyStatus};
pub use trace::{Frame, Site, Source, Trace};

/// The CMake release that kiln stands in for, and whose module library it reads.
pub const CMAKE_VERSION: &str = "4.5.2";
