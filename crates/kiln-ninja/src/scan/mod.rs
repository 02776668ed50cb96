//! Finding out what is out of date.

mod discovered;
mod judge;
mod prefetch;

use std::ops::Range;

use anyhow::{Result, anyhow};
use kiln_base::{HashSet, Id, IdVec, Str};
use kiln_graph::{FileId, Step, StepId};

pub(crate) use judge::Reason;

use crate::logs::Logs;
use crate::tree::Tree;

#[derive(Clone, Copy, Default)]
pub(crate) struct FileState {
    /// As first seen in this run. For a phony target that is no file, the time of its newest input.
    pub modified: i64,
    pub is_known: bool,
    pub exists: bool,
    pub is_dirty: bool,
    /// It was visited when no step was known to make it. A dyndep file may yet name one.
    pub is_taken_for_source: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Mark {
    #[default]
    Unvisited,
    Entered,
    Judged,
}

#[derive(Clone, Default)]
pub(crate) struct StepState {
    mark: Mark,
    /// Neither it nor anything that it needs has yet to run.
    pub is_ready: bool,
    /// Why it has to run.
    pub reason: Option<Reason>,
    /// The inputs that its last run reported, in [`Scan::discovered`]. `None` until they are looked for.
    discovered: Option<Result<Range<u32>, Reason>>,
    /// Of its command; 0 until needed.
    hash: u64,
}

pub(crate) struct Scan<'g> {
    pub tree: Tree<'g>,
    pub logs: Logs,
    pub files: IdVec<FileId, FileState>,
    pub steps: IdVec<StepId, StepState>,
    discovered: Vec<FileId>,
    /// The files of the deps log by their numbers there, and the numbers of the manifest's files.
    logged_files: Vec<FileId>,
    log_numbers: IdVec<FileId, u32>,
    /// The steps that were found not ready, each after those that it needs.
    pub unready: Vec<StepId>,
    has_missing_source: bool,
    /// A dyndep file has shown that a file taken for a source is an output.
    has_mistaken_source: bool,
    /// Whether steps only pretend to run.
    pub is_dry: bool,
    buffer: Vec<u8>,
}

enum Visit {
    Enter(FileId),
    /// The step of this output, once its dyndep file has been visited.
    Expand(FileId, StepId),
    /// The step of this output, once all its inputs have been visited.
    Leave(FileId, StepId),
}

