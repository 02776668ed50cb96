//! Orders targets and configs so that each follows what it uses, or reports a cycle.

use kiln_base::{Id, Str};
use kiln_gn_syntax::{Error, Result, Span};

use crate::{Build, ConfigId, TargetId};

pub(super) fn targets(build: &Build) -> Result<Vec<TargetId>> {
    let edge = |id: TargetId, index: usize| {
        let target = &build.targets[id];
        let toolchain = &build.toolchains[target.toolchain];
        match target.deps.get(index) {
            Some(dependency) => Some((dependency.target, dependency.origin)),
            None => toolchain.deps.get(index - target.deps.len()).map(|&needed| (needed, toolchain.origin)),
        }
    };
    sort(build.targets.len(), edge, |id| build.name(id))
}

pub(super) fn configs(build: &Build) -> Result<Vec<ConfigId>> {
    let edge = |id: ConfigId, index: usize| build.configs[id].configs.get(index).map(|used| (used.config, used.origin));
    sort(build.configs.len(), edge, |id| build.configs[id].label.display(&build.layout))
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Unseen,
    Open,
    Done,
}

/// `edge` gives a node's nth edge, with where it was written.
fn sort<I: Id>(count: usize, edge: impl Fn(I, usize) -> Option<(I, Span)>, name: impl Fn(I) -> Str) -> Result<Vec<I>> {
    let mut progress = vec![Progress::Unseen; count];
    let mut order = Vec::with_capacity(count);
    // Each open node, with the number of its edges that have been followed.
    let mut trail: Vec<(I, usize)> = Vec::new();
    for start in 0..count {
        if progress[start] == Progress::Unseen {
            trail.push((I::new(start), 0));
        }
        while let Some((node, followed)) = trail.last_mut() {
            progress[node.index()] = Progress::Open;
            let Some((next, origin)) = edge(*node, *followed) else {
                progress[node.index()] = Progress::Done;
                order.push(*node);
                trail.pop();
                continue;
            };
            *followed += 1;
            match progress[next.index()] {
                Progress::Unseen => trail.push((next, 0)),
                Progress::Done => {}
                Progress::Open => {
                    let cycle = trail.iter().skip_while(|(node, _)| node.index() != next.index());
                    let links = cycle.filter_map(|&(node, followed)| Some((name(node), edge(node, followed - 1)?.1)));
                    let lines: String = links.map(|(name, origin)| format!("  {name} ->  ({origin})\n")).collect();
                    return Err(Error::at(origin, "Dependency cycle.").help(format!("{lines}  {}", name(next))));
                }
            }
        }
    }
    Ok(order)
}
