//! `-t clean` and `-t cleandead`.

use std::io::ErrorKind;

use anyhow::Result;
use kiln_base::{IndexSet, Str};
use kiln_graph::{Key, Step};

use super::{Call, needed_steps, read_dyndeps};
use crate::build::Verbosity;
use crate::logs::Logs;
use crate::options::unknown;
use crate::tree::Tree;

pub(super) fn clean(call: &mut Call) -> Result<()> {
    read_dyndeps(&mut call.scan.tree);
    let (tree, graph) = (&call.scan.tree, call.scan.tree.graph);
    let mut groups = Vec::new();
    if call.flag('r').is_some() {
        anyhow::ensure!(!call.words.is_empty(), "-t clean -r needs the name of a rule");
        for name in &call.words {
            let steps = Vec::from_iter(graph.steps().filter(|step| *name == graph.rule_name(step.rule())));
            let rules = || graph.top_level_rules().filter_map(|rule| str::from_utf8(graph.rule_name(rule)).ok());
            if steps.is_empty() && !rules().any(|rule| *name == rule) {
                return Err(unknown("rule", &name.to_string(), rules()));
            }
            groups.push((format!("Rule {name}"), steps));
        }
    } else if call.words.is_empty() {
        let includes_generated = call.flag('g').is_some();
        groups.push((
            String::new(),
            graph.steps().filter(|step| includes_generated || !step.has(Key::Generator)).collect(),
        ));
    } else {
        for name in &call.words {
            groups
                .push((format!("Target {name}"), needed_steps(tree, &[tree.named(name)?]).into_iter().rev().collect()));
        }
    }
    let files = |steps: Vec<_>| steps.into_iter().flat_map(|step| written_by(tree, step)).collect();
    let groups = Vec::from_iter(groups.into_iter().map(|(heading, steps)| (heading, files(steps))));
    remove_and_count(call, groups)
}

pub(super) fn clean_dead(call: &mut Call) -> Result<()> {
    let dead = dead_outputs(&mut call.scan.tree, &call.scan.logs);
    remove_and_count(call, vec![(String::new(), dead)])
}

pub(crate) fn remove_dead(tree: &mut Tree, logs: &Logs) -> Result<()> {
    dead_outputs(tree, logs).iter().try_for_each(|path| remove(tree, path, false).map(drop))
}

/// Former outputs that no step makes or needs.
fn dead_outputs(tree: &mut Tree, logs: &Logs) -> Vec<Str> {
    read_dyndeps(tree);
    let is_dead =
        |path: &&Str| tree.find(path).is_none_or(|file| !tree.is_in_manifest(file) && tree.producer(file).is_none());
    logs.commands.outputs().filter(is_dead).cloned().collect()
}

fn written_by<'g>(tree: &Tree<'g>, step: Step<'g>) -> Vec<Str> {
    let outputs = tree.outputs(step);
    let side_files = [Key::Depfile, Key::Rspfile].map(|key| Str::from(step.file_name(key)));
    let paths = outputs.iter().map(|&output| Str::from(&**tree.path(output))).chain(side_files);
    paths.filter(|path| !path.is_empty() && !step.is_phony()).collect()
}

fn remove_and_count(call: &mut Call, groups: Vec<(String, Vec<Str>)>) -> Result<()> {
    let is_dry = call.options.is_dry;
    let is_verbose = is_dry || call.options.verbosity == Verbosity::Verbose;
    write!(call.out, "Cleaning...{}", if is_verbose { "\n" } else { " " })?;
    let (mut seen, mut count) = (IndexSet::default(), 0);
    for (heading, paths) in groups {
        if is_verbose && !heading.is_empty() {
            writeln!(call.out, "{heading}")?;
        }
        for path in paths.into_iter().filter(|path| seen.insert(path.clone())) {
            let is_removed = remove(&call.scan.tree, &path, is_dry).unwrap_or_else(|error| {
                crate::report("error", error);
                call.code = 1;
                false
            });
            count += usize::from(is_removed);
            if is_removed && is_verbose {
                call.line(&[b"Remove ", &path])?;
            }
        }
    }
    Ok(writeln!(call.out, "{count} files.")?)
}

/// Removes a file or an empty directory. Says whether there was one.
fn remove(tree: &Tree, path: &[u8], is_dry: bool) -> Result<bool> {
    let path = tree.locate(path);
    match fs_err::symlink_metadata(&path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(false),
        Ok(_) if is_dry => {}
        Ok(metadata) if metadata.is_dir() => fs_err::remove_dir(&path)?,
        _ => fs_err::remove_file(&path)?,
    }
    Ok(true)
}
