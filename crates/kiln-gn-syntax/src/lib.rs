//! GN files as text and as trees: positions, errors, the parser and the formatter.
//!
//! Knows nothing of what a file means, and never touches the disk.

pub mod ast;
mod error;
mod format;
mod lexer;
mod parser;
mod source;
mod strings;

pub use error::{Error, Result};
pub use format::format;
pub use lexer::is_identifier;
pub use parser::{parse, parse_expression};
pub use source::{Source, Span};

/// How deep expressions and blocks may nest. A chain of operators counts one level for each.
pub const MAX_NESTING: usize = 2000;
/// The stack that a thread needs to parse, run or format a file that nests [`MAX_NESTING`] deep.
pub const STACK_SIZE: usize = 256 << 20;

#[cfg(test)]
mod tests;
