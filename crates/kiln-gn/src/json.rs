//! JSON in the layout that GN prints, which scripts compare as text.

use kiln_base::ByteSlice;
use kiln_gn_model::{Data, Members, Value};
pub(crate) use serde_json::Value as Json;

pub(crate) type Object = serde_json::Map<String, Json>;

pub(crate) fn text(bytes: impl AsRef<[u8]>) -> Json {
    bytes.as_ref().to_str_lossy().into()
}

pub(crate) fn list<T: AsRef<[u8]>>(items: impl IntoIterator<Item = T>) -> Json {
    items.into_iter().map(text).collect()
}

pub(crate) fn from_value(value: &Value) -> Json {
    match &value.data {
        Data::Boolean(value) => (*value).into(),
        Data::Integer(value) => (*value).into(),
        Data::String(value) => text(value),
        Data::List(items) => items.iter().map(from_value).collect(),
        Data::Scope(members) => from_members(members),
    }
}

pub(crate) fn from_members(members: &Members) -> Json {
    members.iter().map(|(name, value)| (name.to_string(), from_value(value))).collect()
}

/// The text, with sorted keys and without a newline at its end.
pub(crate) fn render(json: &Json) -> String {
    let mut output = String::new();
    write(json, 0, &mut output);
    output
}

fn write(json: &Json, depth: usize, output: &mut String) {
    match json {
        Json::Array(items) => {
            output.push_str("[ ");
            for (index, item) in items.iter().enumerate() {
                output.push_str(if index > 0 { ", " } else { "" });
                write(item, depth, output);
            }
            output.push_str(" ]");
        }
        Json::Object(members) => {
            output.push_str("{\n");
            let mut members: Vec<_> = members.iter().collect();
            members.sort_by_key(|(name, _)| *name);
            for (index, (name, member)) in members.into_iter().enumerate() {
                output.push_str(if index > 0 { ",\n" } else { "" });
                output.push_str(&format!("{}{}: ", "   ".repeat(depth + 1), Json::from(name.as_str())));
                write(member, depth + 1, output);
            }
            output.push_str(&format!("\n{}}}", "   ".repeat(depth)));
        }
        _ => output.push_str(&json.to_string().replace('<', "\\u003C")),
    }
}
