//! A run, from the tests that were found to the exit code.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Instant, SystemTime};

use kiln_base::HashMap;
use kiln_fork::Servers;
use kiln_testing::{Halt, Needs, Progress, Schedule, Supervisor};
use serde_json::json;

use crate::config::{Globals, Origin, Settings, Test};
use crate::discovery::Found;
use crate::format::{Case, Runner};
use crate::options::Options;
use crate::outcome::{Code, Outcome, Timing};
use crate::python::Python;
use crate::report::{self, Results};
use crate::times::Times;
use crate::{CANNOT_TEST, Error, selection};

pub(crate) const CURRENT_TEST: &str = "LIT_CURRENT_TESTCASE";
pub(crate) const TEMPORARY_VARIABLES: [&str; 4] = ["TMP", "TMPDIR", "TEMP", "TEMPDIR"];

/// What a shell reports of a program that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn run(options: &Options, python: &Python, found: Found) -> Result<u8, Error> {
    let globals: Globals = python.call(json!(["globals"]))?;
    let mut times = Times::read(&found.tests);
    let order = selection::select(&found.tests, &times, options)?;
    if order.is_empty() {
        options.warn(format_args!("no test is selected"));
        return Ok(0);
    }
    let (scratch, supervisor) = (tempfile::Builder::new().prefix("lit-tmp-").tempdir()?, Supervisor::default());
    let runner = Runner {
        options,
        python,
        globals: &globals,
        supervisor: &supervisor,
        servers: (!options.no_fork_server).then(|| Servers::with_varying(CURRENT_TEST)),
        scratch: scratch.path(),
        shares_scratch: std::env::var_os("LIT_PRESERVES_TMP").is_none(),
    };
    let (started, clock) = (SystemTime::now(), Instant::now());
    let selected: Vec<&Test> = order.iter().map(|&index| &found.tests[index]).collect();
    let ran = execute(&runner, &selected, found.tests.len(), &times)?;
    let elapsed = clock.elapsed();
    drop(runner);

    let mut outcomes = vec![Outcome::new(Code::EXCLUDED, ""); found.tests.len()];
    for (&index, outcome) in order.iter().zip(ran) {
        outcomes[index] = outcome.into_inner().unwrap_or_else(|| Outcome::new(Code::SKIPPED, ""));
        times.note(&found.tests[index], &outcomes[index]);
    }
    if !options.skip_time_recording {
        times.write().unwrap_or_else(|error| options.warn(format_args!("{error}")));
    }
    let results = Results { tests: with_parts(found.tests, outcomes), started, elapsed };
    match supervisor.halted() {
        Some(Halt::Interrupted) => options.warn(format_args!("interrupted; the other tests are skipped")),
        Some(Halt::OutOfTime) => options.warn(format_args!("--max-time is up; the other tests are skipped")),
        Some(Halt::TooManyFailures) => {
            options.warn(format_args!("--max-failures is reached; the other tests are skipped"))
        }
        None => {}
    }
    report::conclude(&results, options, &python.package.version)?;
    if globals.warnings + found.warnings > 0 {
        options.note(format_args!("warnings while finding the tests: {}", globals.warnings + found.warnings));
    }
    Ok(match results.tests.iter().any(|(_, outcome)| outcome.code.is_failure) {
        _ if supervisor.halted() == Some(Halt::Interrupted) => INTERRUPTED,
        _ if globals.errors > 0 => {
            eprintln!("kiln lit: error: errors in the configs: {}", globals.errors);
            CANNOT_TEST
        }
        has_failures => (has_failures && !options.ignore_fail).into(),
    })
}

/// Puts the tests inside each GoogleTest shard in its place.
fn with_parts(tests: Vec<Test>, outcomes: Vec<Outcome>) -> Vec<(Test, Outcome)> {
    let mut all = Vec::with_capacity(tests.len());
    for (test, mut outcome) in tests.into_iter().zip(outcomes) {
        let Some(parts) = outcome.parts.take() else {
            all.push((test, outcome));
            continue;
        };
        let mut next = outcome.timing.unwrap_or_default();
        for (path, part) in parts {
            let timing = Timing { elapsed: part.timing.unwrap_or_default().elapsed, ..next };
            next.start += timing.elapsed;
            let part = Outcome { timing: Some(timing), ..part };
            all.push((Test::new(&test.suite, &test.config, &path, Origin::File), part));
        }
    }
    all.sort_by(|left, right| left.0.name.cmp(&right.0.name));
    all
}

