//! The words, paths and values of manifests and dyndep files.

use kiln_base::{ByteSlice, diagnostic, strip_bom};

use super::{Error, Result};

pub(super) struct Lexer<'a> {
    name: &'a [u8],
    text: &'a [u8],
    pub at: usize,
}

/// A path or value as it is written, known to have only valid escapes.
#[derive(Clone, Copy)]
pub(super) struct Escaped<'a>(pub &'a [u8]);

pub(super) enum Part<'a> {
    Text(&'a [u8]),
    Variable(&'a [u8]),
}

impl<'a> Escaped<'a> {
    pub(super) fn parts(self) -> impl Iterator<Item = Part<'a>> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let (part, length) = match memchr::memchr(b'$', rest).unwrap_or(rest.len()) {
                0 => escape(rest)?,
                length => (Part::Text(&rest[..length]), length),
            };
            rest = &rest[length..];
            Some(part)
        })
    }
}

/// The meaning and length of the escape at the start of `text`.
fn escape(text: &[u8]) -> Option<(Part<'_>, usize)> {
    let run =
        |from: usize, belongs: fn(&u8) -> bool| from + text[from..].iter().take_while(|byte| belongs(byte)).count();
    match text.get(1..)? {
        [b'$' | b' ' | b':', ..] => Some((Part::Text(&text[1..2]), 2)),
        [b'\n', ..] => Some((Part::Text(b""), run(2, |&byte| byte == b' '))),
        [b'\r', b'\n', ..] => Some((Part::Text(b""), run(3, |&byte| byte == b' '))),
        [b'{', ..] => {
            let end = run(2, is_name);
            (end > 2 && text.get(end) == Some(&b'}')).then(|| (Part::Variable(&text[2..end]), end + 1))
        }
        _ => {
            let end = run(1, |byte| is_name(byte) && *byte != b'.');
            (end > 1).then(|| (Part::Variable(&text[1..end]), end))
        }
    }
}

fn is_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

/// Whether a path cannot hold this byte without an escape.
#[inline]
pub(super) fn is_special(byte: u8) -> bool {
    static SPECIAL: [bool; 256] = {
        let (mut table, mut rest) = ([false; 256], b" :|$\n\r\0".as_slice());
        while let [first, others @ ..] = rest {
            table[*first as usize] = true;
            rest = others;
        }
        table
    };
    SPECIAL[byte as usize]
}

