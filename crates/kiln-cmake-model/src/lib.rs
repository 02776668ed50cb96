//! What the scripts of a project said, as plain data: directories, targets, sources, custom commands and tests.
//!
//! The project commands fill a [`Model`] and the generator reads it, from many threads. Values keep their
//! generator expressions and remember where they were written. Does no I/O and knows nothing of the interpreter.

mod command;
mod directory;
mod install;
mod model;
mod properties;
mod source;
mod target;

pub use command::{BuildEvent, CustomCommand, GeneratedFile, GeneratedFileBody, Test};
pub use directory::{Directory, DirectoryId};
pub use install::{ExportFile, ExportMembers, ExportedTarget, InstallAction, InstallNeed, InstallRule, Placement};
pub use model::{Language, Model};
pub use properties::{Properties, Property};
pub use source::{SourceFile, SourceFiles};
pub use target::{FileSet, LinkSignature, Target, TargetId, TargetKind};
