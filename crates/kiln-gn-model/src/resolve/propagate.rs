//! Gives each target what flows to it from its dependencies, and names its outputs.

use kiln_base::{Id, IndexSet, Str};
use kiln_gn_syntax::{Error, Result};
use rayon::prelude::*;

use super::order;
use crate::{
    Build, DependencyKind, FileKind, FlagOwner, Named, Pattern, Target, TargetId, TargetKind, ToolKind, UsedConfig,
    Walker,
};

pub(super) fn flatten_configs(build: &mut Build) -> Result<()> {
    for id in order::configs(build)? {
        for used in build.configs[id].configs.clone() {
            let flags = build.configs[used.config].flags.clone();
            build.configs[id].flags.append_all(flags);
        }
    }
    Ok(())
}

/// In `order`, each target follows its dependencies.
pub(super) fn propagate(build: &mut Build, order: &[TargetId]) -> Result<()> {
    let named: Vec<Result<Outputs>> = build.targets.par_iter().map(|target| outputs(build, target)).collect();
    for (target, outputs) in build.targets.iter_mut().zip(named) {
        Outputs { all: target.outputs, dependency: target.dependency_output, link: target.link_output } = outputs?;
    }
    let mut walker = Walker::new(build);
    let mut merger = ConfigMerger { marks: vec![0; build.configs.len()], merge: 0 };
    for &id in order {
        let target = &build.targets[id];
        let [configs, public_configs, all_dependent_configs] = configs(build, target, &mut merger);
        let hard_deps = hard_deps(build, target, &mut walker);
        let forwarded_libraries = build.libraries_to_forward(target, &mut walker);
        let link_settings = link_settings(build, id, &configs);
        let is_idle = !build.layout.stamp_files && has_nothing_to_do(build, target);
        let target = &mut build.targets[id];
        (target.configs, target.public_configs) = (configs, public_configs);
        target.all_dependent_configs = all_dependent_configs;
        (target.hard_deps, target.forwarded_libraries) = (hard_deps, forwarded_libraries);
        target.link_settings = link_settings;
        target.dependency_output.take_if(|_| is_idle);
    }
    Ok(())
}

struct ConfigMerger {
    /// For each config, the last merge that took it.
    marks: Vec<u32>,
    merge: u32,
}

impl ConfigMerger {
    /// The first use of each config in the lists.
    fn merge<'a>(&mut self, lists: impl Iterator<Item = &'a Vec<UsedConfig>>) -> Vec<UsedConfig> {
        self.merge += 1;
        let mut is_new =
            |used: &UsedConfig| std::mem::replace(&mut self.marks[used.config.index()], self.merge) != self.merge;
        lists.flatten().filter(|used| is_new(used)).copied().collect()
    }
}

/// The configs that apply to a target, those for its direct dependents, and those for all its dependents.
fn configs(build: &Build, target: &Target, merger: &mut ConfigMerger) -> [Vec<UsedConfig>; 3] {
    let givers = target.linked_deps().iter().map(|dependency| (dependency.kind, &build.targets[dependency.target]));
    let givers = givers.filter(|(_, giver)| {
        giver.toolchain == target.toolchain || build.toolchains[giver.toolchain].propagates_configs
    });
    let forced = givers.clone().map(|(_, giver)| &giver.all_dependent_configs);
    let offered = givers.clone().map(|(_, giver)| &giver.public_configs);
    let passed_on = givers.filter(|(kind, _)| *kind == DependencyKind::Public).map(|(_, giver)| &giver.public_configs);
    let own = [&target.configs, &target.all_dependent_configs, &target.public_configs];
    [
        merger.merge(own.into_iter().chain(forced.clone()).chain(offered)),
        merger.merge([&target.public_configs].into_iter().chain(passed_on)),
        merger.merge([&target.all_dependent_configs].into_iter().chain(forced)),
    ]
}

fn hard_deps(build: &Build, target: &Target, walker: &mut Walker) -> Vec<TargetId> {
    let mut hard_deps = Vec::new();
    walker.restart();
    for dependency in target.linked_deps() {
        let other = &build.targets[dependency.target];
        // With no public headers, a binary target cannot expose a generated one.
        let hides_headers = other.kind.is_binary() && other.public.as_ref().is_some_and(Vec::is_empty);
        let inherited = match other.kind.generates_files() || target.kind.generates_files() {
            true => std::slice::from_ref(&dependency.target),
            false if hides_headers => &[],
            false => &other.hard_deps[..],
        };
        hard_deps.extend(inherited.iter().filter(|&&id| walker.meet(id)));
    }
    hard_deps
}

fn link_settings(build: &Build, id: TargetId, configs: &[UsedConfig]) -> Vec<FlagOwner> {
    let target = &build.targets[id];
    let own = target.flags.has_inherited().then_some(FlagOwner::Target(id));
    let configs = configs.iter().filter(|used| build.configs[used.config].flags.has_inherited());
    let linked = target.linked_deps().iter().map(|dependency| &build.targets[dependency.target]);
    let passing = linked.filter(|other| !other.is_final() || other.kind == TargetKind::StaticLibrary);
    let owners = own
        .into_iter()
        .chain(configs.map(|used| FlagOwner::Config(used.config)))
        .chain(passing.flat_map(|other| other.link_settings.iter().copied()));
    owners.collect::<IndexSet<_>>().into_iter().collect()
}

fn has_nothing_to_do(build: &Build, target: &Target) -> bool {
    matches!(target.kind, TargetKind::Group | TargetKind::SourceSet)
        && target.deps.iter().all(|dependency| build.targets[dependency.target].dependency_output.is_none())
        && target.sources.iter().all(|source| FileKind::of(&source.path) == Some(FileKind::Header))
}

struct Outputs {
    all: Vec<Str>,
    dependency: Option<Str>,
    link: Option<Str>,
}

fn outputs(build: &Build, target: &Target) -> Result<Outputs> {
    let layout = &build.layout;
    let tool = |kind: ToolKind| {
        build.tool(target, kind).ok_or_else(|| {
            let toolchain = &build.toolchains[target.toolchain];
            let (name, tool) = (target.label.display(layout), kind.name());
            Error::at(target.origin, format!("{name} needs the tool \"{tool}\", which its toolchain lacks."))
                .see(toolchain.origin, format!("{} is defined here.", toolchain.label.text()))
        })
    };
    let Some(linker) = target.kind.linker() else {
        if target.kind == TargetKind::Copy {
            tool(ToolKind::Copy)?;
        }
        if layout.stamp_files {
            tool(ToolKind::Stamp)?;
        }
        let all = target.declared_outputs(layout).iter().map(|output| layout.in_build(output)).collect();
        return Ok(Outputs { all, dependency: Some(target.marker(layout, "")), link: None });
    };
    let tool = tool(linker)?;
    let expand = |pattern: &Pattern| pattern.expand(|placeholder| build.target_value(target, placeholder));
    let all: Vec<Str> = tool.outputs.iter().map(expand).collect();
    let chosen = |pattern: &Pattern| if pattern.is_empty() { all[0].clone() } else { expand(pattern) };
    let is_linkable = matches!(target.kind, TargetKind::StaticLibrary | TargetKind::SharedLibrary);
    Ok(Outputs {
        dependency: Some(chosen(&tool.depend_output)),
        link: is_linkable.then(|| chosen(&tool.link_output)),
        all,
    })
}
