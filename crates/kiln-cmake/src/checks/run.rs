//! `try_run`.

use std::io::Read;
use std::process::{Command, Stdio};

use kiln_base::{Str, cat};
use kiln_cmake_base::Diagnostic;
use kiln_cmake_lang::{CacheKind, Interpreter, Result, Stop, usage};

use super::request::Request;

const UNKNOWN: &str = "PLEASE_FILL_OUT-FAILED_TO_RUN";

#[derive(Default)]
struct Run {
    /// The exit code, or `FAILED_TO_RUN`.
    result: Str,
    /// Holds both streams unless they were asked for apart.
    stdout: Str,
    stderr: Str,
}

pub(crate) fn try_run(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [variable, rest @ ..] = arguments else { return Err(usage("try_run(<run result> <compile result> ...)")) };
    let request = Request::parse(interp, rest, true).map_err(Stop::fatal)?;
    let options = &request.options;
    let is_split = options.has("RUN_OUTPUT_STDOUT_VARIABLE") || options.has("RUN_OUTPUT_STDERR_VARIABLE");
    let outcome = super::compile(interp, &request, "COMPILE_OUTPUT_VARIABLE")?;
    let mut run = Run::default();
    if let Some(program) = outcome.artifact.as_ref().filter(|_| outcome.succeeded) {
        let emulator = interp.list("CMAKE_CROSSCOMPILING_EMULATOR");
        if interp.is_on("CMAKE_CROSSCOMPILING") && emulator.is_empty() {
            run = preset(interp, variable, &request, is_split);
        } else {
            let words: Vec<Str> = emulator.into_iter().chain([program.clone()]).collect();
            run = execute(interp, &words, &request, is_split)
                .unwrap_or_else(|_| Run { result: "FAILED_TO_RUN".into(), ..Run::default() });
            request.store(interp, variable, run.result.clone());
        }
        let streams = [
            ("RUN_OUTPUT_VARIABLE", &run.stdout),
            ("RUN_OUTPUT_STDOUT_VARIABLE", &run.stdout),
            ("RUN_OUTPUT_STDERR_VARIABLE", &run.stderr),
        ];
        for (variable, text) in streams.into_iter().filter_map(|(keyword, text)| Some((options.one(keyword)?, text))) {
            interp.set(variable, text);
        }
    }
    if let Some(variable) = options.one("OUTPUT_VARIABLE") {
        interp.set(variable, cat!(outcome.output, run.stdout));
    }
    Ok(())
}

fn execute(interp: &Interpreter, words: &[Str], request: &Request, is_split: bool) -> std::io::Result<Run> {
    if super::probing::is_scout() {
        return Ok(Run { result: "0".into(), ..Run::default() });
    }
    // The arguments are joined and split again, so one of them may hold several.
    let arguments = kiln_cmake_base::words::split_unix(&kiln_base::join(request.options.many("ARGS"), " "));
    let mut command = Command::new(words[0].as_path());
    command.args(words[1..].iter().chain(&arguments).map(Str::as_path)).stdin(Stdio::null());
    if let Some(directory) = request.options.one("WORKING_DIRECTORY") {
        let directory = interp.binary_path(directory);
        std::fs::create_dir_all(directory.as_path())?;
        command.current_dir(directory.as_path());
    } else {
        command.current_dir(interp.directories[0].binary_dir.as_path());
    }
    let (status, stdout, stderr) = if is_split {
        let output = command.output()?;
        (output.status, output.stdout, output.stderr)
    } else {
        let ((mut reader, writer), mut both) = (std::io::pipe()?, Vec::new());
        let mut child = command.stdout(writer.try_clone()?).stderr(writer).spawn()?;
        drop(command);
        reader.read_to_end(&mut both)?;
        (child.wait()?, both, Vec::new())
    };
    Ok(Run {
        result: status.code().map_or("FAILED_TO_RUN".into(), Str::display),
        stdout: stdout.into(),
        stderr: stderr.into(),
    })
}

/// A program for another machine cannot be run, so the user supplies its results in the cache.
fn preset(interp: &mut Interpreter, variable: &Str, request: &Request, is_split: bool) -> Run {
    let wants_output = request.options.has("RUN_OUTPUT_VARIABLE") || request.options.has("OUTPUT_VARIABLE");
    let outputs: &[&str] = if is_split {
        &["_STDOUT", "_STDERR"]
    } else if wants_output {
        &[""]
    } else {
        &[]
    };
    let names: Vec<Str> =
        [variable.clone()].into_iter().chain(outputs.iter().map(|it| cat!(variable, "__TRYRUN_OUTPUT", it))).collect();
    let missing: Vec<&Str> =
        names.iter().filter(|name| interp.get(*name).is_none_or(|value| *value == UNKNOWN)).collect();
    for name in &missing {
        interp.cache.set(*name, UNKNOWN, CacheKind::String, "What the check would give on the target").advanced =
            Some("1".into());
    }
    if !missing.is_empty() {
        let error =
            Diagnostic::error("try_run() cannot run a program when cross-compiling, and its results are not preset.");
        interp.report(error.hint(format!(
            "set CMAKE_CROSSCOMPILING_EMULATOR, or the cache entries {}",
            kiln_base::join(missing, ", ")
        )));
    }
    let value = |index: usize| names.get(index).map(|name| interp.value(name)).unwrap_or_default();
    Run { result: value(0), stdout: value(1), stderr: value(2) }
}
