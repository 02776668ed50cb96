//! Finding the directives in a check file.

use kiln_base::ByteSlice;
use memchr::memmem::Finder;

use crate::pattern::{Pattern, PatternParser};
use crate::text::{Cursor, is_word, trim};
use crate::variables::Variables;
use crate::{Options, Result, fail};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// `CHECK`, or `CHECK-COUNT-N`: this many matches, one after another.
    Plain(u32),
    Next,
    Same,
    Empty,
    Label,
    Dag,
    Not,
}

const SUFFIXES: [(&str, Kind); 6] = [
    ("NEXT", Kind::Next),
    ("SAME", Kind::Same),
    ("EMPTY", Kind::Empty),
    ("LABEL", Kind::Label),
    ("DAG", Kind::Dag),
    ("NOT", Kind::Not),
];

impl Kind {
    /// Whether it matches after the directive before it and before the one after it.
    pub(crate) fn is_ordered(self) -> bool {
        !matches!(self, Kind::Dag | Kind::Not)
    }
}

pub(crate) struct Directive<'a> {
    pub kind: Kind,
    /// As written, such as `CHECK-NEXT`.
    pub name: &'a [u8],
    pub source: &'a [u8],
    pub pattern: Pattern<'a>,
    /// `None` for one that an option gave.
    pub line: Option<usize>,
}

pub(crate) struct Directives<'a> {
    pub written: Vec<Directive<'a>>,
    /// Those of `--implicit-check-not`, which apply before each ordered directive and at the end.
    pub implicit: Vec<Directive<'a>>,
}

struct Prefix<'a> {
    finder: Finder<'a>,
    is_comment: bool,
    is_used: bool,
    next: Option<usize>,
}

fn is_prefix_byte(byte: u8) -> bool {
    is_word(byte) || byte == b'-'
}

/// Longest first, since of two at one place the longer counts.
fn prefixes<'a>(options: &'a Options, text: &[u8]) -> Result<'a, Vec<Prefix<'a>>> {
    let mut prefixes: Vec<Prefix> = Vec::new();
    for (given, defaults, is_comment) in
        [(&options.check_prefixes, &["CHECK"][..], false), (&options.comment_prefixes, &["COM", "RUN"], true)]
    {
        let defaults = defaults.iter().filter(|_| given.is_empty()).map(|name| name.as_bytes());
        for name in given.iter().map(Vec::as_slice).chain(defaults) {
            if name.is_empty() || !name.iter().copied().all(is_prefix_byte) {
                return fail(name, "a prefix must be made of one or more letters, digits, hyphens and underscores");
            }
            if prefixes.iter().any(|prefix| prefix.finder.needle() == name) {
                return fail(name, format!("'{}' is given twice as a check or comment prefix", name.as_bstr()));
            }
            let finder = Finder::new(name);
            prefixes.push(Prefix { next: finder.find(text), finder, is_comment, is_used: is_comment });
        }
    }
    prefixes.sort_by_key(|prefix| std::cmp::Reverse(prefix.finder.needle().len()));
    Ok(prefixes)
}

