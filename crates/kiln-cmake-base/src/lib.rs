//! What the CMake interpreter, model and generator all need: lists, truth, versions, regexes, policies,
//! backtraces and diagnostics.
//!
//! Knows nothing of commands or targets, and does no I/O.

mod diagnostic;
mod history;
pub mod list;
mod policy;
pub mod regex;
mod trace;
pub mod truth;
pub mod version;

pub use diagnostic::{Action, Category, Diagnostic, Severity, WarningLevels};
pub use history::{History, Moment};
pub use policy::{Policies, Policy, PolicyStatus};
pub use trace::{Frame, Site, Source, Trace};

/// The CMake release that kiln stands in for, and whose module library it reads.
pub const CMAKE_VERSION: &str = "4.5.2";
