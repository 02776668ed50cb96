//! Collecting metadata along dependencies.

use std::sync::Arc;

use kiln_base::Str;
use kiln_gn_syntax::{Result, bail};

use crate::{Build, Data, Label, Target, TargetId, Value, Walker};

#[derive(Debug)]
pub struct MetadataWalk {
    pub data_keys: Vec<Str>,
    pub walk_keys: Vec<Str>,
    /// When set, the data are files, to be given relative to this directory.
    pub rebase: Option<Str>,
}

impl MetadataWalk {
    /// The data under `starts`, with that of dependencies first, and the targets that were looked at.
    pub fn collect(
        &self,
        build: &Build,
        starts: &[TargetId],
        walker: &mut Walker,
    ) -> Result<(Vec<Value>, Vec<TargetId>)> {
        let (mut values, mut visited) = (Vec::new(), Vec::new());
        let mut pending: Vec<(TargetId, bool)> = starts.iter().rev().map(|&start| (start, false)).collect();
        walker.restart();
        while let Some((id, is_leaving)) = pending.pop() {
            let target = &build.targets[id];
            if is_leaving {
                visited.push(id);
                for value in lists(target, &self.data_keys).flatten() {
                    values.push(self.rebased(build, target, value)?);
                }
            } else if walker.meet(id) {
                pending.push((id, true));
                pending.extend(self.next(build, target)?.into_iter().rev().map(|next| (next, false)));
            }
        }
        Ok((values, visited))
    }

    fn next(&self, build: &Build, target: &Target) -> Result<Vec<TargetId>> {
        let all = || target.deps.iter().map(|dependency| dependency.target);
        if lists(target, &self.walk_keys).next().is_none() {
            return Ok(all().collect());
        }
        let mut next = Vec::new();
        for barrier in lists(target, &self.walk_keys).flatten() {
            if barrier.string()?.is_empty() {
                next.extend(all());
                break;
            }
            let label = Label::parse(&build.layout, &target.label.directory(), target.label.toolchain, barrier)?;
            let Some(found) = all().find(|&id| build.targets[id].label == label) else {
                let [label, owner] = [&label, &target.label].map(|label| label.display(&build.layout));
                bail!(barrier.origin, "The walk cannot go on to {label}, which is no dependency of {owner}.");
            };
            next.push(found);
        }
        Ok(next)
    }

    fn rebased(&self, build: &Build, target: &Target, value: &Value) -> Result<Value> {
        let Some(base) = &self.rebase else { return Ok(value.clone()) };
        let data = match &value.data {
            Data::String(_) => {
                Data::String(build.layout.rebase(&build.layout.file(&target.label.directory(), value)?, base))
            }
            Data::List(_) => Data::list(value.each(|item| self.rebased(build, target, item))?),
            Data::Scope(members) => {
                let rebase = |(name, member): (&Str, _)| Ok((name.clone(), self.rebased(build, target, member)?));
                Data::Scope(Arc::new(members.iter().map(rebase).collect::<Result<_>>()?))
            }
            other => other.clone(),
        };
        Ok(data.at(value.origin))
    }
}

/// The lists that a target's metadata holds under some keys.
fn lists<'a>(target: &'a Target, keys: &'a [Str]) -> impl Iterator<Item = &'a [Value]> {
    keys.iter().filter_map(|key| target.metadata.as_ref()?.get(key)?.list().ok())
}
