//! The tools of `ninja -t`.

mod browse;
mod clean;
mod compdb;
mod deps;
mod listings;
mod query;

use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Result, bail};
use kiln_base::{Id, Str};
use kiln_graph::{FileId, Step};
use lexopt::{Arg, Parser};

pub(crate) use clean::remove_dead;

use crate::logs::{self, Logs};
use crate::options::{Options, unknown};
use crate::scan::Scan;
use crate::tree::Tree;

/// One use of a tool.
struct Call<'a, 'g> {
    scan: Scan<'g>,
    options: &'a Options,
    /// The flags given, by letter, with their values.
    flags: Vec<(char, Str)>,
    words: Vec<Str>,
    out: &'a mut dyn Write,
    code: u8,
}

/// A letter, a long name that ends in `=` if it takes a value, and what it does.
type Flag = (char, &'static str, &'static str);

#[derive(PartialEq, Eq)]
enum Access {
    Graph,
    ReadsLogs,
    /// Changes files, so it waits for any build.
    Writes,
}

struct Tool {
    name: &'static str,
    words: &'static str,
    about: &'static str,
    flags: &'static [Flag],
    access: Access,
    run: fn(&mut Call) -> Result<()>,
}

const PRINT0: Flag = ('0', "print0", "end lines with NUL");
const EXPAND: Flag = ('x', "expand", "show the content of response files");

#[rustfmt::skip]
const TOOLS: &[Tool] = &[
    Tool { name: "browse", words: "[target]", about: "explore the graph in a web browser", access: Access::Graph, run: browse::serve,
        flags: &[('p', "port=", "listen on this port (8000)"), ('a', "hostname=", "listen on this address (localhost)"), ('n', "no-browser", "do not open a browser")] },
    Tool { name: "clean", words: "[targets]", about: "remove built files", access: Access::Writes, run: clean::clean,
        flags: &[('g', "generated", "also remove what generator steps made"), ('r', "rules", "the words are rules, not targets")] },
    Tool { name: "cleandead", words: "", about: "remove built files that the manifest no longer makes", access: Access::Writes, run: clean::clean_dead, flags: &[] },
    Tool { name: "commands", words: "[targets]", about: "list the commands that build targets", access: Access::Graph, run: listings::commands,
        flags: &[('s', "single", "only the last command of each")] },
    Tool { name: "compdb", words: "[rules]", about: "write a compilation database for rules", access: Access::Graph, run: compdb::of_rules, flags: &[EXPAND] },
    Tool { name: "compdb-targets", words: "targets", about: "write a compilation database for targets", access: Access::Graph, run: compdb::of_targets, flags: &[EXPAND] },
    Tool { name: "deps", words: "[targets]", about: "show the dependencies that compilers reported", access: Access::ReadsLogs, run: deps::show, flags: &[] },
    Tool { name: "graph", words: "[targets]", about: "draw the graph for Graphviz", access: Access::Graph, run: query::draw, flags: &[] },
    Tool { name: "inputs", words: "[targets]", about: "list every file that targets need", access: Access::Graph, run: listings::inputs,
        flags: &[PRINT0, ('E', "no-shell-escape", "do not quote paths"), ('d', "dependency-order", "list each file after those it needs")] },
    Tool { name: "missingdeps", words: "[targets]", about: "find generated headers that a step uses but does not wait for", access: Access::ReadsLogs, run: deps::missing, flags: &[] },
    Tool { name: "multi-inputs", words: "[targets]", about: "list each target with each file that it needs", access: Access::Graph, run: listings::multi_inputs,
        flags: &[PRINT0, ('d', "delimiter=", "put this between them (a tab)")] },
    Tool { name: "query", words: "targets", about: "show what makes a file and what uses it", access: Access::Graph, run: query::query, flags: &[] },
    Tool { name: "recompact", words: "", about: "drop what is out of date from the logs", access: Access::Writes, flags: &[],
        run: |call| if call.options.is_dry { Ok(()) } else { call.scan.logs.compact(&call.scan.tree, true) } },
    Tool { name: "restat", words: "[outputs]", about: "log the present times of outputs", access: Access::Writes, flags: &[],
        run: |call| if call.options.is_dry { Ok(()) } else { restat(&call.scan.tree, &mut call.scan.logs, &call.words) } },
    Tool { name: "rules", words: "", about: "list the rules", access: Access::Graph, run: listings::rules, flags: &[('d', "descriptions", "with their descriptions")] },
    Tool { name: "targets", words: "[depth N | rule [NAME] | all]", about: "list targets", access: Access::Graph, run: listings::targets, flags: &[] },
];

pub(crate) fn run(name: &str, options: &Options) -> Result<u8> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let result = call(name, options, &mut out).and_then(|code| Ok(out.flush().map(|()| code)?));
    match &result {
        Err(error) if error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe) => {
            Ok(0)
        }
        _ => result,
    }
}

