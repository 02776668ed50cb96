//! The scheduler: starts steps as their inputs and the machine allow, and deals with them as they end.

mod capacity;
mod content;
mod outcome;
mod pace;
mod plan;
mod status;
mod status_format;
mod trace;

use std::fs::File;
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use kiln_base::{HashMap, Str};
use kiln_graph::{Key, PoolId, Step, StepId};

pub(crate) use capacity::{Capacity, default_jobs};
use content::ContentCheck;
pub(crate) use plan::Plan;
pub(crate) use status::{Status, Verbosity};
pub(crate) use status_format::check as check_status_format;
use trace::Span;

use crate::logs::{DepsWriter, Table};
use crate::run::{Event, INTERRUPTED, Runner};
use crate::scan::Scan;

/// How many steps that lack memory may be passed over in search of one that fits.
const LOOK_AHEAD: usize = 64;

pub(crate) struct Settings {
    pub jobs: Option<usize>,
    pub serves_jobs: bool,
    pub load_limit: Option<f64>,
    pub memory_limit: Option<u64>,
    pub failures_allowed: usize,
    pub compares_content: bool,
    pub explains: bool,
    pub keeps_depfiles: bool,
    pub keeps_response_files: bool,
    pub trace: Option<Str>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            jobs: None,
            serves_jobs: true,
            load_limit: None,
            memory_limit: None,
            failures_allowed: 1,
            compares_content: false,
            explains: false,
            keeps_depfiles: false,
            keeps_response_files: false,
            trace: None,
        }
    }
}

/// Why a build ended early, and the exit code for it.
pub(crate) struct Stopped {
    pub cause: anyhow::Error,
    pub code: u8,
}

impl From<anyhow::Error> for Stopped {
    fn from(cause: anyhow::Error) -> Stopped {
        Stopped { cause, code: 1 }
    }
}

struct Running {
    since: Instant,
    /// The file system's time when it started.
    start_time: i64,
    reserved_memory: u64,
    was_unfinished: bool,
}

pub(crate) struct Build<'a, 'g> {
    scan: &'a mut Scan<'g>,
    plan: Plan<'g>,
    settings: &'a Settings,
    status: &'a mut Status,
    /// A file by which to read the file system's clock. Without one, nothing is recorded.
    clock: Option<&'a File>,
    running: HashMap<StepId, Running>,
    failures: usize,
    last_code: u8,
    deps: DepsWriter,
    peaks: Table,
    content: Option<ContentCheck>,
    spans: Vec<Span>,
}

impl<'a, 'g> Build<'a, 'g> {
    pub(crate) fn new(
        scan: &'a mut Scan<'g>,
        plan: Plan<'g>,
        settings: &'a Settings,
        status: &'a mut Status,
        clock: Option<&'a File>,
    ) -> Self {
        let (deps, peaks) = (scan.logs.deps.writer(), scan.logs.table("peaks"));
        let content = settings.compares_content.then(|| ContentCheck::new(&scan.logs));
        let (running, spans) = (HashMap::default(), Vec::new());
        Build { scan, plan, settings, status, clock, running, failures: 0, last_code: 0, deps, peaks, content, spans }
    }

    pub(crate) fn run(mut self, runner: &mut dyn Runner, mut capacity: Capacity) -> Result<(), Stopped> {
        self.status.begin(capacity.jobs);
        let result = self.schedule(runner, &mut capacity);
        if !self.running.is_empty() {
            runner.stop();
        }
        for (id, running) in std::mem::take(&mut self.running) {
            capacity.release(running.reserved_memory);
            self.discard_outputs(self.scan.tree.graph.step(id));
        }
        self.status.end(&self.plan);
        if let Some(skipped @ 1..) = self.content.as_ref().map(|content| content.skipped) {
            self.status
                .remark(&format!("ninja: steps skipped because their inputs have the same content: {skipped}\n"));
        }
        if let Some(path) = &self.settings.trace {
            trace::write(path.as_path(), &self.scan.tree, &self.spans).context("writing the trace")?;
            self.status.print(&trace::critical_path(&self.scan.tree, &self.plan, &self.spans));
        }
        result
    }

