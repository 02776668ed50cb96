//! The commands that answer questions about a build.

mod describe;
mod listing;
mod path;
mod print;
mod refs;
mod selection;

use std::process::ExitCode;

pub(crate) use describe::Describer;
use kiln_base::{ByteSlice, Str, path::normalize};
use kiln_gn_model::{MetadataWalk, Walker};
use kiln_gn_syntax::{Result, bail};
use listing::Listing;
pub(crate) use path::path;
pub(crate) use print::desc;
pub(crate) use refs::refs;
pub(crate) use selection::Selection;
use selection::{Mention, mentions};

use crate::{CommandLine, Output, open};

pub(crate) fn ls(line: &CommandLine, output: &mut Output) -> Result<ExitCode> {
    let (project, loaded) = open::generated(line, output)?;
    let everything = ["*".into()];
    let patterns = if line.words.len() > 1 { &line.words[1..] } else { &everything };
    let selection = Selection::new(&project, &loaded.build, line, patterns)?;
    output.lines(Listing::new(line)?.lines(&loaded.build, selection.targets));
    Ok(ExitCode::SUCCESS)
}

pub(crate) fn outputs(line: &CommandLine, output: &mut Output) -> Result<ExitCode> {
    let (project, loaded) = open::generated(line, output)?;
    let build = &loaded.build;
    let Selection { mut targets, files, .. } = Selection::new(&project, build, line, &line.words[1..])?;
    if targets.is_empty() && files.is_empty() {
        bail!("No target or file matches.");
    }
    let mut outputs: Vec<Str> = Vec::new();
    for file in &files {
        let mentions: Vec<_> = mentions(build, file).collect();
        if mentions.is_empty() {
            bail!("No target lists the file {file}.");
        }
        for (id, mention) in mentions {
            match mention {
                Mention::Source(index) => outputs.extend(build.source_outputs(&build.targets[id], index)),
                Mention::Input => targets.extend([id]),
                Mention::Other => {}
            }
        }
    }
    outputs
        .extend(targets.iter().flat_map(|&id| build.visible_outputs(&build.targets[id])).map(|file| normalize(file)));
    output.lines(outputs);
    Ok(ExitCode::SUCCESS)
}

pub(crate) fn meta(line: &CommandLine, output: &mut Output) -> Result<ExitCode> {
    let (project, loaded) = open::generated(line, output)?;
    let build = &loaded.build;
    let starts = Selection::new(&project, build, line, &line.words[1..])?.require_targets(&line.words[1..])?;
    let keys = |name| {
        line.values(name).flat_map(|keys| keys.split_str(",")).map(|key| key.trim_ascii().into()).collect::<Vec<Str>>()
    };
    let rebase = line.value("rebase").map(|directory| build.layout.resolve_directory(&project.current_dir, directory));
    let walk = MetadataWalk { data_keys: keys("data"), walk_keys: keys("walk"), rebase };
    if walk.data_keys.is_empty() {
        bail!("Say which keys to collect, with --data=KEY.");
    }
    let (values, visited) = walk.collect(build, &starts, &mut Walker::new(build))?;
    output.line("Metadata values");
    for value in values {
        output.line("");
        value.write_bare(&mut output.0);
        output.line("");
    }
    output.line("\nExtracted from:");
    output.lines(visited.iter().map(|&id| build.targets[id].label.with_toolchain()));
    for (title, keys) in [("using data", &walk.data_keys), ("and using walk", &walk.walk_keys)]
        .into_iter()
        .filter(|(_, keys)| !keys.is_empty())
    {
        output.line(format!("\n{title} keys:"));
        output.lines(keys);
    }
    Ok(ExitCode::SUCCESS)
}
