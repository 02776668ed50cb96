//! The resolved build.

use kiln_base::{HashMap, HashSet, IdVec, Str, define_id};

use crate::{Config, Flag, Flags, Label, Layout, Pool, Target, Tool, ToolKind, Toolchain};

define_id!(pub struct TargetId);
define_id!(pub struct ConfigId);
define_id!(pub struct ToolchainId);
define_id!(pub struct PoolId);

/// Whatever a label names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Item {
    Target(TargetId),
    Config(ConfigId),
    Toolchain(ToolchainId),
    Pool(PoolId),
}

/// Everything that is to be generated. Each table is in the order of its labels.
pub struct Build {
    pub layout: Layout,
    pub targets: IdVec<TargetId, Target>,
    pub configs: IdVec<ConfigId, Config>,
    pub toolchains: IdVec<ToolchainId, Toolchain>,
    pub pools: IdVec<PoolId, Pool>,
    pub items: HashMap<Label, Item>,
}

impl Build {
    pub fn target(&self, label: &Label) -> Option<TargetId> {
        if let Item::Target(target) = self.items.get(label)? { Some(*target) } else { None }
    }

    /// A target's label, with its toolchain unless that is the default.
    pub fn name(&self, target: TargetId) -> Str {
        self.targets[target].label.display(&self.layout)
    }

    pub fn tool(&self, target: &Target, kind: ToolKind) -> Option<&Tool> {
        self.toolchains[target.toolchain].tool(kind)
    }

    pub fn linker(&self, target: &Target) -> Option<&Tool> {
        self.tool(target, target.kind.linker()?)
    }

    /// The target's own flags, then those of its configs.
    pub fn flag_sets<'a>(&'a self, target: &'a Target) -> impl Iterator<Item = &'a Flags> {
        [&target.flags].into_iter().chain(target.configs.iter().map(|used| &self.configs[used.config].flags))
    }

    /// The values of a flag that apply to a target, in order.
    pub fn values<'a>(&'a self, target: &'a Target, flag: Flag) -> impl Iterator<Item = &'a Str> {
        let mut seen = HashSet::default();
        self.flag_sets(target)
            .flat_map(move |flags| flags.get(flag))
            .filter(move |value| !flag.is_unique() || seen.insert(*value))
    }

    /// For each target, those that depend on it directly.
    pub fn dependents(&self) -> IdVec<TargetId, Vec<TargetId>> {
        let mut dependents: IdVec<TargetId, Vec<TargetId>> = vec![Vec::new(); self.targets.len()].into();
        for (id, target) in self.targets.entries() {
            target.deps.iter().for_each(|dependency| dependents[dependency.target].push(id));
        }
        dependents
    }
}
