//! Remembers what compilers answered, and runs checks before they are asked for.
//!
//! Three parts, of which only the first two need to be right:
//!
//! - A [`Question`] is a list of commands with their environment and the files in their directory. Its key is a hash
//!   of all that.
//! - The commands run under a watch that sees every path they look at, found or not. An answer is stored with the
//!   state of each, and is used only while all are the same. Commands that do anything whose result the watch cannot
//!   vouch for are stopped before they do it, and the caller runs them as usual.
//! - A scout, a confined copy of the caller, guesses the pending answer and carries on, to suggest the questions that
//!   come next. A wrong suggestion costs time and nothing else.
//!
//! Knows nothing of CMake's syntax.

mod client;
pub mod command;
mod fact;
mod message;
mod perform;
mod question;
mod service;
mod store;
mod watch;

pub use client::{Foresight, Prober};
pub use question::{Answer, File, Keep, Outcome, Question};
pub use service::serve;
