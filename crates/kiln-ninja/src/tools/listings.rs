//! The tools that list commands, inputs, rules and targets.

use anyhow::{Result, anyhow};
use kiln_base::{HashSet, IndexSet, Str, shell};
use kiln_graph::{FileId, Key};

use super::{Call, needed, needed_steps};
use crate::options::unknown;
use crate::tree::Tree;

pub(super) fn commands(call: &mut Call) -> Result<()> {
    let (tree, targets) = (&call.scan.tree, call.scan.targets(&call.words)?);
    let steps = match call.flag('s') {
        None => needed_steps(tree, &targets),
        Some(_) => {
            let producers = IndexSet::from_iter(targets.iter().filter_map(|&target| tree.producer(target)));
            producers.into_iter().map(|step| tree.graph.step(step)).collect()
        }
    };
    steps.into_iter().filter(|step| !step.is_phony()).try_for_each(|step| call.line(&[&step.text(Key::Command)]))
}

/// The inputs of the targets, direct or not, that are not phony.
fn real_inputs(tree: &Tree, targets: &[FileId], quotes: bool) -> Vec<Vec<u8>> {
    let is_phony = |file| tree.producer(file).is_some_and(|step| tree.graph.step(step).is_phony());
    let inputs = needed(tree, targets).into_iter().filter(|&(file, is_input)| is_input && !is_phony(file));
    inputs
        .map(|(file, _)| if quotes { shell::command_line([tree.path(file)]) } else { tree.path(file).to_vec() })
        .collect()
}

fn terminator(call: &Call) -> &'static [u8] {
    if call.flag('0').is_some() { b"\0" } else { b"\n" }
}

pub(super) fn inputs(call: &mut Call) -> Result<()> {
    let mut paths = real_inputs(&call.scan.tree, &call.scan.targets(&call.words)?, call.flag('E').is_none());
    if call.flag('d').is_none() {
        paths.sort_unstable();
    }
    let end = terminator(call);
    Ok(paths.iter().try_for_each(|path| call.out.write_all(&[path, end].concat()))?)
}

pub(super) fn multi_inputs(call: &mut Call) -> Result<()> {
    let (delimiter, end) = (call.flag('d').cloned().unwrap_or("\t".into()), terminator(call));
    for target in call.scan.targets(&call.words)? {
        for input in real_inputs(&call.scan.tree, &[target], false) {
            call.out.write_all(&[call.scan.tree.path(target), &delimiter[..], &input, end].concat())?;
        }
    }
    Ok(())
}

pub(super) fn rules(call: &mut Call) -> Result<()> {
    let graph = call.scan.tree.graph;
    let mut rules = Vec::from_iter(graph.top_level_rules());
    rules.sort_by_key(|&rule| graph.rule_name(rule));
    rules.into_iter().try_for_each(|rule| match call.flag('d').and_then(|_| graph.rule_text(rule, Key::Description)) {
        Some(description) => call.line(&[graph.rule_name(rule), b": ", &description]),
        None => call.line(&[graph.rule_name(rule)]),
    })
}

pub(super) fn targets(call: &mut Call) -> Result<()> {
    let (graph, mode, argument) =
        (call.scan.tree.graph, call.words.first().map(Str::to_string), call.words.get(1).cloned());
    match (mode.as_deref().unwrap_or("depth"), argument) {
        ("depth", depth) => {
            let depth = depth.map_or(Some(1), |depth| depth.parse());
            outline(call, depth.ok_or_else(|| anyhow!("-t targets depth needs a number"))?)
        }
        ("all", _) => graph.steps().try_for_each(|step| {
            step.all_outputs()
                .iter()
                .try_for_each(|&it| call.line(&[graph.path(it), b": ", graph.rule_name(step.rule())]))
        }),
        ("rule", None) => {
            let inputs = graph.steps().flat_map(|step| step.all_inputs());
            inputs
                .filter(|&&input| graph.producer(input).is_none())
                .try_for_each(|&input| call.line(&[graph.path(input)]))
        }
        ("rule", Some(rule)) => {
            let steps = graph.steps().filter(|step| rule == graph.rule_name(step.rule()));
            let mut paths = Vec::from_iter(steps.flat_map(|step| step.all_outputs()).map(|&output| graph.path(output)));
            paths.sort_unstable();
            paths.into_iter().try_for_each(|path| call.line(&[path]))
        }
        (other, _) => Err(unknown("mode of -t targets", other, ["depth", "rule", "all"])),
    }
}

/// The roots and their inputs, indented, down to `limit` levels; 0 is no limit.
fn outline(call: &mut Call, limit: usize) -> Result<()> {
    let graph = call.scan.tree.graph;
    let mut stack = Vec::from_iter(graph.roots().into_iter().rev().map(|root| (root, 0)));
    let (mut path, mut on_path) = (Vec::new(), HashSet::default());
    while let Some((file, level)) = stack.pop() {
        path.drain(level..).for_each(|left| _ = on_path.remove(&left));
        let indent = b"  ".repeat(level);
        let Some(step) = graph.producer(file).map(|step| graph.step(step)) else {
            call.line(&[&indent, graph.path(file)])?;
            continue;
        };
        call.line(&[&indent, graph.path(file), b": ", graph.rule_name(step.rule())])?;
        // A cycle is shown once.
        if level + 1 != limit && on_path.insert(file) {
            path.push(file);
            stack.extend(step.all_inputs().iter().rev().map(|&input| (input, level + 1)));
        }
    }
    Ok(())
}
