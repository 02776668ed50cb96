//! The table of commands, which also checks their command lines and explains them.

use std::ops::RangeInclusive;
use std::process::ExitCode;

use kiln_base::{ByteSlice, Str};
use kiln_gn_eval::{Function, GN_VERSION};
use kiln_gn_syntax::{Error, Result, bail};

use crate::{CommandLine, Output, arguments, check, clean, format, generate, query};

/// How it is spelt, and what it does.
type Switch = (&'static str, &'static str);

struct Command {
    name: &'static str,
    operands: &'static str,
    operand_count: RangeInclusive<usize>,
    about: &'static str,
    switches: &'static [&'static [Switch]],
    run: fn(&CommandLine, &mut Output) -> Result<ExitCode>,
}

const MANY: usize = usize::MAX;

const COMMON: &[Switch] = &[
    ("--args=CODE", "Set build arguments; gen saves them in OUT/args.gn"),
    ("--root=DIR", "The source root, instead of the nearest directory with a .gn file"),
    ("--dotfile=FILE", "Read this instead of the root's .gn file"),
    ("--root-target=LABEL", "Start with this target's build file instead of //BUILD.gn"),
    ("--root-pattern=PATTERN", "Keep only matching targets and what they need; may be repeated"),
    ("--script-executable=PROGRAM", "The interpreter of scripts"),
    ("--fail-on-unused-args", "Fail when an argument is set but never declared"),
    ("--threads=N", "How many threads to use"),
    ("-q", "Print nothing on success"),
];

/// These change how GN does its work or colours its output, and nothing in the result.
const WITHOUT_EFFECT: [&str; 5] = ["color", "nocolor", "ninja-executable", "regeneration", "v"];

const LISTING: &[Switch] = &[
    ("--as=label|buildfile|output", "What to print for each target"),
    ("--type=TYPE", "Only targets of this type"),
    ("--testonly=true|false", "Only targets with this setting"),
    DEFAULT_TOOLCHAIN,
];
const DEFAULT_TOOLCHAIN: Switch = ("--default-toolchain", "Let patterns match in the default toolchain alone");
const CLOSURE: &[Switch] =
    &[("--all", "Follow dependencies to the end"), ("--tree", "Print a tree; with --all, repeat subtrees")];

const VARIABLES: &[(&str, &str)] = &[
    (
        "current_cpu",
        "An argument: the processor that the current toolchain builds for. Empty unless the build sets it.",
    ),
    ("current_os", "An argument: the system that the current toolchain builds for. Empty unless the build sets it."),
    ("current_toolchain", "The label of the toolchain for which this file is running."),
    ("default_toolchain", "The label that set_default_toolchain() named."),
    ("gn_version", "The release of GN whose language this is."),
    ("host_cpu", "An argument: this machine's processor, such as \"x64\"."),
    ("host_os", "An argument: this machine's system, such as \"linux\"."),
    ("invoker", "In a template, the scope of the block that invoked it."),
    ("python_path", "The interpreter of scripts."),
    ("root_build_dir", "The build directory, in which all commands run."),
    ("root_gen_dir", "The current toolchain's tree of generated files."),
    ("root_out_dir", "The current toolchain's directory."),
    ("target_cpu", "An argument: the processor that the whole build is for. Empty unless it is set."),
    ("target_gen_dir", "Where this build file's generated files go."),
    ("target_name", "In a target or template, the name that it was given."),
    ("target_os", "An argument: the system that the whole build is for. Empty unless it is set."),
    ("target_out_dir", "Where this build file's object files go."),
];

