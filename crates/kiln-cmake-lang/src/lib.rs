//! The CMake language: parser, variables, the cache, control flow and the commands that act on those.
//!
//! Other crates add commands with [`Interpreter::define_builtins`] and keep their state in a [`Host`].
//! Knows nothing of targets. An interpreter stays on the thread that made it.

mod cache;
mod call;
pub mod commands;
mod condition;
mod expand;
mod files;
mod interpreter;
mod journal;
mod keywords;
mod name;
mod report;
mod run;
mod settings;
mod stop;
mod syntax;
mod variables;
mod watch;

pub use cache::{Cache, CacheEntry, CacheKind};
pub use call::{Builtin, Observer};
pub use files::{DirectoryScope, FileScope};
pub use interpreter::{Host, Interpreter, Mode};
pub use journal::{Journal, Offer};
pub use keywords::{Keywords, Parsed};
pub use name::{Key, Name};
pub use report::LogLevel;
pub use stop::{Result, Stop, usage};
pub use syntax::Call;
pub use variables::Variables;
