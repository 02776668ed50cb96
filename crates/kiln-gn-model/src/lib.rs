//! A GN build as plain data: values, labels, targets, configs and toolchains, and what flows along dependencies.
//!
//! Knows nothing of how build files run, nor of Ninja, and never touches the disk.

mod build;
mod flags;
mod label;
mod layout;
mod libraries;
mod metadata;
mod names;
mod outputs;
mod pattern;
mod render;
mod resolve;
mod runtime;
mod target;
mod toolchain;
mod value;

pub use build::{Build, ConfigId, Item, PoolId, TargetId, ToolchainId};
pub use flags::{Config, Flag, FlagOwner, Flags};
pub use label::{Label, LabelPattern, ToolchainLabel, Visibility};
pub use layout::{Layout, Tree, directory_of, without_slash};
pub use libraries::Walker;
pub use metadata::MetadataWalk;
pub use names::Named;
pub use outputs::{FileKind, Precompiled, Substitutions};
pub use pattern::{Pattern, Piece, Placeholder};
pub use render::Conversion;
pub use resolve::{Declaration, Definition, Reference, Role, resolve};
pub use target::{Action, Contents, Dependency, DependencyKind, File, GeneratedFile, Target, TargetKind, UsedConfig};
pub use toolchain::{Pool, PrecompiledStyle, Tool, ToolKind, Toolchain};
pub use value::{Data, Members, Value};
