//! Backtraces: where in the scripts something was said, and through which calls.

use std::sync::Arc;

use kiln_base::Str;

/// A script file as it was read.
#[derive(Debug)]
pub struct Source {
    pub path: Str,
    pub text: Vec<u8>,
}

/// One command in a script.
#[derive(Clone, Debug)]
pub struct Site {
    pub source: Arc<Source>,
    /// Counted from 1; 0 stands for the file as a whole.
    pub line: u32,
    /// Where the command's name starts and ends in the text.
    pub start: u32,
    pub name_end: u32,
}

impl Site {
    /// The command's name as it was typed.
    pub fn command(&self) -> &[u8] {
        &self.source.text[self.start as usize..self.name_end as usize]
    }
}

#[derive(Debug)]
pub struct Frame {
    pub site: Site,
    pub caller: Trace,
}

/// A call stack, innermost first. Traces share their tails, so one costs a pointer.
#[derive(Clone, Debug, Default)]
pub struct Trace(Option<Arc<Frame>>);

impl Trace {
    /// The trace of a command that this one led to.
    pub fn calling(&self, site: Site) -> Trace {
        Trace(Some(Arc::new(Frame { site, caller: self.clone() })))
    }

    /// A trace that names a file but no line.
    pub fn file(path: Str) -> Trace {
        let source = Arc::new(Source { path, text: Vec::new() });
        Trace::default().calling(Site { source, line: 0, start: 0, name_end: 0 })
    }

    pub fn sites(&self) -> impl Iterator<Item = &Site> {
        std::iter::successors(self.0.as_deref(), |frame| frame.caller.0.as_deref()).map(|frame| &frame.site)
    }
}

impl Drop for Trace {
    /// Unlinks in a loop, since a stack can be as deep as a project's recursion limit.
    fn drop(&mut self) {
        let mut next = self.0.take();
        while let Some(mut frame) = next.and_then(Arc::into_inner) {
            next = frame.caller.0.take();
        }
    }
}
