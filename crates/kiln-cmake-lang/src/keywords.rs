//! The one parser of keyword arguments. A command declares its keywords and asks about them by name.

use kiln_base::Str;
use kiln_cmake_base::Diagnostic;
use smallvec::SmallVec;

use crate::{Result, bail};

/// A command's keywords, which have no small letters, each group separated by spaces.
#[derive(Clone, Copy, Default)]
pub struct Keywords {
    /// Take no value.
    pub flags: &'static str,
    /// Take the next argument, unless that is a keyword.
    pub single: &'static str,
    /// Take all arguments up to the next keyword.
    pub multi: &'static str,
}

pub struct Parsed<'a> {
    keywords: Keywords,
    arguments: &'a [Str],
    found: SmallVec<[(&'a Str, &'a [Str]); 8]>,
    /// The arguments before the first keyword.
    pub leading: &'a [Str],
    /// The later arguments that no keyword took.
    pub stray: Vec<Str>,
}

fn declares(group: &str, word: &[u8]) -> bool {
    let (group, is_edge) = (group.as_bytes(), |byte: Option<&u8>| byte.is_none_or(u8::is_ascii_whitespace));
    let is_at =
        |at: usize| group[at..].starts_with(word) && is_edge(group[..at].last()) && is_edge(group.get(at + word.len()));
    word.first().is_some_and(|&first| memchr::memchr_iter(first, group).any(is_at))
}

impl Keywords {
    /// How many values `word` takes at most, if it is a keyword.
    fn arity(&self, word: &[u8]) -> Option<usize> {
        if word.iter().rev().any(|byte| byte.is_ascii_lowercase() || byte.is_ascii_whitespace()) {
            return None;
        }
        let groups = [(self.flags, 0), (self.single, 1), (self.multi, usize::MAX)];
        groups.into_iter().find(|(group, _)| declares(group, word)).map(|(_, arity)| arity)
    }

    pub fn parse<'a>(&self, arguments: &'a [Str]) -> Parsed<'a> {
        let values_of =
            |rest: &'a [Str]| rest.split_at(rest.iter().take_while(|word| self.arity(word).is_none()).count());
        let (leading, mut rest) = values_of(arguments);
        let mut parsed = Parsed { keywords: *self, arguments, found: SmallVec::new(), leading, stray: Vec::new() };
        while let [keyword, after @ ..] = rest {
            let values;
            (values, rest) = values_of(after);
            let (taken, stray) = values.split_at(values.len().min(self.arity(keyword).unwrap_or(0)));
            parsed.found.push((keyword, taken));
            parsed.stray.extend_from_slice(stray);
        }
        parsed
    }

    /// Parses arguments that must all be keywords or their values, with no single value missing.
    pub fn parse_strictly<'a>(&self, arguments: &'a [Str]) -> Result<Parsed<'a>> {
        let parsed = self.parse(arguments);
        parsed.reject(parsed.unparsed())?;
        parsed.require_values()?;
        Ok(parsed)
    }
}

impl<'a> Parsed<'a> {
    /// The values after each use of `keyword`.
    pub fn groups(&self, keyword: &str) -> impl DoubleEndedIterator<Item = &'a [Str]> {
        debug_assert!(self.keywords.arity(keyword.as_bytes()).is_some(), "{keyword} is not declared");
        self.found.iter().filter(move |(found, _)| **found == keyword).map(|(_, values)| *values)
    }

    pub fn has(&self, keyword: &str) -> bool {
        self.groups(keyword).next().is_some()
    }

    /// The value after the last use of `keyword`.
    pub fn one(&self, keyword: &str) -> Option<&'a Str> {
        self.groups(keyword).rev().find_map(<[Str]>::first)
    }

    pub fn required(&self, keyword: &str) -> Result<&'a Str> {
        self.one(keyword).ok_or_else(|| format!("{keyword} and its value must be given.").into())
    }

    /// The values after all uses of `keyword`.
    pub fn many(&self, keyword: &str) -> Vec<Str> {
        self.groups(keyword).flatten().cloned().collect()
    }

    /// Every keyword that was used, with its values, in order.
    pub fn in_order(&self) -> &[(&'a Str, &'a [Str])] {
        &self.found
    }

    /// Every keyword that was used, with all that stands between it and the next one.
    pub fn with_following(&self) -> impl Iterator<Item = (&'a Str, &'a [Str])> {
        let runs = self.arguments[self.leading.len()..].chunk_by(|_, next| self.keywords.arity(next).is_none());
        runs.filter_map(<[Str]>::split_first)
    }

    /// Every argument that no keyword took.
    pub fn unparsed(&self) -> impl Iterator<Item = &Str> {
        self.leading.iter().chain(&self.stray)
    }

    /// An error for the first of `unexpected`, suggesting the keyword that was probably meant.
    pub fn reject<'b>(&self, unexpected: impl IntoIterator<Item = &'b Str>) -> Result {
        let Some(word) = unexpected.into_iter().next() else { return Ok(()) };
        let Keywords { flags, single, multi } = self.keywords;
        let known = [flags, single, multi].into_iter().flat_map(str::split_ascii_whitespace);
        Err(Diagnostic::error(format!("The argument \"{word}\" is not expected here.")).suggest(word, known).into())
    }

    /// An error for a single-value keyword that has no value.
    pub fn require_values(&self) -> Result {
        match self.found.iter().find(|(keyword, values)| values.is_empty() && declares(self.keywords.single, keyword)) {
            Some((keyword, _)) => bail!("{keyword} must be followed by a value."),
            None => Ok(()),
        }
    }
}
