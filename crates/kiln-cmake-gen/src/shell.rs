//! Command lines, quoted as CMake quotes them so that both tools give a step the same command.

use std::borrow::Cow;

use kiln_base::{ByteSlice, Str};

const OPERATORS: [&str; 12] = ["<", ">", "<<", ">>", "|", "||", "&&", "&>", "1>", "2>", "2>&1", "1>&2"];

/// Pieces with a space between each two.
#[derive(Clone, Debug, Default)]
pub(crate) struct Line(Vec<u8>);

impl Line {
    pub(crate) fn of<T: AsRef<[u8]>>(words: impl IntoIterator<Item = T>) -> Line {
        let mut line = Line::default();
        line.words(words);
        line
    }

    /// Appends shell text.
    pub(crate) fn text(&mut self, text: impl AsRef<[u8]>) -> &mut Line {
        if !text.as_ref().is_empty() {
            self.separate();
            self.0.extend_from_slice(text.as_ref());
        }
        self
    }

    /// Appends shell text that CMake hands to Ninja unescaped, so that projects write `$$` in it for `$`.
    pub(crate) fn manifest_text(&mut self, text: impl AsRef<[u8]>) -> &mut Line {
        self.text(as_ninja_reads(text.as_ref()))
    }

    /// Appends one argument, or a shell operator.
    pub(crate) fn word(&mut self, word: impl AsRef<[u8]>) -> &mut Line {
        self.prefixed("", word)
    }

    pub(crate) fn words<T: AsRef<[u8]>>(&mut self, words: impl IntoIterator<Item = T>) -> &mut Line {
        words.into_iter().fold(self, Line::word)
    }

    /// Appends shell text and, with nothing between them, an argument.
    pub(crate) fn prefixed(&mut self, prefix: impl AsRef<[u8]>, word: impl AsRef<[u8]>) -> &mut Line {
        self.separate();
        self.0.extend_from_slice(prefix.as_ref());
        quote_into(&mut self.0, word.as_ref());
        self
    }

    fn separate(&mut self) {
        if !self.0.is_empty() {
            self.0.push(b' ');
        }
    }
}

impl AsRef<[u8]> for Line {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl From<Line> for Str {
    fn from(line: Line) -> Str {
        line.0.into()
    }
}

pub(crate) fn quote(word: &[u8]) -> Str {
    Line::of([word]).into()
}

/// Shell text as it must stand in a template, where `$` is special.
pub(crate) fn for_manifest(text: impl AsRef<[u8]>) -> Str {
    text.as_ref().replace("$", "$$").into()
}

fn is_operator(word: &[u8]) -> bool {
    word.len() <= 4 && OPERATORS.iter().any(|operator| operator.as_bytes() == word)
}

fn quote_into(output: &mut Vec<u8>, word: &[u8]) {
    let needs_quotes = |byte: &u8| {
        matches!(
            byte,
            b' ' | b'\t' | b'#' | b'$' | b'&'..=b'*' | b';' | b'<' | b'>' | b'?' | b'\\' | b'^' | b'`' | b'|' | b'~'
        )
    };
    let is_quoted = word.is_empty() || word.iter().any(needs_quotes);
    if is_operator(word) || !(is_quoted || word.contains(&b'"')) {
        return output.extend_from_slice(word);
    }
    output.extend(is_quoted.then_some(b'"'));
    for &byte in word {
        output.extend(matches!(byte, b'\\' | b'"' | b'`' | b'$').then_some(b'\\'));
        output.push(byte);
    }
    output.extend(is_quoted.then_some(b'"'));
}

/// What Ninja makes of text in a manifest: escapes are undone, and variables, which nothing has set, vanish.
pub(crate) fn as_ninja_reads(mut text: &[u8]) -> Cow<'_, [u8]> {
    if !text.contains(&b'$') {
        return text.into();
    }
    let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let mut read = Vec::new();
    while let Some((before, rest)) = text.split_once_str("$") {
        read.extend_from_slice(before);
        text = match (rest, rest.iter().take_while(is_name).count()) {
            ([byte @ (b'$' | b' ' | b':'), rest @ ..], _) => {
                read.push(*byte);
                rest
            }
            ([b'{', ..], _) if rest.contains(&b'}') => rest.split_once_str("}").map_or(rest, |(_, rest)| rest),
            (_, 0) => {
                read.push(b'$');
                rest
            }
            (_, length) => &rest[length..],
        };
    }
    read.extend_from_slice(text);
    read.into()
}

/// The arguments that a compile or link option stands for: itself, or the words after `SHELL:`.
pub(crate) fn option_words(option: &Str) -> Vec<Str> {
    option.strip_prefix(b"SHELL:").map_or_else(|| vec![option.clone()], kiln_cmake_base::words::split_unix)
}
