//! `try_compile` and `try_run`. The little project is configured, generated and built in this process.

mod build;
mod detection;
mod plan;
pub(crate) mod probing;
mod remembered;
mod request;
mod run;
mod source_project;

pub(crate) use detection::execute_process;
use kiln_base::{Str, cat, path};
use kiln_cmake_base::truth;
use kiln_cmake_lang::{CacheKind, Interpreter, Result, Stop, abort};
use request::Request;
pub(crate) use run::try_run;

pub(crate) fn try_compile(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let request = Request::parse(interp, arguments, false).map_err(Stop::fatal)?;
    compile(interp, &request, "OUTPUT_VARIABLE").map(drop)
}

/// Builds the check and stores what the request asks for.
fn compile(interp: &mut Interpreter, request: &Request, output_keyword: &str) -> Result<build::Outcome> {
    let outcome = build::build(interp, request).map_err(Stop::fatal)?;
    request.store(interp, request.variable, truth::word(outcome.succeeded));
    if let Some(variable) = request.options.one(output_keyword) {
        interp.set(variable, &outcome.output);
    }
    if !request.options.has("NO_LOG") {
        log(interp, request, &outcome);
    }
    if let Some(destination) = request.options.one("COPY_FILE").filter(|_| !probing::is_scout()) {
        let copy = |artifact: &Str| {
            fs_err::create_dir_all(path::from_bytes(path::parent(destination)))?;
            // The old copy may be running, or may be a link to something else.
            let _ = std::fs::remove_file(destination.as_path());
            fs_err::copy(artifact.as_path(), destination.as_path())
        };
        let failure = outcome.artifact.as_ref().filter(|_| outcome.succeeded).and_then(|artifact| copy(artifact).err());
        match (request.options.one("COPY_FILE_ERROR"), failure) {
            (Some(variable), failure) => interp.set(variable, failure.map(Str::display).unwrap_or_default()),
            (None, Some(failure)) => abort!("Cannot copy what was built: {failure}"),
            (None, None) => {}
        }
    }
    Ok(outcome)
}

impl Request<'_> {
    fn store(&self, interp: &mut Interpreter, variable: &Str, value: Str) {
        match self.options.has("NO_CACHE") {
            true => interp.set(variable, value),
            false => interp.declare_cache(variable, value, CacheKind::Internal, "The result of a compiler check", true),
        }
    }
}

fn log(interp: &mut Interpreter, request: &Request, outcome: &build::Outcome) {
    let description =
        request.options.one("LOG_DESCRIPTION").map(|text| format!("    description: {:?}\n", text.to_string()));
    let (variable, is_cached) = (request.variable.to_string(), !request.options.has("NO_CACHE"));
    let fields = cat!(
        description.unwrap_or_default(),
        format!("    buildResult:\n      variable: {variable:?}\n      cached: {is_cached}\n"),
        Interpreter::log_block("stdout", &outcome.output, 6),
        format!("      exitCode: {}\n", u8::from(!outcome.succeeded)),
    );
    interp.log_event("try_compile-v1", &fields);
}
