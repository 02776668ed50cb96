//! A run, from its plan to the exit code.

use std::process::Command;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use kiln_base::{ByteSlice, IndexSet, Str, cat};
use kiln_cmake_lang::Result;
use kiln_testing::{Halt, Needs, Progress, Schedule, Supervisor};

use crate::execute::Execution;
use crate::history::{self, History};
use crate::load::Project;
use crate::options::{Options, Repeat};
use crate::output::Output;
use crate::plan::Step;
use crate::report::{self, Layout};
use crate::test::Test;
use crate::verdict::{Finished, Verdict};
use crate::{TESTS_FAILED, junit, listing};

/// What a shell reports of a program that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

pub(crate) fn run(project: &Project, plan: &[Step], options: &Options, mut output: Output) -> Result<u8> {
    let history = History::read(&project.top);
    let order = order(plan, &history, options);
    let schedule = schedule(plan, &order, options)?;
    let mode: &[&str] = if options.is_unattended { &["DART", "DASHBOARD"] } else { &[] };
    for name in mode.iter().map(|name| format!("{name}_TEST_FROM_CTEST")) {
        kiln_os::environment::set(name.as_bytes(), Some(kiln_cmake_base::CMAKE_VERSION.as_bytes()))?;
    }
    kiln_os::environment::set(b"CTEST_INTERACTIVE_DEBUG_MODE", (!options.is_unattended).then_some(b"1"))?;
    if !options.configuration.is_empty() {
        kiln_os::environment::set(b"CMAKE_CONFIG_TYPE", Some(&options.configuration))?;
    }
    run_hooks(&project.before, &project.top)?;
    if options.shows_bar && !options.is_quiet && kiln_os::terminal::is_interactive() {
        let times: Vec<_> = plan.iter().map(|step| history.seconds(&step.test.name)).collect();
        output.bar = Some(Progress::new(&times, true, Duration::ZERO));
    }
    let runner = Runner {
        project,
        plan,
        options,
        layout: Layout::new(plan, options),
        supervisor: Supervisor::default(),
        console: Mutex::new((output, 0)),
        results: plan.iter().map(|_| OnceLock::new()).collect(),
    };
    let (started, clock) = (SystemTime::now(), Instant::now());
    let tick = || _ = runner.console.try_lock().map(|mut console| console.0.bar.as_mut().map(Progress::redraw));
    runner.supervisor.run(schedule, |_, job| runner.run_step(order[job]), tick)?;

    let (elapsed, is_interrupted) = (clock.elapsed(), runner.supervisor.halted() == Some(Halt::Interrupted));
    let results: Vec<Finished> = runner.results.into_iter().filter_map(OnceLock::into_inner).collect();
    let (mut output, _) = runner.console.into_inner().unwrap_or_else(PoisonError::into_inner);
    output.bar = None;
    let is_empty = results.iter().all(|result| result.verdict == Verdict::Disabled);
    if !is_empty {
        output.print(report::summary(&results, elapsed, options));
    } else if options.no_tests_is_error != Some(false) && !is_interrupted {
        eprintln!("No tests were found!!!");
    }
    if let Some(file) = &options.junit {
        let xml = junit::report(&results, started, elapsed, project, options);
        kiln_os::atomic::write(&project.top.as_path().join(file.as_path()), xml.as_bytes())?;
    }
    let log = history::file(&project.top, "LastTest.log");
    let saved =
        kiln_os::atomic::write(&log, &report::log(&results, options)).and(history.write(&project.top, &results));
    saved.unwrap_or_else(|error| eprintln!("kiln ctest: {error}"));
    run_hooks(&project.after, &project.top)?;
    let has_failed = results.iter().any(|result| result.verdict.is_failure());
    if has_failed && !options.shows_failed_output && !options.is_verbose && !options.is_quiet {
        eprintln!("What they printed is in {}; --rerun-failed --output-on-failure shows it afresh.", log.display());
    }
    Ok(match is_interrupted {
        true => INTERRUPTED,
        false if has_failed || is_empty && options.no_tests_is_error == Some(true) => TESTS_FAILED,
        false => 0,
    })
}

fn run_hooks(commands: &[Str], top: &Str) -> Result {
    for line in commands {
        let words = kiln_cmake_base::words::split_unix(line);
        let [program, arguments @ ..] = &words[..] else { continue };
        let status = Command::new(program.as_path())
            .args(arguments.iter().map(Str::as_path))
            .current_dir(top.as_path())
            .status();
        if !status.is_ok_and(|status| status.success()) {
            return Err(format!("A command of CTestCustom.cmake failed: {line}").into());
        }
    }
    Ok(())
}

/// The steps in order of preference: costly ones first, each directly after those that it waits for.
fn order(plan: &[Step], history: &History, options: &Options) -> Vec<usize> {
    let is_parallel = options.processors > 1;
    let key = |&step: &usize| {
        let test = plan[step].test;
        let cost = test.number("COST").or(history.seconds(&test.name).filter(|_| is_parallel)).unwrap_or(0.0);
        (is_parallel && history.failed.contains(&test.name), cost)
    };
    let mut wanted: Vec<_> = (0..plan.len()).map(|step| (key(&step), step)).collect();
    wanted.sort_by(|(left, _), (right, _)| right.0.cmp(&left.0).then(right.1.total_cmp(&left.1)));
    if options.is_random {
        options.seed.map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed).shuffle(&mut wanted);
    }
    // A step is on the stack once to be entered, and again to be placed.
    let mut stack: Vec<_> = wanted.into_iter().rev().map(|(_, step)| (step, false)).collect();
    let (mut order, mut is_entered) = (Vec::new(), vec![false; plan.len()]);
    while let Some((step, is_ready)) = stack.pop() {
        if is_ready {
            order.push(step);
        } else if !std::mem::replace(&mut is_entered[step], true) {
            stack.push((step, true));
            stack.extend(plan[step].after.iter().rev().map(|&before| (before, false)));
        }
    }
    order
}

