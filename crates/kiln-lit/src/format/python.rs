//! Formats that a suite defines in Python, and test updaters.

use std::collections::BTreeMap;
use std::ffi::OsString;

use kiln_base::ByteSlice;
use kiln_testing::Ending;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Case;
use crate::Error;
use crate::launch::Finished;
use crate::outcome::{Code, Outcome};
use crate::python::Worker;
use crate::script::Line;

pub(super) fn run(case: &Case, worker: &mut Option<Worker>) -> Outcome {
    let (test, options) = (case.test, case.runner.options);
    let variables: BTreeMap<_, _> = case.variables().map(|(name, value)| (name, value.to_string_lossy())).collect();
    let marks = json!({
        "xfail": test.is_in(&options.xfail),
        "xfail_not": test.is_in(&options.xfail_not),
        "exclude_xfail": options.exclude_xfail,
    });
    match call(case, worker, json!(["execute", test.place(), variables, marks])) {
        Ok(outcome) => outcome,
        Err((_, Some(ending))) => case.cut_short(ending, ""),
        Err((error, None)) => Outcome::new(Code::UNRESOLVED, error.to_string()),
    }
}

/// Offers a failed command to the suite's updaters, and returns what the one that took it said.
pub(super) fn update(
    case: &Case,
    worker: &mut Option<Worker>,
    (arguments, finished): &(Vec<OsString>, Finished),
    commands: &[Line<String>],
) -> Result<Option<String>, Error> {
    let failure = json!({
        "arguments": Vec::from_iter(arguments.iter().map(|argument| argument.to_string_lossy())),
        "stdout": finished.stdout.to_str_lossy(),
        "stderr": finished.stderr.to_str_lossy(),
        "exitCode": finished.code,
    });
    let request =
        json!(["update", case.test.place(), failure, Vec::from_iter(commands.iter().map(|line| &line.content))]);
    call(case, worker, request).map_err(|(error, _)| error)
}

fn call<T: DeserializeOwned>(
    case: &Case,
    slot: &mut Option<Worker>,
    request: Value,
) -> Result<T, (Error, Option<Ending>)> {
    let mut worker = match slot.take() {
        Some(worker) => worker,
        None => case.runner.python.fork(case.runner.scratch).map_err(|error| (error, None))?,
    };
    let watch = case.runner.supervisor.watch(case.timeout());
    watch.adopt(worker.process);
    let reply = worker.channel.call(request).map_err(|error| (error, watch.ending()))?;
    *slot = Some(worker).filter(|_| watch.ending().is_none());
    Ok(reply)
}
