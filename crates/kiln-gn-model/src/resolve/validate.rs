//! The rules that a resolved build must keep.

use kiln_base::HashMap;
use kiln_gn_syntax::{Error, Result, Span};
use rayon::prelude::*;

use crate::{Build, Flag, Label, Named, Target, TargetId, TargetKind, Visibility};

pub(super) fn validate(build: &Build) -> Result<()> {
    for config in build.configs.iter() {
        for used in &config.configs {
            let inner = &build.configs[used.config];
            visible(build, &config.label, used.origin, &inner.label, &inner.visibility)?;
        }
    }
    let check = |target| dependencies(build, target).and_then(|()| settings(build, target)).err();
    build.targets.par_iter().find_map_first(check).map_or(Ok(()), Err)
}

/// Checks that `user` may use what has this label and visibility.
fn visible(build: &Build, user: &Label, usage: Span, label: &Label, visibility: &Visibility) -> Result<()> {
    match &visibility.0 {
        Some((_, origin)) if !visibility.admits(user) => {
            let [user, label] = [user, label].map(|label| label.display(&build.layout));
            Err(Error::at(usage, format!("{label} is not visible to {user}."))
                .see(*origin, "Its visibility is set here."))
        }
        _ => Ok(()),
    }
}

/// Visibility limits only what a target lists in `configs`, so this runs before others are added there.
pub(super) fn own_configs(build: &Build) -> Result<()> {
    for target in build.targets.iter() {
        for used in &target.configs {
            let config = &build.configs[used.config];
            visible(build, &target.label, used.origin, &config.label, &config.visibility)?;
        }
    }
    Ok(())
}

fn dependencies(build: &Build, target: &Target) -> Result<()> {
    for dependency in &target.deps {
        let other = &build.targets[dependency.target];
        visible(build, &target.label, dependency.origin, &other.label, &other.visibility)?;
        if other.testonly && !target.testonly {
            let (user, used) = (target.label.display(&build.layout), build.name(dependency.target));
            return Err(Error::at(
                dependency.origin,
                format!("{user} is not testonly, but depends on {used}, which is."),
            )
            .see(other.invocation, "It is declared here."));
        }
    }
    if target.assert_no_deps.is_empty() { Ok(()) } else { forbidden(build, target) }
}

/// Checks `assert_no_deps`. An executable is taken for a build tool, so what it uses does not count.
fn forbidden(build: &Build, target: &Target) -> Result<()> {
    let mut reached_from: HashMap<TargetId, Option<TargetId>> = HashMap::default();
    let mut pending = std::collections::VecDeque::from([None]);
    while let Some(from) = pending.pop_front() {
        for dependency in &from.map_or(target, |id| &build.targets[id]).deps {
            let other = &build.targets[dependency.target];
            if other.kind == TargetKind::Executable || reached_from.contains_key(&dependency.target) {
                continue;
            }
            reached_from.insert(dependency.target, from);
            pending.push_back(Some(dependency.target));
            if let Some(pattern) = target.assert_no_deps.iter().find(|pattern| pattern.matches(&other.label)) {
                let chain: Vec<_> = std::iter::successors(Some(dependency.target), |id| reached_from[id]).collect();
                let chain: String = chain.iter().rev().map(|&id| format!(" ->\n  {}", build.name(id))).collect();
                let name = target.label.display(&build.layout);
                return Err(Error::at(pattern.origin, format!("{name} must not depend on {pattern}, but does."))
                    .help(format!("  {name}{chain}"))
                    .see(dependency.origin, "The last link is here."));
            }
        }
    }
    Ok(())
}

fn settings(build: &Build, target: &Target) -> Result<()> {
    for flag in [Flag::PrecompiledHeader, Flag::PrecompiledSource] {
        let mut values = build.values(target, flag);
        if let Some(first) = values.next()
            && let Some(other) = values.find(|value| *value != first)
        {
            let (name, flag) = (target.label.display(&build.layout), flag.name());
            return Err(Error::at(target.origin, format!("{name} gets both {first} and {other} as its {flag}.")));
        }
    }
    Ok(())
}
