//! The entries of `CMakeCache.txt`, in memory.

use std::cell::Cell;

use kiln_base::{HashMap, Str, path};
use kiln_cmake_base::list;

use crate::{Key, Name};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CacheKind {
    Bool,
    Path,
    FilePath,
    String,
    Internal,
    Static,
    /// Given by `-D` without a type, and not yet declared by the project.
    #[default]
    Uninitialized,
}

impl CacheKind {
    pub fn name(self) -> &'static str {
        ["BOOL", "PATH", "FILEPATH", "STRING", "INTERNAL", "STATIC", "UNINITIALIZED"][self as usize]
    }

    pub fn parse(name: &[u8]) -> Option<CacheKind> {
        use CacheKind::*;
        [Bool, Path, FilePath, String, Internal, Static, Uninitialized]
            .into_iter()
            .find(|kind| kind.name().as_bytes() == name)
    }

    pub fn is_path(self) -> bool {
        matches!(self, CacheKind::Path | CacheKind::FilePath)
    }
}

#[derive(Clone, Debug, Default)]
pub struct CacheEntry {
    pub value: Str,
    pub kind: CacheKind,
    pub help: Str,
    /// The `ADVANCED` property.
    pub advanced: Option<Str>,
    /// The `STRINGS` property.
    pub choices: Option<Str>,
    /// Whether a script has read or declared it in this run.
    pub used: Cell<bool>,
}

#[derive(Clone, Default)]
pub struct Cache(HashMap<Name, CacheEntry>);

impl Cache {
    #[inline]
    pub fn entry(&self, name: impl Key) -> Option<&CacheEntry> {
        self.0.get(&name.find()?)
    }

    pub fn entry_mut(&mut self, name: impl Key) -> Option<&mut CacheEntry> {
        self.0.get_mut(&name.find()?)
    }

    #[inline]
    pub fn get(&self, name: impl Key) -> Option<&Str> {
        self.entry(name).inspect(|entry| entry.used.set(true)).map(|entry| &entry.value)
    }

    /// Creates or overwrites an entry, keeping its other properties. Paths get plain slashes.
    pub fn set(
        &mut self,
        name: impl Key,
        value: impl Into<Str>,
        kind: CacheKind,
        help: impl Into<Str>,
    ) -> &mut CacheEntry {
        let (entry, value) = (self.0.entry(name.intern()).or_default(), value.into());
        entry.value =
            if kind.is_path() { list::join(list::items(&value).map(|item| path::tidy_slashes(&item))) } else { value };
        (entry.kind, entry.help) = (kind, help.into());
        entry.used.set(true);
        entry
    }

    /// Adds an entry exactly as given.
    pub fn insert(&mut self, name: impl Key, entry: CacheEntry) {
        self.0.insert(name.intern(), entry);
    }

    pub fn remove(&mut self, name: impl Key) -> Option<CacheEntry> {
        self.0.remove(&name.find()?)
    }

    /// In no order.
    pub fn iter(&self) -> impl Iterator<Item = (&'static [u8], &CacheEntry)> {
        self.0.iter().map(|(name, entry)| (name.text(), entry))
    }

    pub fn sorted(&self) -> Vec<(&'static [u8], &CacheEntry)> {
        let mut entries: Vec<_> = self.iter().collect();
        entries.sort_unstable_by_key(|(name, _)| *name);
        entries
    }
}
