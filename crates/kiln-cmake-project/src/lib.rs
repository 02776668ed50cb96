//! The commands that describe a project, and so fill in the model: directories, targets, properties and tests.
//!
//! Knows nothing of compilers, of the graph, or of the command line.

mod state;

pub use state::{DependencyProvider, Project, ProjectAccess};
