//! `-t query` and `-t graph`: a file's neighbours as text, and whole graphs as pictures.

use anyhow::{Result, ensure};
use kiln_base::{ByteSlice, Id, IndexSet};
use kiln_graph::FileId;

use super::{Call, needed, needed_steps, read_dyndeps};
use crate::tree::Tree;

/// A heading, and under it files, each with the mark that it has in a `build` statement.
pub(super) type Section = (String, Vec<(&'static str, FileId)>);

pub(super) fn neighbours(tree: &Tree, file: FileId) -> Vec<Section> {
    let marked = |mark, files: &[FileId]| Vec::from_iter(files.iter().map(|&file| (mark, file)));
    let mut sections = Vec::new();
    if let Some(step) = tree.producer(file).map(|step| tree.graph.step(step)) {
        let triggers = tree.triggers(step);
        let (explicit, implicit) = triggers.split_at(step.explicit_inputs().len());
        let inputs = [marked("", explicit), marked("| ", implicit), marked("|| ", step.order_only())].concat();
        sections.push((format!("input: {}", tree.graph.rule_name(step.rule()).as_bstr()), inputs));
        sections
            .extend((!step.validations().is_empty()).then(|| ("validations:".into(), marked("", step.validations()))));
    }
    let (mut users, mut validated) = (Vec::new(), Vec::new());
    for step in tree.graph.steps() {
        let count = |files: &[FileId]| files.iter().filter(|&&it| it == file).count();
        for (list, count) in [
            (&mut users, count(&tree.triggers(step)) + count(step.order_only())),
            (&mut validated, count(step.validations())),
        ] {
            (0..count).for_each(|_| list.extend(marked("", &tree.outputs(step))));
        }
    }
    sections.push(("outputs:".into(), users));
    sections.extend((!validated.is_empty()).then(|| ("validation for:".into(), validated)));
    sections
}

pub(super) fn query(call: &mut Call) -> Result<()> {
    ensure!(!call.words.is_empty(), "-t query needs a target");
    read_dyndeps(&mut call.scan.tree);
    let tree = &call.scan.tree;
    for target in call.scan.targets(&call.words)? {
        call.out.write_all(&[tree.path(target), &b":\n"[..]].concat())?;
        for (heading, files) in neighbours(tree, target) {
            writeln!(call.out, "  {heading}")?;
            for (mark, file) in files {
                call.out.write_all(&[b"    ", mark.as_bytes(), tree.path(file), b"\n"].concat())?;
            }
        }
    }
    Ok(())
}

pub(super) fn draw(call: &mut Call) -> Result<()> {
    read_dyndeps(&mut call.scan.tree);
    let (tree, out, targets) = (&call.scan.tree, &mut call.out, call.scan.targets(&call.words)?);
    let label = |text: &[u8]| text.to_str_lossy().replace('\\', "\\\\").replace('"', "\\\"");
    writeln!(out, "digraph ninja {{\nrankdir=\"LR\"\nnode [fontsize=10, shape=box, height=0.25]\nedge [fontsize=10]")?;
    let mut files = IndexSet::from_iter(needed(tree, &targets).into_iter().map(|(file, _)| file));
    for step in needed_steps(tree, &targets) {
        let (id, rule) = (step.id.index(), label(tree.graph.rule_name(step.rule())));
        let (triggers, outputs) = (tree.triggers(step), tree.outputs(step));
        files.extend(outputs.iter());
        if let ([input], [], [output]) = (&*triggers, step.order_only(), &*outputs) {
            writeln!(out, "\"f{}\" -> \"f{}\" [label=\" {rule}\"]", input.index(), output.index())?;
            continue;
        }
        writeln!(out, "\"s{id}\" [label=\"{rule}\", shape=ellipse]")?;
        outputs.iter().try_for_each(|output| writeln!(out, "\"s{id}\" -> \"f{}\"", output.index()))?;
        for (inputs, style) in [(&*triggers, ""), (step.order_only(), " style=dotted")] {
            inputs
                .iter()
                .try_for_each(|input| writeln!(out, "\"f{}\" -> \"s{id}\" [arrowhead=none{style}]", input.index()))?;
        }
    }
    files.iter().try_for_each(|&file| writeln!(out, "\"f{}\" [label=\"{}\"]", file.index(), label(tree.path(file))))?;
    Ok(writeln!(out, "}}")?)
}