const COMMANDS: &[Command] = &[
    Command {
        name: "args",
        operands: "OUT",
        operand_count: 1..=1,
        about: "Edit the build arguments and regenerate, or list them",
        switches: &[&[
            ("--list[=NAME]", "Print all arguments, or one"),
            ("--short", "Only names and values"),
            ("--overrides-only", "Only those that are set"),
            ("--json", "As JSON"),
        ]],
        run: arguments::run,
    },
    Command {
        name: "check",
        operands: "OUT [PATTERN]",
        operand_count: 1..=2,
        about: "Check that each #include follows a dependency",
        switches: &[&[
            ("--force", "Also targets with check_includes = false"),
            ("--check-generated", "Also generated files that exist"),
            ("--check-system", "Also includes in <angle brackets>"),
            DEFAULT_TOOLCHAIN,
        ]],
        run: check::run,
    },
    Command {
        name: "clean",
        operands: "OUT...",
        operand_count: 1..=MANY,
        about: "Delete all but args.gn and what is needed to regenerate",
        switches: &[],
        run: clean::run,
    },
    Command {
        name: "clean_stale",
        operands: "OUT...",
        operand_count: 1..=MANY,
        about: "Delete the outputs that the build no longer makes",
        switches: &[],
        run: clean::stale,
    },
    Command {
        name: "desc",
        operands: "OUT LABEL_OR_PATTERN [WHAT]",
        operand_count: 2..=3,
        about: "Describe a target or config, or one property such as deps, defines or runtime_deps",
        switches: &[&[("--blame", "Say which config gave each value"), ("--format=json", "As JSON")], CLOSURE, LISTING],
        run: query::desc,
    },
    Command {
        name: "format",
        operands: "FILE...",
        operand_count: 0..=MANY,
        about: "Rewrite build files in the standard layout",
        switches: &[&[
            ("--dry-run", "Only list the files that would change; exit with 2 if any would"),
            ("--stdin", "Format the standard input to the standard output"),
        ]],
        run: format::run,
    },
    Command {
        name: "gen",
        operands: "OUT",
        operand_count: 1..=1,
        about: "Write the Ninja build",
        switches: &[&[
            ("--check[=system]", "Also check includes"),
            ("--clean-stale", "Also delete the outputs that the build no longer makes"),
            (
                "--export-compile-commands[=NAMES]",
                "Write compile_commands.json, for all targets or those with these names",
            ),
            ("--add-export-compile-commands=PATTERN", "Write it for these targets too; may be repeated"),
            ("--ide=json", "Write project.json"),
            ("--filters=PATTERNS", "Limit it to these targets, separated by ;, and their dependencies"),
            ("--json-file-name=FILE", "Give it another name"),
            ("--json-ide-script=SCRIPT", "Run this on it when it changes"),
            ("--json-ide-script-args=WORD", "The script's second argument"),
            ("--runtime-deps-list-file=FILE", "Write a .runtime_deps file for each label in FILE"),
        ]],
        run: generate::run,
    },
    Command {
        name: "help",
        operands: "[TOPIC]",
        operand_count: 0..=1,
        about: "Explain a command or function",
        switches: &[],
        run: help,
    },
    Command {
        name: "ls",
        operands: "OUT [PATTERN...]",
        operand_count: 1..=MANY,
        about: "List targets",
        switches: &[LISTING],
        run: query::ls,
    },
    Command {
        name: "meta",
        operands: "OUT LABEL...",
        operand_count: 2..=MANY,
        about: "Collect metadata",
        switches: &[&[
            ("--data=KEYS", "The keys to collect, separated by commas"),
            ("--walk=KEYS", "The keys that say where to go on"),
            ("--rebase=DIR", "Take the data as files, and print them from DIR"),
        ]],
        run: query::meta,
    },
    Command {
        name: "outputs",
        operands: "OUT LABEL_OR_FILE...",
        operand_count: 2..=MANY,
        about: "List what is made from targets or sources",
        switches: &[],
        run: query::outputs,
    },
    Command {
        name: "path",
        operands: "OUT LABEL LABEL",
        operand_count: 3..=3,
        about: "Show how one target depends on another",
        switches: &[&[
            ("--all", "Every way that passes a new target"),
            ("--public", "Only public dependencies"),
            ("--with-data", "Data dependencies too"),
        ]],
        run: query::path,
    },
    Command {
        name: "refs",
        operands: "OUT LABEL_PATTERN_FILE_OR_@LIST...",
        operand_count: 2..=MANY,
        about: "List the targets that use targets, configs or files",
        switches: &[CLOSURE, LISTING],
        run: query::refs,
    },
];

