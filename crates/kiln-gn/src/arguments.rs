//! `gn args`: lists the build arguments, or opens them in an editor.

use std::process::{Command, ExitCode};

use kiln_base::{ByteSlice, Str, cat};
use kiln_gn_eval::{Argument, Project};
use kiln_gn_model::Value;
use kiln_gn_syntax::{Error, Result, bail};

use crate::json::{self, Json, Object};
use crate::open::ARGUMENTS_FILE;
use crate::{CommandLine, Output, generate, open};

pub(crate) fn run(line: &CommandLine, output: &mut Output) -> Result<ExitCode> {
    let Some(wanted) = line.value("list") else { return edit(line, output) };
    let (_, loaded) = open::generated(line, output)?;
    let mut arguments: Vec<&Argument> =
        loaded.arguments.iter().filter(|argument| wanted.is_empty() || argument.name == *wanted).collect();
    if arguments.is_empty() {
        let error = Error::new(format!("This build has no argument named {wanted}."));
        return Err(error.suggest(wanted, loaded.arguments.iter().map(|argument| &argument.name)));
    }
    arguments.retain(|argument| argument.overridden.is_some() || !line.has("overrides-only"));
    let is_short = line.has("short");
    if line.has("json") {
        output.line(json::render(&arguments.iter().map(|argument| as_json(argument, is_short)).collect()));
    } else if is_short {
        let current = |argument: &Argument| argument.overridden.as_ref().unwrap_or(&argument.default).literal();
        output.lines(arguments.iter().map(|argument| cat!(argument.name, " = ", current(argument))));
    } else {
        arguments.iter().for_each(|argument| describe(argument, output));
    }
    Ok(ExitCode::SUCCESS)
}

/// The comment lines just above a value, without their `#`.
fn comment(value: &Value) -> Vec<&'static [u8]> {
    let before = &value.origin.source.text[..value.origin.start()];
    let above = before.rfind_byte(b'\n').unwrap_or(0);
    let lines = before[..above].rsplit_str("\n").map_while(|line| line.trim_ascii().strip_prefix(b"#"));
    let mut lines: Vec<_> = lines.map(|line| line.strip_prefix(b" ").unwrap_or(line)).collect();
    lines.reverse();
    lines
}

/// The file that wrote a value; none for the command line.
fn file(value: &Value) -> &Str {
    static NONE: Str = Str::EMPTY;
    let source = value.origin.source;
    if source.path.is_empty() { &NONE } else { &source.name }
}

fn describe(argument: &Argument, output: &mut Output) {
    output.line(&argument.name);
    let mut show = |title: &str, value: &Value| {
        output.line(cat!("    ", title, " = ", value.literal()));
        if value.origin.is_built_in() {
            return output.line(format!("      (Internally set; try `gn help {}`.)", argument.name));
        }
        output.line(format!("      From {}:{}", file(value), value.origin.line()));
        let comment = comment(value);
        output.lines((!comment.is_empty()).then_some(""));
        output.lines(comment.iter().map(|line| cat!("    ", line)));
    };
    if let Some(value) = &argument.overridden {
        show("Current value", value);
        show("Overridden from the default", &argument.default);
    } else {
        show("Current value (from the default)", &argument.default);
    }
    output.line("");
}

fn as_json(argument: &Argument, is_short: bool) -> Json {
    let describe = |value: &Value| {
        let mut object = Object::from_iter([("value".into(), json::text(value.literal()))]);
        if !is_short && !value.origin.is_built_in() {
            object.extend([("file".into(), json::text(file(value))), ("line".into(), value.origin.line().into())]);
        }
        Json::Object(object)
    };
    let mut object = Object::from_iter([
        ("name".into(), json::text(&argument.name)),
        ("default".into(), describe(&argument.default)),
    ]);
    object.extend(argument.overridden.as_ref().map(|value| ("current".into(), describe(value))));
    let comment: Vec<u8> = comment(&argument.default).iter().flat_map(|line| [line, &b"\n"[..]].concat()).collect();
    object.extend((!is_short && !comment.is_empty()).then(|| ("comment".into(), json::text(comment))));
    Json::Object(object)
}

pub(crate) const EMPTY: &[u8] = b"# Build arguments go here; `gn args OUT --list` shows what can be set.\n";

/// What the editor is given when there is no `args.gn` yet.
fn template(project: &Project) -> Result<Vec<u8>> {
    match &project.arg_file_template {
        Some(file) => Ok(fs_err::read(project.layout.system(file).as_path())?),
        None => Ok(EMPTY.into()),
    }
}

fn edit(line: &CommandLine, output: &mut Output) -> Result<ExitCode> {
    let project = open::project(line, &line.words[0])?;
    let path = project.build_file(ARGUMENTS_FILE);
    if !path.as_path().exists() {
        kiln_os::atomic::write(path.as_path(), &template(&project)?)?;
    }
    let mut editors = ["GN_EDITOR", "VISUAL", "EDITOR"].into_iter().filter_map(std::env::var_os);
    let editor = Str::from(editors.find(|editor| !editor.is_empty()).unwrap_or_else(|| "vi".into()));
    // An editor's setting may hold arguments, so the shell reads it.
    let script = cat!(editor, " \"$1\"");
    let status = Command::new("sh").arg("-c").args([script.as_path(), "sh".as_ref(), path.as_path()]).status()?;
    if !status.success() {
        bail!("The editor, {editor}, ended with {status}; the build was not regenerated.");
    }
    generate::run(line, output)
}
