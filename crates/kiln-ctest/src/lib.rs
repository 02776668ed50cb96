//! `kiln ctest`: reads a build's `CTestTestfile.cmake` files and runs their tests.
//!
//! Knows nothing of targets or building, nor of how tests are scheduled.

mod execute;
mod history;
mod junit;
mod listing;
mod load;
mod options;
mod output;
mod plan;
mod report;
mod run;
mod test;
mod verdict;

use std::ffi::OsString;
use std::process::ExitCode;

use kiln_base::{Str, cat, path};
use kiln_cmake_lang::{Interpreter, Result, Stop};
use options::{Options, Request};
use output::Output;

/// CTest's exit code for anything that goes wrong with the tests themselves.
const TESTS_FAILED: u8 = 8;

/// Makes the interpreter that reads test files, starting in a directory.
pub type NewInterpreter = fn(&Str) -> Result<Interpreter>;

pub fn main(arguments: Vec<OsString>, new_interpreter: NewInterpreter) -> ExitCode {
    let has_arguments = !arguments.is_empty();
    let options = kiln_presets::apply(kiln_presets::Kind::Test, arguments.into_iter().map(Str::from).collect())
        .and_then(|arguments| arguments.as_deref().map(options::parse).transpose());
    let (result, code_of_errors) = match options {
        Ok(None) => (Ok(0), 0),
        Ok(Some(Request::Print(text))) => {
            output::write(text.as_bytes());
            (Ok(0), 0)
        }
        Ok(Some(Request::Test(options))) => (test(&options, has_arguments, new_interpreter), TESTS_FAILED),
        Err(problem) => (Err(problem.into()), 1),
    };
    if let Err(Stop::Error(diagnostic) | Stop::FatalError(diagnostic)) = &result {
        eprint!("{}", String::from_utf8_lossy(&diagnostic.render(b"")));
    }
    ExitCode::from(result.unwrap_or(code_of_errors))
}

fn test(options: &Options, has_arguments: bool, new_interpreter: NewInterpreter) -> Result<u8> {
    let top = path::absolute(&kiln_os::environment::working_directory(), &options.directory);
    if !top.as_path().is_dir() || !has_arguments && load::test_file(&top).is_none() {
        eprintln!(
            "kiln ctest: {top} has no CTestTestfile.cmake. Name a build directory with --test-dir, or see --help."
        );
        return Ok(1);
    }
    let mut output = Output::new(options)?;
    if !options.shows_json {
        output.print(cat!("Test project ", top, "\n"));
    }
    let project = load::load(new_interpreter(&top)?, &top, options)?;
    let plan = plan::plan(&project, options)?;
    if options.shows_json {
        output::write(listing::json(&plan, options).as_bytes());
    } else if options.shows_labels {
        output.print(listing::labels(&plan));
    } else if options.shows_tests {
        output.print(listing::tests(&plan, options));
    } else {
        return run::run(&project, &plan, options, output);
    }
    Ok(0)
}