impl<'g> Scan<'g> {
    pub(crate) fn new(mut tree: Tree<'g>, logs: Logs) -> Scan<'g> {
        let logged_files = Vec::from_iter(logs.deps.paths().map(|path| tree.intern(path)));
        let mut log_numbers = IdVec::from(vec![u32::MAX; tree.file_count()]);
        (0..).zip(&logged_files).for_each(|(number, &file)| log_numbers[file] = number);
        Scan {
            files: vec![FileState::default(); tree.file_count()].into(),
            steps: vec![StepState::default(); tree.graph.steps().len()].into(),
            // Growing this by doubling was a third of an idle build with many headers.
            discovered: Vec::with_capacity(logs.deps.input_count()),
            unready: Vec::new(),
            has_missing_source: false,
            has_mistaken_source: false,
            is_dry: false,
            buffer: Vec::new(),
            tree,
            logs,
            logged_files,
            log_numbers,
        }
    }

    /// The files that command-line words name. `source^` is the first output that is built from `source`.
    pub(crate) fn targets(&self, names: &[Str]) -> Result<Vec<FileId>> {
        let target = |name: &Str| {
            let Some(source) = name.strip_suffix(b"^") else { return self.tree.named(name) };
            let source = self.tree.named(source)?;
            let declared = self.tree.graph.steps().find(|step| step.all_inputs().contains(&source));
            let reports_it =
                |&file: &FileId| self.logged(file).is_some_and(|(_, mut inputs)| inputs.any(|it| it == source));
            let output =
                declared.map(|step| step.all_outputs()[0]).or_else(|| self.tree.graph.files().find(reports_it));
            output.ok_or_else(|| anyhow!("nothing is built from '{}'", self.tree.path(source)))
        };
        if names.is_empty() { self.tree.defaults() } else { names.iter().map(target).collect() }
    }

    /// Judges the targets, all that they need, and their validations.
    pub(crate) fn visit(&mut self, targets: &[FileId]) -> Result<()> {
        self.prefetch(targets);
        let already_unready = self.unready.len();
        loop {
            self.has_mistaken_source = false;
            let judged = self.traverse(targets)?;
            if !self.has_mistaken_source {
                break;
            }
            // Each dyndep file is read only once, so this ends.
            self.unready.truncate(already_unready);
            for (step, reason) in judged {
                (self.steps[step].mark, self.steps[step].reason) = (Mark::Unvisited, reason);
            }
        }
        if self.has_missing_source {
            for step in self.unready[already_unready..].iter().map(|&step| self.tree.graph.step(step)) {
                let inputs = [&self.tree.triggers(step), self.discovered(step.id), step.order_only()];
                inputs.into_iter().flatten().try_for_each(|&input| self.ensure_obtainable(input, Some(step)))?;
            }
        }
        Ok(())
    }

    /// Returns the steps that it judged, each with the reason that it had before.
    fn traverse(&mut self, targets: &[FileId]) -> Result<Vec<(StepId, Option<Reason>)>> {
        let (mut roots, mut stack, mut judged) =
            (Vec::from_iter(targets.iter().rev().copied()), Vec::new(), Vec::new());
        while let Some(root) = roots.pop() {
            stack.push(Visit::Enter(root));
            while let Some(visit) = stack.pop() {
                match visit {
                    Visit::Enter(file) => self.enter(file, &mut stack, &mut roots)?,
                    Visit::Expand(file, step) => self.expand(file, self.tree.graph.step(step), &mut stack)?,
                    Visit::Leave(_, step) => {
                        judged.push((step, self.steps[step].reason));
                        self.leave(self.tree.graph.step(step));
                    }
                }
            }
            self.ensure_obtainable(root, None)?;
        }
        Ok(judged)
    }

    /// Has the next visit judge this step again.
    pub(crate) fn forget(&mut self, step: StepId) {
        self.steps[step].mark = Mark::Unvisited;
    }

    fn enter(&mut self, file: FileId, stack: &mut Vec<Visit>, roots: &mut Vec<FileId>) -> Result<()> {
        let Some(step) = self.tree.producer(file).map(|step| self.tree.graph.step(step)) else {
            self.has_missing_source |= !self.look_at(file)?.exists;
            self.files[file].is_taken_for_source = true;
            return Ok(());
        };
        match self.steps[step.id].mark {
            Mark::Judged => {}
            Mark::Entered => return Err(self.cycle(file, step.id, stack)),
            Mark::Unvisited => {
                self.steps[step.id].mark = Mark::Entered;
                roots.extend(step.validations());
                stack.push(Visit::Expand(file, step.id));
                stack.extend(step.dyndep().map(Visit::Enter));
            }
        }
        Ok(())
    }

    fn expand(&mut self, file: FileId, step: Step<'g>, stack: &mut Vec<Visit>) -> Result<()> {
        if let Some(dyndep) = step.dyndep().filter(|&it| self.tree.is_unread_dyndep(it) && self.is_ready(it)) {
            self.read_dyndep(dyndep)?;
        }
        for &output in &*self.tree.outputs(step) {
            self.look_at(output)?;
        }
        if self.steps[step.id].discovered.is_none() {
            self.steps[step.id].discovered = Some(self.discover(step)?);
        }
        stack.push(Visit::Leave(file, step.id));
        for inputs in [step.order_only(), self.discovered(step.id), &self.tree.triggers(step)] {
            let is_settled = |input: FileId| match self.tree.producer(input) {
                Some(producer) => self.steps[producer].mark == Mark::Judged,
                None => self.files[input].is_taken_for_source,
            };
            stack.extend(inputs.iter().rev().filter(|&&input| !is_settled(input)).map(|&input| Visit::Enter(input)));
        }
        Ok(())
    }

    fn leave(&mut self, step: Step<'g>) {
        // A step that is judged again stays in the plan.
        let reason = self.steps[step.id].reason.or_else(|| self.judge(step));
        let triggers = self.tree.triggers(step);
        let is_bare_phony = step.is_phony() && step.all_inputs().is_empty();
        let is_ready = (reason.is_none() || is_bare_phony)
            && [&triggers, self.discovered(step.id), step.order_only()]
                .into_iter()
                .flatten()
                .all(|&it| self.is_ready(it));
        if !is_ready {
            self.unready.push(step.id);
        }
        self.tree.outputs(step).iter().for_each(|&output| self.files[output].is_dirty = reason.is_some());
        let state = &mut self.steps[step.id];
        (state.mark, state.reason, state.is_ready) = (Mark::Judged, reason, is_ready);
    }

    #[inline]
    pub(crate) fn is_ready(&self, file: FileId) -> bool {
        self.tree.producer(file).is_none_or(|step| self.steps[step].is_ready)
    }

    /// A missing file that only a depfile names is no error: the step runs, and may turn out not to need it.
    #[inline]
    fn ensure_obtainable(&self, file: FileId, user: Option<Step>) -> Result<()> {
        if self.files[file].exists || self.tree.producer(file).is_some() || !self.tree.is_in_manifest(file) {
            return Ok(());
        }
        let user = user.map(|step| format!(", needed by '{}',", self.tree.name(step))).unwrap_or_default();
        Err(anyhow!("'{}'{user} missing and no known rule to make it", self.tree.path(file)))
    }

    pub(crate) fn read_dyndep(&mut self, file: FileId) -> Result<Vec<StepId>> {
        let users = self.tree.read_dyndep(file)?;
        self.make_room();
        self.has_mistaken_source |= !self.mistaken_sources(&users).is_empty();
        Ok(users)
    }

    /// The outputs of these steps that were visited before anything was known to make them.
    pub(crate) fn mistaken_sources(&self, steps: &[StepId]) -> HashSet<FileId> {
        let outputs = steps.iter().flat_map(|&step| self.tree.outputs(self.tree.graph.step(step)).into_owned());
        outputs.filter(|&output| self.files[output].is_taken_for_source).collect()
    }

    fn make_room(&mut self) {
        while self.files.next_id().index() < self.tree.file_count() {
            self.files.push(FileState::default());
        }
    }

    fn look_at(&mut self, file: FileId) -> Result<FileState> {
        if !self.files[file].is_known {
            self.note_time(file, self.tree.modified(self.tree.path(file))?);
        }
        Ok(self.files[file])
    }

    fn note_time(&mut self, file: FileId, modified: i64) {
        let exists = modified != 0;
        self.files[file] = FileState { modified, is_known: true, exists, is_dirty: !exists, ..self.files[file] };
    }

    fn cycle(&self, file: FileId, step: StepId, stack: &[Visit]) -> anyhow::Error {
        let open = stack.iter().filter_map(|visit| match *visit {
            Visit::Enter(_) => None,
            Visit::Expand(file, step) | Visit::Leave(file, step) => Some((file, step)),
        });
        let between = open.skip_while(|&(_, open)| open != step).skip(1).map(|(file, _)| file);
        let files = [file].into_iter().chain(between).chain([file]);
        anyhow!("dependency cycle: {}", kiln_base::join(files.map(|file| self.tree.path(file)), " -> "))
    }
}
