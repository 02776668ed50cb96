//! Running a test's commands as a script for `bash`.

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;

use kiln_base::ByteSlice;

use super::transcript::{heading, section};
use super::{Conclusion, Job, command_line, command_to_paste, words};
use crate::config::variable;
use crate::launch::{Launcher, find_program};
use crate::script::Line;

/// `wrapper` is a command to run the shell under.
pub(crate) fn run(job: &Job, script: &Path, wrapper: &[String], launcher: &Launcher) -> io::Result<Conclusion> {
    let find = |search_path| find_program(OsStr::new("bash"), search_path);
    let bash = find(variable(job.environment, "PATH")).or_else(|| find(None));
    let options = if job.pipefail && bash.is_some() { "set -o pipefail\n" } else { "" };
    // One list, so that a syntax error anywhere fails the test before any of it runs.
    let commands = Vec::from_iter(job.commands.iter().map(traced)).join(" &&\n");
    fs_err::write(script, format!("{options}{commands}\n"))?;

    let shell = bash.unwrap_or_else(|| "/bin/sh".into());
    let arguments: Vec<OsString> = wrapper.iter().map(Into::into).chain([shell.into(), script.into()]).collect();
    let finished = launcher.run(&arguments, job.environment, job.directory, false)?;

    let [stdout, stderr] = [&finished.stdout, &finished.stderr].map(|output| output.to_str_lossy());
    let mut transcript = section("stdout", &stdout) + &section("stderr", &stderr);
    if finished.code != 0 {
        let started = job.commands.iter().rfind(|line| stderr.contains(&format!("# {}\n", heading(line))));
        let place = format!("{}:{}", job.source.display(), started.map_or(1, |line| line.number.max(1)));
        let command = command_to_paste(job.directory, job.environment, &command_line(&arguments));
        transcript += &format!("{place}: note: the script failed here. To run it again:\n{command}\n");
    }
    Ok(Conclusion { code: finished.code, transcript, failure: None, lacks_program: false })
}

fn traced(line: &Line<String>) -> String {
    let mut checks = String::new();
    let Ok(command) = words::replace_readfile::<Infallible>(&line.content, |name| {
        checks += &format!(" && test -e {name}");
        Ok(format!("$(cat {name})"))
    });
    let command = if command.is_empty() { ":" } else { &command };
    let announcement = command_line(&[format!("# {}", heading(line))]);
    format!("{{ set +x; }} 2>/dev/null && echo {announcement} >&2 && set -x && {{ {command}{checks}; }}")
}
