//! Numbers the declarations and replaces labels by ids.

use kiln_base::{HashMap, IdVec};
use kiln_gn_syntax::{Error, Result};
use rayon::prelude::*;

use super::{Declaration, Definition, Reference, Role};
use crate::{Build, Dependency, Item, Label, Layout, Target, UsedConfig};

pub(super) fn link(layout: Layout, mut declarations: Vec<Declaration>) -> Result<Build> {
    declarations.par_sort_unstable_by(|left, right| left.label.cmp(&right.label));
    let mut items = HashMap::with_capacity_and_hasher(declarations.len(), Default::default());
    let (mut targets, mut configs, mut toolchains, mut pools) =
        (IdVec::from(Vec::with_capacity(declarations.len())), IdVec::default(), IdVec::default(), IdVec::default());
    let (mut of_targets, mut of_others) = (Vec::with_capacity(declarations.len()), Vec::new());
    for Declaration { label, definition, references } in declarations {
        let item = match definition {
            Definition::Target(target) => Item::Target(targets.push(*target)),
            Definition::Config(config) => Item::Config(configs.push(config)),
            Definition::Toolchain(toolchain) => Item::Toolchain(toolchains.push(toolchain)),
            Definition::Pool(pool) => Item::Pool(pools.push(pool)),
        };
        match item {
            Item::Target(_) => of_targets.push(references),
            _ => of_others.push((item, references)),
        }
        items.insert(label, item);
    }
    let linker = Linker { layout: &layout, items: &items };
    let linked = targets.iter_mut().into_slice().par_iter_mut().zip(of_targets);
    linked.find_map_first(|(target, references)| linker.target(target, &references).err()).map_or(Ok(()), Err)?;
    for (item, references) in of_others {
        for reference in references {
            match (item, reference.role, linker.find(&reference)?) {
                (Item::Config(id), _, Item::Config(config)) => {
                    configs[id].configs.push(UsedConfig { config, origin: reference.origin });
                }
                (Item::Toolchain(id), Role::Dependency(_), Item::Target(target)) => toolchains[id].deps.push(target),
                (Item::Toolchain(id), Role::ToolPool(kind), Item::Pool(pool)) => {
                    toolchains[id]
                        .tools
                        .iter_mut()
                        .filter(|tool| tool.kind == kind)
                        .for_each(|tool| tool.pool = Some(pool));
                }
                (_, _, found) => return Err(linker.mismatch(&reference, found)),
            }
        }
    }
    Ok(Build { layout, targets, configs, toolchains, pools, items })
}

struct Linker<'a> {
    layout: &'a Layout,
    items: &'a HashMap<Label, Item>,
}

impl Linker<'_> {
    fn target(&self, target: &mut Target, references: &[Reference]) -> Result<()> {
        for reference in references {
            let origin = reference.origin;
            match (reference.role, self.find(reference)?) {
                (Role::Dependency(kind), Item::Target(id)) => target.deps.push(Dependency { target: id, kind, origin }),
                (Role::Companion, Item::Target(_)) => {}
                (Role::CircularIncluder, Item::Target(id)) => target.allow_circular_includes_from.push(id),
                (Role::Config, Item::Config(config)) => target.configs.push(UsedConfig { config, origin }),
                (Role::PublicConfig, Item::Config(config)) => target.public_configs.push(UsedConfig { config, origin }),
                (Role::AllDependentConfig, Item::Config(config)) => {
                    target.all_dependent_configs.push(UsedConfig { config, origin });
                }
                (Role::Pool, Item::Pool(pool)) => target.pool = Some(pool),
                (Role::Toolchain, Item::Toolchain(toolchain)) => target.toolchain = toolchain,
                (_, found) => return Err(self.mismatch(reference, found)),
            }
        }
        Ok(())
    }

    fn find(&self, reference: &Reference) -> Result<Item> {
        let label = &reference.label;
        self.items.get(label).copied().ok_or_else(|| {
            let neighbours = self.items.keys().filter(|known| known.location() == label.location());
            let message = format!("The {} {} is not defined.", wanted(reference.role), label.display(self.layout));
            Error::at(reference.origin, message).suggest(label.name(), neighbours.map(Label::name))
        })
    }

    fn mismatch(&self, reference: &Reference, found: Item) -> Error {
        let found = match found {
            Item::Target(_) => "target",
            Item::Config(_) => "config",
            Item::Toolchain(_) => "toolchain",
            Item::Pool(_) => "pool",
        };
        let label = reference.label.display(self.layout);
        Error::at(reference.origin, format!("Expected a {}, but {label} is a {found}.", wanted(reference.role)))
    }
}

fn wanted(role: Role) -> &'static str {
    match role {
        Role::Dependency(_) | Role::Companion | Role::CircularIncluder => "target",
        Role::Config | Role::PublicConfig | Role::AllDependentConfig => "config",
        Role::Pool | Role::ToolPool(_) => "pool",
        Role::Toolchain => "toolchain",
    }
}
