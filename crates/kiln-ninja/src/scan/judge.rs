//! Whether one step has to run, once its inputs have been judged.

use kiln_graph::{FileId, Key, Step};

use super::Scan;
use crate::logs::command_hash;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    DirtyInput(FileId),
    MissingOutput(FileId),
    NewerInput {
        input: FileId,
        output: FileId,
    },
    /// The input changed after the last run began, though before it wrote the output.
    InputChangedDuringRun(FileId),
    ChangedCommand,
    NeverRun,
    Unfinished,
    UnknownDependencies,
    StaleDependencies,
}

impl<'g> Scan<'g> {
    pub(crate) fn judge(&mut self, step: Step<'g>) -> Option<Reason> {
        if let Some(Err(reason)) = self.steps[step.id].discovered {
            return Some(reason);
        }
        let mut newest = None;
        for inputs in [&self.tree.triggers(step), self.discovered(step.id)] {
            for &input in inputs {
                let state = &self.files[input];
                if state.is_dirty {
                    return Some(Reason::DirtyInput(input));
                }
                if newest.is_none_or(|(_, time)| state.modified > time) {
                    newest = Some((input, state.modified));
                }
            }
        }
        if step.is_phony() { self.judge_phony(step, newest) } else { self.judge_outputs(step, newest) }
    }

    fn judge_phony(&mut self, step: Step<'g>, newest: Option<(FileId, i64)>) -> Option<Reason> {
        for &output in &*self.tree.outputs(step) {
            let state = &mut self.files[output];
            if !state.exists {
                if step.all_inputs().is_empty() {
                    return Some(Reason::MissingOutput(output));
                }
                state.modified = state.modified.max(newest.map_or(0, |(_, time)| time));
            }
        }
        None
    }

    /// Why the step has to run, given only its newest input.
    pub(crate) fn judge_outputs(&mut self, step: Step<'g>, newest: Option<(FileId, i64)>) -> Option<Reason> {
        let newer_than = |time: i64| newest.filter(|&(_, newest)| newest > time).map(|(input, _)| input);
        for &output in &*self.tree.outputs(step) {
            let state = self.files[output];
            if !state.exists {
                return Some(Reason::MissingOutput(output));
            }
            let entry = self.logs.commands.get(self.tree.path(output)).copied();
            // A restat step may leave its output alone, and then only the log knows that it is up to date.
            if let Some(input) = newer_than(state.modified).filter(|_| entry.is_none() || !self.tree.is_restat(step)) {
                return Some(Reason::NewerInput { input, output });
            }
            if entry.is_none_or(|entry| entry.hash != self.command_hash(step)) && !step.has(Key::Generator) {
                return Some(if entry.is_some() { Reason::ChangedCommand } else { Reason::NeverRun });
            }
            if let Some(input) = entry.and_then(|entry| newer_than(entry.modified)) {
                let is_older = newer_than(state.modified).is_some();
                return Some(if is_older {
                    Reason::NewerInput { input, output }
                } else {
                    Reason::InputChangedDuringRun(input)
                });
            }
        }
        self.logs.is_unfinished(self.tree.name(step)).then_some(Reason::Unfinished)
    }

    pub(crate) fn command_hash(&mut self, step: Step) -> u64 {
        let hash = &mut self.steps[step.id].hash;
        if *hash == 0 {
            *hash = command_hash(step, &mut self.buffer);
        }
        *hash
    }

    pub(crate) fn explain(&self, step: Step<'g>) -> Option<String> {
        let (name, path) = (self.tree.name(step), |file| self.tree.path(file));
        Some(match self.steps[step.id].reason? {
            Reason::DirtyInput(first) => {
                // The first may since have turned out unchanged.
                let triggers = self.tree.triggers(step);
                let input = triggers.iter().chain(self.discovered(step.id)).find(|&&input| self.files[input].is_dirty);
                match *input.unwrap_or(&first) {
                    input if self.tree.producer(input).is_none() => {
                        format!("{} is gone, and {name} used it", path(input))
                    }
                    input => format!("{} is dirty", path(input)),
                }
            }
            Reason::MissingOutput(output) => format!("{} does not exist", path(output)),
            Reason::NewerInput { input, output } => format!("{} is newer than {}", path(input), path(output)),
            Reason::InputChangedDuringRun(input) => format!("{} changed after {name} last began to build", path(input)),
            Reason::ChangedCommand => format!("the command for {name} has changed"),
            Reason::NeverRun => format!("the log has no record of building {name}"),
            Reason::Unfinished => format!("the last attempt at {name} did not finish, and may have left it damaged"),
            Reason::UnknownDependencies => format!("there is no record of which files {name} was built from"),
            Reason::StaleDependencies => format!("{name} has changed since its dependencies were recorded"),
        })
    }
}