pub(crate) fn run(line: &CommandLine, output: &mut Output) -> Result<ExitCode> {
    if line.has("version") {
        output.line(format!("{GN_VERSION} (kiln {})", env!("CARGO_PKG_VERSION")));
        return Ok(ExitCode::SUCCESS);
    }
    if line.has("help") || line.has("h") {
        return explain(line.command.as_ref(), output);
    }
    let Some(name) = &line.command else { return explain(None, output).map(|_| ExitCode::FAILURE) };
    let Some(command) = COMMANDS.iter().find(|command| name == command.name) else {
        let error = Error::new(format!("kiln gn has no command \"{name}\"; `gn help` lists those that it has."));
        return Err(error.suggest(name, COMMANDS.iter().map(|command| command.name)));
    };
    let spellings = command.switches.iter().copied().flatten().chain(COMMON);
    let known = spellings
        .filter_map(|(spelling, _)| spelling.trim_start_matches('-').split(['=', '[']).next())
        .chain(WITHOUT_EFFECT);
    if let Some((unknown, _)) = line.switches.iter().find(|(given, _)| !known.clone().any(|known| given == known)) {
        let error =
            Error::new(format!("kiln gn {name} has no switch --{unknown}; `gn help {name}` lists those that it has."));
        return Err(error.suggest(unknown, known));
    }
    if !command.operand_count.contains(&line.words.len()) {
        bail!("Usage: gn {name} {}", command.operands);
    }
    (command.run)(line, output)
}

fn help(line: &CommandLine, output: &mut Output) -> Result<ExitCode> {
    explain(line.words.first(), output)
}

fn explain(topic: Option<&Str>, output: &mut Output) -> Result<ExitCode> {
    let row = |(name, about): &Switch| format!("  {name:<39} {about}");
    let function = |function: &Function| format!("{}({})\n    {}", function.name, function.parameters, function.about);
    let topic = topic.map_or("".into(), |topic| topic.to_str_lossy());
    if let Some(command) = COMMANDS.iter().find(|command| command.name == topic) {
        output.line(format!("{}.\n\nUsage: gn {} {}\n\nSwitches:", command.about, command.name, command.operands));
        output.lines(command.switches.iter().copied().flatten().chain(COMMON).map(row));
    } else if let Some(found) = Function::ALL.iter().find(|function| function.name == topic) {
        output.line(function(found));
    } else if topic == "variables" || VARIABLES.iter().any(|(name, _)| *name == topic) {
        let wanted = VARIABLES.iter().filter(|(name, _)| topic == "variables" || *name == topic);
        output.lines(wanted.map(|(name, about)| format!("{name}\n    {about}")));
    } else if topic == "functions" {
        output.lines(Function::ALL.iter().map(function));
    } else if topic.is_empty() {
        output.line("Generates Ninja builds from GN files.\n\nUsage: gn COMMAND OUT [SWITCHES]\n\nCommands:");
        output.lines(COMMANDS.iter().map(|command| format!("  {:<13}{}", command.name, command.about)));
        output.line("\n`gn help COMMAND` lists a command's switches; `gn help functions` and `gn help variables` list the built-ins.");
    } else {
        let topics =
            COMMANDS.iter().map(|command| command.name).chain(Function::ALL.iter().map(|function| function.name));
        let error =
            Error::new(format!("There is no help on \"{topic}\". GN's reference manual describes the language."));
        return Err(error.suggest(topic.as_bytes(), topics));
    }
    Ok(ExitCode::SUCCESS)
}
