//! `cmake --build`.

use std::ffi::OsString;
use std::process::{Command, ExitCode};

use kiln_base::{ByteSlice, Str, cat, path};
use kiln_cmake_base::Diagnostic;
use kiln_cmake_lang::{Result, bail};
use kiln_os::environment;

use crate::cache_file;

#[derive(Default)]
struct Request {
    directory: Option<Str>,
    targets: Vec<Str>,
    /// Empty for the engine's default.
    jobs: Option<Str>,
    is_verbose: bool,
    cleans_first: bool,
    for_the_engine: Vec<Str>,
}

fn parse(mut arguments: &[Str]) -> Result<Request> {
    let mut request = Request::default();
    while let Some(argument) = arguments.split_off_first() {
        let (flag, attached) = match &**argument {
            [b'-', b'j' | b't', _, ..] => (&argument[..2], Some(argument.slice(2..))),
            [b'-', b'-', ..] if let Some((flag, value)) = argument.split_once_str("=") => (flag, Some(value.into())),
            whole => (whole, None),
        };
        let value = || {
            arguments.first().filter(|next| !next.starts_with(b"-")).and_then(|_| arguments.split_off_first()).cloned()
        };
        match flag {
            b"-j" | b"--parallel" => request.jobs = Some(attached.or_else(value).unwrap_or_default()),
            b"-t" | b"--target" => request.targets.extend(attached.into_iter().chain(std::iter::from_fn(value))),
            // There is one configuration, chosen when configuring.
            b"--config" | b"--resolve-package-references" => drop(attached.or_else(value)),
            b"-v" | b"--verbose" => request.is_verbose = true,
            b"--clean-first" => request.cleans_first = true,
            b"--use-stderr" => {}
            b"--" => request.for_the_engine = std::mem::take(&mut arguments).to_vec(),
            [b'-', ..] => bail!(
                "Unknown argument {argument}; the form is --build DIR [-j N] [-t TARGET...] [--clean-first] [-v] [-- ...]."
            ),
            _ if request.directory.is_none() => request.directory = Some(argument.clone()),
            _ => bail!("\"{argument}\" is not expected; name targets after --target."),
        }
    }
    Ok(request)
}

pub(crate) fn main(arguments: &[Str]) -> Result<ExitCode> {
    let request = parse(arguments)?;
    let Some(directory) = &request.directory else { bail!("--build must be followed by a build directory.") };
    let directory = path::absolute(&environment::working_directory(), directory);
    if !path::join(&directory, b"build.ninja").as_path().exists() {
        let state = if cache_file::path_in(&directory).as_path().exists() {
            "has no build.ninja"
        } else {
            "is not a build directory"
        };
        return Err(Diagnostic::error(format!("{directory} {state}."))
            .hint("configure it first with `kiln cmake -S SOURCE -B BUILD`")
            .into());
    }
    let mut flags = Vec::new();
    if let Some(jobs) =
        request.jobs.or_else(|| environment::get("CMAKE_BUILD_PARALLEL_LEVEL")).filter(|jobs| !jobs.is_empty())
    {
        if jobs.parse::<u32>().is_none_or(|jobs| jobs == 0) {
            bail!("The number of jobs must be a positive integer, not \"{jobs}\".");
        }
        flags.push(cat!("-j", jobs));
    }
    if request.is_verbose || environment::get("VERBOSE").is_some() {
        flags.push("-v".into());
    }
    if request.targets.len() > 1 && request.targets.iter().any(|target| *target == "clean") {
        bail!("The target \"clean\" cannot be built together with others; use --clean-first.");
    }
    std::env::set_current_dir(directory.as_path())?;
    if request.cleans_first {
        // The engine expects its process to end with it, which is what lets go of the directory.
        let mut clean = Command::new(std::env::current_exe()?);
        if !clean.arg("ninja").args(flags.iter().map(Str::as_path)).arg("clean").status()?.success() {
            return Ok(ExitCode::FAILURE);
        }
    }
    let words = flags.iter().chain(&request.for_the_engine).chain(&request.targets);
    Ok(kiln_ninja::main(words.map(|word| OsString::from(word.as_path())).collect()))
}