fn call(name: &str, options: &Options, out: &mut dyn Write) -> Result<u8> {
    if name == "list" {
        writeln!(out, "ninja subtools:")?;
        return Ok(TOOLS.iter().try_for_each(|tool| writeln!(out, "{:>14}  {}", tool.name, tool.about)).map(|()| 0)?);
    }
    let known = || TOOLS.iter().map(|tool| tool.name);
    let tool = TOOLS.iter().find(|tool| tool.name == name).ok_or_else(|| unknown("tool", name, known()))?;
    let (mut parser, mut flags, mut words) =
        (Parser::from_args(options.words.iter().map(Str::as_path)), Vec::new(), Vec::new());
    parser.set_short_equals(false);
    while let Some(argument) = parser.next()? {
        let is_meant = |(letter, long, _): &&Flag| {
            [Arg::Short(*letter), Arg::Long(long.trim_end_matches('='))].contains(&argument)
        };
        match (tool.flags.iter().find(is_meant), argument) {
            (Some(&(letter, long, _)), _) => {
                flags.push((letter, if long.ends_with('=') { parser.value()?.into() } else { Str::EMPTY }))
            }
            (_, Arg::Value(word)) => words.push(word.into()),
            (_, Arg::Short('h') | Arg::Long("help")) => {
                return Ok(out.write_all(tool.help().as_bytes()).map(|()| 1)?);
            }
            (_, other) => bail!("{}\n{}", other.unexpected(), tool.help().trim_end()),
        }
    }
    // Generators run `-t restat` where there may be no usable manifest yet.
    let graph = match crate::cli::load(options) {
        Err(_) if name == "restat" => kiln_graph::Graph::parse(Path::new(""), b"")?,
        graph => graph?,
    };
    let tree = Tree::new(&graph, Path::new(""));
    // Cleaning is how a full disk is cured, so it must not need room for a lock.
    let _lock = (tool.access == Access::Writes && !options.is_dry).then(|| logs::take_turn(&tree));
    let logs = if tool.access == Access::Graph { Logs::default() } else { Logs::read(&tree)? };
    let mut call = Call { scan: Scan::new(tree, logs), options, flags, words, out, code: 0 };
    (tool.run)(&mut call).map(|()| call.code)
}

impl Tool {
    fn help(&self) -> String {
        let flags = self.flags.iter().map(|(letter, long, about)| format!("  -{letter}, --{long:<18}{about}\n"));
        format!("usage: ninja -t {} {}\n  {}\n{}", self.name, self.words, self.about, String::from_iter(flags))
    }
}

impl Call<'_, '_> {
    fn flag(&self, letter: char) -> Option<&Str> {
        self.flags.iter().rfind(|(given, _)| *given == letter).map(|(_, value)| value)
    }

    fn line(&mut self, parts: &[&[u8]]) -> Result<()> {
        Ok(parts.iter().chain([&&b"\n"[..]]).try_for_each(|part| self.out.write_all(part))?)
    }
}

/// Sets the logged time of these outputs, or of all, to the time that they have now.
pub(crate) fn restat(tree: &Tree, logs: &mut Logs, outputs: &[Str]) -> Result<()> {
    let outputs = kiln_base::HashSet::from_iter(outputs.iter().map(Str::as_bytes));
    Ok(logs.commands.rewrite(|output, entry| {
        if outputs.is_empty() || outputs.contains(output) {
            entry.modified = tree.modified(output).unwrap_or(0);
        }
        true
    })?)
}

/// Reads the dyndep files that exist. Those that have not been built, or not properly, just add nothing.
fn read_dyndeps(tree: &mut Tree) {
    for file in tree.graph.steps().filter_map(Step::dyndep) {
        if tree.is_unread_dyndep(file) {
            _ = tree.read_dyndep(file);
        }
    }
}

/// Every file that the targets need, and the targets, each once and after its own inputs. Says which were inputs.
fn needed(tree: &Tree, targets: &[FileId]) -> Vec<(FileId, bool)> {
    let (mut is_seen, mut is_entered) = (vec![false; tree.file_count()], vec![false; tree.graph.steps().len()]);
    let (mut stack, mut files) = (Vec::from_iter(targets.iter().rev().map(|&target| (target, false))), Vec::new());
    let mut is_listed_target = kiln_base::HashSet::default();
    while let Some((file, is_input)) = stack.pop() {
        match tree.producer(file).filter(|step| !std::mem::replace(&mut is_entered[step.index()], true)) {
            Some(step) => {
                let step = tree.graph.step(step);
                stack.push((file, is_input));
                stack.extend(tree.triggers(step).iter().chain(step.order_only()).rev().map(|&input| (input, true)));
            }
            None if is_input && !std::mem::replace(&mut is_seen[file.index()], true) => files.push((file, true)),
            None if !is_input && is_listed_target.insert(file) => files.push((file, false)),
            None => {}
        }
    }
    files
}

/// The steps that the targets need, each once and after those that it needs.
fn needed_steps<'g>(tree: &Tree<'g>, targets: &[FileId]) -> Vec<Step<'g>> {
    let steps =
        kiln_base::IndexSet::from_iter(needed(tree, targets).into_iter().filter_map(|(file, _)| tree.producer(file)));
    steps.into_iter().map(|step| tree.graph.step(step)).collect()
}
