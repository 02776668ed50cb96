//! The short names by which users ask for targets.

use kiln_base::{HashSet, IndexMap, Str};
use kiln_graph::Fragment;

use super::Plan;
use crate::view::View;

impl Plan<'_> {
    /// A target's name and its file's name stand for it, unless they already mean something else.
    pub(super) fn write_aliases(&self, targets: &[View], custom_outputs: &HashSet<&Str>, fragment: &mut Fragment) {
        let mut aliases: IndexMap<&Str, Option<&Str>> = IndexMap::default();
        for target in targets {
            let goal = &self.goals[target.id];
            for name in [&target.target.name].into_iter().chain(target.has_artifact().then(|| &target.artifact().name))
            {
                aliases
                    .entry(name)
                    .and_modify(|meaning| *meaning = meaning.filter(|it| *it == goal))
                    .or_insert(Some(goal));
            }
        }
        let mut owners = kiln_base::HashMap::default();
        for target in targets {
            let goal = &self.goals[target.id];
            aliases.entry(goal).and_modify(|meaning| *meaning = None);
            if let Some(other) = owners.insert(goal, &target.target.name) {
                target.error(format!("The targets \"{other}\" and \"{}\" would both make {goal}.", target.name));
            }
        }
        for (alias, goal) in aliases.into_iter().filter(|(alias, _)| !custom_outputs.contains(alias)) {
            if let Some(goal) = goal {
                fragment.step("phony").output(alias).input(goal);
            }
        }
    }
}
