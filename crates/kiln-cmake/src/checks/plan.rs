//! The build of a check as a plain list of commands, which can be remembered and run ahead.

use std::io::Write;

use kiln_base::{ByteSlice, HashSet, path};
use kiln_graph::{FileId, Graph, Key, Step, StepId};
use kiln_ninja::Job;
use kiln_probe::{Answer, File};

pub(super) struct Plan<'a> {
    graph: &'a Graph,
    /// In an order in which they can run, each with its commands.
    steps: Vec<(Step<'a>, Vec<Vec<Vec<u8>>>)>,
}

impl<'a> Plan<'a> {
    /// `None` if the build needs more of the engine than running commands in order, or would fail in it.
    pub(super) fn new(graph: &'a Graph, target: &[u8], exists: &dyn Fn(&[u8]) -> bool) -> Option<Plan<'a>> {
        let mut plan = Plan { graph, steps: Vec::new() };
        plan.add(graph.file(target)?, exists, &mut HashSet::default())?;
        Some(plan)
    }

    fn add(&mut self, file: FileId, exists: &dyn Fn(&[u8]) -> bool, seen: &mut HashSet<StepId>) -> Option<()> {
        // Only sources have absolute paths. In a scout they pass for generated, and so have a step that is not real.
        let name = self.graph.path(file);
        let Some(id) = self.graph.producer(file).filter(|_| !path::is_absolute(name)) else {
            return exists(name).then_some(());
        };
        let step = self.graph.step(id);
        if seen.insert(id) {
            step.all_inputs().iter().try_for_each(|&input| self.add(input, exists, seen))?;
            let is_inside = |&output: &FileId| !matches!(self.graph.path(output), [b'/', ..] | [b'.', b'.', ..]);
            if !step.is_phony() {
                (step.dyndep().is_none() && !step.has(Key::Rspfile) && step.all_outputs().iter().all(is_inside))
                    .then_some(())?;
                self.steps.push((step, commands(&step.text(Key::Command))));
            }
        }
        Some(())
    }

    pub(super) fn commands(&self) -> Vec<Vec<Vec<u8>>> {
        self.steps.iter().flat_map(|(_, commands)| commands).cloned().collect()
    }

    /// The directories that the engine would make for the steps' outputs.
    pub(super) fn directories(&self) -> impl Iterator<Item = File> {
        let outputs = self.steps.iter().flat_map(|(step, _)| step.all_outputs()).map(|&output| self.graph.path(output));
        let parents = outputs.flat_map(|output| output.find_iter("/").map(move |slash| &output[..=slash]));
        parents.map(|name| File { name: name.into(), content: Vec::new(), is_executable: false })
    }

    /// What `ninja -v` would have printed.
    pub(super) fn transcript(&self, answer: &Answer) -> Vec<u8> {
        let (mut text, mut outcomes) = (Vec::new(), &answer.outcomes[..]);
        for ((step, commands), number) in self.steps.iter().zip(1..) {
            let own = outcomes.split_off(..commands.len().min(outcomes.len())).unwrap_or_default();
            let line = [step.text(Key::Command), b"\n".into()].concat();
            _ = write!(text, "[{number}/{}] ", self.steps.len());
            text.extend(&line);
            let failure = own.iter().find(|outcome| outcome.code != 0);
            if let Some(failure) = failure {
                let outputs = kiln_base::join(step.all_outputs().iter().map(|&output| self.graph.path(output)), " ");
                _ = writeln!(text, "FAILED: [code={}] {outputs} ", failure.code);
                text.extend(&line);
            }
            own.iter().for_each(|outcome| text.extend_from_slice(&kiln_os::terminal::strip_escapes(&outcome.stdout)));
            if failure.is_some() {
                text.extend(b"ninja: build stopped: subcommand failed.\n");
                break;
            }
        }
        text
    }
}

fn commands(line: &[u8]) -> Vec<Vec<Vec<u8>>> {
    let programs = Job { command: line, directory: "".as_ref() }.programs();
    if programs.iter().all(|words| path::is_absolute(&words[0])) {
        return programs.iter().map(|words| words.iter().map(|word| word.to_vec()).collect()).collect();
    }
    // Searching `PATH` is left to a shell, where the search is watched.
    vec![vec![b"/bin/sh".into(), b"-c".into(), line.into()]]
}
