//! `install_prep/*` and `test_prep/*`, which build what installing or testing needs.

use std::collections::BTreeMap;

use kiln_base::{IdVec, IndexSet, Str, cat, path};
use kiln_cmake_base::{list, truth};
use kiln_cmake_model::{DirectoryId, TargetId};
use kiln_graph::Fragment;

use super::Plan;
use crate::genex::Scope;
use crate::resolve::Producer;

/// For each directory's commands, the targets that use them.
type Users = IdVec<DirectoryId, BTreeMap<usize, Vec<TargetId>>>;

fn is_valid_name(name: &[u8]) -> bool {
    !name.is_empty()
        && name != b"all"
        && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.+-:".contains(byte))
}

impl Plan<'_> {
    pub(super) fn write_preparation(&self, users: &Users, fragment: &mut Fragment) {
        let is_skipped = |variable| truth::is_on(self.generator.top_variable(variable));
        if self.has_install_rules() && !is_skipped("CMAKE_SKIP_INSTALL_PREP_TARGETS") {
            self.prepare_installing(users, fragment);
        }
        if !is_skipped("CMAKE_SKIP_TEST_PREP_TARGETS") {
            self.prepare_testing(fragment);
        }
    }

    fn prepare_installing(&self, users: &Users, fragment: &mut Fragment) {
        let (generator, mut all) = (self.generator, IndexSet::default());
        let mut components: BTreeMap<&Str, IndexSet<Str>> = BTreeMap::new();
        for need in &generator.model.install_needs {
            let nodes = components.entry(&need.component).or_default();
            let scope = Scope::new(generator, need.directory, &need.origin);
            let outcome = scope.outcome(&need.item);
            // A target's file may be only the start of the name of what is installed.
            let is_named = |&id: &TargetId| {
                let files = [generator.artifact(id).path(), generator.artifact(id).real_path()];
                need.is_explicit || files.iter().any(|file| list::contains(&outcome.value, file))
            };
            let mut found: Vec<Str> = self
                .built_goals(outcome.needs.iter().copied().filter(is_named).chain(outcome.objects_of.iter().copied()))
                .collect();
            for item in list::split(&outcome.value) {
                let binary_dir = &generator.model.directories[need.directory].binary_dir;
                let file = path::absolute(binary_dir, &item);
                let is_made = |&directory: &DirectoryId| match generator.producer(directory, &file) {
                    Some(Producer::Command(index) | Producer::Byproduct(index)) => {
                        users[directory].contains_key(&index)
                    }
                    producer => producer.is_some(),
                };
                match generator.model.find_target(need.directory, &item) {
                    Some(id) => found.extend(self.built_goals([id])),
                    None if need.is_explicit => {
                        found.extend(generator.dependency_file(need.directory, &item).map(|it| self.node(&it)))
                    }
                    None if generator.model.generated.contains(&file)
                        && generator.model.directories.ids().any(|it| is_made(&it)) =>
                    {
                        found.push(self.node(&file));
                    }
                    None => {}
                }
            }
            all.extend(found.iter().filter(|_| need.is_in_full_install).cloned());
            nodes.extend(found);
        }
        for (component, nodes) in components.into_iter().filter(|(component, _)| is_valid_name(component)) {
            fragment.step("phony").output(cat!("install_prep/", component)).inputs(nodes);
        }
        fragment.step("phony").output("install_prep/all").inputs(all);
    }

    fn prepare_testing(&self, fragment: &mut Fragment) {
        let (generator, mut all) = (self.generator, Vec::new());
        let mut tests: BTreeMap<&Str, IndexSet<Str>> = BTreeMap::new();
        for (id, directory) in generator.model.directories.entries() {
            let named = |scope: Scope, text: &Str| {
                let node = |name: Str| match generator.model.find_target(id, &name) {
                    Some(target) => self.built_goals([target]).next(),
                    None => generator.dependency_file(id, &name).map(|it| self.node(&it)),
                };
                list::split(&scope.evaluate(text)).filter_map(node).collect::<Vec<_>>()
            };
            for (name, test) in directory.tests.iter().filter(|(name, _)| is_valid_name(name)) {
                let scope = Scope::new(generator, id, &test.origin);
                let nodes = tests.entry(name).or_default();
                nodes.extend(self.built_goals(generator.test_command(id, test).needs));
                nodes.extend(test.build_depends.iter().flat_map(|it| named(scope, it)));
            }
            let scope = Scope::new(generator, id, &directory.origin);
            all.extend(
                directory.properties.get("CMAKE_TEST_BUILD_DEPENDS").into_iter().flat_map(|it| named(scope, it)),
            );
        }
        for (name, nodes) in tests {
            all.push(cat!("test_prep/", name));
            fragment.step("phony").output(cat!("test_prep/", name)).inputs(nodes);
        }
        fragment.step("phony").output("test_prep/all").inputs(all);
    }

    fn built_goals(&self, targets: impl IntoIterator<Item = TargetId>) -> impl Iterator<Item = Str> {
        targets.into_iter().map(|id| self.goals[id].clone()).filter(|goal| !goal.is_empty())
    }
}
