//! Turns the text of a file, or a script's output, into a value.

use std::sync::Arc;

use kiln_base::{ByteSlice, Str, strip_bom};
use kiln_gn_model::{Conversion, Data, Value};
use kiln_gn_syntax::{Error, Result, Source, Span, bail, is_identifier, parse_expression};

use super::Outcome;
use crate::interpreter::{Interpreter, Mode};

#[derive(Default)]
pub(super) struct InputConversion {
    trims: bool,
    conversion: Option<Conversion>,
}

impl InputConversion {
    pub(super) fn parse(value: &Value) -> Result<InputConversion> {
        let text = value.string()?;
        let trimmed = text.strip_prefix(b"trim ");
        let conversion = Data::String(trimmed.unwrap_or(text).into()).at(value.origin).choice()?;
        Ok(InputConversion { trims: trimmed.is_some(), conversion: Some(conversion) })
    }

    /// `name` is what messages call the text.
    pub(super) fn convert(&self, reader: &Interpreter, name: Str, text: Vec<u8>, usage: Span) -> Outcome {
        let text = if self.trims { text.trim_ascii() } else { &text };
        let mut interpreter =
            Interpreter::new(reader.session, reader.context, Mode::Settings, reader.directory.clone());
        interpreter.base = Arc::default();
        (interpreter.depth, interpreter.import_chain) = (reader.depth, reader.import_chain.clone());
        let source = || Source::new(&name, "", text.to_vec());
        Ok(Some(match self.conversion.unwrap_or(Conversion::Default) {
            Conversion::Default => return Ok(None),
            Conversion::String => Data::String(text.into()),
            Conversion::Lines => Data::strings(strip_bom(text).lines().map(|line| line.trim_ascii().into()), usage),
            Conversion::Scope => Data::Scope(Arc::new(interpreter.run_file(source())?.into_members())),
            Conversion::Value if text.trim_ascii().is_empty() => return Ok(None),
            Conversion::Value => interpreter.evaluate(&parse_expression(source())?)?.data,
            Conversion::Json => {
                let json = serde_json::from_slice(strip_bom(text));
                from_json(json.map_err(|error| Error::at(usage, format!("Bad JSON in {name}: {error}.")))?, usage)?
            }
        }))
    }
}

fn from_json(json: serde_json::Value, usage: Span) -> Result<Data> {
    use serde_json::Value as Json;
    let value = |json| Ok(from_json(json, usage)?.at(usage));
    let member = |(name, json): (String, Json)| match is_identifier(name.as_bytes()) {
        true => Ok((name.into(), value(json)?)),
        false => bail!(usage, "The JSON key {name:?} is not a name that a scope can hold."),
    };
    Ok(match json {
        Json::Bool(value) => Data::Boolean(value),
        Json::String(text) => Data::String(text.into()),
        Json::Array(items) => Data::list(items.into_iter().map(value).collect::<Result<_>>()?),
        Json::Object(members) => Data::Scope(Arc::new(members.into_iter().map(member).collect::<Result<_>>()?)),
        other => Data::Integer(
            other.as_i64().ok_or_else(|| Error::at(usage, format!("GN has no value for JSON's {other}.")))?,
        ),
    })
}
