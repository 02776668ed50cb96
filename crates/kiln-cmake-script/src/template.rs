//! Filling in `@VAR@`, `${VAR}` and `#cmakedefine`.

use kiln_base::{ByteSlice, Str, cat};
use kiln_cmake_base::truth;
use kiln_cmake_lang::{Interpreter, Parsed, Result, Stop};

/// How a template is read.
#[derive(Clone, Copy, Default)]
pub struct Template {
    pub at_only: bool,
    pub escapes_quotes: bool,
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_/.+-".contains(&byte)
}

fn split_while(text: &[u8], belongs: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|&&byte| belongs(byte)).count())
}

impl Template {
    pub(crate) fn from_options(parsed: &Parsed) -> Template {
        Template { at_only: parsed.has("@ONLY"), escapes_quotes: parsed.has("ESCAPE_QUOTES") }
    }

    pub fn fill(self, interp: &Interpreter, text: &[u8]) -> Result<Str> {
        let mut output = Vec::with_capacity(text.len());
        self.fill_into(interp, text, &mut output)?;
        Ok(output.into())
    }

    pub(crate) fn fill_into(self, interp: &Interpreter, text: &[u8], output: &mut Vec<u8>) -> Result {
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            let (line, ending) = line.split_at(line.len() - usize::from(line.ends_with(b"\n")));
            let defined = define(interp, line);
            self.expand(interp, defined.as_deref().unwrap_or(line), output).map_err(|cause| {
                Stop::from(format!("A variable reference {cause} in this line:\n  {}", line.as_bstr())).fatal()
            })?;
            output.extend_from_slice(ending);
        }
        Ok(())
    }

    fn expand(self, interp: &Interpreter, mut rest: &[u8], output: &mut Vec<u8>) -> Result<(), String> {
        // The kind of each reference that is open, and where its name starts in the output.
        let mut open: Vec<(&[u8], usize)> = Vec::new();
        loop {
            let special =
                if open.is_empty() { rest.find_byteset("@$") } else { rest.iter().position(|&it| !is_name_byte(it)) };
            let Some(special) = special else { break };
            output.extend_from_slice(&rest[..special]);
            let (byte, after) = (rest[special], &rest[special + 1..]);
            rest = after;
            match (byte, split_while(after, is_name_byte)) {
                (b'@', (name @ [_, ..], [b'@', after @ ..])) => {
                    self.write(&variable(interp, name), output);
                    rest = after;
                }
                (b'$', (kind, [b'{', after @ ..])) if !self.at_only => {
                    if !matches!(kind, b"" | b"ENV" | b"CACHE") {
                        return Err(format!("starts with the unknown \"${}{{\"", kind.as_bstr()));
                    }
                    open.push((kind, output.len()));
                    rest = after;
                }
                (b'}', _) if let Some((kind, start)) = open.pop() => {
                    let name = output.split_off(start);
                    let value = match kind {
                        b"ENV" => kiln_os::environment::get(name).unwrap_or_default(),
                        b"CACHE" => interp.cache.get(&name).cloned().unwrap_or_default(),
                        _ => variable(interp, &name),
                    };
                    self.write(&value, output);
                }
                _ if open.is_empty() || matches!(byte, b'$' | b'\\') => output.push(byte),
                _ => return Err(format!("has \"{}\" in its name", byte.escape_ascii())),
            }
        }
        output.extend_from_slice(rest);
        if open.is_empty() { Ok(()) } else { Err("is never closed".into()) }
    }

    fn write(self, value: &[u8], output: &mut Vec<u8>) {
        if self.escapes_quotes { value.replace_into("\"", "\\\"", output) } else { output.extend_from_slice(value) }
    }
}

fn variable(interp: &Interpreter, name: &[u8]) -> Str {
    if name == b"CMAKE_CURRENT_LIST_LINE" {
        return interp.trace().sites().next().map(|site| Str::display(site.line)).unwrap_or_default();
    }
    interp.value(name)
}

/// What a line with `#cmakedefine` or `#cmakedefine01` becomes.
fn define(interp: &Interpreter, line: &[u8]) -> Option<Str> {
    let is_blank = |byte| matches!(byte, b' ' | b'\t');
    let find = |directive: &str| {
        line.iter().enumerate().filter(|(_, byte)| **byte == b'#').find_map(|(hash, _)| {
            let (indent, rest) = split_while(&line[hash + 1..], is_blank);
            let (gap, rest) = split_while(rest.strip_prefix(directive.as_bytes())?, is_blank);
            let name = split_while(rest, |byte| byte.is_ascii_alphanumeric() || byte == b'_').0;
            let defining = || line.replace(cat!("#", indent, directive), cat!("#", indent, "define"));
            (!gap.is_empty()).then(|| (name, !truth::is_off(&interp.value(name)), defining()))
        })
    };
    line.find_byte(b'#')?;
    match find("cmakedefine") {
        Some((_, true, defining)) => Some(defining.into()),
        Some((name, false, _)) => Some(cat!("/* #undef ", name, " */")),
        None => find("cmakedefine01").map(|(_, is_on, defining)| cat!(defining, " ", truth::digit(is_on))),
    }
}
