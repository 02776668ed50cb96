//! Checks on the files that targets make and use, before anything is written.

use kiln_base::{HashMap, HashSet, Str, path};
use kiln_gn_model::{Build, DependencyKind, FileKind, Flag, TargetId, TargetKind, Walker};
use kiln_gn_syntax::{Error, Result, Span};
use rayon::prelude::*;

/// The target that makes each output, by its normal path from the build directory.
pub(super) type Makers = HashMap<Str, TargetId>;

pub(super) fn outputs(build: &Build) -> Result<Makers> {
    let mut makers = Makers::with_capacity_and_hasher(build.targets.len(), Default::default());
    for (id, target) in build.targets.entries() {
        for output in &target.outputs {
            if let Some(first) = makers.insert(path::normalize(output.strip_prefix(b"./").unwrap_or(output)), id) {
                let message = format!("{output} is an output of both {} and {}.", build.name(first), build.name(id));
                return Err(Error::at(target.invocation, message)
                    .see(build.targets[first].invocation, "The first is declared here."));
            }
        }
    }
    Ok(makers)
}

/// An input in the build directory must come from a dependency, or the build would be a race.
pub(super) fn generated_inputs(build: &Build, makers: &Makers, written: &HashSet<Str>) -> Result<()> {
    let mut written = written.clone();
    written.extend(build.targets.iter().filter_map(|target| target.write_runtime_deps.clone()));
    let check = |walker: &mut Walker, id: TargetId| {
        let target = &build.targets[id];
        let inputs = target.flags.get(Flag::Inputs).iter().map(|input| (input, target.origin));
        let files = target.sources.iter().map(|file| (&file.path, file.origin)).chain(inputs);
        let mut generated =
            files.filter(|(file, _)| file.starts_with(&build.layout.build_dir) && !written.contains(*file)).peekable();
        generated.peek()?;
        let reached = reached_makers(build, id, walker);
        generated.find_map(|(file, origin)| match makers.get(&build.layout.in_build(file)) {
            Some(maker) if reached.contains(maker) => None,
            None if FileKind::of(file) == Some(FileKind::Object) => None,
            maker => Some(unreached(build, id, file, origin, maker.copied())),
        })
    };
    let ids: Vec<TargetId> = build.targets.ids().collect();
    ids.into_par_iter().map_init(|| Walker::new(build), check).find_map_first(|fault| fault).map_or(Ok(()), Err)
}

/// The target, its direct dependencies and what they pass on in public; and generated files among its data.
fn reached_makers(build: &Build, start: TargetId, walker: &mut Walker) -> HashSet<TargetId> {
    let mut reached = HashSet::default();
    for follows_data in [false, true] {
        walker.walk([start], |id, next| {
            let target = &build.targets[id];
            reached.extend((!follows_data || target.kind == TargetKind::GeneratedFile).then_some(id));
            let followed = target.deps.iter().filter(|dependency| match dependency.kind {
                DependencyKind::Public => true,
                DependencyKind::Private => id == start,
                DependencyKind::Data => follows_data,
            });
            next.extend(followed.map(|dependency| dependency.target));
        });
    }
    reached
}

fn unreached(build: &Build, user: TargetId, file: &Str, origin: Span, maker: Option<TargetId>) -> Error {
    let error =
        Error::at(origin, format!("{} uses {file}, which none of its dependencies generates.", build.name(user)));
    let error = error.see(build.targets[user].invocation, "For this target.");
    match maker {
        Some(maker) => {
            error.help(format!("{} does. Depend on it, directly or through public_deps.", build.name(maker)))
        }
        None => error.help("No target in the build generates it."),
    }
}
