//! The JSON files that the generator, the scanners and the collator hand each other.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Context;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub const FORMAT_VERSION: u32 = 1;

/// What the generator knows about one language of a target. Paths are as the graph names them.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct TargetInfo {
    pub version: u32,
    pub target: String,
    /// Where compiled modules go.
    pub module_directory: String,
    /// What the libraries publish.
    pub libraries: Vec<String>,
    /// The objects of `CXX_MODULES` file sets, and whether other targets may import each.
    pub module_objects: BTreeMap<String, bool>,
    pub include_directories: Vec<String>,
    pub submodule_separator: String,
    pub submodule_extension: String,
}

/// The modules of a target and its libraries.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Published {
    pub version: u32,
    pub modules: BTreeMap<String, Module>,
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Module {
    pub path: String,
    pub target: String,
    pub is_public: bool,
    pub imports: BTreeSet<String>,
}

/// P1689, the standard form of a scan.
#[derive(Deserialize, Serialize)]
pub(crate) struct Scan {
    pub version: u32,
    pub rules: Vec<Rule>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct Rule {
    pub primary_output: String,
    pub provides: Vec<Name>,
    pub requires: Vec<Name>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Name {
    pub logical_name: String,
}

pub(crate) fn read<T: DeserializeOwned>(path: &str) -> anyhow::Result<T> {
    serde_json::from_slice(&fs_err::read(path)?).with_context(|| format!("cannot read {path}"))
}

/// Leaves an unchanged file untouched, so that what depends on it is not rebuilt.
pub(crate) fn write(path: &str, content: impl AsRef<[u8]>) -> anyhow::Result<()> {
    kiln_os::atomic::write_if_changed(path.as_ref(), content.as_ref())?;
    Ok(())
}
