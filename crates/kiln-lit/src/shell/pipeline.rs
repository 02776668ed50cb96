//! Running one pipeline.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, PipeReader, Read, Seek};
use std::os::fd::{AsFd, OwnedFd};
use std::path::PathBuf;
use std::thread::{Scope, ScopedJoinHandle};

use super::stage::{self, Errors, Negation, Unwrapped};
use super::syntax::{Command, Word};
use super::tools::{self, Tool};
use super::{Abort, Shell, builtins, words};
use crate::config::variable;
use crate::launch::{self, Finished, Program, find_program};

pub(super) fn run(shell: &mut Shell, commands: &[Command]) -> Result<i32, Abort> {
    let all_words = commands.iter().map(|command| words::with_files_read(&command.words, &shell.directory));
    let all_words = all_words.collect::<Result<Vec<_>, _>>()?;
    let environment = shell.environment.clone();
    let mut stages = Vec::new();
    for (command, words) in commands.iter().zip(&all_words) {
        let unwrapped = stage::unwrap(words, &environment)?;
        if let Some(mut finished) = builtins::run(shell, command, &unwrapped, commands.len() > 1)? {
            if !unwrapped.words.is_empty() {
                finished.code = unwrapped.negation.apply(finished.code);
            }
            return Ok(shell.transcript.record(words.iter().map(|word| (&word.text).into()).collect(), finished, &[]));
        }
        stages.push(Stage::new(shell, command, words, unwrapped)?);
    }
    let results = std::thread::scope(|scope| start_and_wait(shell, &stages, scope))?;
    let mut code = 0;
    for (stage, (mut finished, written)) in stages.into_iter().zip(results) {
        finished.code = stage.negation.apply(finished.code);
        if finished.code != 0 || !shell.job.pipefail {
            code = finished.code;
        }
        shell.transcript.record(stage.shown, finished, &written);
    }
    Ok(code)
}

struct Stage<'a> {
    command: &'a Command,
    /// With the prefixes.
    shown: Vec<OsString>,
    arguments: Vec<OsString>,
    environment: Cow<'a, [(OsString, OsString)]>,
    negation: Negation,
    runs: Runs,
}

enum Runs {
    Program(PathBuf),
    Tool(Tool),
}

impl<'a> Stage<'a> {
    fn new(shell: &Shell, command: &'a Command, words: &[Word], unwrapped: Unwrapped<'a>) -> Result<Stage<'a>, Abort> {
        let Unwrapped { environment, mut negation, .. } = unwrapped;
        let mut arguments = words::expand(unwrapped.words, &shell.directory);
        let prefixes = words[..words.len() - unwrapped.words.len()].iter().map(|word| OsString::from(&word.text));
        let shown = prefixes.chain(arguments.iter().cloned()).collect();
        if negation.needs_program() {
            let words = negation.words.drain(..).map(|word| OsString::from(if word == "!" { "not" } else { word }));
            arguments.splice(..0, words);
        }
        let name = &arguments[0];
        let runs = match tools::of_the_shell(name) {
            Some(tool) => Runs::Tool(tool),
            None => {
                let here = name.as_encoded_bytes().starts_with(b".").then(|| shell.directory.join(name));
                let search_path = variable(&environment, "PATH").or(variable(&shell.environment, "PATH"));
                let program = here.filter(|path| path.is_file()).or_else(|| find_program(name, search_path));
                let program = program.ok_or_else(|| Abort::NotFound(name.clone()))?;
                let tool = tools::in_place_of(&program, &arguments, shell.job.builtin_tools);
                tool.filter(|_| shell.limits.is_empty()).map_or(Runs::Program(program), Runs::Tool)
            }
        };
        Ok(Stage { command, shown, arguments, environment, negation, runs })
    }
}

enum Running<'scope> {
    Process(u32),
    Thread(ScopedJoinHandle<'scope, u8>),
}

struct Started<'scope> {
    running: Running<'scope>,
    /// As in lit, this stays open, so that no command dies because the next has stopped reading.
    output: PipeReader,
    errors: Capture,
    written: Vec<PathBuf>,
}

