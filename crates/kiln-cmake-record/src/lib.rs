//! `.kiln/variables.json`: where each variable's value came from. Every configure writes it and `kiln why` reads it.
//!
//! Knows nothing of evaluation. The text in it is for people, so bytes that are not UTF-8 are replaced.

use std::collections::BTreeMap;

use kiln_base::{Str, path};
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    /// Scripts, which places refer to by index.
    pub files: Vec<String>,
    pub variables: BTreeMap<String, Variable>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Variable {
    /// What gave the cache entry its value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cached: Option<Setting>,
    /// Other values that were offered for the entry and lost.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lost: Vec<Setting>,
    /// The normal variable at the end of the top directory, which hides the entry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub normal: Option<(String, Vec<Place>)>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub value: String,
    pub origin: Origin,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    /// `-D`, typed or from a preset.
    Flag,
    Environment,
    /// A script given with `-C`.
    Preload(Place),
    Script(Place),
}

/// A call stack of files and lines, innermost first.
pub type Place = Vec<(u32, u32)>;

fn path_in(binary_dir: &[u8]) -> Str {
    path::join(binary_dir, b".kiln/variables.json")
}

impl Record {
    /// `None` if there is none that this release can read; the next configure writes a new one.
    pub fn read(binary_dir: &[u8]) -> Option<Record> {
        let record: Record = serde_json::from_slice(&std::fs::read(path_in(binary_dir).as_path()).ok()?).ok()?;
        (record.format == FORMAT).then_some(record)
    }

    pub fn write(mut self, binary_dir: &[u8]) -> std::io::Result<()> {
        self.format = FORMAT;
        kiln_os::atomic::write(path_in(binary_dir).as_path(), &serde_json::to_vec(&self)?)
    }
}
