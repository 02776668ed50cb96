//! Values as text: for `print`, for string expansion and for files that a build writes.

use kiln_base::{ByteSlice, ByteVec, Str};
use kiln_gn_syntax::Result;

use crate::{Data, Members, Value, named_enum};

named_enum! {
    /// How a value maps to the text of a file.
    pub enum Conversion {
        Default = "",
        Lines = "list lines",
        Scope = "scope",
        String = "string",
        Value = "value",
        Json = "json",
    }
}

impl Value {
    /// Appends the value; a string goes without quotes.
    pub fn write_bare(&self, output: &mut Vec<u8>) {
        match &self.data {
            Data::String(text) => output.push_str(text),
            _ => self.write_literal(output),
        }
    }

    /// Appends the value as a build file would spell it.
    pub fn write_literal(&self, output: &mut Vec<u8>) {
        match &self.data {
            Data::Boolean(value) => output.push_str(value.to_string()),
            Data::Integer(value) => output.push_str(value.to_string()),
            Data::String(text) => write_quoted(text, output),
            Data::List(items) => {
                output.push(b'[');
                for (index, item) in items.iter().enumerate() {
                    output.push_str(if index > 0 { ", " } else { "" });
                    item.write_literal(output);
                }
                output.push(b']');
            }
            Data::Scope(members) if members.is_empty() => output.push_str("{ }"),
            Data::Scope(members) => {
                output.push_str("{\n");
                write_members(members, output);
                output.push(b'}');
            }
        }
    }

    pub fn literal(&self) -> Str {
        let mut text = Vec::new();
        self.write_literal(&mut text);
        text.into()
    }

    /// The content of a file that holds this value.
    pub fn convert(&self, conversion: Conversion) -> Result<Vec<u8>> {
        let mut output = Vec::new();
        match (conversion, &self.data) {
            (Conversion::Default, Data::List(_)) | (Conversion::Lines, _) => {
                for item in self.list()? {
                    item.write_bare(&mut output);
                    output.push(b'\n');
                }
            }
            (Conversion::Scope, _) => write_members(self.scope()?, &mut output),
            (Conversion::Json, Data::List(_) | Data::Scope(_) | Data::String(_)) => self.write_json(0, &mut output),
            (Conversion::Value, Data::String(text)) => output = [b"\"", &text[..], b"\""].concat(),
            (Conversion::Default | Conversion::Value, _) | (_, Data::String(_)) => self.write_bare(&mut output),
            (Conversion::String | Conversion::Json, _) => output = [b"\"", &self.literal()[..], b"\""].concat(),
        }
        Ok(output)
    }

    fn write_json(&self, depth: usize, output: &mut Vec<u8>) {
        let (brackets, entries): (_, Vec<(Option<&Str>, &Value)>) = match &self.data {
            Data::List(items) => (b"[]", items.iter().map(|item| (None, item)).collect()),
            Data::Scope(members) => (b"{}", members.iter().map(|(name, value)| (Some(name), value)).collect()),
            Data::String(text) => return write_json_string(text, output),
            _ => return self.write_literal(output),
        };
        output.extend([brackets[0], b'\n']);
        for (index, (name, value)) in entries.into_iter().enumerate() {
            output.push_str(if index > 0 { ",\n" } else { "" });
            output.push_str("  ".repeat(depth + 1));
            if let Some(name) = name {
                write_json_string(name, output);
                output.push_str(": ");
            }
            value.write_json(depth + 1, output);
        }
        output.push(b'\n');
        output.push_str("  ".repeat(depth));
        output.push(brackets[1]);
    }
}

fn write_members(members: &Members, output: &mut Vec<u8>) {
    for (name, value) in members {
        output.push_str([b"  ", &name[..], b" = "].concat());
        value.write_literal(output);
        output.push(b'\n');
    }
}

/// A backslash is doubled only where it would otherwise start an escape.
fn write_quoted(text: &[u8], output: &mut Vec<u8>) {
    output.push(b'"');
    for (index, &byte) in text.iter().enumerate() {
        let starts_escape = byte == b'\\' && matches!(text.get(index + 1), None | Some(b'"' | b'$' | b'\\'));
        if starts_escape || matches!(byte, b'"' | b'$') {
            output.push(b'\\');
        }
        output.push(byte);
    }
    output.push(b'"');
}

fn write_json_string(text: &[u8], output: &mut Vec<u8>) {
    output.push(b'"');
    for byte in text.bytes() {
        match byte {
            b'"' | b'\\' => output.extend([b'\\', byte]),
            ..b' ' => output.push_str(format!("\\u{byte:04X}")),
            _ => output.push(byte),
        }
    }
    output.push(b'"');
}