fn execute(
    runner: &Runner,
    tests: &[&Test],
    discovered: usize,
    times: &Times,
) -> Result<Vec<OnceLock<Outcome>>, Error> {
    let Runner { options, supervisor, .. } = *runner;
    let mut settings = HashMap::<usize, Settings>::default();
    for Test { config, .. } in tests {
        if let std::collections::hash_map::Entry::Vacant(entry) = settings.entry(config.number) {
            entry.insert(runner.python.call(json!(["settings", config.number]))?);
        }
    }
    let schedule = schedule(runner, tests, &settings)?;
    let workers: Vec<_> = (0..schedule.width()).map(|_| Mutex::new(None)).collect();
    let last_times: Vec<_> = tests.iter().map(|test| times.last(test).map(f64::abs)).collect();
    let progress = Mutex::new(Progress::new(&last_times, options.progress_bar, options.redraw_interval));
    lock(&progress).print(&report::opening(tests.len(), discovered, schedule.width()));

    let (outcomes, clock) = (Vec::from_iter(tests.iter().map(|_| OnceLock::new())), Instant::now());
    let work = |lane: usize, job: usize| {
        let (test, start) = (tests[job], clock.elapsed());
        lock(&progress).begin(job, &test.name);
        let case = Case { runner, test, settings: &settings[&test.config.number] };
        let mut outcome = case.run(&mut lock(&workers[lane]));
        outcome.timing = Some(Timing { start, elapsed: clock.elapsed() - start, lane });
        let mut progress = lock(&progress);
        if supervisor.halted().is_some() {
            return;
        }
        let finished = progress.finish(job, outcome.code.is_failure);
        if let Some(text) = report::result(test, &outcome, (finished, tests.len()), options) {
            progress.print(&text);
        }
        if Some(progress.failed()) == options.max_failures && finished < tests.len() {
            supervisor.halt(Halt::TooManyFailures);
            supervisor.end_running();
        }
        if options.reports.is_empty() {
            outcome.output = String::new();
        }
        outcomes[job].get_or_init(|| outcome);
    };
    let tick = || {
        if options.max_time.is_some_and(|limit| clock.elapsed() >= limit) {
            supervisor.halt(Halt::OutOfTime);
            supervisor.end_running();
        }
        // Printing holds the lock, and may be waiting for a pager.
        _ = progress.try_lock().map(|mut progress| progress.redraw());
    };
    supervisor.run(schedule, work, tick)?;
    Ok(outcomes)
}

fn schedule(runner: &Runner, tests: &[&Test], settings: &HashMap<usize, Settings>) -> Result<Schedule, Error> {
    let (groups, sizes): (Vec<_>, Vec<_>) =
        runner.globals.groups.iter().map(|(name, size)| (name, size.unwrap_or(usize::MAX))).unzip();
    let mut needs = Vec::with_capacity(tests.len());
    for test in tests {
        let settings = &settings[&test.config.number];
        let group = match settings.has_group_per_test {
            true => runner.python.call(json!(["group", test.place()]))?,
            false => settings.group.clone(),
        };
        let pool = |group: String| {
            let pool = groups.iter().position(|name| **name == group);
            pool.ok_or_else(|| {
                format!("{} is in the group '{group}', which lit_config.parallelism_groups lacks", test.name)
            })
        };
        needs.push(Needs { pools: Vec::from_iter(group.map(pool).transpose()?), ..Needs::default() });
    }
    let workers = runner.options.workers.unwrap_or_else(kiln_testing::cores);
    Ok(Schedule::new(needs, &sizes, workers).expect("no lit test waits for another"))
}
