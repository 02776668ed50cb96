//! `cmake --workflow`. Each step is a process of its own, since a preset changes the environment.

use std::process::{Command, ExitCode};

use kiln_base::Str;
use kiln_cmake_lang::Result;
use kiln_presets::Kind;

pub(crate) fn run(arguments: &[Str]) -> Result<ExitCode> {
    let steps = kiln_presets::workflow(arguments)?;
    for (number, (kind, words)) in (1..).zip(&steps) {
        let (gap, count, name) = (if number > 1 { "\n" } else { "" }, steps.len(), &words[1]);
        crate::print(format!(
            "{gap}Executing workflow step {number} of {count}: {} preset \"{name}\"\n\n",
            kind.name()
        ))?;
        let tool: &[&str] = match kind {
            Kind::Configure => &["cmake"],
            Kind::Build => &["cmake", "--build"],
            Kind::Test => &["ctest"],
            Kind::Package => &["cpack"],
            Kind::Workflow => &["cmake", "--workflow"],
        };
        let status = Command::new(std::env::current_exe()?).args(tool).args(words.iter().map(Str::as_path)).status()?;
        if !status.success() {
            return Ok(status.code().map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)));
        }
    }
    Ok(ExitCode::SUCCESS)
}
