//! Changes to a child's environment, as `ENVIRONMENT` and `ENVIRONMENT_MODIFICATION` write them.

use std::process::Command;

use kiln_base::{ByteSlice, IndexMap, Str, cat, path};

/// Variables to set, or with `None` to remove.
#[derive(Clone, Default)]
pub struct Changes {
    /// What `reset` goes back to.
    assigned: IndexMap<Str, Option<Str>>,
    modified: IndexMap<Str, Option<Str>>,
}

impl Changes {
    /// Takes `NAME=value`, or a lone name to remove.
    pub fn assign(&mut self, entry: &Str) {
        let (name, value) = entry.split_once_str("=").map_or((&entry[..], None), |(name, value)| (name, Some(value)));
        self.modified.shift_remove(name);
        self.assigned.insert(name.into(), value.map(Str::from));
    }

    /// Takes `NAME=operation:value`. The error is a whole sentence.
    pub fn modify(&mut self, entry: &Str) -> Result<(), String> {
        let parts = entry.split_once_str("=").and_then(|(name, rest)| Some((name, rest.split_once_str(":")?)));
        let Some((name, (operation, value))) = parts else {
            return Err(format!("\"{entry}\" is not of the form NAME=operation:value."));
        };
        let old = self.modified.get(name).or_else(|| self.assigned.get(name)).cloned();
        let old = old.unwrap_or_else(|| kiln_os::environment::get(name)).unwrap_or_default();
        let between = |separator| if old.is_empty() { "" } else { separator };
        let new = match operation {
            b"reset" => {
                self.modified.shift_remove(name);
                return Ok(());
            }
            b"set" => Some(value.into()),
            b"unset" => None,
            b"string_append" => Some(cat!(old, value)),
            b"string_prepend" => Some(cat!(value, old)),
            b"path_list_append" => Some(cat!(old, between(":"), value)),
            b"path_list_prepend" => Some(cat!(value, between(":"), old)),
            b"cmake_list_append" => Some(cat!(old, between(";"), value)),
            b"cmake_list_prepend" => Some(cat!(value, between(";"), old)),
            _ => return Err(format!("\"{}\" is not an operation on the environment.", operation.as_bstr())),
        };
        self.modified.insert(name.into(), new);
        Ok(())
    }

    /// In the order in which to apply them.
    pub fn iter(&self) -> impl Iterator<Item = (&Str, &Option<Str>)> {
        self.assigned.iter().chain(&self.modified)
    }

    pub fn apply(&self, command: &mut Command) {
        for (name, value) in self.iter() {
            match value {
                Some(value) => command.env(path::from_bytes(name), path::from_bytes(value)),
                None => command.env_remove(path::from_bytes(name)),
            };
        }
    }
}
