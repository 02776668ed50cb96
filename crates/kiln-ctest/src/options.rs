//! CTest's command line and environment variables.

use std::time::Duration;

use kiln_base::diagnostic::nearest;
use kiln_base::{ByteSlice, Str};
use kiln_cmake_base::{CMAKE_VERSION, truth};
use kiln_os::environment;

pub(crate) enum Request {
    Print(String),
    Test(Box<Options>),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Repeat {
    #[default]
    UntilFail,
    UntilPass,
    AfterTimeout,
}

/// Which part of a long output a report leaves out.
#[derive(Clone, Copy, Default)]
pub(crate) enum Cut {
    #[default]
    Tail,
    Middle,
    Head,
}

#[derive(Default)]
pub(crate) struct Options {
    pub directory: Str,
    pub configuration: Str,
    pub extra_arguments: Vec<Str>,

    pub names: Option<Str>,
    pub excluded_names: Option<Str>,
    pub labels: Vec<Str>,
    pub excluded_labels: Vec<Str>,
    pub names_file: Option<Str>,
    pub excluded_names_file: Option<Str>,
    pub numbers: Option<Str>,
    pub is_union: bool,
    pub reruns_failed: bool,
    /// Patterns of the fixtures whose setup tests are not added.
    pub without_setup: Vec<Str>,
    pub without_cleanup: Vec<Str>,
    pub no_tests_is_error: Option<bool>,

    pub processors: usize,
    pub most_load: Option<f64>,
    pub timeout: Option<Duration>,
    pub repeat: Repeat,
    pub most_runs: usize,
    pub stops_on_failure: bool,
    pub is_random: bool,
    pub seed: Option<u64>,
    pub is_unattended: bool,

