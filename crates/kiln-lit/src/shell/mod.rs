//! lit's internal shell, and its use of an external one.
//!
//! The internal shell is not POSIX. Where lit's differs in a way that can change a verdict, so does this one.

mod builtins;
mod cat;
mod diff;
mod echo;
pub(crate) mod external;
mod pipeline;
mod stage;
mod syntax;
mod tools;
mod transcript;
mod words;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use kiln_os::limits::Limits;
use syntax::{Sequence, When};
use transcript::Transcript;
pub(crate) use transcript::{command_line, command_to_paste};

use crate::config::Environment;
use crate::launch::{Finished, Launcher};
use crate::script::{Fault, Line};

/// The status of a script that the shell itself could not carry out.
const NOT_RUNNABLE: i32 = 127;

/// A test's commands and what they start with.
pub(crate) struct Job<'a> {
    pub commands: &'a [Line<String>],
    pub source: &'a Path,
    pub directory: &'a Path,
    pub environment: &'a Environment,
    pub pipefail: bool,
    /// Whether kiln's tools stand in for any of the same name.
    pub builtin_tools: bool,
}

pub(crate) struct Conclusion {
    pub code: i32,
    pub transcript: String,
    /// The arguments of the last command that failed, and what it did.
    pub failure: Option<(Vec<OsString>, Finished)>,
    /// Whether it ended for want of a program that no earlier command was to make.
    pub lacks_program: bool,
}

/// What ends a script at once, whatever `||` follows.
enum Abort {
    /// The test fails.
    Refused(String),
    NotFound(OsString),
    /// The test has no verdict.
    Unresolved(String),
}

impl From<io::Error> for Abort {
    fn from(error: io::Error) -> Abort {
        Abort::Unresolved(error.to_string())
    }
}

struct Shell<'a> {
    job: &'a Job<'a>,
    launcher: &'a Launcher<'a>,
    directory: PathBuf,
    pushed_directories: Vec<PathBuf>,
    environment: Environment,
    limits: Limits,
    transcript: Transcript,
}

pub(crate) fn run(job: &Job, launcher: &Launcher) -> Result<Conclusion, Fault> {
    let fault = |line: &Line<String>, problem| line.with(format!("{problem}\n{}", line.content));
    let parse = |line: &Line<String>| syntax::parse(&line.content).map_err(|problem| fault(line, problem));
    let sequences = job.commands.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
    let mut shell = Shell {
        job,
        launcher,
        directory: job.directory.into(),
        pushed_directories: Vec::new(),
        environment: job.environment.clone(),
        limits: Limits::default(),
        transcript: Transcript::default(),
    };
    let (mut code, mut lacks_program) = (0, false);
    for (line, sequence) in job.commands.iter().zip(&sequences) {
        let (directory, environment) = (shell.directory.clone(), shell.environment.clone());
        shell.transcript.start_line(line);
        code = match shell.run_sequence(sequence) {
            Ok(code) => code,
            Err(Abort::Unresolved(problem)) => return Err(fault(line, problem)),
            Err(Abort::Refused(problem)) => shell.refuse(&problem),
            Err(Abort::NotFound(name)) => {
                let is_own = name.as_encoded_bytes().starts_with(b".") || Path::new(&name).starts_with(job.directory);
                lacks_program = !is_own;
                shell.refuse(&format!("'{}': command not found", name.display()))
            }
        };
        if code != 0 {
            shell.transcript.explain(job.source, line, &command_to_paste(&directory, &environment, &line.content));
            break;
        }
    }
    let (transcript, failure) = shell.transcript.finish();
    Ok(Conclusion { code, transcript, failure, lacks_program })
}

impl Shell<'_> {
    fn run_sequence(&mut self, sequence: &Sequence) -> Result<i32, Abort> {
        let mut code = 0;
        for (when, pipeline) in sequence {
            if self.launcher.watch.ending().is_some() {
                return Ok(if code == 0 { NOT_RUNNABLE } else { code });
            }
            if *when == When::Always || (*when == When::AfterSuccess) == (code == 0) {
                code = pipeline::run(self, pipeline)?;
            }
        }
        Ok(code)
    }

    fn refuse(&mut self, problem: &str) -> i32 {
        self.transcript.remark(&format!("error: {problem}"));
        NOT_RUNNABLE
    }
}
