//! `kiln drift`: what a project's CMake build has and its GN build lacks, and the other way round.
//!
//! Each build is reduced to a [`Side`](side::Side): its libraries and programs. Those are then paired and compared.

mod cmake;
mod compare;
mod finding;
mod fix;
mod gn;
mod pairing;
mod report;
mod side;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use kiln_gn_syntax::{Error, Result};
use lexopt::Arg;
use report::{Baseline, Report};

const USAGE: &str = "\
Usage: kiln drift GN_OUT CMAKE_BUILD [--json] [--fix] [--baseline FILE]

Lists the sources, generated files and dependencies that a library or tool has in one build and lacks in the other,
and the targets that GN does not build at all. Configure both builds alike, with CMake's generator set to Ninja.

  --json           Print the findings as JSON
  --fix            Edit the sources lists in the GN files, then report what is left
  --baseline FILE  Leave out the findings in FILE, an earlier --json report

Exits with 0 when there is no drift, 1 when there is, and 2 on an error.
";

#[derive(Default)]
struct Options {
    directories: Vec<PathBuf>,
    as_json: bool,
    fixes: bool,
    baseline: Option<PathBuf>,
    wants_help: bool,
}

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    let result = match parse(arguments) {
        Ok(options) if options.wants_help => Ok((USAGE.into(), false)),
        Ok(options) if options.directories.len() == 2 => kiln_gn::on_large_stacks(None, || run(&options)),
        Ok(_) => Err(Error::new("kiln drift takes two build directories.").help(USAGE)),
        Err(error) => Err(Error::new(format!("kiln drift: {error}.")).help(USAGE)),
    };
    match result {
        Ok((text, has_drifted)) => match std::io::stdout().write_all(text.as_bytes()) {
            Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => ExitCode::from(2),
            _ => ExitCode::from(u8::from(has_drifted)),
        },
        Err(error) => {
            eprintln!("{error}");
            ExitCode::from(2)
        }
    }
}

fn parse(arguments: Vec<OsString>) -> Result<Options, lexopt::Error> {
    let (mut parser, mut options) = (lexopt::Parser::from_args(arguments), Options::default());
    while let Some(argument) = parser.next()? {
        match argument {
            Arg::Long("json") => options.as_json = true,
            Arg::Long("fix") => options.fixes = true,
            Arg::Long("baseline") => options.baseline = Some(parser.value()?.into()),
            Arg::Long("help") | Arg::Short('h') => options.wants_help = true,
            Arg::Value(directory) => options.directories.push(directory.into()),
            _ => return Err(argument.unexpected()),
        }
    }
    Ok(options)
}

/// The report, and whether there is drift.
fn run(options: &Options) -> Result<(String, bool)> {
    let baseline = options.baseline.as_deref().map(Baseline::read).transpose()?.unwrap_or_default();
    let mut paths = side::RealPaths::default();
    let cmake = cmake::read(&options.directories[1], &mut paths)?;
    let mut examine = || {
        let gn = gn::Gn::read(kiln_gn::load_directory(&options.directories[0])?, &mut paths);
        let mut report = compare::compare(&gn, &cmake)?;
        report.findings.retain(|finding| !baseline.holds(finding));
        Ok::<(gn::Gn, Report), Error>((gn, report))
    };
    let (gn, mut report) = examine()?;
    if options.fixes {
        let fixed = fix::apply(&gn, std::mem::take(&mut report.findings))?;
        report = Report { fixed, ..examine()?.1 };
    }
    Ok((if options.as_json { report.json() } else { report.text() }, !report.findings.is_empty()))
}
