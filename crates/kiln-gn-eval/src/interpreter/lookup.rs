//! Finding variables, templates and defaults through the scopes in sight.

use std::sync::Arc;

use kiln_base::Str;
use kiln_gn_model::{Data, Members, Tree, Value, without_slash};
use kiln_gn_syntax::ast::{Expression, Name};
use kiln_gn_syntax::{Error, Result, Span, bail};

use super::{FrameKind, Interpreter, Mode, Scope, Template};

pub(crate) const INVOKER: &[u8] = b"invoker";

/// A scope whose members are read.
pub(crate) enum ScopeSource {
    /// A template's `invoker`: the frame with this index. It sees the scopes around it, and notes what is read.
    Frame(usize),
    Value(Arc<Members>),
}

impl Interpreter<'_> {
    pub(crate) fn top(&self) -> usize {
        self.frames.len() - 1
    }

    /// The index of the outermost frame that the frame `from` sees.
    fn floor(&self, from: usize) -> usize {
        self.frames[..=from].iter().rposition(|frame| matches!(frame.kind, FrameKind::Template { .. })).unwrap_or(0)
    }

    /// The scopes that the frame `from` sees, apart from the base, from the inside out; and whether it sees the base.
    fn local_scopes(&self, from: usize) -> (impl DoubleEndedIterator<Item = &Scope>, bool) {
        let floor = self.floor(from);
        let template =
            if let FrameKind::Template { template, .. } = &self.frames[floor].kind { Some(template) } else { None };
        let frames = self.frames[floor..=from].iter().rev().map(|frame| &frame.scope);
        (frames.chain(template.map(|template| &template.closure)), template.is_none_or(|template| template.sees_base))
    }

    fn scopes(&self, from: usize) -> impl Iterator<Item = &Scope> {
        let (local, sees_base) = self.local_scopes(from);
        local.chain(sees_base.then_some(&*self.base))
    }

    /// Finds a variable without counting that as a use.
    pub(crate) fn peek(&self, from: usize, name: &[u8]) -> Option<&Value> {
        self.scopes(from).find_map(|scope| scope.get(name)).map(|variable| &variable.value)
    }

    /// Finds a variable and marks it as used.
    pub(crate) fn read(&mut self, from: usize, name: &[u8]) -> Option<&Value> {
        for frame in self.frames[..=from].iter_mut().rev() {
            if let Some(variable) = frame.scope.get_mut(name) {
                variable.is_used = true;
                return Some(&variable.value);
            }
            if let FrameKind::Template { template, .. } = &frame.kind {
                match template.closure.get(name) {
                    None if template.sees_base => break,
                    found => return found.map(|variable| &variable.value),
                }
            }
        }
        self.base.get(name).map(|variable| &variable.value)
    }

    pub(crate) fn template(&self, name: &[u8]) -> Option<&Arc<Template>> {
        self.scopes(self.top()).find_map(|scope| scope.templates.get(name))
    }

    pub(crate) fn template_names(&self) -> impl Iterator<Item = &Str> {
        self.scopes(self.top()).flat_map(|scope| scope.templates.keys())
    }

    pub(crate) fn defaults(&self, kind: &[u8]) -> Option<&Arc<Members>> {
        self.scopes(self.top()).find_map(|scope| scope.defaults.get(kind))
    }

    /// A copy of all that the frame `from` sees apart from the base, and whether it sees the base.
    pub(crate) fn closure(&self, from: usize) -> (Scope, bool) {
        let (scopes, sees_base) = self.local_scopes(from);
        let mut closure = Scope::default();
        scopes.rev().for_each(|scope| closure.overlay(scope));
        (closure, sees_base && self.mode != Mode::BuildConfig)
    }

    /// The frame that `invoker` means in the frame `from`, unless a variable hides it.
    pub(crate) fn invoker(&self, from: usize) -> Option<usize> {
        let floor = self.floor(from);
        let is_hidden = self.frames[floor..=from].iter().any(|frame| frame.scope.get(INVOKER).is_some());
        floor.checked_sub(1).filter(|_| !is_hidden)
    }

    /// Like [`Self::invoker`] for a name that may be any, and counts as a use.
    pub(crate) fn use_invoker(&mut self, from: usize, name: &[u8]) -> Option<usize> {
        let invoker = if name == INVOKER { self.invoker(from)? } else { return None };
        if let FrameKind::Template { invoker_is_used, .. } = &mut self.frames[invoker + 1].kind {
            *invoker_is_used = true;
        }
        Some(invoker)
    }

    /// The value of a variable as the frame `from` sees it.
    pub(crate) fn value_of(&mut self, from: usize, name: &[u8], usage: Span) -> Option<Value> {
        match self.use_invoker(from, name) {
            Some(invoker) => {
                // Whoever gets the copy may read any of it.
                self.frames[invoker].scope.variables_mut().for_each(|(_, variable)| variable.is_used = true);
                Some(Data::Scope(Arc::new(self.closure(invoker).0.into_members())).at(usage))
            }
            None => self.read(from, name).cloned(),
        }
    }

    pub(crate) fn variable(&mut self, name: Name) -> Result<Value> {
        let is_argument =
            |frame: &super::Frame| matches!(frame.kind, FrameKind::Arguments) && frame.scope.get(name.text()).is_some();
        if self.frames.iter().any(is_argument) {
            bail!(name.0, "{name} may yet be overridden, so only a later declare_args() block can read it.");
        }
        let found = self.value_of(self.top(), name.text(), name.0);
        found.or_else(|| Some(self.built_in(name.text())?.at(name.0))).ok_or_else(|| self.undefined(name))
    }

    pub(crate) fn undefined(&self, name: Name) -> Error {
        let known = self.scopes(self.top()).flat_map(Scope::variables).map(|(name, _)| name);
        Error::at(name.0, format!("Undefined identifier: {name}.")).suggest(name.text(), known)
    }

    pub(crate) fn built_in(&self, name: &[u8]) -> Option<Data> {
        let (layout, toolchain) = (self.layout(), self.context.toolchain);
        let in_template = self.floor(self.top()) > 0;
        let has_directory = self.mode == Mode::BuildFile || in_template;
        Some(Data::String(match name {
            b"gn_version" => return Some(Data::Integer(crate::GN_VERSION)),
            _ if !has_directory && self.mode != Mode::Import => return None,
            b"current_toolchain" => toolchain.text().clone(),
            b"default_toolchain" => layout.default_toolchain.text().clone(),
            b"python_path" => self.session.script_executable.clone(),
            b"root_build_dir" => without_slash(&layout.build_dir),
            b"root_out_dir" => layout.root_out_dir(toolchain),
            b"root_gen_dir" => layout.mirror_path(toolchain, Tree::Generated, b"//"),
            b"target_gen_dir" if has_directory => layout.mirror_path(toolchain, Tree::Generated, &self.directory),
            b"target_out_dir" if has_directory => layout.mirror_path(toolchain, Tree::Objects, &self.directory),
            _ => return None,
        }))
    }

    pub(crate) fn scope_named(&mut self, name: Name) -> Result<ScopeSource> {
        match self.use_invoker(self.top(), name.text()) {
            Some(invoker) => Ok(ScopeSource::Frame(invoker)),
            None => {
                Ok(ScopeSource::Value(self.variable(name)?.scope().map_err(|error| error.used_at(name.0))?.clone()))
            }
        }
    }

    pub(crate) fn scope_source(&mut self, expression: &Expression) -> Result<ScopeSource> {
        match expression.as_variable() {
            Some(name) => self.scope_named(name),
            None => Ok(ScopeSource::Value(self.evaluate(expression)?.scope()?.clone())),
        }
    }

    pub(crate) fn member(&mut self, source: &ScopeSource, name: &[u8], usage: Span) -> Option<Value> {
        match source {
            ScopeSource::Frame(frame) => self.value_of(*frame, name, usage),
            ScopeSource::Value(members) => members.get(name).cloned(),
        }
    }

    pub(crate) fn member_names(&self, source: &ScopeSource) -> Vec<Str> {
        match source {
            ScopeSource::Frame(frame) => self.frames[*frame].scope.variables().map(|(name, _)| name.clone()).collect(),
            ScopeSource::Value(members) => members.keys().cloned().collect(),
        }
    }
}
