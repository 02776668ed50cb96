//! Targets as flat lists and as trees.

use std::collections::BTreeSet;

use kiln_base::{HashSet, Str, cat, path};
use kiln_gn_model::{Build, TargetId, TargetKind, ToolchainLabel, named_enum};
use kiln_gn_syntax::Result;

use crate::CommandLine;

named_enum! {
    enum Form {
        Label = "label",
        BuildFile = "buildfile",
        Output = "output",
    }
}

named_enum! {
    enum Answer {
        Yes = "true",
        No = "false",
    }
}

/// Which targets to print, and as what.
#[derive(Default)]
pub(crate) struct Listing {
    form: Option<Form>,
    kind: Option<TargetKind>,
    testonly: Option<Answer>,
}

impl Listing {
    pub(super) fn new(line: &CommandLine) -> Result<Listing> {
        let listing =
            Listing { form: line.choice("as")?, kind: line.choice("type")?, testonly: line.choice("testonly")? };
        if line.has("tree") && ["as", "type", "testonly"].iter().any(|switch| line.has(switch)) {
            kiln_gn_syntax::bail!("--tree does not go with --as, --type or --testonly.");
        }
        Ok(listing)
    }

    pub(super) fn lines(&self, build: &Build, targets: impl IntoIterator<Item = TargetId>) -> Vec<Str> {
        let is_wanted = |&id: &TargetId| {
            let target = &build.targets[id];
            self.kind.is_none_or(|kind| kind == target.kind || (kind == TargetKind::Action && target.kind.is_action()))
                && self.testonly.is_none_or(|answer| (answer == Answer::Yes) == target.testonly)
        };
        let targets: BTreeSet<TargetId> = targets.into_iter().filter(is_wanted).collect();
        let each = targets.iter().map(|&id| &build.targets[id]);
        match self.form.unwrap_or(Form::Label) {
            Form::Label => targets.iter().map(|&id| build.name(id)).collect(),
            Form::BuildFile => {
                BTreeSet::from_iter(each.map(|target| build.layout.system(&target.invocation.source.name)))
                    .into_iter()
                    .collect()
            }
            Form::Output => {
                let outputs =
                    each.filter_map(|target| target.link_output.as_ref().or(target.dependency_output.as_ref()));
                outputs.map(|output| path::normalize(output)).collect()
            }
        }
    }
}

/// The lines of a tree. Unless it `repeats`, a target whose children have been shown gets `...` instead.
pub(super) fn tree(
    build: &Build,
    toolchain: ToolchainLabel,
    roots: Vec<TargetId>,
    repeats: bool,
    children: impl Fn(TargetId) -> Vec<TargetId>,
) -> Vec<Str> {
    let (mut lines, mut shown) = (Vec::new(), HashSet::default());
    let mut pending: Vec<(TargetId, usize)> = roots.into_iter().rev().map(|root| (root, 0)).collect();
    while let Some((id, depth)) = pending.pop() {
        let children = children(id);
        let is_elided = !repeats && !children.is_empty() && !shown.insert(id);
        lines.push(cat!(
            "  ".repeat(depth),
            build.targets[id].label.display_in(toolchain),
            if is_elided { "..." } else { "" }
        ));
        pending.extend(children.into_iter().rev().filter(|_| !is_elided).map(|child| (child, depth + 1)));
    }
    lines
}
