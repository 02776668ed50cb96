//! lit's command line, response files and environment variables.

use std::ffi::OsString;
use std::num::NonZero;
use std::time::Duration;

use kiln_base::diagnostic::nearest;
use kiln_base::{ByteSlice, HashSet};
use lexopt::prelude::*;
use lexopt::{Error as Problem, Parser};

use super::{Level, Listing, Options, Order, Report, Request, Shown};
use crate::Error;
use crate::pattern::Pattern;

type Apply = fn(&mut Options, &mut Parser) -> Result<(), Problem>;

/// Declares options as `"spellings" => statement`, where the statement may use `?`.
macro_rules! table {
    (|$options:ident, $parser:ident| $($names:literal => $effect:expr,)+) => {
        &[$(($names, |$options, #[allow(unused_variables)] $parser| { $effect; Ok(()) })),+]
    };
}

#[rustfmt::skip]
const OPTIONS: &[(&str, Apply)] = table! { |o, p|
    "-j --workers --threads" => o.workers = Some(positive(p)?),
    "-D --param" => add_parameter(o, &text(p)?),
    "--config-prefix" => o.config_prefix = Some(text(p)?),
    "--path" => o.path.push(text(p)?),
    "--python" => o.python = Some(p.value()?.into()),
    "--build-dir" => o.build_directory = Some(p.value()?.into()),
    "--timeout" => o.timeout = Some(Duration::from_secs(p.value()?.parse()?)),
    "--max-time" => o.max_time = Some(Duration::from_secs(positive(p)? as u64)),
    "--max-failures" => o.max_failures = Some(positive(p)?),
    "--max-retries-per-test" => o.retries = Some(positive(p)?),
    "--ignore-fail" => o.ignore_fail = true,
    "--no-execute" => o.no_execute = true,
    "--gtest-sharding" => o.no_gtest_sharding = false,
    "--no-gtest-sharding" => o.no_gtest_sharding = true,
    "--no-fork-server" => o.no_fork_server = true,
    "--builtin-tools" => o.builtin_tools = true,
    "--per-test-coverage" => o.per_test_coverage = true,
    "--update-tests" => o.update_tests = true,
    "--vg" => o.valgrind = true,
    "--vg-leak" => o.valgrind_leaks = true,
    "--vg-arg" => o.valgrind_arguments.push(text(p)?),
    "--order" => o.order = choose(p, Order::CHOICES)?,
    "--shuffle" => o.order = Order::Random,
    "-i --incremental" => o.order = Order::Smart,
    "--filter" => o.filter = Some(filter(p)?),
    "--filter-out" => o.filter_out = Some(filter(p)?),
    "--filter-failed" => o.filter_failed = true,
    "--max-tests" => o.max_tests = Some(positive(p)?),
    "--num-shards" => o.shards = Some(positive(p)?),
    "--run-shard" => o.shard = Some(positive(p)?),
    "--xfail" => o.xfail = list(p)?,
    "--xfail-not" => o.xfail_not = list(p)?,
    "--unsupported" => o.unsupported = list(p)?,
    "--unsupported-not" => o.unsupported_not = list(p)?,
    "--exclude-xfail" => o.exclude_xfail = true,
    "--allow-empty-runs" => o.allow_empty_runs = true,
    "--show-suites" => o.listings.push(Listing::Suites),
    "--show-tests" => o.listings.push(Listing::Tests),
    "--show-used-features" => o.listings.push(Listing::Features),
    "--test-output" => show_output(o, choose(p, Shown::CHOICES)?),
    "-v --verbose --echo-all-commands" => show_output(o, Shown::Failed),
    "-a --show-all" => show_output(o, Shown::All),
    "--print-result-after" => show_results(o, choose(p, Shown::CHOICES)?),
    "-s --succinct" => { o.progress_bar = true; show_results(o, Shown::Failed) },
    "-q --quiet" => (o.diagnostic_level, o.output, o.results, o.terse_summary) = (Level::Error, Shown::Off, Shown::Failed, true),
    "--diagnostic-level" => o.diagnostic_level = choose(p, Level::CHOICES)?,
    "--debug" => o.debug = true,
    "--progress-bar" => o.progress_bar = true,
    "--no-progress-bar" => o.progress_bar = false,
    "--min-output-interval" => o.redraw_interval = seconds(p)?,
    "--terse-summary" => o.terse_summary = true,
    "--no-terse-summary" => o.terse_summary = false,
    "-r --relative-paths" => o.relative_paths = true,
    "--show-excluded" => o.listed_codes.push("EXCLUDED".into()),
    "--show-skipped" => o.listed_codes.push("SKIPPED".into()),
    "--show-unsupported" => o.listed_codes.push("UNSUPPORTED".into()),
    "--show-pass" => o.listed_codes.push("PASS".into()),
    "--show-flakypass" => o.listed_codes.push("FLAKYPASS".into()),
    "--show-xfail" => o.listed_codes.push("XFAIL".into()),
    "--time-tests" => o.time_tests = Some(slowest_count(p)?),
    "--skip-test-time-recording" => o.skip_time_recording = true,
    "-o --output" => o.reports.push((Report::Json, p.value()?.into())),
    "--xunit-xml-output" => o.reports.push((Report::Xunit, p.value()?.into())),
    "--resultdb-output" => o.reports.push((Report::ResultDb, p.value()?.into())),
    "--time-trace-output" => o.reports.push((Report::Trace, p.value()?.into())),
    "--report-failures-only" => o.report_failures_only = true,
};

/// Each gives an option its default.
const VARIABLES: &[(&str, &str)] = &[
    ("KILN_PYTHON", "--python"),
    ("LIT_FILTER", "--filter"),
    ("LIT_FILTER_OUT", "--filter-out"),
    ("LIT_NUM_SHARDS", "--num-shards"),
    ("LIT_RUN_SHARD", "--run-shard"),
    ("LIT_XFAIL", "--xfail"),
    ("LIT_XFAIL_NOT", "--xfail-not"),
    ("LIT_UNSUPPORTED", "--unsupported"),
    ("LIT_UNSUPPORTED_NOT", "--unsupported-not"),
];

pub(crate) fn parse(arguments: Vec<OsString>) -> Result<Request, Error> {
    let mut all = Vec::new();
    for (variable, option) in VARIABLES {
        all.extend(std::env::var_os(variable).into_iter().flat_map(|value| [option.into(), value]));
    }
    let extra = std::env::var("LIT_OPTS").unwrap_or_default();
    let extra = shlex::split(&extra).ok_or_else(|| "LIT_OPTS has a quote that is never closed".to_owned())?;
    for argument in arguments.into_iter().chain(extra.into_iter().map(OsString::from)) {
        expand(argument, 0, &mut all)?;
    }
    interpret(Parser::from_args(all)).map_err(|problem| format!("{problem}\nSee `kiln lit --help`.").into())
}

fn expand(argument: OsString, depth: usize, all: &mut Vec<OsString>) -> Result<(), Error> {
    let Some(file) = argument.as_encoded_bytes().strip_prefix(b"@").map(kiln_base::path::from_bytes) else {
        all.push(argument);
        return Ok(());
    };
    if depth == 32 {
        return Err(format!("response files nest more than {depth} deep at {}", file.display()).into());
    }
    let text = fs_err::read(file)?;
    let mut lines = kiln_base::strip_bom(&text).lines().filter(|line| !line.is_empty());
    lines.try_for_each(|line| expand(kiln_base::path::from_bytes(line).into(), depth + 1, all))
}

fn interpret(mut parser: Parser) -> Result<Request, Problem> {
    let mut options = Options { results: Shown::All, ..Options::default() };
    while let Some(argument) = parser.next()? {
        let typed = match argument {
            Short('h') | Long("help") => return Ok(Request::Print(include_str!("../help.txt"))),
            Long("version") => {
                return Ok(Request::Print(concat!("lit 23.1.8 (kiln ", env!("CARGO_PKG_VERSION"), ")\n")));
            }
            Long("write-launcher") => return Ok(Request::WriteLauncher(parser.value()?.into())),
            Short(letter) => format!("-{letter}"),
            Long(name) => format!("--{name}"),
            Value(input) => {
                options.inputs.push(input.into());
                continue;
            }
        };
        find(&typed)?(&mut options, &mut parser).map_err(|problem| format!("{typed}: {problem}"))?;
    }
    match (options.shard, options.shards) {
        _ if options.inputs.is_empty() => Err("name a test, or a directory of tests".into()),
        (Some(shard), Some(shards)) if shard > shards => Err(format!("there is no shard {shard} of {shards}").into()),
        (Some(_), None) | (None, Some(_)) => Err("--num-shards and --run-shard go together".into()),
        _ => Ok(Request::Test(Box::new(options))),
    }
}

/// A long option may be cut short, while it stays unique.
fn find(typed: &str) -> Result<Apply, String> {
    let spellings = || OPTIONS.iter().flat_map(|(names, apply)| names.split(' ').map(|name| (name, *apply)));
    let longer: Vec<_> = spellings().filter(|(name, _)| name.starts_with(typed)).collect();
    match (longer.iter().find(|(name, _)| *name == typed), &longer[..]) {
        (Some((_, apply)), _) | (None, [(_, apply)]) => Ok(*apply),
        (None, [(one, _), (other, _), ..]) => Err(format!("{typed} could be {one} or {other}")),
        (None, []) => Err(match nearest(typed, spellings().map(|(name, _)| name).filter(|name| name.len() > 2)) {
            Some(meant) => format!("there is no option {typed}; did you mean {meant}?"),
            None => format!("there is no option {typed}"),
        }),
    }
}

fn text(parser: &mut Parser) -> Result<String, Problem> {
    parser.value()?.string()
}

fn positive(parser: &mut Parser) -> Result<usize, Problem> {
    parser.value()?.parse().map(NonZero::get)
}

fn seconds(parser: &mut Parser) -> Result<Duration, Problem> {
    Duration::try_from_secs_f64(parser.value()?.parse()?).map_err(|error| error.to_string().into())
}

fn list(parser: &mut Parser) -> Result<HashSet<String>, Problem> {
    Ok(text(parser)?.split(';').map(str::to_owned).collect())
}

fn filter(parser: &mut Parser) -> Result<Pattern, Problem> {
    let pattern = Pattern::new(&format!("(?i){}", text(parser)?));
    pattern.regex()?;
    Ok(pattern)
}

fn choose<T: Copy>(parser: &mut Parser, choices: &[(&str, T)]) -> Result<T, Problem> {
    let typed = text(parser)?;
    let names = || Vec::from_iter(choices.iter().map(|choice| choice.0)).join(", ");
    let chosen = choices.iter().find(|choice| choice.0 == typed);
    Ok(chosen.ok_or_else(|| format!("'{typed}' is not one of {}", names()))?.1)
}

fn slowest_count(parser: &mut Parser) -> Result<usize, Problem> {
    match parser.optional_value() {
        None => Ok(20),
        Some(count) if count == "all" => Ok(usize::MAX),
        Some(count) => count.parse().map(NonZero::get),
    }
}

fn add_parameter(options: &mut Options, assignment: &str) {
    let (name, value) = assignment.split_once('=').unwrap_or((assignment, ""));
    options.parameters.insert(name.into(), value.into());
}

/// A test's output is never shown without its result, so each of these two moves the other.
fn show_output(options: &mut Options, shown: Shown) {
    (options.output, options.results) = (shown, options.results.max(shown));
}

fn show_results(options: &mut Options, shown: Shown) {
    (options.output, options.results) = (options.output.min(shown), shown);
}
