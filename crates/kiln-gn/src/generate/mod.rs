//! `gn gen`.

mod action;
mod aliases;
mod binary;
mod compile_commands;
mod flags;
mod manifest;
mod project_json;
mod regeneration;
mod rules;
mod side_files;
mod steps;
mod verify;

use std::process::ExitCode;
use std::time::Instant;

use kiln_base::Str;
use kiln_gn_eval::Project;
use kiln_gn_model::{Build, TargetId, Walker};
use kiln_gn_syntax::{Result, bail};
use kiln_os::atomic;
pub(crate) use regeneration::{DEPFILE, regeneration_switches, write_regenerating_manifest};

use crate::open::ARGUMENTS_FILE;
use crate::{CommandLine, Output, arguments, check, clean, open};

pub(crate) fn run(line: &CommandLine, output: &mut Output) -> Result<ExitCode> {
    let start = Instant::now();
    if let Some(ide) = line.value("ide").filter(|ide| *ide != "json") {
        bail!("kiln does not support --ide={ide}; only --ide=json.");
    }
    let project = open::project(line, &line.words[0])?;
    let is_new = is_unused(&project);
    let loaded = open::load(&project, line, output)?;
    let build = &loaded.build;
    let makers = verify::outputs(build)?;
    verify::generated_inputs(build, &makers, &loaded.written)?;
    let side_files = side_files::collect(&project, build, line)?;

    manifest::write(&project, build, &makers, line)?;
    save_arguments(&project, line)?;
    if is_new {
        atomic::write(project.build_file(".gitignore").as_path(), b"# Created by GN\n*\n")?;
    }
    side_files::write(&side_files)?;
    compile_commands::write(&project, build, line)?;
    let mut inputs: Vec<Str> = loaded.inputs.iter().cloned().chain([project.build_file(ARGUMENTS_FILE)]).collect();
    if line.has("ide") {
        project_json::write(&project, build, &inputs, line)?;
    }
    if line.has("check") && !check::check(&project, build, &check::chosen_by_dotfile(&project, build), line, output) {
        return Ok(ExitCode::FAILURE);
    }
    inputs.extend(side_files.into_iter().map(|(path, _)| path));
    regeneration::finish(&project, &inputs)?;
    if line.has("clean-stale") {
        clean::remove_stale(&project)?;
    }
    if !line.has("q") {
        let (targets, files) = (build.targets.len(), loaded.build_file_count);
        output.line(format!("Done. Made {targets} targets from {files} files in {}ms", start.elapsed().as_millis()));
    }
    Ok(ExitCode::SUCCESS)
}

/// Whether the build directory holds nothing yet that version control might be meant to see.
fn is_unused(project: &Project) -> bool {
    let entries = std::fs::read_dir(project.build_file("").as_path());
    entries.into_iter().flatten().flatten().all(|entry| entry.file_name() == ARGUMENTS_FILE)
}

/// Runs only once the arguments have proved good, so that a failed run leaves the directory as it was.
fn save_arguments(project: &Project, line: &CommandLine) -> Result<()> {
    let path = project.build_file(ARGUMENTS_FILE);
    if line.has("args") {
        atomic::write_if_changed(path.as_path(), &kiln_gn_syntax::format(open::arguments(project, line)?)?)?;
    } else if !path.as_path().exists() {
        atomic::write(path.as_path(), arguments::EMPTY)?;
    }
    Ok(())
}

/// The targets for which `is_wanted` holds and all that they depend on, in order.
fn with_dependencies(build: &Build, is_wanted: impl Fn(&kiln_gn_model::Label) -> bool) -> Vec<TargetId> {
    let mut found = Vec::new();
    Walker::new(build).walk(build.targets.ids().filter(|&id| is_wanted(&build.targets[id].label)), |id, next| {
        found.push(id);
        next.extend(build.targets[id].deps.iter().map(|dependency| dependency.target));
    });
    found.sort();
    found
}
