//! `gn format`.

use std::io::Read;
use std::path::PathBuf;
use std::process::ExitCode;

use kiln_base::Str;
use kiln_gn_syntax::{Result, Source, bail, format};
use rayon::prelude::*;

use crate::{CommandLine, Output, open};

pub(crate) fn run(line: &CommandLine, output: &mut Output) -> Result<ExitCode> {
    if line.has("stdin") != line.words.is_empty() {
        bail!("Name the files to format, or else say --stdin.");
    }
    if line.has("stdin") {
        let mut text = Vec::new();
        std::io::stdin().read_to_end(&mut text)?;
        output.0 = format(Source::new("stdin", "", text))?;
        return Ok(ExitCode::SUCCESS);
    }
    let results: Vec<Result<bool>> = line.words.par_iter().map(|name| format_file(line, name)).collect();
    let (mut failed, mut changed) = (false, false);
    for (name, result) in line.words.iter().zip(results) {
        match &result {
            Ok(true) if line.has("dry-run") => output.line(name),
            Ok(true) if !line.has("q") => {
                output.line(format!("Wrote formatted to '{}'.", std::path::absolute(locate(line, name)?)?.display()))
            }
            Ok(_) => {}
            Err(error) => output.line(error.to_string()),
        }
        failed |= result.is_err();
        changed |= matches!(result, Ok(true));
    }
    Ok(ExitCode::from(if failed { 1 } else { 2 * u8::from(changed && line.has("dry-run")) }))
}

/// Only a name that starts with `//` needs a project.
fn locate(line: &CommandLine, name: &Str) -> Result<PathBuf> {
    let path =
        if name.starts_with(b"//") { open::project(line, &"//".into())?.layout.system(name) } else { name.clone() };
    Ok(path.as_path().into())
}

/// Says whether the file was not in the standard layout.
fn format_file(line: &CommandLine, name: &Str) -> Result<bool> {
    let path = locate(line, name)?;
    let before = fs_err::read(&path)?;
    let after = format(Source::new(name, "", before.clone()))?;
    if after != before && !line.has("dry-run") {
        kiln_os::atomic::rewrite(&path, &after)?;
    }
    Ok(after != before)
}
