//! The short names by which Ninja can be asked for the default toolchain's targets, and `all`.

use std::collections::BTreeMap;

use kiln_base::{HashSet, path};
use kiln_gn_model::{Build, Target, TargetKind};
use kiln_graph::Fragment;

use super::verify::Makers;

pub(super) fn write(build: &Build, makers: &Makers) -> Fragment {
    let targets: Vec<&Target> =
        build.targets.iter().filter(|target| target.label.toolchain == build.layout.default_toolchain).collect();
    let mut fragment = Fragment::default();
    let mut taken: HashSet<&[u8]> = HashSet::from_iter([&b"all"[..]]);
    // Real files keep their names, and after them the first claim holds.
    let mut claim = |name, target: &Target| {
        if !makers.contains_key(name) && taken.insert(name) {
            fragment.step("phony").output(name).inputs(&target.dependency_output);
        }
    };
    let in_root = || targets.iter().filter(|target| target.label.location() == b"//");
    in_root().for_each(|target| claim(target.label.name(), target));
    let top_level =
        targets.iter().filter(|target| target.label.location().strip_prefix(b"//") == Some(target.label.name()));
    top_level.for_each(|target| claim(target.label.name(), target));
    let executables = targets.iter().filter(|target| target.kind == TargetKind::Executable);
    for (name, target) in uniquely_named(executables).chain(uniquely_named(targets.iter())) {
        claim(name, target);
    }
    for target in &targets {
        let (label, location) = (without_root(target.label.text()), without_root(target.label.location()));
        claim(label, target);
        if path::file_name(location) == target.label.name() {
            claim(location, target);
        }
    }
    fragment.step("phony").output("all").inputs(targets.iter().flat_map(|target| &target.dependency_output));
    if in_root().any(|target| target.label.name() == b"default") {
        fragment.default_target("default");
    } else if !targets.is_empty() {
        fragment.default_target("all");
    }
    fragment
}

fn without_root(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|&&byte| byte == b'/').count()..]
}

fn uniquely_named<'a>(targets: impl Iterator<Item = &'a &'a Target>) -> impl Iterator<Item = (&'a [u8], &'a Target)> {
    let mut by_name = BTreeMap::new();
    for &target in targets {
        by_name.entry(target.label.name()).and_modify(|only| *only = None).or_insert(Some(target));
    }
    by_name.into_iter().filter_map(|(name, only)| Some((name, only?)))
}
