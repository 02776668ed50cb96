//! The variable that holds a search's answer, and its cache entry.

use kiln_base::{Str, cat};
use kiln_cmake_base::truth;
use kiln_cmake_lang::{CacheKind, Interpreter, Name};

use crate::places::from_working_directory;

pub(crate) struct ResultVariable {
    pub(crate) name: Name,
    pub(crate) kind: CacheKind,
    pub(crate) help: Str,
    pub(crate) is_cached: bool,
}

impl ResultVariable {
    /// Whether an answer is there already, in which case it is tidied and given its type.
    pub(crate) fn keeps_answer(&mut self, interp: &mut Interpreter) -> bool {
        let Some(given) = interp.get(self.name).cloned() else { return false };
        let entry = interp.cache.entry(self.name);
        let is_untyped = entry.is_some_and(|entry| entry.kind == CacheKind::Uninitialized);
        if let Some(entry) = entry.filter(|_| !is_untyped) {
            (self.kind, self.help) = (entry.kind, entry.help.clone());
        }
        if truth::is_not_found(&given) {
            return false;
        }
        let mut value = given.clone();
        if interp.policies().is_new(125) && !given.is_empty() {
            let absolute = from_working_directory(&given);
            if absolute != given && absolute.as_path().exists() {
                value = absolute;
            }
        }
        if !self.is_cached {
            interp.set(self.name, value);
        } else if !interp.policies().is_new(125) {
            if is_untyped {
                interp.declare_cache(self.name, Str::EMPTY, self.kind, &self.help, false);
                self.update_normal_variable(interp, interp.cache.get(self.name).cloned().unwrap_or_default());
            }
        } else if is_untyped || value != given {
            interp.cache.set(self.name, &value, self.kind, &self.help);
            self.update_normal_variable(interp, value);
        }
        true
    }

    pub(crate) fn store(&self, interp: &mut Interpreter, found: Option<Str>, force: bool) {
        let value = found.unwrap_or_else(|| cat!(self.name.text(), "-NOTFOUND"));
        if self.is_cached {
            interp.declare_cache(self.name, value.clone(), self.kind, &self.help, force);
            self.update_normal_variable(interp, value);
        } else {
            interp.set(self.name, value);
        }
    }

    /// A normal variable must not hide the answer.
    fn update_normal_variable(&self, interp: &mut Interpreter, value: Str) {
        if interp.variables.get(self.name).is_some() {
            interp.assign(self.name, interp.policies().is_new(126).then_some(value));
        }
    }
}
