//! `execute_process`.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use kiln_base::{ByteSlice, Str, cat, join, path};
use kiln_cmake_base::environment::Changes;
use kiln_cmake_base::{list, text};
use kiln_cmake_lang::{Interpreter, Keywords, Parsed, Result, abort, bail};
use kiln_os::pipeline::{Pipeline, Sink};

use crate::given;

const KEYWORDS: Keywords = Keywords {
    flags: "OUTPUT_QUIET ERROR_QUIET OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_STRIP_TRAILING_WHITESPACE \
            ECHO_OUTPUT_VARIABLE ECHO_ERROR_VARIABLE",
    single: "WORKING_DIRECTORY TIMEOUT RESULT_VARIABLE RESULTS_VARIABLE OUTPUT_VARIABLE ERROR_VARIABLE INPUT_FILE \
             OUTPUT_FILE ERROR_FILE COMMAND_ECHO ENCODING COMMAND_ERROR_IS_FATAL",
    multi: "COMMAND ENVIRONMENT ENVIRONMENT_MODIFICATION",
};

/// What was asked for standard output, or for standard error.
struct Stream<'a> {
    variable: Option<&'a Str>,
    file: Option<Str>,
    is_quiet: bool,
    is_echoed: bool,
    is_stripped: bool,
}

impl<'a> Stream<'a> {
    fn new(parsed: &Parsed<'a>, name: &str) -> Stream<'a> {
        Stream {
            variable: given(parsed, &format!("{name}_VARIABLE")),
            file: file(parsed, &format!("{name}_FILE")),
            is_quiet: parsed.has(&format!("{name}_QUIET")),
            is_echoed: parsed.has(&format!("ECHO_{name}_VARIABLE")),
            is_stripped: parsed.has(&format!("{name}_STRIP_TRAILING_WHITESPACE")),
        }
    }

    fn sink(&self) -> Sink {
        self.file.as_ref().and_then(|file| File::create(file.as_path()).ok()).map_or(Sink::Capture, Sink::File)
    }

    fn is_shown(&self) -> bool {
        !self.is_quiet && self.file.is_none() && (self.variable.is_none() || self.is_echoed)
    }
}

fn file(parsed: &Parsed, keyword: &str) -> Option<Str> {
    let directory = given(parsed, "WORKING_DIRECTORY").cloned().unwrap_or_default();
    given(parsed, keyword).map(|file| path::join(&directory, file))
}

/// Another way to get the result of a lone command that needs nothing but its output captured. It is told whether the
/// streams are merged, and gives the exit code with what each stream received, or `None` to have the command run.
pub type Shortcut = fn(&mut Interpreter, &Command, bool) -> Option<(i32, [Vec<u8>; 2])>;

pub(crate) fn execute_process(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    execute_process_with(interp, arguments, |_, _, _| None)
}

pub fn execute_process_with(interp: &mut Interpreter, arguments: &[Str], shortcut: Shortcut) -> Result {
    let parsed = KEYWORDS.parse_strictly(arguments)?;
    let commands = commands(&parsed)?;
    let fatal = fatal_failures(interp, &parsed)?;
    let streams = ["OUTPUT", "ERROR"].map(|name| Stream::new(&parsed, name));
    streams.iter().flat_map(|it| &it.file).try_for_each(|file| crate::permissions::check_may_write(interp, file))?;
    let timeout = timeout(&parsed)?;
    if parsed
        .one("ENCODING")
        .is_some_and(|name| !matches!(&name[..], b"NONE" | b"AUTO" | b"ANSI" | b"OEM" | b"UTF-8" | b"UTF8"))
    {
        interp.warn("The ENCODING is unknown, and is ignored.");
    }
    echo(interp, &parsed)?;

    let [output, errors] = &streams;
    let shares_variable = output.variable.is_some() && output.variable == errors.variable;
    let is_alike = shares_variable && streams.iter().all(|it| it.file.is_none() && !it.is_quiet && !it.is_echoed);
    let is_merged = is_alike || (output.file.is_some() && output.file == errors.file);
    let input = file(&parsed, "INPUT_FILE").map(|it| File::open(it.as_path()).or_else(|_| File::open("/dev/null")));
    let (input, errors) = (input.transpose()?, (!is_merged).then(|| errors.sink()));
    let mut captured = [Vec::new(), Vec::new()];
    let mut receive = |index: usize, bytes: &[u8]| {
        if streams[index].is_shown() {
            show(index == 1, bytes);
        }
        if streams[index].variable.is_some() && !streams[index].is_quiet {
            captured[if shares_variable { 0 } else { index }].extend_from_slice(bytes);
        }
    };
    let is_plain = input.is_none() && timeout.is_none() && streams.iter().all(|it| it.file.is_none());
    let outcomes = match &commands[..] {
        [only] if is_plain && let Some((code, texts)) = shortcut(interp, only, is_merged) => {
            texts.iter().enumerate().for_each(|(index, text)| receive(index, text));
            Some(vec![Ok(ExitStatus::from_raw(code << 8))])
        }
        _ => Pipeline { commands, input, output: output.sink(), errors, timeout }.run(receive)?,
    };

    for (stream, bytes) in streams.iter().zip(captured).take(if shares_variable { 1 } else { 2 }) {
        if let Some(variable) = stream.variable {
            let mut bytes = bytes.replace("\r\n", "\n");
            bytes.retain(|&byte| byte != 0);
            bytes.truncate(if stream.is_stripped { text::strip_end(&bytes).len() } else { bytes.len() });
            interp.set(variable, bytes);
        }
    }
    let results: Vec<Str> = match outcomes {
        Some(outcomes) => outcomes.iter().map(describe_status).collect(),
        None => vec!["Process terminated due to timeout".into()],
    };
    conclude(interp, &parsed, &results, &fatal)
}

fn commands(parsed: &Parsed) -> Result<Vec<Command>> {
    let mut changes = Changes::default();
    parsed.groups("ENVIRONMENT").flatten().for_each(|entry| changes.assign(entry));
    parsed.groups("ENVIRONMENT_MODIFICATION").flatten().try_for_each(|entry| changes.modify(entry))?;
    let command = |words: &[Str]| {
        let [program, arguments @ ..] = words else { bail!("COMMAND must be followed by a program.") };
        let mut command = Command::new(program.as_path());
        changes.apply(command.args(arguments.iter().map(Str::as_path)));
        if let Some(directory) = given(parsed, "WORKING_DIRECTORY") {
            command.current_dir(directory.as_path());
        }
        Ok(command)
    };
    if !parsed.has("COMMAND") {
        bail!("execute_process() needs a COMMAND.");
    }
    parsed.groups("COMMAND").map(command).collect()
}

fn timeout(parsed: &Parsed) -> Result<Option<Duration>> {
    let Some(word) = given(parsed, "TIMEOUT") else { return Ok(None) };
    let Some(seconds) = text::strip(word).parse() else { bail!("The TIMEOUT \"{word}\" is not a number of seconds.") };
    Ok(Duration::try_from_secs_f64(seconds).ok().filter(|timeout| !timeout.is_zero()))
}

fn show(is_error: bool, bytes: &[u8]) {
    // A closed pipe must not stop a configure half-way.
    let _ =
        if is_error { io::stderr().write_all(bytes) } else { io::stdout().write_all(bytes).and(io::stdout().flush()) };
}

fn echo(interp: &Interpreter, parsed: &Parsed) -> Result {
    let place = given(parsed, "COMMAND_ECHO").cloned();
    let is_error = match place.unwrap_or_else(|| interp.value("CMAKE_EXECUTE_PROCESS_COMMAND_ECHO")).as_bytes() {
        b"" | b"NONE" => return Ok(()),
        b"STDOUT" => false,
        b"STDERR" => true,
        other => bail!("Commands are echoed to STDOUT, STDERR or NONE, not to \"{}\".", other.as_bstr()),
    };
    parsed.groups("COMMAND").for_each(|words| show(is_error, &cat!("'", join(words, "' '"), "'\n")));
    Ok(())
}

/// Which failures end the run: `ANY`, `LAST` or `NONE`.
fn fatal_failures(interp: &Interpreter, parsed: &Parsed) -> Result<Str> {
    let has_result = given(parsed, "RESULT_VARIABLE").or(given(parsed, "RESULTS_VARIABLE")).is_some();
    let default = || interp.get("CMAKE_EXECUTE_PROCESS_COMMAND_ERROR_IS_FATAL").filter(|_| !has_result);
    match given(parsed, "COMMAND_ERROR_IS_FATAL").or_else(default).cloned().unwrap_or_default() {
        which if matches!(&which[..], b"" | b"ANY" | b"LAST" | b"NONE") => Ok(which),
        other => bail!("COMMAND_ERROR_IS_FATAL is ANY, LAST or NONE, not \"{other}\"."),
    }
}

fn conclude(interp: &mut Interpreter, parsed: &Parsed, results: &[Str], fatal: &Str) -> Result {
    if let Some(variable) = given(parsed, "RESULT_VARIABLE") {
        interp.set(variable, &results[results.len() - 1]);
    }
    if let Some(variable) = given(parsed, "RESULTS_VARIABLE") {
        interp.set(variable, list::join_slice(results));
    }
    let judged = match fatal.as_bytes() {
        b"ANY" => results.len(),
        b"LAST" => 1,
        _ => 0,
    };
    let mut outcomes = parsed.groups("COMMAND").rev().zip(results.iter().rev()).take(judged);
    if let Some((words, result)) = outcomes.find(|(_, result)| **result != "0") {
        abort!("This command failed ({result}):\n  {}", kiln_base::shell::command_line(words).as_bstr());
    }
    Ok(())
}

/// An exit code, or the words by which scripts know a signal or a failure to start.
pub fn describe_status(outcome: &io::Result<ExitStatus>) -> Str {
    #[rustfmt::skip]
    const SIGNALS: [&str; 15] = [
        "SIGHUP", "User interrupt", "SIGQUIT", "Illegal instruction", "SIGTRAP", "Subprocess aborted", "Bus error",
        "Floating-point exception", "Subprocess killed", "SIGUSR1", "Segmentation fault", "SIGUSR2", "SIGPIPE",
        "SIGALRM", "Subprocess terminated",
    ];
    match outcome.as_ref().map(|status| (status.code(), status.signal().unwrap_or(0))) {
        Ok((Some(code), _)) => crate::number(code),
        Ok((None, signal @ 1..=15)) => SIGNALS[signal as usize - 1].into(),
        Ok((None, signal)) => format!("Signal {signal}").into(),
        Err(error) => error.to_string().split(" (os error").next().unwrap_or_default().to_lowercase().into(),
    }
}