enum Capture {
    None,
    Pipe(PipeReader),
    /// For all but the last command, which must not block on errors that nobody is reading yet.
    File(File),
}

/// What a command did, and the files that it wrote to.
type Ended = (Finished, Vec<PathBuf>);

fn start_and_wait<'a>(shell: &'a Shell, stages: &'a [Stage], scope: &'a Scope<'a, '_>) -> Result<Vec<Ended>, Abort> {
    let (mut started, mut piped) = (Vec::new(), None);
    let all_started = stages.iter().enumerate().try_for_each(|(index, stage)| {
        start(shell, stage, &mut piped, index + 1 == stages.len(), scope).map(|one| started.push(one))
    });
    if all_started.is_err() {
        shell.launcher.watch.kill();
    }
    // From the last, since each may be waiting for the next to read.
    let results: Vec<_> = started.into_iter().rev().map(|started| wait(shell, started)).collect();
    all_started?;
    Ok(results.into_iter().rev().collect::<io::Result<_>>()?)
}

/// Takes what the command before writes from `piped`, and leaves this one's there.
fn start<'a>(
    shell: &'a Shell,
    stage: &'a Stage,
    piped: &mut Option<PipeReader>,
    is_last: bool,
    scope: &'a Scope<'a, '_>,
) -> Result<Started<'a>, Abort> {
    let streams = stage::open_streams(&stage.command.redirects, &shell.directory)?;
    let stdin: OwnedFd = match (streams.input, piped.take()) {
        (Some(file), _) => file.into(),
        (None, Some(pipe)) => pipe.into(),
        (None, None) => io::pipe()?.0.into(),
    };
    let (output, writer) = io::pipe()?;
    let (errors, stderr): (_, OwnedFd) = match streams.errors {
        Errors::File(file) => (Capture::None, file.into()),
        Errors::Piped => (Capture::None, writer.try_clone()?.into()),
        Errors::Captured if is_last => io::pipe().map(|(reader, writer)| (Capture::Pipe(reader), writer.into()))?,
        Errors::Captured => {
            let file = kiln_os::capture::memory_file()?;
            (Capture::File(file.try_clone()?), file.into())
        }
    };
    let stdout = streams.output.map_or(writer.into(), OwnedFd::from);
    *piped = (!is_last).then(|| output.try_clone()).transpose()?;
    let (arguments, environment, directory) = (&stage.arguments, &*stage.environment, shell.directory.as_path());
    let running = match stage.runs {
        Runs::Program(ref path) => {
            let program = Program { path, arguments, environment, directory, limits: &shell.limits };
            let child = shell.launcher.start(&program, [stdin.as_fd(), stdout.as_fd(), stderr.as_fd()]);
            Running::Process(child.map_err(|error| Abort::Refused(launch::cannot_start(path, &error).to_string()))?)
        }
        Runs::Tool(tool) => {
            let run = move || tools::run(tool, arguments, environment, directory, [stdin, stdout, stderr]);
            Running::Thread(std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, run)?)
        }
    };
    Ok(Started { running, output, errors, written: streams.written })
}

fn wait(shell: &Shell, started: Started) -> io::Result<Ended> {
    let (error_pipe, error_file) = match started.errors {
        Capture::None => (None, None),
        Capture::Pipe(pipe) => (Some(pipe), None),
        Capture::File(file) => (None, Some(file)),
    };
    let outputs = shell.launcher.drain([Some(started.output), error_pipe]);
    let code = match started.running {
        Running::Process(child) => shell.launcher.wait(child)?,
        Running::Thread(thread) => thread.join().map_err(|_| io::Error::other("a built-in tool crashed"))?.into(),
    };
    let [stdout, mut stderr] = outputs?;
    if let Some(mut file) = error_file {
        file.rewind()?;
        file.take(launch::MOST_OUTPUT as u64).read_to_end(&mut stderr)?;
    }
    Ok((Finished { code, stdout, stderr }, started.written))
}
