//! From what build files declared to a [`Build`]: labels become ids, then settings flow along dependencies.

mod link;
mod order;
mod propagate;
mod validate;

use kiln_gn_syntax::{Result, Span};

use crate::{Build, Config, DependencyKind, Label, Layout, Pool, Target, ToolKind, Toolchain};

/// Something that a build file declared, whose uses of other things are still labels.
pub struct Declaration {
    pub label: Label,
    pub definition: Definition,
    pub references: Vec<Reference>,
}

pub enum Definition {
    Target(Box<Target>),
    Config(Config),
    Toolchain(Toolchain),
    Pool(Pool),
}

pub struct Reference {
    pub label: Label,
    pub role: Role,
    pub origin: Span,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Dependency(DependencyKind),
    /// To be generated along with the target, and nothing more.
    Companion,
    CircularIncluder,
    Config,
    PublicConfig,
    AllDependentConfig,
    Pool,
    ToolPool(ToolKind),
    Toolchain,
}

impl Definition {
    pub fn origin(&self) -> Span {
        match self {
            Self::Target(target) => target.origin,
            Self::Config(config) => config.origin,
            Self::Toolchain(toolchain) => toolchain.origin,
            Self::Pool(pool) => pool.origin,
        }
    }
}

/// Resolves and checks declarations, whose labels are distinct.
pub fn resolve(layout: Layout, declarations: Vec<Declaration>) -> Result<Build> {
    let mut build = link::link(layout, declarations)?;
    validate::own_configs(&build)?;
    propagate::flatten_configs(&mut build)?;
    let order = order::targets(&build)?;
    propagate::propagate(&mut build, &order)?;
    validate::validate(&build)?;
    Ok(build)
}
