//! `kiln ninja`: loads the manifest, regenerates it if need be, and then builds or runs a tool.

use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use kiln_base::path;
use kiln_graph::{Graph, snapshot};
use kiln_os::environment;

use crate::build::{Build, Capacity, Plan, Status, Stopped, Verbosity, check_status_format};
use crate::logs::{self, Logs};
use crate::options::{self, Options, Request};
use crate::run::{Inline, Workers};
use crate::scan::Scan;
use crate::tree::Tree;
use crate::{report, tools};

const MOST_REGENERATIONS: usize = 100;

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    ExitCode::from(run(arguments).unwrap_or_else(|error| {
        report("error", error);
        1
    }))
}

fn run(arguments: Vec<OsString>) -> Result<u8> {
    let options = match options::parse(arguments)? {
        Request::Run(options) => options,
        Request::Print(text, code) => return Ok(std::io::stdout().write_all(text.as_bytes()).map_or(1, |()| code)),
    };
    let format = environment::get("NINJA_STATUS");
    let mut status = Status::on_terminal(options.verbosity, format.clone());
    if let Some(directory) = &options.directory {
        if options.tool.is_none() && options.verbosity != Verbosity::Quiet {
            status.print(&[b"ninja: Entering directory `", &directory[..], b"'\n"].concat());
        }
        std::env::set_current_dir(directory.as_path()).with_context(|| format!("cannot change to '{directory}'"))?;
    }
    if let Some(tool) = &options.tool {
        return tools::run(&tool.to_string(), &options);
    }
    format.map(|format| check_status_format(&format)).transpose()?;
    // A shell would do this for every command, but most run without one.
    environment::set(b"PWD", Some(&environment::working_directory()))?;
    let mut session = Session { options: &options, status, lock: None, phases: Vec::new(), since: Instant::now() };
    let code = session.run();
    if options.shows_stats {
        let row = |(phase, time): &(_, Duration)| format!("{phase:<24}{:9.1} ms\n", time.as_secs_f64() * 1000.0);
        session.status.print(String::from_iter(session.phases.iter().map(row)).as_bytes());
    }
    code
}

pub(crate) fn load(options: &Options) -> Result<Graph> {
    let graph = snapshot::load(Path::new(""), &options.manifest)?;
    for &file in graph.self_references() {
        let target = kiln_base::BStr::new(graph.path(file));
        ensure!(!options.refuses_self_reference, "dependency cycle: {target} -> {target} [-w phonycycle=err]");
        report("warning", format!("phony target '{target}' is its own input, which is ignored [-w phonycycle=warn]"));
    }
    Ok(graph)
}

struct Session<'a> {
    options: &'a Options,
    status: Status,
    lock: Option<std::io::Result<File>>,
    phases: Vec<(&'static str, Duration)>,
    since: Instant,
}

impl Session<'_> {
    fn run(&mut self) -> Result<u8> {
        let (options, mut may_regenerate) = (self.options, true);
        for _ in 0..MOST_REGENERATIONS {
            let graph = load(options)?;
            self.end_phase("load the graph");
            let tree = Tree::new(&graph, Path::new(""));
            if self.lock.is_none() && !options.is_dry {
                // A directory that cannot be written to can still be found up to date.
                let turn = logs::take_turn(&tree);
                let has_waited = matches!(turn, Ok((_, true)));
                self.lock = Some(turn.map(|(lock, _)| lock));
                if has_waited {
                    continue;
                }
            }
            let mut logs = Logs::read(&tree)?;
            if matches!(self.lock, Some(Ok(_))) {
                logs.compact(&tree, false)?;
            }
            let mut scan = Scan::new(tree, logs);
            scan.is_dry = options.is_dry;
            self.end_phase("read the logs");

            if let Some(manifest) = graph.file(&path::normalize(&options.manifest)).filter(|_| may_regenerate) {
                let context = || format!("rebuilding '{}'", options.manifest);
                scan.visit(&[manifest]).with_context(context)?;
                if self.build(&mut scan).map_err(|stopped| stopped.cause).with_context(context)? {
                    if options.is_dry {
                        return Ok(0);
                    }
                    may_regenerate = scan.files[manifest].is_dirty;
                    continue;
                }
            }
            scan.visit(&scan.targets(&options.words)?)?;
            let (message, code) = match self.build(&mut scan) {
                Ok(false) if options.verbosity != Verbosity::Quiet => ("ninja: no work to do.\n".to_owned(), 0),
                Ok(_) => (String::new(), 0),
                Err(Stopped { cause, code }) => (format!("ninja: build stopped: {cause:#}.\n"), code),
            };
            self.status.print(message.as_bytes());
            return Ok(code);
        }
        bail!(
            "'{}' is still out of date after {MOST_REGENERATIONS} regenerations; is one of its inputs dated in the future?",
            options.manifest
        )
    }

    /// Runs what the scan has found. Says whether there was any command to run.
    fn build(&mut self, scan: &mut Scan) -> Result<bool, Stopped> {
        let (mut plan, settings) = (Plan::new(scan), &self.options.settings);
        self.end_phase("find what is out of date");
        if plan.is_idle(scan)? {
            return Ok(false);
        }
        let result = match &self.lock {
            None => {
                let build = Build::new(scan, plan, settings, &mut self.status, None);
                build.run(&mut Inline::new(None), Capacity::fixed(usize::MAX))
            }
            Some(Err(error)) => Err(anyhow::anyhow!("{error}").into()),
            Some(Ok(lock)) => {
                let capacity = Capacity::shared(settings).context("setting up the memory limit")?;
                let runner = &mut Workers::new(lock).context("preparing to run commands")?;
                Build::new(scan, plan, settings, &mut self.status, Some(lock)).run(runner, capacity)
            }
        };
        self.end_phase("run commands");
        result.map(|()| true)
    }

    fn end_phase(&mut self, name: &'static str) {
        self.phases.push((name, std::mem::replace(&mut self.since, Instant::now()).elapsed()));
    }
}
