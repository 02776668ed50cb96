//! Python's regular expressions, as configs and tests write them.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use fancy_regex::{Expr, Regex};
use kiln_base::HashMap;
use memchr::memmem::Finder;

/// Compiled only when a text holds the literal that every match must. A suite has hundreds of these, and a test
/// uses two or three.
pub(crate) struct Pattern {
    source: String,
    translated: String,
    required: Finder<'static>,
    is_literal: bool,
    regex: OnceLock<Result<Regex, String>>,
}

impl Pattern {
    pub(crate) fn new(source: &str) -> Pattern {
        let translated = translate(source);
        let mut runs = vec![String::new()];
        match Expr::parse_tree(&translated) {
            Ok(tree) => literal_runs(&tree.expr, &mut runs),
            Err(_) => runs.push(String::new()),
        }
        let required = Finder::new(runs.iter().max_by_key(|run| run.len()).map_or("", String::as_str)).into_owned();
        Pattern { source: source.into(), translated, required, is_literal: runs.len() == 1, regex: OnceLock::new() }
    }

    /// The one copy for this process. Every directory of a suite repeats the suite's patterns.
    pub(crate) fn shared(source: &str) -> Arc<Pattern> {
        static ALL: LazyLock<Mutex<HashMap<String, Arc<Pattern>>>> = LazyLock::new(Mutex::default);
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pattern) = all.get(source) {
            return pattern.clone();
        }
        all.entry(source.into()).or_insert(Arc::new(Pattern::new(source))).clone()
    }

    pub(crate) fn source(&self) -> &str {
        &self.source
    }

    pub(crate) fn regex(&self) -> Result<&Regex, String> {
        let compiled = self.regex.get_or_init(|| Regex::new(&self.translated).map_err(|error| self.describe(&error)));
        compiled.as_ref().map_err(String::clone)
    }

    fn describe(&self, error: &fancy_regex::Error) -> String {
        format!("cannot use the regular expression '{}': {error}", self.source)
    }

    fn may_match(&self, text: &str) -> bool {
        self.required.find(text.as_bytes()).is_some()
    }

    pub(crate) fn is_found_in(&self, text: &str) -> Result<bool, String> {
        Ok(self.may_match(text) && self.regex()?.is_match(text).map_err(|error| self.describe(&error))?)
    }

    /// With `has_groups`, `\1` and `\g<name>` in the replacement stand for what a group matched.
    pub(crate) fn replace<'a>(&self, text: &'a str, with: &str, has_groups: bool) -> Result<Cow<'a, str>, String> {
        if !self.may_match(text) {
            return Ok(text.into());
        }
        let replaced = match has_groups {
            true => self.regex()?.try_replacen(text, 0, translate_template(with)),
            false if self.is_literal => {
                Ok(text.replace(&*String::from_utf8_lossy(self.required.needle()), with).into())
            }
            false => self.regex()?.try_replacen(text, 0, fancy_regex::NoExpand(with)),
        };
        replaced.map_err(|error| self.describe(&error))
    }
}

/// Extends the last run with literal text, and starts another at anything else.
fn literal_runs(expression: &Expr, runs: &mut Vec<String>) {
    match (expression, runs.last_mut()) {
        (Expr::Literal { val, casei: false }, Some(run)) => run.push_str(val),
        (Expr::Concat(parts), _) => parts.iter().for_each(|part| literal_runs(part, runs)),
        (Expr::Group(inner), _) => literal_runs(inner, runs),
        _ => runs.push(String::new()),
    }
}

/// Respells what Python takes as plain text and the library as syntax.
fn translate(source: &str) -> String {
    let mut result = String::new();
    let literal = |character: char| format!("\\x{{{:x}}}", character as u32);
    // Where the members of the open character class start.
    let mut class = None;
    let mut characters = source.char_indices().peekable();
    while let Some((at, character)) = characters.next() {
        let rest = &source[at + character.len_utf8()..];
        match (character, class) {
            ('\\', _) => match characters.next().map(|(_, escaped)| escaped) {
                Some('Z') => result += r"\z",
                Some(escaped) if !escaped.is_ascii_alphanumeric() => result += &literal(escaped),
                escaped => result.extend(['\\'].into_iter().chain(escaped)),
            },
            ('[', None) => {
                class = Some(at + 1 + usize::from(rest.starts_with('^')));
                result.push('[');
            }
            (']', Some(start)) if at > start => {
                class = None;
                result.push(']');
            }
            ('[' | ']' | '&' | '~', Some(_)) => result += &literal(character),
            ('{', None) => match rest.split_once('}').filter(|(counts, _)| is_repetition(counts)) {
                Some((counts, _)) => {
                    result += &format!("{{{}{counts}}}", if counts.starts_with(',') { "0" } else { "" });
                    characters.nth(counts.len());
                }
                None => result += &literal('{'),
            },
            ('}', None) => result += &literal('}'),
            _ => result.push(character),
        }
    }
    result
}

fn is_repetition(counts: &str) -> bool {
    !counts.is_empty() && counts.splitn(2, ',').all(|count| count.bytes().all(|byte| byte.is_ascii_digit()))
}

fn translate_template(template: &str) -> String {
    static PIECE: LazyLock<regex::Regex> =
        LazyLock::new(|| regex::Regex::new(r"\$|\\(?:([1-9][0-9]?)|g<(\w+)>|([\\nrt]))").expect("it is valid"));
    let piece = |found: &regex::Captures| match (found.get(1).or(found.get(2)), &found[0]) {
        (Some(group), _) => format!("${{{}}}", group.as_str()),
        (None, "$") => "$$".into(),
        (None, r"\n") => "\n".into(),
        (None, r"\r") => "\r".into(),
        (None, r"\t") => "\t".into(),
        (None, _) => "\\".into(),
    };
    PIECE.replace_all(template, piece).into_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn replacements_are_pythons() {
        for (pattern, text, expected) in [
            (r"%{a}", "x %{a} %a", "x @ %a"),
            (r"a{2}b{,1}", "a aab", "a @"),
            (r"(?<!(\.|\-|\<))\bopt\b(?!(\-|\.))", "opt -opt <opt opt.x /opt", "@ -opt <opt opt.x /@"),
            (r"[]&&[]+", "a]&[b", "a@b"),
            (r"[^]]\Z", "a]b", "a]@"),
            (r"\<a\ \>", "<a > a", "@ a"),
            (r"(?i)abc", "ABC", "@"),
        ] {
            assert_eq!(Pattern::new(pattern).replace(text, "@", false).unwrap(), expected, "{pattern}");
        }
    }

    #[test]
    fn groups_expand_only_on_request() {
        let pattern = Pattern::new("%(.)");
        assert_eq!(pattern.replace("%a", r"$1\1", false).unwrap(), r"$1\1");
        assert_eq!(pattern.replace("%a", r"$1\1x\g<0>\\", true).unwrap(), r"$1ax%a\");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_shortcuts_change_nothing(source in r"(a|b|ab|\(a\)|\(a\|b\)|[*?|.]|\\b|\{|\}){1,5}", text in "[ab {}]{0,8}") {
            let pattern = Pattern::new(&source);
            if let Ok(regex) = pattern.regex() {
                prop_assert_eq!(pattern.replace(&text, "@", false).unwrap(), regex.replace_all(&text, "@"));
            }
        }
    }
}
