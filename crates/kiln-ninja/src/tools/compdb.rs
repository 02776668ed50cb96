//! `-t compdb` and `-t compdb-targets`: compilation databases for editors and Clang's tools.

use anyhow::{Result, ensure};
use kiln_base::{ByteSlice, Id, Str};
use kiln_graph::{Key, Step};

use super::{Call, needed_steps};

pub(super) fn of_rules(call: &mut Call) -> Result<()> {
    let graph = call.scan.tree.graph;
    // Steps that exist only to validate others would give their sources a second entry.
    let (mut is_input, mut is_validation) = (vec![false; graph.files().len()], vec![false; graph.files().len()]);
    for step in graph.steps() {
        step.all_inputs().iter().for_each(|file| is_input[file.index()] = true);
        step.validations().iter().for_each(|file| is_validation[file.index()] = true);
    }
    let only_validates =
        |step: &Step| step.all_outputs().iter().all(|it| is_validation[it.index()] && !is_input[it.index()]);
    let is_asked =
        |step: &Step| call.words.is_empty() || call.words.iter().any(|name| *name == graph.rule_name(step.rule()));
    let steps = graph.steps().filter(|step| is_asked(step) && !only_validates(step)).collect();
    write(call, steps)
}

pub(super) fn of_targets(call: &mut Call) -> Result<()> {
    ensure!(!call.words.is_empty(), "-t compdb-targets needs at least one target");
    let (tree, targets) = (&call.scan.tree, call.scan.targets(&call.words)?);
    for &target in &targets {
        ensure!(tree.producer(target).is_some(), "'{}' is not a target: no step makes it", tree.path(target));
    }
    let steps = needed_steps(tree, &targets).into_iter().filter(|step| !step.is_phony()).collect();
    write(call, steps)
}

fn write(call: &mut Call, steps: Vec<Step>) -> Result<()> {
    let (graph, directory, expands) =
        (call.scan.tree.graph, Str::from(std::env::current_dir()?), call.flag('x').is_some());
    write!(call.out, "[")?;
    for (position, step) in steps.into_iter().filter(|step| !step.all_inputs().is_empty()).enumerate() {
        let command = if expands { with_response_file(step) } else { step.text(Key::Command) };
        let [file, output] = [step.all_inputs(), step.all_outputs()].map(|files| graph.path(files[0]));
        write!(call.out, "{}\n  {{", if position == 0 { "" } else { "," })?;
        for (key, value) in [("directory", &*directory), ("command", &command), ("file", file), ("output", output)] {
            write!(call.out, "{}\n    \"{key}\": ", if key == "directory" { "" } else { "," })?;
            serde_json::to_writer(&mut call.out, &value.to_str_lossy()).map_err(std::io::Error::from)?;
        }
        write!(call.out, "\n  }}")?;
    }
    Ok(writeln!(call.out, "\n]")?)
}

fn with_response_file(step: Step) -> Vec<u8> {
    let (command, name) = (step.text(Key::Command), step.file_name(Key::Rspfile));
    let mentions = ["@", "--option-file=", "-f "].map(|flag| [flag.as_bytes(), &name].concat());
    match mentions.iter().find(|mention| !name.is_empty() && command.contains_str(mention)) {
        Some(mention) => command.replacen(mention, step.text(Key::RspfileContent).replace("\n", " "), 1),
        None => command,
    }
}
