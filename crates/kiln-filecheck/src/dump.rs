//! The input with each directive's finding marked under it.

use std::fmt::Write;
use std::ops::Range;

use kiln_base::ByteSlice;

use crate::report::{Lines, paint};
use crate::run::{Finding, Outcome};
use crate::text::line_end;
use crate::{Dump, DumpFilter, Options};

pub const HELP: &str = "\
The dump shows the input as directives see it, with each run of spaces and tabs as one
space unless --strict-whitespace is given. Under a line come the findings that start
on it, each with its directive and that directive's line in the check file.

  ^^^  a match, shown with -v; with -vv, also one that CHECK-DAG had to pass over
  !!!  a match that is forbidden or on the wrong line
  >    where a search began that found nothing; for CHECK-NOT, shown with -vv
  ?    where the nearest line to a missing pattern stops agreeing with it

  --dump-input=always|fail|never     when to dump (default: fail)
  --dump-input-filter=all|annotation-full|annotation|error
                                     every line, the lines that findings cover, those
                                     on which they start, or those on which failures do
                                     (default: error, or all with --dump-input=always)
  --dump-input-context=N             lines to show around those (default: 5)
";

struct Mark {
    range: Range<usize>,
    symbol: &'static str,
    text: String,
    is_failure: bool,
}

fn marks(finding: &Finding) -> impl Iterator<Item = Mark> {
    let (directive, is_failure) = (finding.directive, finding.is_failure());
    let line = directive.line.map(|line| format!(" (line {line})")).unwrap_or_default();
    let mark = |range, symbol, text| Mark {
        range,
        symbol,
        text: format!("{}{line}: {text}", directive.name.as_bstr()),
        is_failure,
    };
    let (symbol, nearest) = match &finding.outcome {
        Outcome::Matched | Outcome::Overlapping => ("^", None),
        Outcome::WrongLine(_) | Outcome::Forbidden => ("!", None),
        Outcome::Missing { nearest, .. } => (">", nearest.as_ref()),
        Outcome::Absent | Outcome::Unusable(_) => (">", None),
    };
    let nearest = nearest.map(|nearest| mark(nearest.at..nearest.at, "?", format!("expected {}", nearest.expected)));
    std::iter::once(mark(finding.range.clone(), symbol, finding.summary())).chain(nearest)
}

pub(crate) fn dump(options: &Options, input: &Lines, findings: &[Finding]) -> String {
    let (text, starts) = (input.source.text, input.starts());
    let mut marks: Vec<Mark> = findings.iter().flat_map(marks).collect();
    marks.sort_by_key(|mark| mark.range.start);
    let default = if options.dump == Some(Dump::Always) { DumpFilter::All } else { DumpFilter::Error };
    let (filter, context) = (options.dump_filter.unwrap_or(default), options.dump_context.unwrap_or(5));
    let mut is_shown = vec![filter == DumpFilter::All; starts.len()];
    for mark in marks.iter().filter(|mark| mark.is_failure || filter != DumpFilter::Error) {
        let last = if filter == DumpFilter::AnnotationFull { mark.range.end } else { mark.range.start };
        let (first, last) = (input.line_of(mark.range.start), input.line_of(last));
        is_shown[first.saturating_sub(context)..=last.saturating_add(context).min(starts.len() - 1)].fill(true);
    }
    let width = starts.len().to_string().len() + 1;
    let mut out = format!("\nThe input, {} (--dump-input=help explains the marks):\n", input.source.name);
    let mut marks = marks.iter().peekable();
    for (index, &start) in starts.iter().enumerate() {
        let end = line_end(text, start);
        let here: Vec<_> = std::iter::from_fn(|| marks.next_if(|mark| mark.range.start <= end)).collect();
        if start == text.len() && here.is_empty() {
            break;
        }
        if !is_shown[index] {
            if index == 0 || is_shown[index - 1] {
                _ = writeln!(out, "{:>width$} :", "");
            }
            continue;
        }
        _ = writeln!(
            out,
            "{:>width$} |{}{}",
            index + 1,
            if start == end { "" } else { " " },
            text[start..end].as_bstr()
        );
        for mark in here {
            let indent: String =
                text[start..mark.range.start].chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
            let length =
                if mark.symbol == ">" { 1 } else { text[mark.range.start..mark.range.end.min(end)].chars().count() };
            let marked =
                paint(options, mark.is_failure, &format!("{} {}", mark.symbol.repeat(length.max(1)), mark.text));
            _ = writeln!(out, "{:>width$} | {indent}{marked}", "");
        }
    }
    out
}
