//! Defines and invokes templates, and opens the blocks of declarations.

use std::sync::Arc;

use kiln_base::Str;
use kiln_gn_model::{Data, Value};
use kiln_gn_syntax::ast::{Block, Call};
use kiln_gn_syntax::{Error, Result, Span};

use super::{FrameKind, Interpreter, Scope, Template};

const TARGET_NAME: Str = Str::from_static("target_name");

impl Interpreter<'_> {
    pub(crate) fn define_template(&mut self, name: &Str, call: &Call, body: &Arc<Block>) -> Result<()> {
        if let Some(first) = self.template(name) {
            return Err(Error::at(call.head, format!("The template {name} is defined twice."))
                .see(first.origin, "The first definition is here."));
        }
        let (closure, sees_base) = self.closure(self.top());
        let template = Template { body: body.clone(), origin: call.head, closure, sees_base };
        let scope = self.scope();
        scope.templates.insert(name.clone(), Arc::new(template));
        // The template may read any of these, whenever it runs.
        scope.variables_mut().for_each(|(_, variable)| variable.is_used = true);
        Ok(())
    }

    /// Runs the block of a declaration, with its name and the defaults for its kind. The caller pops the frame.
    pub(crate) fn enter_declaration(&mut self, kind: &[u8], name: &Value, call: &Call, block: &Block) -> Result<()> {
        let open = self.frames.iter().rev().take_while(|frame| !matches!(frame.kind, FrameKind::Template { .. }));
        if let Some(outer) = open
            .filter_map(|frame| if let FrameKind::Declaration(span) = frame.kind { Some(span) } else { None })
            .next()
        {
            return Err(Error::at(call.head, "One declaration cannot stand inside another.")
                .see(outer, "The outer one is here."));
        }
        let mut scope = Scope::default();
        for (name, value) in self.defaults(kind).into_iter().flat_map(|defaults| defaults.iter()) {
            scope.assign(name.clone(), value.clone());
        }
        scope.provide(TARGET_NAME, Data::String(name.string()?.clone()).at(call.head));
        self.enter(FrameKind::Declaration(call.head), scope, block)
    }

    pub(crate) fn invoke(
        &mut self,
        template: Arc<Template>,
        kind: &[u8],
        name: &Value,
        call: &Call,
        block: &Block,
    ) -> Result<()> {
        self.enter_declaration(kind, name, call, block)?;
        let mut scope = Scope::default();
        scope.assign(TARGET_NAME, name.clone());
        let frame = FrameKind::Template { template: template.clone(), call: call.head, invoker_is_used: false };
        let result = self.enter(frame, scope, &template.body).and_then(|()| {
            let (body, invoker) = (self.leave(), self.leave());
            invoker.scope.require_all_used(Vec::new)?;
            body.scope.require_all_used(Vec::new)?;
            match body.kind {
                FrameKind::Template { invoker_is_used: false, .. } => Err(unread_invoker(template.origin)),
                _ => Ok(()),
            }
        });
        result.map_err(|error| {
            if call.span().contains(error.span()) { error } else { error.see(call.head, "Invoked from here.") }
        })
    }

    /// The invocations of the templates that are running, the outermost first.
    pub(crate) fn invocations(&self) -> impl Iterator<Item = Span> {
        self.frames
            .iter()
            .filter_map(|frame| if let FrameKind::Template { call, .. } = frame.kind { Some(call) } else { None })
    }
}

fn unread_invoker(template: Span) -> Error {
    Error::at(template, "Assignment had no effect.")
        .help("This template never reads invoker. If that is intended, say not_needed([ \"invoker\" ]).")
}
