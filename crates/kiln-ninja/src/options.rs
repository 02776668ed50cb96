//! Ninja's command line, and kiln's additions to it.

use std::ffi::OsString;

use anyhow::{Context, Result, anyhow, bail};
use kiln_base::{Str, diagnostic};
use kiln_os::environment;
use lexopt::{Arg, Parser};

use crate::build::{Settings, Verbosity, default_jobs};

#[derive(Default)]
pub(crate) struct Options {
    pub directory: Option<Str>,
    pub manifest: Str,
    pub is_dry: bool,
    pub verbosity: Verbosity,
    pub shows_stats: bool,
    pub refuses_self_reference: bool,
    pub settings: Settings,
    pub tool: Option<Str>,
    /// Targets, or all that follows the tool's name.
    pub words: Vec<Str>,
}

pub(crate) enum Request {
    Run(Options),
    /// Text for standard output, and the exit code, which is Ninja's.
    Print(String, u8),
}

/// How Kitware's release of Ninja says in its version that it joins a jobserver on plain pipes, as kiln does.
/// Projects look for this, and keep the whole version in their cache.
const FEATURES: &str = ".git.kitware.jobserver-pipe-1";

const DEBUG_MODES: &str = "debugging modes, each after its own -d:
  explain      say why each step runs
  keepdepfile  keep depfiles after reading them
  keeprsp      keep response files after success
  stats        show where kiln's own time went
";

const WARNINGS: &str = "warning flags:
  phonycycle=warn|err  what to do when a phony target is its own input
";

fn help() -> String {
    format!(
        "usage: ninja [options] [targets...]

Builds the targets, or else the manifest's defaults. FILE^ is the first output made from FILE.

  -C DIR               work in DIR
  -f FILE              read this manifest instead of build.ninja
  -j N                 run N steps at once, shared with nested builds (here {}; 0 is no limit)
  -k N                 stop after N failures (1; 0 is never)
  -l N                 start no more steps while the load average is N or more
  -n                   show what would run
  -v, --verbose        show commands instead of descriptions
      --quiet          show only what commands print
  -d MODE              debug; see -d list
  -w FLAG              set a warning; see -w list
  -t TOOL ...          run a tool on the rest of the line; see -t list
      --version        show the version of Ninja that kiln stands in for

      --content-hash   skip steps whose inputs have new times but the same content [KILN_CONTENT_HASH=1]
      --memory SIZE    keep the steps' recorded peaks under SIZE, such as 24G, not under free memory [KILN_MEMORY]
      --no-jobserver   do not offer nested builds a share of -j
      --trace FILE     write a trace for ui.perfetto.dev, and show the critical path
",
        default_jobs()
    )
}

pub(crate) fn parse(arguments: Vec<OsString>) -> Result<Request> {
    let mut parser = Parser::from_args(arguments);
    parser.set_short_equals(false);
    let mut options = Options { manifest: "build.ninja".into(), ..Options::default() };
    let settings = &mut options.settings;
    settings.compares_content = environment::get("KILN_CONTENT_HASH").is_some_and(|it| !it.is_empty() && it != "0");
    // A nested build inherits the variable, but shares the limit of the build that read it first.
    if environment::get("KILN_MEMORY_ACCOUNT").is_none() {
        let limit = environment::get("KILN_MEMORY").filter(|limit| !limit.is_empty());
        settings.memory_limit = limit.map(|limit| size(&limit)).transpose().context("KILN_MEMORY")?;
    }
    while let Some(argument) = parser.next()? {
        match argument {
            Arg::Value(target) => options.words.push(target.into()),
            Arg::Short('C') => options.directory = Some(parser.value()?.into()),
            Arg::Short('f') => options.manifest = parser.value()?.into(),
            Arg::Short('j') => settings.jobs = Some(unlimited_if_zero(number(&mut parser, 'j')?)),
            Arg::Short('k') => {
                settings.failures_allowed = unlimited_if_zero(number::<isize>(&mut parser, 'k')?.max(0) as usize)
            }
            Arg::Short('l') => settings.load_limit = Some(number(&mut parser, 'l')?).filter(|&limit| limit > 0.0),
            Arg::Short('n') | Arg::Long("dry-run") => options.is_dry = true,
            Arg::Short('v') | Arg::Long("verbose") => options.verbosity = Verbosity::Verbose,
            Arg::Long("quiet") => options.verbosity = Verbosity::Quiet,
            Arg::Short('d') => match &*parser.value()?.to_string_lossy() {
                "explain" => settings.explains = true,
                "keepdepfile" => settings.keeps_depfiles = true,
                "keeprsp" => settings.keeps_response_files = true,
                "stats" => options.shows_stats = true,
                "nostatcache" => {}
                "list" => return Ok(Request::Print(DEBUG_MODES.into(), 1)),
                other => {
                    return Err(unknown(
                        "debug setting",
                        other,
                        ["explain", "keepdepfile", "keeprsp", "stats", "list"],
                    ));
                }
            },
            Arg::Short('w') => match &*parser.value()?.to_string_lossy() {
                flag @ ("phonycycle=err" | "phonycycle=warn") => options.refuses_self_reference = flag.ends_with("err"),
                flag @ ("dupbuild=err" | "dupbuild=warn" | "depfilemulti=err" | "depfilemulti=warn") => {
                    crate::report("warning", format!("-w {flag} no longer has any effect"));
                }
                "list" => return Ok(Request::Print(WARNINGS.into(), 1)),
                other => return Err(unknown("warning flag", other, ["phonycycle=err", "phonycycle=warn", "list"])),
            },
            Arg::Short('t') => {
                options.tool = Some(parser.value()?.into());
                options.words.extend(parser.raw_args()?.map(Str::from));
            }
            Arg::Long("content-hash") => settings.compares_content = true,
            Arg::Long("memory") => settings.memory_limit = Some(size(&parser.value()?.into()).context("--memory")?),
            Arg::Long("no-jobserver") => settings.serves_jobs = false,
            Arg::Long("trace") => settings.trace = Some(std::path::absolute(parser.value()?)?.into()),
            Arg::Long("version") => return Ok(Request::Print(format!("{}{FEATURES}\n", kiln_graph::NINJA_VERSION), 0)),
            Arg::Short('h') | Arg::Long("help") => return Ok(Request::Print(help(), 1)),
            other => bail!("{}; -h lists the options", other.unexpected()),
        }
    }
    Ok(Request::Run(options))
}

pub(crate) fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> anyhow::Error {
    let hint = diagnostic::nearest(name, known).map(|meant| format!(", did you mean '{meant}'?"));
    anyhow!("unknown {kind} '{name}'{}", hint.unwrap_or_default())
}

fn number<T: std::str::FromStr>(parser: &mut Parser, flag: char) -> Result<T> {
    let text = Str::from(parser.value()?);
    text.parse().ok_or_else(|| anyhow!("-{flag} needs a number, not '{text}'"))
}

fn unlimited_if_zero(count: usize) -> usize {
    if count == 0 { usize::MAX } else { count }
}

fn size(text: &Str) -> Result<u64> {
    let upper = text.to_string().to_uppercase();
    let (digits, unit) =
        upper.split_at(upper.find(|it: char| !it.is_ascii_digit() && it != '.').unwrap_or(upper.len()));
    let power = ["K", "M", "G", "T"].iter().position(|known| *known == unit.trim_end_matches(['B', 'I']));
    match (digits.parse::<f64>(), power) {
        (Ok(number), Some(power)) => Ok((number * 1024f64.powi(power as i32 + 1)) as u64),
        _ => bail!("'{text}' is not a size such as 512M or 24G"),
    }
}
