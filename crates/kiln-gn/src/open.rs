//! Opens a build directory: finds its project and arguments, and loads the build.

use std::path::Path;

use kiln_base::{Str, cat};
use kiln_gn_eval::{Loaded, Options, Project};
use kiln_gn_syntax::{Result, Source, bail};

use crate::{CommandLine, Output, generate};

pub(crate) const ARGUMENTS_FILE: &str = "args.gn";
pub(crate) const MANIFEST: &str = "build.ninja";

pub(crate) fn project(line: &CommandLine, build_dir: &Str) -> Result<Project> {
    let path = |name| line.value(name).map(|path| path.as_path().to_owned());
    let options = Options {
        root: path("root"),
        dotfile: path("dotfile"),
        root_target: line.value("root-target").cloned(),
        root_patterns: line.values("root-pattern").cloned().collect(),
        script_executable: line.value("script-executable").cloned(),
    };
    Project::open(&options, build_dir)
}

/// The project of a directory that has been generated before.
pub(crate) fn generated_project(line: &CommandLine, build_dir: &Str) -> Result<Project> {
    let project = project(line, build_dir)?;
    if !project.build_file(MANIFEST).as_path().is_file() {
        bail!(
            "{} is no build directory: it has no {MANIFEST}. `gn gen {build_dir}` makes one.",
            project.build_file("")
        );
    }
    Ok(project)
}

/// The code that sets the build arguments: from the command line, or else from the build directory.
pub(crate) fn arguments(project: &Project, line: &CommandLine) -> Result<&'static Source> {
    if let Some(code) = line.value("args") {
        return Ok(Source::new("--args", "", code.to_vec()));
    }
    let path = project.build_file(ARGUMENTS_FILE);
    let text = if path.as_path().exists() { fs_err::read(path.as_path())? } else { Vec::new() };
    Ok(Source::new(cat!(project.layout.build_dir, ARGUMENTS_FILE), path, text))
}

/// The build lives until the process ends, since freeing it would only take time.
pub(crate) fn load(project: &Project, line: &CommandLine, output: &mut Output) -> Result<&'static Loaded> {
    let loaded: &Loaded = Box::leak(Box::new(project.load(arguments(project, line)?)?));
    match loaded.undeclared_arguments.first() {
        Some(error) if line.has("fail-on-unused-args") => return Err(error.clone()),
        _ => output.lines(loaded.undeclared_arguments.iter().map(|warning| warning.render("WARNING"))),
    }
    Ok(loaded)
}

/// Loads the build that the command's first word names.
pub(crate) fn generated(line: &CommandLine, output: &mut Output) -> Result<(Project, &'static Loaded)> {
    let project = generated_project(line, &line.words[0])?;
    let loaded = load(&project, line, output)?;
    Ok((project, loaded))
}

/// Evaluates the project of a build directory afresh, with the root and dotfile that it would regenerate with.
/// Call it [`on_large_stacks`](crate::on_large_stacks).
pub fn load_directory(directory: &Path) -> Result<&'static kiln_gn_model::Build> {
    let directory = fs_err::canonicalize(directory)?;
    let mut line = generate::regeneration_switches(&directory)?;
    for (_, path) in line.switches.iter_mut().filter(|(name, _)| name == "root" || name == "dotfile") {
        *path = directory.join(path.as_path()).into();
    }
    Ok(&load(&project(&line, &directory.into())?, &line, &mut Output::default())?.build)
}