pub(crate) fn parse<'a>(options: &'a Options, text: &'a [u8]) -> Result<'a, (Directives<'a>, Variables<'a>)> {
    let mut prefixes = prefixes(options, text)?;
    let mut variables = Variables::default();
    options.definitions.iter().try_for_each(|definition| variables.define_from_option(definition))?;
    let mut parser = PatternParser::new(options, variables);
    let mut directives = Directives { written: Vec::new(), implicit: Vec::new() };
    for source in &options.implicit_check_not {
        // Only the end of such a pattern is trimmed.
        let source = if keeps_blanks(options) { source } else { source.trim_end_with(|c| c == ' ' || c == '\t') };
        if source.is_empty() {
            return fail(source, "--implicit-check-not needs a pattern");
        }
        let pattern = parser.parse(source, None, false)?;
        directives.implicit.push(Directive {
            kind: Kind::Not,
            name: b"--implicit-check-not",
            source,
            pattern,
            line: None,
        });
    }
    let (mut from, mut line, mut counted, mut has_ordered) = (0, 1, 0, false);
    while let Some((start, prefix)) = next_prefix(&mut prefixes, text, from) {
        let mut rest = &text[start + prefix.finder.needle().len()..];
        from = start + (&text[start..]).eat_while(is_prefix_byte).len();
        if text[..start].last().is_some_and(|&byte| is_prefix_byte(byte)) {
            continue;
        }
        let name = &text[start..from];
        let head = if prefix.is_comment { None } else { eat_head(name, &mut rest)? };
        if head.is_none() && !(prefix.is_comment && rest.eat(":")) {
            continue;
        }
        let source = rest.advance(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()));
        from = text.len() - rest.len();
        let Some((kind, is_literal)) = head else { continue };
        prefix.is_used = true;
        line += memchr::memchr_iter(b'\n', &text[counted..start]).count();
        counted = start;
        let source = if keeps_blanks(options) { source } else { trim(source) };
        let pattern = match kind {
            Kind::Empty if source.is_empty() => Pattern::empty_line(),
            Kind::Empty => return fail(source, format!("{} takes no pattern", name.as_bstr())),
            _ if source.is_empty() => return fail(source, format!("{} needs a pattern", name.as_bstr())),
            _ if is_literal => Pattern::literal(source),
            _ => parser.parse(source, Some(line), options.match_full_lines && kind != Kind::Not)?,
        };
        if kind == Kind::Label && pattern.has_variables() {
            return fail(name, format!("{} cannot use or define variables", name.as_bstr()));
        }
        if matches!(kind, Kind::Next | Kind::Same | Kind::Empty) && !has_ordered {
            return fail(
                name,
                format!("{} needs an earlier directive, other than -DAG or -NOT, to follow", name.as_bstr()),
            );
        }
        has_ordered |= kind.is_ordered();
        directives.written.push(Directive { kind, name, source, pattern, line: Some(line) });
    }
    let unused = prefixes.iter().filter(|prefix| !prefix.is_used);
    let unused: Vec<_> = unused.map(|prefix| format!("'{}:'", prefix.finder.needle().as_bstr())).collect();
    let is_excused = (options.allow_unused_prefixes && !directives.written.is_empty())
        || (options.check_prefixes.is_empty() && !directives.implicit.is_empty());
    if !unused.is_empty() && !is_excused {
        return fail(&text[..0], format!("no directive has the prefix {}", unused.join(" or ")));
    }
    Ok((directives, parser.variables))
}

fn keeps_blanks(options: &Options) -> bool {
    options.strict_whitespace && options.match_full_lines
}

fn next_prefix<'p, 'a>(
    prefixes: &'p mut [Prefix<'a>],
    text: &[u8],
    from: usize,
) -> Option<(usize, &'p mut Prefix<'a>)> {
    for prefix in prefixes.iter_mut().filter(|prefix| prefix.next.is_some_and(|next| next < from)) {
        prefix.next = prefix.finder.find(&text[from..]).map(|offset| from + offset);
    }
    prefixes.iter_mut().filter_map(|prefix| Some((prefix.next?, prefix))).min_by_key(|(start, _)| *start)
}

/// Reads from the end of a prefix through the colon. Returns the kind and whether it is literal, or `None` for prose.
fn eat_head<'a>(name: &'a [u8], rest: &mut &'a [u8]) -> Result<'a, Option<(Kind, bool)>> {
    let is_misspelled = rest.eat("_");
    let kind = if !is_misspelled && !rest.eat("-") {
        Kind::Plain(1)
    } else if rest.eat("COUNT-") {
        match rest.eat_number::<i32>() {
            Some(count @ 1..) if matches!(rest, [b':' | b'{', ..]) => Kind::Plain(count as u32),
            _ => return fail(name, "-COUNT- must be followed by a positive number and a colon"),
        }
    } else {
        let mut eat_suffix = |lead: &str| {
            SUFFIXES.iter().find(|(suffix, _)| {
                rest.strip_prefix(lead.as_bytes()).is_some_and(|after| after.starts_with(suffix.as_bytes()))
                    && rest.eat(lead)
                    && rest.eat(suffix)
            })
        };
        match (eat_suffix("").map(|found| found.1), eat_suffix("-").map(|found| found.1)) {
            (Some(kind), None) => kind,
            (Some(Kind::Not), Some(other)) | (Some(other), Some(Kind::Not))
                if !matches!(other, Kind::Not | Kind::Label) && rest.starts_with(b":") =>
            {
                return fail(name, "-NOT cannot be combined with another suffix");
            }
            _ => return Ok(None),
        }
    };
    match eat_modifiers(rest) {
        Some(_) if is_misspelled => fail(name, "a directive's suffix starts with '-', not '_'"),
        is_literal => Ok(is_literal.map(|is_literal| (kind, is_literal))),
    }
}

fn eat_modifiers(rest: &mut &[u8]) -> Option<bool> {
    if !rest.eat("{") {
        return rest.eat(":").then_some(false);
    }
    loop {
        *rest = rest.trim_ascii_start().strip_prefix(b"LITERAL")?.trim_ascii_start();
        if !rest.eat(",") {
            return rest.eat("}:").then_some(true);
        }
    }
}