    pub shows_tests: bool,
    pub shows_json: bool,
    pub shows_labels: bool,
    pub shows_failed_output: bool,
    pub shows_bar: bool,
    pub is_verbose: bool,
    pub is_quiet: bool,
    pub hides_label_summary: bool,
    pub name_width: Option<usize>,
    pub log: Option<Str>,
    pub junit: Option<Str>,
    pub passed_output_size: Option<usize>,
    pub failed_output_size: Option<usize>,
    pub cut: Cut,
}

type Apply = fn(&mut Options, &Str) -> Result<(), String>;

/// Declares options as `"spellings" => statement`. The spellings end in `=` if they take a value, or `?` if they may.
macro_rules! table {
    (|$options:ident, $value:ident| $($names:literal => $effect:expr,)+) => {
        &[$(($names, |#[allow(unused_variables)] $options, #[allow(unused_variables)] $value| { $effect; Ok(()) })),+]
    };
}

#[rustfmt::skip]
const OPTIONS: &[(&str, Apply)] = table! { |o, v|
    "--test-dir =" => o.directory = v.clone(),
    "-C --build-config =" => o.configuration = v.clone(),
    "-R --tests-regex =" => o.names = pattern(v),
    "-E --exclude-regex =" => o.excluded_names = pattern(v),
    "-L --label-regex =" => o.labels.extend(pattern(v)),
    "-LE --label-exclude =" => o.excluded_labels.extend(pattern(v)),
    "--tests-from-file =" => o.names_file = Some(v.clone()),
    "--exclude-from-file =" => o.excluded_names_file = Some(v.clone()),
    "-I --tests-information =" => o.numbers = Some(v.clone()),
    "-U --union" => o.is_union = true,
    "--rerun-failed" => o.reruns_failed = true,
    "-FA --fixture-exclude-any =" => { o.without_setup.extend(pattern(v)); o.without_cleanup.extend(pattern(v)) },
    "-FS --fixture-exclude-setup =" => o.without_setup.extend(pattern(v)),
    "-FC --fixture-exclude-cleanup =" => o.without_cleanup.extend(pattern(v)),
    "--no-tests =" => o.no_tests_is_error = Some(choose(v, &[("error", true), ("ignore", false)])?),
    "-j --parallel ?" => o.processors = processors(v)?,
    "--test-load =" => o.most_load = Some(number::<u32>(v)?.into()).filter(|&load| load > 0.0),
    "--timeout =" => o.timeout = Some(Duration::try_from_secs_f64(number(v)?).map_err(|error| error.to_string())?),
    "--repeat =" => (o.repeat, o.most_runs) = repeat(v)?,
    "--repeat-until-fail =" => (o.repeat, o.most_runs) = (Repeat::UntilFail, number::<std::num::NonZero<usize>>(v)?.get()),
    "--stop-on-failure" => o.stops_on_failure = true,
    "--schedule-random" => o.is_random = true,
    "--schedule-random-seed =" => o.seed = Some(number(v)?),
    "--interactive-debug-mode =" => o.is_unattended = !truth::is_on(v),
    "-N" => o.shows_tests = true,
    "--show-only ?" => (o.shows_tests, o.shows_json) = (true, !v.is_empty() && choose(v, &[("human", false), ("json-v1", true)])?),
    "--print-labels" => o.shows_labels = true,
    "--output-on-failure" => o.shows_failed_output = true,
    "--progress" => o.shows_bar = true,
    "-V -VV --verbose --extra-verbose --debug" => o.is_verbose = true,
    "-Q --quiet" => o.is_quiet = true,
    "--no-label-summary" => o.hides_label_summary = true,
    "-W --max-width =" => o.name_width = Some(number::<u16>(v)?.into()),
    "-O --output-log =" => o.log = Some(v.clone()),
    "--output-junit =" => o.junit = Some(v.clone()),
    "--test-output-size-passed =" => o.passed_output_size = Some(number(v)?),
    "--test-output-size-failed =" => o.failed_output_size = Some(number(v)?),
    "--test-output-truncation =" => o.cut = choose(v, &[("tail", Cut::Tail), ("middle", Cut::Middle), ("head", Cut::Head)])?,
    // These ask for what kiln does anyway.
    "--force-new-ctest-process --no-compress-output --no-subproject-summary" => {},
};

const REFUSED: &[(&str, &str)] = &[
    ("-D -M -T -S -SP -A --dashboard --test-model --test-action --script --script-new-process --group", "dashboards"),
    ("--overwrite --add-notes --extra-submit --http-header --tomorrow-tag --submit-index", "dashboards"),
    ("--build-and-test", "building from ctest; use cmake --build or a workflow preset"),
    ("--resource-spec-file", "resource allocation"),
    ("--collect-instrumentation", "instrumentation"),
    ("--stop-time", "a time of day to stop at"),
    ("-F", "resuming an interrupted run"),
];

pub(crate) fn parse(mut arguments: &[Str]) -> Result<Request, String> {
    let mut options = from_environment()?;
    while let Some(argument) = arguments.split_off_first() {
        match argument.as_bytes() {
            b"-h" | b"--help" => return Ok(Request::Print(include_str!("help.txt").into())),
            b"--version" => return Ok(Request::Print(format!("ctest version {CMAKE_VERSION}\n"))),
            b"--" => options.extra_arguments = std::mem::take(&mut arguments).to_vec(),
            // A habit of many, which CTest lets pass.
            _ if !argument.starts_with(b"-") => {
                eprintln!("kiln ctest: '{argument}' is ignored; -R chooses tests by name.")
            }
            _ => {
                let (names, apply, attached) = find(argument)?;
                let next = arguments.first();
                let value = match attached {
                    Some(value) => value,
                    None if names.ends_with('=') => {
                        arguments.split_off_first().ok_or(format!("{argument} needs a value."))?.clone()
                    }
                    None if names.starts_with("-j") && next.is_some_and(|next| !next.starts_with(b"-")) => {
                        arguments.split_off_first().cloned().unwrap_or_default()
                    }
                    None => Str::EMPTY,
                };
                apply(&mut options, &value).map_err(|problem| format!("{argument}: {problem}."))?;
            }
        }
    }
    Ok(Request::Test(Box::new(options)))
}

fn from_environment() -> Result<Options, String> {
    let is_on = |name| environment::get(name).is_some_and(|value| !truth::is_off(&value));
    let action = environment::get("CTEST_NO_TESTS_ACTION").filter(|action| !action.is_empty());
    let action = action.map(|action| choose(&action, &[("error", true), ("ignore", false)])).transpose();
    Ok(Options {
        processors: environment::get("CTEST_PARALLEL_LEVEL").and_then(|level| processors(&level).ok()).unwrap_or(1),
        most_runs: 1,
        shows_failed_output: is_on("CTEST_OUTPUT_ON_FAILURE"),
        shows_bar: is_on("CTEST_PROGRESS_OUTPUT"),
        no_tests_is_error: action.map_err(|problem| format!("CTEST_NO_TESTS_ACTION: {problem}."))?,
        ..Options::default()
    })
}

/// The option that an argument is, and the value that it carries, as in `-j4` or `--timeout=5`.
fn find(argument: &Str) -> Result<(&'static str, Apply, Option<Str>), String> {
    let spellings =
        || OPTIONS.iter().flat_map(|&(names, apply)| names.split(' ').map(move |name| (name, names, apply)));
    let before_value = argument.split_str("=").next().unwrap_or_default();
    if let Some((name, names, apply)) = spellings().find(|(name, ..)| name.as_bytes() == before_value) {
        return Ok((names, apply, argument.get(name.len() + 1..).map(Str::from)));
    }
    if let Some((_, what)) =
        REFUSED.iter().find(|(names, _)| names.split(' ').any(|name| name.as_bytes() == before_value))
    {
        return Err(format!("{argument}: kiln does not support {what}."));
    }
    let short =
        spellings().filter(|(name, names, _)| !name.starts_with("--") && name.len() > 1 && names.ends_with(['=', '?']));
    if let Some((name, names, apply)) =
        short.filter(|(name, ..)| argument.starts_with(name.as_bytes())).max_by_key(|it| it.0.len())
    {
        return Ok((names, apply, Some(argument.slice(name.len()..))));
    }
    let hint = nearest(before_value, spellings().map(|it| it.0).filter(|name| name.len() > 3));
    Err(format!(
        "There is no option {argument}.{}",
        hint.map(|meant| format!(" Did you mean {meant}?")).unwrap_or_default()
    ))
}

fn pattern(value: &Str) -> Option<Str> {
    Some(value.clone()).filter(|pattern| !pattern.is_empty())
}

fn number<T: std::str::FromStr>(value: &Str) -> Result<T, String> {
    value.parse().ok_or_else(|| format!("'{value}' is not a number that it can take"))
}

fn choose<T: Copy>(value: &[u8], choices: &[(&str, T)]) -> Result<T, String> {
    let names = || Vec::from_iter(choices.iter().map(|choice| choice.0)).join(", ");
    let chosen = choices.iter().find(|choice| choice.0.as_bytes() == value);
    Ok(chosen.ok_or_else(|| format!("'{}' is not one of {}", value.as_bstr(), names()))?.1)
}

fn processors(level: &Str) -> Result<usize, String> {
    /// Stands for no limit. Each test that runs has a thread.
    const MOST: usize = 256;
    match level.trim_ascii() {
        b"" => Ok(kiln_testing::cores().max(2)),
        _ => number(level).map(|count| if count == 0 { MOST } else { count }),
    }
}

fn repeat(value: &Str) -> Result<(Repeat, usize), String> {
    let modes =
        [("until-fail", Repeat::UntilFail), ("until-pass", Repeat::UntilPass), ("after-timeout", Repeat::AfterTimeout)];
    let (mode, count) = value.split_once_str(":").ok_or("the form is MODE:COUNT")?;
    Ok((choose(mode, &modes)?, number::<usize>(&count.into())?.max(1)))
}
