//! The call stack, and printing diagnostics and status lines.

use std::io::Write;
use std::rc::Rc;

use kiln_base::{ByteSlice, Str, cat, path};
use kiln_cmake_base::{Action, Category, Diagnostic, Severity, Trace};

use crate::{Call, Interpreter, Mode, Result, Stop};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LogLevel {
    Error,
    Warning,
    Notice,
    Status,
    Verbose,
    Debug,
    Trace,
}

impl LogLevel {
    pub fn name(self) -> &'static str {
        ["ERROR", "WARNING", "NOTICE", "STATUS", "VERBOSE", "DEBUG", "TRACE"][self as usize]
    }

    pub fn parse(name: &[u8]) -> Option<LogLevel> {
        use LogLevel::*;
        let levels = [Error, Warning, Notice, Status, Verbose, Debug, Trace];
        levels.into_iter().find(|level| name.eq_ignore_ascii_case(level.name().as_bytes()))
    }
}

/// A file, function or macro that is running.
#[derive(Default)]
pub(crate) struct StackFrame {
    call: Option<Rc<Call>>,
    /// Made only when something asks, since most commands need none.
    trace: Option<Trace>,
}

impl Interpreter {
    #[inline]
    pub(crate) fn set_current_call(&mut self, call: &Rc<Call>) {
        if let Some(frame) = self.stack.get_mut().last_mut() {
            *frame = StackFrame { call: Some(call.clone()), trace: None };
        }
    }

    pub(crate) fn current_call(&self) -> Option<Rc<Call>> {
        self.stack.borrow().last()?.call.clone()
    }

    /// How many files, functions and macros are running.
    pub fn stack_depth(&self) -> usize {
        self.stack.borrow().len()
    }

    /// Where the running command stands, and what called it.
    pub fn trace(&self) -> Trace {
        let mut stack = self.stack.borrow_mut();
        let known = stack.iter().rposition(|frame| frame.trace.is_some());
        let mut trace = known.and_then(|index| stack[index].trace.clone()).unwrap_or_default();
        for frame in &mut stack[known.map_or(0, |index| index + 1)..] {
            if let Some(call) = &frame.call {
                trace = trace.calling(call.site.clone());
                frame.trace = Some(trace.clone());
            }
        }
        trace
    }

    /// The files on the call stack, outermost first.
    pub fn file_stack(&self) -> Vec<Str> {
        self.stack.borrow().iter().filter_map(|frame| Some(frame.call.as_ref()?.site.source.path.clone())).collect()
    }

    pub(crate) fn is_in_module_library(&self) -> bool {
        let is_inside = |call: Rc<Call>| path::strip_directory(&call.site.source.path, &self.module_root).is_some();
        !self.module_root.is_empty() && self.current_call().is_some_and(is_inside)
    }

    pub fn error_count(&self) -> usize {
        self.error_count.get()
    }

    /// Prints an error or warning, at the running command unless it has a place, and goes on.
    pub fn report(&self, mut diagnostic: Diagnostic) {
        match diagnostic.category.map(|category| self.warning_levels().get(category)) {
            Some(Action::Ignore) => return,
            Some(action @ (Action::SendError | Action::FatalError)) => {
                diagnostic.severity = Severity::Error;
                self.must_abort.set(self.must_abort.get() || action == Action::FatalError);
            }
            Some(Action::Warn) | None => {}
        }
        if diagnostic.trace.sites().next().is_none() {
            diagnostic.trace = self.trace();
        }
        if diagnostic.severity == Severity::Error {
            self.error_count.set(self.error_count.get() + 1);
        }
        self.print_error(&diagnostic.render(&self.directories[0].source_dir));
    }

    /// A warning for the project's authors.
    pub fn warn(&self, message: impl Into<Str>) {
        self.report(Diagnostic::of(Category::Author, message));
    }

    /// Reports an error that a command returned, leaving only how far it reaches.
    pub fn settle(&self, result: Result) -> Result {
        let (diagnostic, is_fatal) = match result {
            Err(Stop::Error(diagnostic)) => (diagnostic, self.mode == Mode::Script),
            Err(Stop::FatalError(diagnostic)) => (diagnostic, true),
            _ if self.must_abort.get() => return Err(Stop::Aborted),
            other => return other,
        };
        self.report(*diagnostic);
        Err(if is_fatal { Stop::Aborted } else { Stop::Failed })
    }

    pub fn current_log_level(&self) -> LogLevel {
        let from_variable = || LogLevel::parse(self.get(crate::name!("CMAKE_MESSAGE_LOG_LEVEL"))?);
        self.log_level.or_else(from_variable).unwrap_or(LogLevel::Status)
    }

    /// Prints `-- text`.
    pub fn status(&self, text: impl AsRef<[u8]>) {
        if !self.is_quiet {
            // A closed pipe must not stop a configure half-way.
            let _ = std::io::stdout().write_all(&cat!("-- ", text, "\n"));
        }
    }

    /// Writes to standard error.
    pub fn print_error(&self, text: &[u8]) {
        let _ = std::io::stderr().write_all(text);
    }

    /// Adds an event to the configure log. `fields` are more lines of YAML, indented by four spaces.
    pub fn log_event(&mut self, kind: &str, fields: &[u8]) {
        let mut event = format!("  -\n    kind: \"{kind}\"\n    backtrace:\n");
        for site in self.trace().sites() {
            let file = &site.source.path;
            let file = path::strip_directory(file, &self.directories[0].source_dir).unwrap_or(file).as_bstr();
            event += &format!("      - {:?}\n", format!("{file}:{} ({})", site.line, site.command().as_bstr()));
        }
        self.configure_log.extend([event.as_bytes(), fields].concat());
    }

    /// `text` as the YAML block `key`, indented by `indent` spaces.
    pub fn log_block(key: &str, text: &[u8], indent: usize) -> Vec<u8> {
        let margin = " ".repeat(indent);
        let mut block = format!("{margin}{key}: |2\n");
        for line in text.lines() {
            block +=
                &format!("{margin}  {}\n", line.to_str_lossy().replace(|c: char| c.is_control() && c != '\t', "?"));
        }
        block.into_bytes()
    }
}
