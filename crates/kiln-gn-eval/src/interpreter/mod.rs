//! The interpreter: one for each run of a file, with a stack of scopes.

mod assignment;
mod expression;
mod lookup;
mod scope;
mod template;

use std::sync::Arc;

use kiln_base::Str;
use kiln_gn_model::{Declaration, Layout, Members, ToolchainLabel};
use kiln_gn_syntax::ast::{Block, Condition, Statement};
use kiln_gn_syntax::{MAX_NESTING, Result, Source, Span, bail, parse};
pub(crate) use lookup::{INVOKER, ScopeSource};
pub(crate) use scope::{Scope, Template, Variable, is_private};

use crate::arguments;
use crate::session::{Context, Session};

/// What kind of file is running.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    /// The dotfile, the build arguments, or data that a build file reads.
    Settings,
    BuildConfig,
    Import,
    BuildFile,
}

pub(crate) struct Frame {
    pub scope: Scope,
    pub kind: FrameKind,
}

pub(crate) enum FrameKind {
    Plain,
    /// The block of `declare_args`.
    Arguments,
    /// The block of a target, a config or the like, or of a template's invocation.
    Declaration(Span),
    /// A template's body. It sees its closure instead of the frames below, the nearest of which is its `invoker`.
    Template {
        template: Arc<Template>,
        call: Span,
        invoker_is_used: bool,
    },
}

pub(crate) struct Interpreter<'a> {
    pub session: &'a Session,
    pub context: &'a Context,
    pub mode: Mode,
    /// What relative paths start from.
    pub directory: Str,
    pub base: Arc<Scope>,
    pub frames: Vec<Frame>,
    pub declarations: Vec<Declaration>,
    /// The tools of the toolchain that is being defined.
    pub tools: Option<crate::declare::Tools>,
    pub default_toolchain: Option<(ToolchainLabel, Span)>,
    /// The imports that led to this file, the last of which it is.
    pub import_chain: Vec<Str>,
    /// How many blocks are open, in this file and those that import it.
    pub depth: usize,
}

impl<'a> Interpreter<'a> {
    pub(crate) fn new(session: &'a Session, context: &'a Context, mode: Mode, directory: Str) -> Self {
        Interpreter {
            session,
            context,
            mode,
            directory,
            base: context.base.clone(),
            frames: vec![Frame { scope: Scope::default(), kind: FrameKind::Plain }],
            declarations: Vec::new(),
            tools: None,
            default_toolchain: None,
            import_chain: Vec::new(),
            depth: 0,
        }
    }

    pub(crate) fn layout(&self) -> &'a Layout {
        &self.context.layout
    }

    /// The innermost scope.
    pub(crate) fn scope(&mut self) -> &mut Scope {
        &mut self.frames.last_mut().expect("the file's own frame stays").scope
    }

    /// Runs a file and gives the scope that it leaves.
    pub(crate) fn run_file(&mut self, source: &'static Source) -> Result<Scope> {
        self.run(&parse(source)?)?;
        Ok(std::mem::take(self.scope()))
    }

    pub(crate) fn run_to_members(mut self, source: &'static Source) -> Result<Members> {
        Ok(self.run_file(source)?.without_private_variables().into_members())
    }

    pub(crate) fn run_build_config(
        mut self,
        source: &'static Source,
    ) -> Result<(Scope, Option<(ToolchainLabel, Span)>)> {
        for (name, default) in arguments::built_in() {
            let value = self.session.arguments.declare(self.context, &name, default, Span::BUILT_IN)?;
            self.scope().provide(name, value);
        }
        Ok((self.run_file(source)?.without_private_variables(), self.default_toolchain))
    }

    pub(crate) fn run_build_file(mut self, source: &'static Source) -> Result<Vec<Declaration>> {
        let result = self.run_file(source).and_then(|scope| scope.require_all_used(Vec::new));
        let toolchain = self.context.toolchain;
        match result {
            Ok(()) => Ok(self.declarations),
            Err(error) if toolchain == self.layout().default_toolchain => Err(error),
            Err(error) => Err(error.help(format!("The toolchain is {}.", toolchain.text()))),
        }
    }

    /// Runs statements in the current scope.
    pub(crate) fn run(&mut self, block: &Block) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            bail!(block.span, "Blocks, templates and imports nest more than {MAX_NESTING} levels deep here.");
        }
        for statement in &block.statements {
            match statement {
                Statement::Assignment(assignment) => self.assign(assignment)?,
                Statement::Call(call) => drop(self.call(call)?),
                Statement::Condition(condition) => self.choose(condition)?,
            }
        }
        self.depth -= 1;
        Ok(())
    }

    fn choose(&mut self, condition: &Condition) -> Result<()> {
        for (test, block) in &condition.branches {
            if self.test(test)? {
                return self.run(block);
            }
        }
        condition.otherwise.as_ref().map_or(Ok(()), |block| self.run(block))
    }

    /// Runs a block in a new frame, which the caller pops. After an error nothing more runs, so nothing is popped.
    pub(crate) fn enter(&mut self, kind: FrameKind, scope: Scope, block: &Block) -> Result<()> {
        self.frames.push(Frame { scope, kind });
        self.run(block)
    }

    pub(crate) fn leave(&mut self) -> Frame {
        self.frames.pop().expect("each leave follows an enter")
    }

    /// Runs a block in a scope of its own and gives that.
    pub(crate) fn run_apart(&mut self, kind: FrameKind, block: &Block) -> Result<Scope> {
        self.enter(kind, Scope::default(), block)?;
        Ok(self.leave().scope)
    }
}
