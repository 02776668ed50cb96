//! `cargo xtask`: sets up the corpus, and compares kiln with the reference tools for results and for speed.
//!
//! Shares no code with kiln, which it knows only as a program.

mod bench;
mod conform;
mod gn_trees;
mod process;
mod projects;
mod world;

use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Result, bail};
use lexopt::prelude::*;

use process::CommandExt;

const USAGE: &str = "\
Usage: cargo xtask corpus [project NAME...]   fetch the reference tools and real source trees
       cargo xtask conform [SUITE...]         compare kiln's results with the reference tools'
       cargo xtask bench [JOB...]             time kiln beside the reference tools

A name also selects the suites or jobs that start with it and a dash. With no name, all run.

Options:
  --kiln PATH   use this binary instead of building the release one
  --list        show the suites or jobs
  --quick       conform: run a slice of each suite
  --runs N      bench: time each side N times
  --json PATH   bench: where to save the figures (default: target/xtask/bench.json)
";

#[derive(Default)]
struct Options {
    names: Vec<String>,
    kiln: Option<PathBuf>,
    list: bool,
    quick: bool,
    runs: Option<usize>,
    json: Option<PathBuf>,
}

impl Options {
    fn parse(mut parser: lexopt::Parser) -> Result<Options> {
        let mut options = Options::default();
        while let Some(argument) = parser.next()? {
            match argument {
                Value(name) => options.names.push(name.string()?),
                Long("kiln") => options.kiln = Some(parser.value()?.into()),
                Long("list") => options.list = true,
                Long("quick") => options.quick = true,
                Long("runs") => options.runs = Some(parser.value()?.parse::<std::num::NonZero<usize>>()?.get()),
                Long("json") => options.json = Some(parser.value()?.into()),
                _ => bail!("{}\n\n{USAGE}", argument.unexpected()),
            }
        }
        Ok(options)
    }

    /// The rows of `tables` that the command line names.
    fn select<T>(&self, tables: &[&'static [T]], name_of: fn(&T) -> &str) -> Result<Vec<&'static T>> {
        let rows = || tables.iter().copied().flatten();
        let selects = |name: &String, row: &T| {
            name_of(row).strip_prefix(name.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
        };
        if let Some(unknown) = self.names.iter().find(|name| !rows().any(|row| selects(name, row))) {
            bail!("nothing is named '{unknown}'; --list shows the names");
        }
        Ok(rows().filter(|row| self.names.is_empty() || self.names.iter().any(|name| selects(name, row))).collect())
    }
}

fn run() -> Result<()> {
    let mut parser = lexopt::Parser::from_env();
    match parser.value().unwrap_or_default().to_str() {
        _ if std::env::args_os().any(|argument| argument == "--help" || argument == "-h") => {
            print!("{USAGE}");
            Ok(())
        }
        Some("corpus") => Command::new(world::repository().join("tools/corpus")).args(parser.raw_args()?).run(),
        Some("conform") => conform::main(&Options::parse(parser)?),
        Some("bench") => bench::main(&Options::parse(parser)?),
        _ => bail!("name a task\n\n{USAGE}"),
    }
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("xtask: {error:#}");
            ExitCode::FAILURE
        }
    }
}
