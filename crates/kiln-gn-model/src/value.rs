//! The values of the GN language. Each remembers where it was written.

use std::collections::BTreeMap;
use std::sync::Arc;

use kiln_base::Str;
use kiln_gn_syntax::{Error, Result, Span};

use crate::Named;

pub type Members = BTreeMap<Str, Value>;

#[derive(Clone, Debug)]
pub struct Value {
    pub data: Data,
    pub origin: Span,
}

/// Cheap to clone: lists and scopes are copied when one of their owners changes them.
#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    Boolean(bool),
    Integer(i64),
    String(Str),
    List(Arc<Vec<Value>>),
    Scope(Arc<Members>),
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        self.data == other.data
    }
}

impl Data {
    pub fn at(self, origin: Span) -> Value {
        Value { data: self, origin }
    }

    pub fn list(items: Vec<Value>) -> Data {
        Data::List(Arc::new(items))
    }

    pub fn strings(items: impl IntoIterator<Item = Str>, origin: Span) -> Data {
        Data::list(items.into_iter().map(|item| Data::String(item).at(origin)).collect())
    }
}

impl Value {
    /// The type's name with its article.
    pub fn type_name(&self) -> &'static str {
        match self.data {
            Data::Boolean(_) => "a boolean",
            Data::Integer(_) => "an integer",
            Data::String(_) => "a string",
            Data::List(_) => "a list",
            Data::Scope(_) => "a scope",
        }
    }

    pub fn wrong_type(&self, expected: &str) -> Error {
        Error::at(self.origin, format!("Expected {expected}, but this is {}.", self.type_name()))
    }

    pub fn boolean(&self) -> Result<bool> {
        if let Data::Boolean(value) = self.data { Ok(value) } else { Err(self.wrong_type("a boolean")) }
    }

    pub fn integer(&self) -> Result<i64> {
        if let Data::Integer(value) = self.data { Ok(value) } else { Err(self.wrong_type("an integer")) }
    }

    pub fn string(&self) -> Result<&Str> {
        if let Data::String(text) = &self.data { Ok(text) } else { Err(self.wrong_type("a string")) }
    }

    pub fn list(&self) -> Result<&[Value]> {
        if let Data::List(items) = &self.data { Ok(items) } else { Err(self.wrong_type("a list")) }
    }

    pub fn scope(&self) -> Result<&Arc<Members>> {
        if let Data::Scope(members) = &self.data { Ok(members) } else { Err(self.wrong_type("a scope")) }
    }

    /// Converts each item of a list.
    pub fn each<T>(&self, mut convert: impl FnMut(&Value) -> Result<T>) -> Result<Vec<T>> {
        let items = self.list()?;
        let mut converted = Vec::with_capacity(items.len());
        for item in items {
            converted.push(convert(item)?);
        }
        Ok(converted)
    }

    pub fn strings(&self) -> Result<Vec<Str>> {
        self.each(|item| item.string().cloned())
    }

    /// Reads a string that must be one of a fixed set.
    pub fn choice<T: Named>(&self) -> Result<T> {
        let text = self.string()?;
        T::from_name(text).ok_or_else(|| {
            let choices: Vec<String> = T::names().map(|name| format!("{name:?}")).collect();
            Error::at(self.origin, format!("Expected one of {}, not \"{text}\".", choices.join(", ")))
        })
    }
}
