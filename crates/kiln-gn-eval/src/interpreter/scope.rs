//! Scopes: variables, templates and target defaults.

use std::sync::Arc;

use kiln_base::{HashMap, Str};
use kiln_gn_model::{Members, Value};
use kiln_gn_syntax::ast::Block;
use kiln_gn_syntax::{Error, Result, Span};

#[derive(Clone, Default)]
pub(crate) struct Scope {
    variables: HashMap<Str, Variable>,
    /// One bit for each name. Most searches are for a setting that no scope has, and end here.
    filter: u128,
    pub templates: HashMap<Str, Arc<Template>>,
    pub defaults: HashMap<Str, Arc<Members>>,
}

#[derive(Clone)]
pub(crate) struct Variable {
    pub value: Value,
    pub is_used: bool,
}

pub(crate) struct Template {
    pub body: Arc<Block>,
    pub origin: Span,
    /// What was in scope at its definition.
    pub closure: Scope,
    /// False when the build config file defined it, and the closure holds that file's scope as it then stood.
    pub sees_base: bool,
}

fn bit(name: &[u8]) -> u128 {
    let ends = if let [first, .., last] = *name { usize::from(first) * 7 + usize::from(last) } else { 0 };
    1 << ((name.len() * 29 + ends) % 128)
}

pub(crate) fn is_private(name: &[u8]) -> bool {
    name.starts_with(b"_")
}

impl Scope {
    pub(crate) fn get(&self, name: &[u8]) -> Option<&Variable> {
        if self.filter & bit(name) == 0 { None } else { self.variables.get(name) }
    }

    pub(crate) fn get_mut(&mut self, name: &[u8]) -> Option<&mut Variable> {
        if self.filter & bit(name) == 0 { None } else { self.variables.get_mut(name) }
    }

    pub(crate) fn insert(&mut self, name: Str, variable: Variable) -> Option<Variable> {
        self.filter |= bit(&name);
        self.variables.insert(name, variable)
    }

    /// A variable that has been used stays so.
    pub(crate) fn assign(&mut self, name: Str, value: Value) {
        match self.get_mut(&name) {
            Some(variable) => variable.value = value,
            None => drop(self.insert(name, Variable { value, is_used: false })),
        }
    }

    /// Sets a variable that nothing has to use.
    pub(crate) fn provide(&mut self, name: Str, value: Value) {
        self.insert(name, Variable { value, is_used: true });
    }

    pub(crate) fn remove(&mut self, name: &[u8]) {
        self.variables.remove(name);
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = (&Str, &Variable)> {
        self.variables.iter()
    }

    pub(crate) fn variables_mut(&mut self) -> impl Iterator<Item = (&Str, &mut Variable)> {
        self.variables.iter_mut()
    }

    /// Copies in all that an inner scope holds.
    pub(crate) fn overlay(&mut self, inner: &Scope) {
        self.filter |= inner.filter;
        self.variables.extend(inner.variables.iter().map(|(name, variable)| (name.clone(), variable.clone())));
        self.templates.extend(inner.templates.clone());
        self.defaults.extend(inner.defaults.clone());
    }

    pub(crate) fn without_private_variables(mut self) -> Scope {
        self.variables.retain(|name, _| !is_private(name));
        self
    }

    pub(crate) fn into_members(self) -> Members {
        self.variables.into_iter().map(|(name, variable)| (name, variable.value)).collect()
    }

    /// Reports the first variable that nothing has read. `meant` are the names that would have been read.
    pub(crate) fn require_all_used(&self, meant: impl FnOnce() -> Vec<&'static str>) -> Result<()> {
        let unused = self.variables().filter(|(_, variable)| !variable.is_used);
        let Some((name, variable)) = unused.min_by_key(|(name, variable)| (variable.value.origin.sort_key(), *name))
        else {
            return Ok(());
        };
        Err(Error::at(variable.value.origin, "Assignment had no effect.")
            .help(format!("Nothing reads {name}. If that is intended, say not_needed([ \"{name}\" ])."))
            .suggest(name, meant().into_iter().filter(|meant| *name != *meant)))
    }
}
