//! Finding the directives in a test file.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::{Fault, Line, Script, Step};
use crate::condition;

const KEYWORDS: [&str; 8] =
    ["RUN:", "DEFINE:", "REDEFINE:", "REQUIRES:", "UNSUPPORTED:", "XFAIL:", "ALLOW_RETRIES:", "END."];

/// A keyword counts anywhere on a line, and takes the rest of it.
fn directives(source: &[u8]) -> impl Iterator<Item = Line<(&'static str, &[u8])>> {
    static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
        AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(KEYWORDS).expect("the keywords are few")
    });
    let (mut rest, mut number) = (source, 1);
    std::iter::from_fn(move || {
        let found = FINDER.find(rest)?;
        number += memchr::memchr_iter(b'\n', &rest[..found.start()]).count();
        let after = &rest[found.end()..];
        let text;
        (text, rest) = after.split_at(memchr::memchr(b'\n', after).unwrap_or(after.len()));
        Some(Line { number, content: (KEYWORDS[found.pattern().as_usize()], text) })
    })
}

pub(crate) fn parse(source: &[u8]) -> Result<Script, Fault> {
    let mut script = Script::default();
    // A RUN, DEFINE or REDEFINE whose last line ended in a backslash.
    let mut open: Option<Line<(&str, String)>> = None;
    for line in directives(source) {
        let (keyword, text) = line.content;
        let text = str::from_utf8(text).map_err(|_| line.with(format!("this {keyword} line is not UTF-8")))?.trim_end();
        match keyword {
            "END." if text.is_empty() => break,
            "END." => {}
            "REQUIRES:" => add_conditions(&mut script.requires, line.with(text))?,
            "UNSUPPORTED:" => add_conditions(&mut script.unsupported, line.with(text))?,
            "XFAIL:" => add_conditions(&mut script.xfail, line.with(text))?,
            "ALLOW_RETRIES:" => {
                let count = text.trim().parse().map_err(|_| line.with(format!("{keyword} takes a whole number")))?;
                if script.retries.replace(count).is_some() {
                    return Err(line.with(format!("a test may have only one {keyword} line")));
                }
            }
            _ => {
                let text = with_line_numbers(text, line.number);
                let step = match open.take() {
                    Some(start) => continued(start, line.with((keyword, &text)))?,
                    None => line.with((keyword, text)),
                };
                match step.content.1.ends_with('\\') {
                    true => open = Some(step),
                    false => script.steps.push(finish(step)?),
                }
            }
        }
    }
    let open_condition = script.conditions().find(|line| line.content.ends_with('\\')).map(unfinished);
    open.as_ref().map(unfinished).or(open_condition).map_or(Ok(script), Err)
}

fn unfinished<T>(line: &Line<T>) -> Fault {
    line.with("this directive ends in a backslash, but no directive of its kind continues it".into())
}

fn continued<'a>(
    mut start: Line<(&'a str, String)>,
    next: Line<(&str, &str)>,
) -> Result<Line<(&'a str, String)>, Fault> {
    let (keyword, more) = next.content;
    if keyword != start.content.0 {
        return Err(unfinished(&start));
    }
    let text = &mut start.content.1;
    text.pop();
    if keyword == "RUN:" {
        *text += more;
    } else if more.is_empty() {
        return Err(next.with(format!("this {keyword} continues another, but is empty")));
    } else {
        text.truncate(text.trim_end().len());
        text.extend([" ", more.trim_start()]);
    }
    Ok(start)
}

fn finish(line: Line<(&str, String)>) -> Result<Line<Step>, Fault> {
    let (keyword, text) = &line.content;
    if *keyword == "RUN:" {
        return Ok(line.with(Step::Run(text.clone())));
    }
    let (name, value) =
        text.split_once('=').ok_or_else(|| line.with(format!("expected {keyword} %{{name}} = value")))?;
    let inner = name.trim().strip_prefix("%{").and_then(|name| name.strip_suffix('}')).unwrap_or_default();
    if !inner.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        || !inner.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_:".contains(&byte))
    {
        let rule = "a name is %{...} around a letter or '_', then letters, digits, '-', '_' and ':'";
        return Err(line.with(format!("cannot define '{}': {rule}", name.trim())));
    }
    Ok(line.with(Step::Define { name: name.trim().into(), value: value.trim().into(), is_new: *keyword == "DEFINE:" }))
}

fn add_conditions(list: &mut Vec<Line<String>>, line: Line<&str>) -> Result<(), Fault> {
    let mut head = list.pop_if(|last| last.content.ends_with('\\')).map(|last| last.content).unwrap_or_default();
    head.pop();
    for part in line.content.split(',').map(str::trim).filter(|part| !part.is_empty()) {
        let expression = std::mem::take(&mut head) + part;
        if expression != "*" && !expression.ends_with('\\') {
            condition::names(&expression).map_err(|problem| line.with(problem))?;
        }
        list.push(line.with(expression));
    }
    if head.is_empty() { Ok(()) } else { Err(unfinished(&line)) }
}

/// Replaces `%(line)`, `%(line+N)` and `%(line-N)`.
fn with_line_numbers(text: &str, number: usize) -> String {
    let mut pieces = text.split("%(line");
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once(')').and_then(|(inner, rest)| Some((offset(inner)?, rest))) {
            Some((offset, rest)) => result += &format!("{}{rest}", offset.saturating_add(number as i64)),
            None => result.extend(["%(line", piece]),
        }
    }
    result
}

fn offset(text: &str) -> Option<i64> {
    if text.is_empty() {
        return Some(0);
    }
    let (sign, digits) = text.trim_start().split_at_checked(1).filter(|(sign, _)| matches!(*sign, "+" | "-"))?;
    format!("{sign}{}", digits.trim_start()).parse().ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PIECES: &str = r"(RUN:|(RE)?DEFINE: %\{a\} =|XFAIL:|END\.|%\(line|[-+)1a, \\é\n]){0,24}";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn line_endings_and_a_byte_order_mark_change_nothing(text in PIECES) {
            let saved_on_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
            prop_assert_eq!(parse(saved_on_windows.as_bytes()), parse(text.as_bytes()));
        }

        #[test]
        fn a_command_may_be_broken_anywhere(parts in prop::collection::vec("[a-c |]{0,4}x", 1..5), blank in 0..3usize) {
            let source = format!("{}; RUN:{}", "\n".repeat(blank), parts.join("\\\n// RUN:"));
            let expected = Line { number: blank + 1, content: Step::Run(parts.concat()) };
            prop_assert_eq!(parse(source.as_bytes()).unwrap().steps, [expected]);
        }
    }
}
