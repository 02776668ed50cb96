//! `gn clean` and `gn clean_stale`.

use std::process::ExitCode;

use kiln_gn_eval::Project;
use kiln_gn_syntax::{Result, bail};

use crate::open::{ARGUMENTS_FILE, MANIFEST};
use crate::{CommandLine, Output, generate, open};

pub(crate) fn run(line: &CommandLine, _: &mut Output) -> Result<ExitCode> {
    for word in &line.words {
        let project = open::generated_project(line, word)?;
        let directory = project.build_file("");
        if project.layout.root.starts_with(&directory) {
            bail!("{directory} holds the sources, so it will not be cleaned.");
        }
        let switches = generate::regeneration_switches(directory.as_path())?;
        // This comes first, so that an interrupted cleaning leaves a directory that regenerates.
        generate::write_regenerating_manifest(&project, &switches)?;
        for entry in fs_err::read_dir(directory.as_path())? {
            let entry = entry?;
            if [ARGUMENTS_FILE, MANIFEST, generate::DEPFILE].iter().any(|kept| entry.file_name() == *kept) {
                continue;
            }
            if entry.file_type()?.is_dir() {
                fs_err::remove_dir_all(entry.path())
            } else {
                fs_err::remove_file(entry.path())
            }?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub(crate) fn stale(line: &CommandLine, _: &mut Output) -> Result<ExitCode> {
    line.words
        .iter()
        .try_for_each(|word| remove_stale(&open::generated_project(line, word)?))
        .map(|()| ExitCode::SUCCESS)
}

pub(crate) fn remove_stale(project: &Project) -> Result<()> {
    Ok(kiln_ninja::after_generating(
        project.build_file("").as_path(),
        &kiln_ninja::Tidy { restat: &[], clean_dead: true },
    )?)
}