impl<'a> Lexer<'a> {
    pub(super) fn new(name: &'a [u8], text: &'a [u8]) -> Lexer<'a> {
        Lexer { name, text: strip_bom(text), at: 0 }
    }

    pub(super) fn error_at(&self, at: usize, message: impl AsRef<str>) -> Error {
        const CONTEXT: usize = 60;
        let line = diagnostic::position(self.text, at).0;
        let before = self.text[..at].rsplit_str("\n").next().unwrap_or_default();
        let before = before[before.len().saturating_sub(CONTEXT)..].to_str_lossy();
        let after = self.text[at..self.text.len().min(at + CONTEXT)].lines().next().unwrap_or_default().as_bstr();
        let (name, message, column) = (self.name.as_bstr(), message.as_ref(), before.chars().count());
        Error(format!("{name}:{line}: {message}\n    {before}{after}\n    {:column$}^", ""))
    }

    pub(super) fn error(&self, message: impl AsRef<str>) -> Error {
        self.error_at(self.at, message)
    }

    pub(super) fn expected(&self, what: &str) -> Error {
        self.error(match self.rest() {
            [] => format!("expected {what}, but the file ends here"),
            [b'\t', ..] => format!("expected {what}, but this is a tab; manifests are indented with spaces"),
            [0, ..] | [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => format!("expected {what}, but this is UTF-16 or binary"),
            [b'\r', rest @ ..] if !rest.starts_with(b"\n") => format!("expected {what}, but this is a lone CR"),
            _ => format!("expected {what}"),
        })
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    #[inline]
    fn skip_spaces(&mut self) {
        loop {
            self.at += match self.rest() {
                [b' ', ..] => 1,
                [b'$', b'\n', ..] => 2,
                [b'$', b'\r', b'\n', ..] => 3,
                _ => return,
            };
        }
    }

    /// Skips comment lines. Returns the indent of the next line, and what follows it.
    fn next_line(&mut self) -> (usize, &'a [u8]) {
        loop {
            let indent = self.rest().iter().take_while(|&&byte| byte == b' ').count();
            match &self.rest()[indent..] {
                [b'#', ..] => self.at += self.rest().find_byte(b'\n').map_or(self.rest().len(), |end| end + 1),
                line => return (indent, line),
            }
        }
    }

    /// Moves to the next statement and takes its first word. `None` at the end of the file.
    pub(super) fn statement(&mut self) -> Result<Option<&'a [u8]>> {
        loop {
            match self.next_line() {
                (_, []) => return Ok(None),
                (indent, [b'\n', ..]) => self.at += indent + 1,
                (indent, [b'\r', b'\n', ..]) => self.at += indent + 2,
                (0, _) => return self.name("a statement").map(Some),
                _ => return Err(self.error("this line is indented, but follows no rule, build or pool")),
            }
        }
    }

    /// The next indented `name = value` of the current statement, with where it starts.
    pub(super) fn binding(&mut self) -> Result<Option<(usize, &'a [u8], Escaped<'a>)>> {
        match self.next_line() {
            (_, [b'\t', ..]) => {}
            (0, _) | (_, [] | [b'\n', ..] | [b'\r', b'\n', ..]) => return Ok(None),
            _ => {}
        }
        self.skip_spaces();
        Ok(Some((self.at, self.name("a variable name")?, self.assignment()?)))
    }

    pub(super) fn name(&mut self, what: &str) -> Result<&'a [u8]> {
        match self.rest().iter().take_while(|byte| is_name(byte)).count() {
            0 => Err(self.expected(what)),
            length => Ok(self.take(length)),
        }
    }

    /// Takes `length` bytes and the spaces after them.
    #[inline]
    pub(super) fn take(&mut self, length: usize) -> &'a [u8] {
        let taken = &self.rest()[..length];
        self.at += length;
        self.skip_spaces();
        taken
    }

    /// Takes `mark`, which is `=`, `:`, `|`, `||` or `|@`, if it comes next.
    pub(super) fn eat(&mut self, mark: &str) -> bool {
        let length = if matches!(self.rest(), [b'|', b'|' | b'@', ..]) { 2 } else { 1 };
        let is_next = self.rest().get(..length) == Some(mark.as_bytes());
        if is_next {
            self.take(length);
        }
        is_next
    }

    pub(super) fn expect(&mut self, mark: &str) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(&format!("'{mark}'"))) }
    }

    pub(super) fn end_of_line(&mut self) -> Result<()> {
        self.at += match self.rest() {
            [b'\n', ..] => 1,
            [b'\r', b'\n', ..] => 2,
            [b':', ..] => return Err(self.expected("a newline; write a colon in a path as $:")),
            _ => return Err(self.expected("a newline")),
        };
        Ok(())
    }

    /// Takes `= value` and the end of its line.
    pub(super) fn assignment(&mut self) -> Result<Escaped<'a>> {
        self.expect("=")?;
        let value = self.escaped(|rest| memchr::memchr3(b'$', b'\n', b'\r', rest))?;
        if let Some(nul) = memchr::memchr(0, value.0) {
            self.at -= value.0.len() - nul;
        }
        self.end_of_line()?;
        Ok(value)
    }

    /// What comes before the next space or newline, which is usually one whole path.
    #[inline]
    pub(super) fn peek_word(&self) -> &'a [u8] {
        &self.rest()[..memchr::memchr2(b' ', b'\n', self.rest()).unwrap_or(0)]
    }

    pub(super) fn path(&mut self) -> Result<Option<Escaped<'a>>> {
        let path = self.escaped(|rest| rest.iter().position(|&byte| is_special(byte)))?;
        self.skip_spaces();
        Ok((!path.0.is_empty()).then_some(path))
    }

    /// Takes text up to the first byte that `find` stops at, other than the `$` of an escape.
    fn escaped(&mut self, find: impl Fn(&[u8]) -> Option<usize>) -> Result<Escaped<'a>> {
        let start = self.at;
        loop {
            self.at += find(self.rest()).unwrap_or(self.rest().len());
            if !self.rest().starts_with(b"$") {
                return Ok(Escaped(&self.text[start..self.at]));
            }
            let bad_escape = || self.error("this $ starts no variable or escape; write a dollar sign as $$");
            self.at += escape(self.rest()).ok_or_else(bad_escape)?.1;
        }
    }
}
