//! Writing CMake code.

use kiln_base::{ByteSlice, Str, cat};

#[derive(Default)]
pub(crate) struct Code {
    pub(crate) text: Vec<u8>,
    depth: usize,
}

/// Adds a line made of any strings.
macro_rules! put {
    ($code:expr, $($part:expr),+ $(,)?) => {
        $code.line(&[$(AsRef::<[u8]>::as_ref(&$part)),+])
    };
}
pub(crate) use put;

impl Code {
    pub(crate) fn line(&mut self, parts: &[&[u8]]) {
        self.text.resize(self.text.len() + 2 * self.depth, b' ');
        parts.iter().for_each(|part| self.text.extend_from_slice(part));
        self.text.push(b'\n');
    }

    /// Writes `command(arguments)`, what `body` writes, and the command's end.
    pub(crate) fn block(&mut self, command: &str, arguments: impl AsRef<[u8]>, body: impl FnOnce(&mut Code)) {
        put!(self, command, "(", arguments, ")");
        self.depth += 1;
        body(self);
        self.depth -= 1;
        put!(self, "end", command, "()");
    }

    /// Like an `if` block, but without a condition only the body.
    pub(crate) fn when(&mut self, condition: Option<Str>, body: impl FnOnce(&mut Code)) {
        match condition {
            Some(condition) => self.block("if", condition, body),
            None => body(self),
        }
    }
}

/// An argument that stands for exactly this text.
pub(crate) fn literal(text: impl AsRef<[u8]>) -> Str {
    let mut quoted = vec![b'"'];
    for &byte in text.as_ref() {
        if matches!(byte, b'"' | b'$' | b'\\') {
            quoted.push(b'\\');
        }
        quoted.push(byte);
    }
    quoted.push(b'"');
    quoted.into()
}

/// An argument in which variable references stay alive, since projects put them into destinations and file names on
/// purpose.
pub(crate) fn live(text: impl AsRef<[u8]>) -> Str {
    let text = text.as_ref();
    if text.contains(&b'"') {
        cat!("\"", text.replace("\\\"", "\"").replace("\"", "\\\""), "\"")
    } else {
        cat!("\"", text, "\"")
    }
}
