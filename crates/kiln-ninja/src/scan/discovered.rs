//! The inputs that a step reported when it last ran, from the deps log or from its depfile.

use std::io::ErrorKind;
use std::ops::Range;

use anyhow::{Context, Result, anyhow, bail};
use kiln_base::{ByteSlice, Id};
use kiln_graph::depfile::{self, Depfile};
use kiln_graph::{FileId, Key, Step, StepId};

use super::{Reason, Scan};

impl<'g> Scan<'g> {
    #[inline]
    pub(crate) fn discovered(&self, step: StepId) -> &[FileId] {
        match &self.steps[step].discovered {
            Some(Ok(range)) => &self.discovered[range.start as usize..range.end as usize],
            _ => &[],
        }
    }

    pub(crate) fn lacks_discovered(&self, step: StepId) -> bool {
        matches!(self.steps[step].discovered, Some(Err(_)))
    }

    /// The deps log's list for an output, and the time that the output had then.
    pub(crate) fn logged(&self, output: FileId) -> Option<(i64, impl ExactSizeIterator<Item = FileId>)> {
        let (time, inputs) = self.logs.deps.list(*self.log_numbers.get(output.index())? as usize)?;
        Some((time, inputs.map(|number| self.logged_files[number])))
    }

    /// Finds the step's discovered inputs, or else the reason why it must run to report them.
    pub(crate) fn discover(&mut self, step: Step<'g>) -> Result<Result<Range<u32>, Reason>> {
        let (start, output) = (self.discovered.len() as u32, step.all_outputs()[0]);
        if step.has(Key::Deps) {
            match self.logs.deps.list(self.log_numbers[output] as usize) {
                None => return Ok(Err(Reason::UnknownDependencies)),
                Some((time, _)) if self.files[output].modified > time => return Ok(Err(Reason::StaleDependencies)),
                Some((_, inputs)) => self.discovered.extend(inputs.map(|number| self.logged_files[number])),
            }
        } else if step.has(Key::Depfile) {
            // A depfile that a killed step left half written must not stop the build that repairs it.
            let is_unfinished = self.logs.is_unfinished(self.tree.name(step));
            let depfile = if is_unfinished { return Ok(Err(Reason::Unfinished)) } else { self.read_depfile(step)? };
            if depfile.outputs.first().is_none_or(|first| *first != self.tree.name(step)) {
                return Ok(Err(Reason::UnknownDependencies));
            }
            let outputs = self.tree.outputs(step);
            if let Some(stray) =
                depfile.outputs.iter().find(|path| !self.tree.find(path).is_some_and(|it| outputs.contains(&it)))
            {
                bail!(
                    "{}: '{stray}' is not an output of the step that wrote this depfile",
                    step.file_name(Key::Depfile).as_bstr()
                );
            }
            self.discovered.extend(depfile.inputs.iter().map(|path| self.tree.intern(path)));
            self.make_room();
        }
        Ok(Ok(start..self.discovered.len() as u32))
    }

    /// A missing depfile is an empty one.
    pub(crate) fn read_depfile(&self, step: Step) -> Result<Depfile> {
        let name = step.file_name(Key::Depfile);
        match std::fs::read(self.tree.locate(&name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Depfile::default()),
            text => {
                let text = text.with_context(|| format!("loading '{}'", name.as_bstr()))?;
                depfile::parse(&text).map_err(|fault| anyhow!("{}: {fault}", name.as_bstr()))
            }
        }
    }
}
