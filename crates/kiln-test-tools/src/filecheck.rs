//! FileCheck's command line.

use std::ffi::{OsStr, OsString};

use kiln_base::{ByteSlice, path};
use kiln_filecheck::{Dump, DumpFilter, Options, Source};

use crate::arguments::{Arguments, misuse, split};
use crate::{Failure, Invocation};

const HELP: &str = "\
Usage: FileCheck [OPTIONS] CHECK-FILE

Checks standard input against the CHECK: directives in a file. Exits with 0 if it
matches, 1 if it does not, and 2 if the directives are at fault.

  opt -S test.ll | FileCheck test.ll

Options, which FILECHECK_OPTS can also give:
  --input-file=FILE               check this instead of standard input
  --check-prefixes=A,B            what starts a directive (default: CHECK)
  --check-prefix=A                the same
  --comment-prefixes=A,B          what starts a comment (default: COM,RUN)
  --allow-unused-prefixes         accept a prefix that no directive has
  --allow-empty                   accept an empty input
  --implicit-check-not=PATTERN    forbid PATTERN wherever no directive matches
  --match-full-lines              a match must cover its whole line
  --strict-whitespace             do not treat a run of spaces and tabs as one space
  --ignore-case                   match letters of either case
  --enable-var-scope              forget variables at each label, unless they start with $
  --allow-deprecated-dag-overlap  let CHECK-DAG matches overlap
  -DNAME=TEXT                     set a string variable
  -D#[FORMAT,]NAME=EXPRESSION     set a numeric variable
  --dump-input=WHEN               print the marked input: always, fail (default), never or help
  --dump-input-filter=LINES       all, annotation-full, annotation or error
  --dump-input-context=N          lines to print around those (default: 5)
  -v, -vv                         also report matches, or every search
  --color                         use colour, as on a terminal
  --help, --version
";

const DUMPS: &[(&str, Option<Dump>)] =
    &[("always", Some(Dump::Always)), ("fail", Some(Dump::Fail)), ("never", Some(Dump::Never)), ("help", None)];

const FILTERS: &[(&str, DumpFilter)] = &[
    ("all", DumpFilter::All),
    ("annotation-full", DumpFilter::AnnotationFull),
    ("annotation", DumpFilter::Annotation),
    ("error", DumpFilter::Error),
];

pub fn filecheck(invocation: Invocation) -> u8 {
    filecheck_in_color(invocation, false)
}

pub(crate) fn filecheck_in_color(invocation: Invocation, color: bool) -> u8 {
    invocation.run("FileCheck", |invocation| run(invocation, Options { color, ..Options::default() }))
}

fn run(invocation: &mut Invocation, mut options: Options) -> Result<u8, Failure> {
    let preset = split((invocation.variable)("FILECHECK_OPTS").unwrap_or_default().as_encoded_bytes());
    let mut arguments = Arguments::new(preset, invocation.arguments, invocation.directory)?;
    let mut input_name = OsString::from("-");
    let list = |value: Vec<u8>| value.split_str(",").map(Vec::from).collect::<Vec<_>>();
    while let Some(name) = arguments.next_option() {
        match &*name {
            "check-prefix" | "check-prefixes" => options.check_prefixes.extend(list(arguments.value()?)),
            "comment-prefixes" => options.comment_prefixes.extend(list(arguments.value()?)),
            "implicit-check-not" => options.implicit_check_not.push(arguments.value()?),
            "input-file" => input_name = path::from_bytes(&arguments.value()?).into(),
            "allow-deprecated-dag-overlap" => options.allow_dag_overlap = arguments.switch()?,
            "allow-empty" => options.allow_empty = arguments.switch()?,
            "allow-unused-prefixes" => options.allow_unused_prefixes = arguments.switch()?,
            "color" => options.color = arguments.switch()?,
            "enable-var-scope" => options.enable_var_scope = arguments.switch()?,
            "ignore-case" => options.ignore_case = arguments.switch()?,
            "match-full-lines" => options.match_full_lines = arguments.switch()?,
            "strict-whitespace" => options.strict_whitespace = arguments.switch()?,
            "v" => options.verbosity = options.verbosity.max(arguments.switch()?.into()),
            "vv" | "vvv" => options.verbosity = options.verbosity.max(2 * u8::from(arguments.switch()?)),
            "dump-input" => match arguments.choice(DUMPS)? {
                None => return invocation.print(kiln_filecheck::DUMP_HELP),
                when => options.dump = options.dump.max(when),
            },
            "dump-input-filter" => options.dump_filter = options.dump_filter.max(Some(arguments.choice(FILTERS)?)),
            "dump-input-context" => match arguments.value()?.to_str_lossy().parse() {
                Ok(lines) => options.dump_context = options.dump_context.max(Some(lines)),
                Err(_) => return misuse("--dump-input-context needs a number of lines".into()),
            },
            "h" | "help" | "help-hidden" | "help-list" => return invocation.print(HELP),
            "version" => return invocation.print(concat!("FileCheck of kiln ", env!("CARGO_PKG_VERSION"), "\n")),
            _ => match arguments.whole_option() {
                b"D" => return misuse("-D needs its definition attached, as in -DNAME=VALUE".into()),
                [b'D', definition @ ..] => options.definitions.push(definition.into()),
                _ => return arguments.unknown(HELP),
            },
        }
    }
    let check_name = match &arguments.positional[..] {
        [name] => name,
        [] => return Err(Failure(2, "name a check file; --help explains".into())),
        [_, extra, ..] => return misuse(format!("there can be one check file, but '{}' is a second", extra.display())),
    };
    let mut read = |name: &OsStr| invocation.read(name).map_err(|error| Failure(2, error.to_string()));
    let (checks, input) = (read(check_name)?, read(&input_name)?);
    let [check_name, input_name] =
        [check_name, &input_name].map(|name| if name == "-" { "<stdin>".into() } else { name.to_string_lossy() });
    let (checks, input) = (Source { name: &check_name, text: &checks }, Source { name: &input_name, text: &input });
    let verdict = kiln_filecheck::check(&options, checks, input);
    _ = invocation.stderr.write_all(verdict.report.as_bytes());
    Ok(verdict.status)
}