fn schedule(plan: &[Step], order: &[usize], options: &Options) -> Result<Schedule, String> {
    let (mut jobs, mut locks) = (vec![0; plan.len()], IndexSet::default());
    order.iter().enumerate().for_each(|(job, &step)| jobs[step] = job);
    let needs = |&step: &usize| {
        let Step { test, after, .. } = &plan[step];
        Needs {
            after: after.iter().map(|&step| jobs[step]).collect(),
            pools: test.list("RESOURCE_LOCK").into_iter().map(|name| locks.insert_full(name).0).collect(),
            processors: if test.is_on("RUN_SERIAL") { usize::MAX } else { test.processors() },
        }
    };
    let needs: Vec<Needs> = order.iter().map(needs).collect();
    Schedule::new(needs, &vec![1; locks.len()], options.processors).map_err(|job| {
        format!("The test {} can never start: its dependencies form a cycle.", plan[order[job]].test.name)
    })
}

struct Runner<'a> {
    project: &'a Project,
    plan: &'a [Step<'a>],
    options: &'a Options,
    layout: Layout,
    supervisor: Supervisor,
    /// With the count of tests that have finished.
    console: Mutex<(Output, usize)>,
    results: Vec<OnceLock<Finished<'a>>>,
}

impl<'a> Runner<'a> {
    fn console(&self) -> MutexGuard<'_, (Output, usize)> {
        self.console.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run_step(&self, step: usize) {
        let (test, options) = (self.plan[step].test, self.options);
        let is_busy = || options.most_load.zip(kiln_os::memory::load_average()).is_some_and(|(most, load)| load > most);
        while is_busy() && self.supervisor.halted().is_none() {
            std::thread::sleep(Duration::from_millis(250));
        }
        for run in 1..=options.most_runs {
            match &mut self.console().0 {
                Output { bar: Some(bar), .. } if run == 1 => bar.begin(step, &test.name.to_string()),
                Output { bar: Some(_), .. } => {}
                output => output.print(self.layout.start(test, run, options.most_runs)),
            }
            let Some(finished) = self.attempt(step) else { return };
            let is_last = run == options.most_runs
                || match options.repeat {
                    Repeat::UntilFail => !finished.verdict.has_passed(),
                    Repeat::UntilPass => !finished.verdict.is_failure(),
                    Repeat::AfterTimeout => finished.verdict != Verdict::TimedOut,
                };
            self.announce(step, &finished, is_last);
            if is_last {
                if options.stops_on_failure && finished.verdict.is_failure() {
                    self.supervisor.halt(Halt::TooManyFailures);
                }
                self.results[step].get_or_init(|| finished);
                return;
            }
        }
    }

    /// `None` if the run was halted first.
    fn attempt(&self, step: usize) -> Option<Finished<'a>> {
        let (Step { test, needs, .. }, options) = (&self.plan[step], self.options);
        let failed_setup = needs.iter().filter_map(|&step| self.results[step].get()).find(|it| it.verdict.is_failure());
        let timeout = test.seconds("TIMEOUT").or(options.timeout).or(self.project.timeout).filter(|it| !it.is_zero());
        let (watch, clock) = (self.supervisor.watch(None), Instant::now());
        let mut execution = Execution { test, options, timeout, watch: &watch, output: Vec::new() };
        let mut echoed = 0;
        let verdict = match failed_setup {
            _ if test.is_on("DISABLED") => Ok(Verdict::Disabled),
            Some(setup) => Err(format!("The setup of its fixture, {}, failed", setup.test.name)),
            None if options.is_verbose => {
                self.console().0.print(listing::details(test, options));
                execution.run(|output| {
                    let lines = &output[echoed..];
                    echoed += self.echo(test, &lines[..lines.rfind_byte(b'\n').map_or(0, |newline| newline + 1)]);
                })
            }
            None => execution.run(|_| ()),
        };
        if options.is_verbose {
            self.echo(test, &execution.output[echoed..]);
        }
        let (verdict, output) = (verdict.unwrap_or_else(Verdict::NotRun), execution.output);
        watch.ending().is_none().then(|| Finished { test, verdict, elapsed: clock.elapsed(), output })
    }

    /// Returns how many bytes that was.
    fn echo(&self, test: &Test, lines: &[u8]) -> usize {
        let number = test.number.to_string();
        self.console().0.print(kiln_base::join(lines.lines().map(|line| cat!(number, ": ", line, "\n")), ""));
        lines.len()
    }

    fn announce(&self, step: usize, finished: &Finished, is_last: bool) {
        let (output, count) = &mut *self.console();
        let is_failure = finished.verdict.is_failure();
        *count += usize::from(is_last);
        if let Some(bar) = output.bar.as_mut().filter(|_| is_last) {
            bar.finish(step, is_failure);
        }
        if is_failure || output.bar.is_none() {
            output.print(self.layout.result(finished, is_last.then_some(*count)));
        }
        match &finished.verdict {
            Verdict::NotRun(reason) if !self.options.is_quiet => eprintln!("{}: {reason}.", finished.test.name),
            _ if is_failure && self.options.shows_failed_output => output.print(cat!(finished.output, "\n")),
            _ => {}
        }
    }
}