    fn schedule(&mut self, runner: &mut dyn Runner, capacity: &mut Capacity) -> Result<(), Stopped> {
        let interrupted = || Stopped { cause: anyhow!("interrupted by user"), code: INTERRUPTED };
        loop {
            if self.failures < self.settings.failures_allowed {
                self.start_what_fits(runner, capacity)?;
            }
            if self.running.is_empty() {
                break;
            }
            self.status.refresh(&self.plan, self.scan.tree.graph);
            // Load and memory change without notice, so look again from time to time.
            match runner.wait(capacity.settle(self.running.len()), Some(kiln_os::progress::REFRESH)) {
                Event::Woken => {}
                Event::Interrupted => return Err(interrupted()),
                Event::Finished(_, Ok(finished)) if finished.code == INTERRUPTED => return Err(interrupted()),
                Event::Finished(id, result) => {
                    let running = self.running.remove(&id).expect("only running steps finish");
                    capacity.release(running.reserved_memory);
                    self.finish(self.scan.tree.graph.step(id), &running, result)?;
                }
            }
        }
        let cause = match self.failures {
            0 if self.plan.is_complete(self.scan) => return Ok(()),
            0 => return Err(anyhow!("the remaining steps wait for each other").into()),
            failures if failures < self.settings.failures_allowed => "cannot make progress due to previous errors",
            _ if self.settings.failures_allowed > 1 => "subcommands failed",
            _ => "subcommand failed",
        };
        Err(Stopped { cause: anyhow!(cause), code: self.last_code })
    }

    fn start_what_fits(&mut self, runner: &mut dyn Runner, capacity: &mut Capacity) -> Result<()> {
        let mut passed_over = Vec::new();
        while passed_over.len() < LOOK_AHEAD {
            let Some(step) = self.plan.next(self.scan)? else { break };
            if self.skip_if_same(step)? {
                continue;
            }
            if !capacity.take_slot(self.running.len()) {
                passed_over.push(step);
                break;
            }
            let peak = self.peaks.get(self.scan.tree.name(step)).map_or(0, |[peak, _]| peak);
            match capacity.reserve(peak, self.running.is_empty()) {
                Some(reserved) => self.start(step, reserved, runner)?,
                None => passed_over.push(step),
            }
        }
        passed_over.into_iter().for_each(|step| self.plan.put_back(step));
        Ok(())
    }

    fn start(&mut self, step: Step<'g>, reserved_memory: u64, runner: &mut dyn Runner) -> Result<()> {
        let (name, mut start_time) = (self.scan.tree.name(step), 0);
        let was_unfinished = self.scan.logs.is_unfinished(name);
        if !self.scan.is_dry {
            self.prepare(step)?;
        }
        if let Some(clock) = self.clock {
            self.scan.logs.set_unfinished(name, true)?;
            start_time = kiln_os::stamp::now(clock)?;
        }
        let explanation = self.settings.explains.then(|| self.scan.explain(step)).flatten();
        self.status.started(&self.plan, step, explanation, step.pool() == PoolId::CONSOLE);
        let since = Instant::now();
        runner.start(step).with_context(|| format!("cannot start the step for '{name}'"))?;
        self.running.insert(step.id, Running { since, start_time, reserved_memory, was_unfinished });
        Ok(())
    }

    /// Makes the directories that the step writes to, and its response file.
    fn prepare(&self, step: Step<'g>) -> Result<()> {
        let tree = &self.scan.tree;
        let (outputs, depfile, response_file) =
            (tree.outputs(step), step.file_name(Key::Depfile), step.file_name(Key::Rspfile));
        for path in outputs.iter().map(|&output| &**tree.path(output)).chain([&*depfile, &response_file]) {
            let directory = kiln_base::path::parent(path);
            if !directory.is_empty() && tree.modified(directory)? == 0 {
                fs_err::create_dir_all(tree.locate(directory))?;
            }
        }
        if !response_file.is_empty() {
            fs_err::write(tree.locate(&response_file), step.text(Key::RspfileContent))?;
        }
        Ok(())
    }
}
