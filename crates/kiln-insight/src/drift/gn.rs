//! Reads a GN build from its resolved targets, and keeps where things are written.

use kiln_base::{HashMap, Str, path};
use kiln_gn_model::{Build, File, FileKind, Target, TargetId, TargetKind, Walker};

use super::side::{Generator, Owners, RealPaths, Side, Unit};

pub(super) struct Gn {
    pub build: &'static Build,
    pub side: Side,
    /// For each unit.
    pub details: Vec<Details>,
    /// For each generator.
    pub actions: Vec<TargetId>,
    /// The real paths of all sources that some target compiles, in any toolchain.
    pub compiled: kiln_base::HashSet<Str>,
}

pub(super) struct Details {
    pub id: TargetId,
    pub target: &'static Target,
    /// The real path of its directory.
    pub directory: Str,
    /// By real path, each source with the target that lists it: this one, or a source set.
    pub listed: HashMap<Str, (&'static File, TargetId)>,
}

impl Gn {
    pub(super) fn read(build: &'static Build, paths: &mut RealPaths) -> Gn {
        let layout = &build.layout;
        let is_unit = |(_, target): &(_, &Target)| {
            target.kind.linker().is_some() && target.label.toolchain == layout.default_toolchain
        };
        let units: Vec<(TargetId, &Target)> = build.targets.entries().filter(is_unit).collect();
        let numbers: HashMap<TargetId, usize> =
            units.iter().enumerate().map(|(number, (id, _))| (*id, number)).collect();
        let mut real = |file: &File| {
            let is_compiled = matches!(FileKind::of(&file.path), Some(FileKind::Compiled(_)));
            (is_compiled && !file.path.starts_with(&layout.build_dir)).then(|| paths.file(&layout.system(&file.path)))
        };
        let sources = |target: &'static Target| target.sources.iter().filter(|_| target.kind.is_binary());
        let real_sources: HashMap<&Str, Str> =
            build.targets.iter().flat_map(sources).filter_map(|file| Some((&file.path, real(file)?))).collect();

        let (mut side, mut details, mut owners) = (Side::default(), Vec::new(), Owners::new());
        let mut walker = Walker::new(build);
        for (number, &(id, target)) in units.iter().enumerate() {
            let files = parts(build, id, &mut walker)
                .into_iter()
                .flat_map(|part| build.targets[part].sources.iter().map(move |file| (file, part)));
            let listed: HashMap<_, _> =
                files.filter_map(|(file, part)| Some((real_sources.get(&file.path)?.clone(), (file, part)))).collect();
            side.units.push(Unit {
                output: path::normalize(&target.outputs[0]),
                is_program: target.kind == TargetKind::Executable,
                sources: listed.keys().cloned().collect(),
                libraries: build
                    .inherited_libraries(target, &mut walker)
                    .iter()
                    .filter_map(|id| numbers.get(id).copied())
                    .collect(),
            });
            details.push(Details {
                id,
                target,
                directory: paths.directory(&layout.system(&target.label.directory())),
                listed,
            });
            let awaited: Vec<_> =
                target.hard_deps.iter().map(|&action| (action, build.targets[action].label.location())).collect();
            owners.add(number, target.label.location(), &awaited);
        }

        let names = |target: &'static Target| target.outputs.iter().map(|output| Str::from(path::file_name(output)));
        let mut actions = Vec::new();
        for (action, owner) in owners.into_sorted() {
            let names: Vec<Str> = names(&build.targets[action]).filter(|name| FileKind::of(name).is_some()).collect();
            if !names.is_empty() && build.targets[action].kind.is_action() {
                side.generators.push(Generator { names, owner });
                actions.push(action);
            }
        }
        build.targets.iter().flat_map(names).for_each(|name| side.add_generated(&name));
        Gn { build, side, details, actions, compiled: real_sources.into_values().collect() }
    }
}

/// A target and the source sets that are its own, rather than some library's.
fn parts(build: &Build, start: TargetId, walker: &mut Walker) -> Vec<TargetId> {
    let mut parts = Vec::new();
    walker.walk([start], |id, next| {
        let target = &build.targets[id];
        if id == start || matches!(target.kind, TargetKind::Group | TargetKind::SourceSet) {
            parts.push(id);
            next.extend(target.linked_deps().iter().map(|dependency| dependency.target));
        }
    });
    parts.reverse();
    parts
}
