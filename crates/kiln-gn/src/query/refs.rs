//! `gn refs`.

use std::process::ExitCode;

use kiln_base::{ByteSlice, Str, path, strip_bom};
use kiln_gn_model::{Target, TargetId, Walker};
use kiln_gn_syntax::Result;

use super::listing::{Listing, tree};
use super::selection::{Selection, mentions};
use crate::{CommandLine, Output, open};

pub(crate) fn refs(line: &CommandLine, output: &mut Output) -> Result<ExitCode> {
    let listing = Listing::new(line)?;
    let (project, loaded) = open::generated(line, output)?;
    let build = &loaded.build;
    let Selection { targets, configs, files, .. } = Selection::new(&project, build, line, &words(line)?)?;

    let mut users: Vec<TargetId> = files.iter().flat_map(|file| mentions(build, file)).map(|(id, _)| id).collect();
    let uses_config = |target: &Target| {
        target.configs.iter().chain(&target.public_configs).any(|used| configs.contains(&used.config))
    };
    users.extend(build.targets.ids().filter(|&id| uses_config(&build.targets[id])));
    users.retain(|&id| {
        !line.has("default-toolchain") || build.targets[id].label.toolchain == build.layout.default_toolchain
    });
    if targets.is_empty() && users.is_empty() && configs.is_empty() && !line.has("q") {
        output.line("The input matches no targets, configs, or files.");
        return Ok(ExitCode::FAILURE);
    }

    let dependents = build.dependents();
    let direct = targets.iter().flat_map(|&id| &dependents[id]).copied();
    let lines = if line.has("tree") {
        let roots = direct.chain(targets.iter().copied()).chain(users).collect();
        tree(build, build.layout.default_toolchain, roots, line.has("all"), |id| dependents[id].clone())
    } else if line.has("all") {
        let mut all = Vec::new();
        Walker::new(build).walk(direct.chain(users), |id, next| {
            all.push(id);
            next.extend(&dependents[id]);
        });
        listing.lines(build, all)
    } else {
        listing.lines(build, direct.chain(users))
    };
    output.lines((lines.is_empty() && !line.has("q")).then_some("Nothing references this."));
    output.lines(lines);
    Ok(ExitCode::SUCCESS)
}

/// The words of the query, with each `@file` replaced by its lines.
fn words(line: &CommandLine) -> Result<Vec<Str>> {
    let mut words = Vec::new();
    for word in &line.words[1..] {
        match word.strip_prefix(b"@") {
            Some(file) => {
                let text = fs_err::read(path::from_bytes(file))?;
                words.extend(
                    strip_bom(&text).lines().map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).map(Str::from),
                );
            }
            None => words.push(word.clone()),
        }
    }
    Ok(words)
}
