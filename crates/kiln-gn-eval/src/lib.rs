//! Runs a project's GN files: the dotfile, the build arguments, then the build files, in parallel.
//!
//! Knows nothing of Ninja or of the command line. The only files that it writes are those that `write_file` asks for.

mod arguments;
mod declare;
mod files;
mod functions;
mod interpreter;
mod loader;
mod project;
mod session;

pub use arguments::Argument;
pub use functions::Function;
pub use loader::Loaded;
pub use project::{CheckTargets, Options, Project};

/// The release of GN whose language this is, as `gn_version` gives it.
pub const GN_VERSION: i64 = 2231;
