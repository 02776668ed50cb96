//! Doing the slow part of a scan ahead of it on every core: looking at files and hashing commands.

use kiln_base::IdVec;
use kiln_graph::{FileId, StepId};
use rayon::prelude::*;

use super::{Mark, Scan};
use crate::logs::command_hash;
use crate::tree::locate;

/// Fewer files than this are looked at sooner than threads are started.
const WORTH_THREADS: usize = 500;

impl Scan<'_> {
    pub(super) fn prefetch(&mut self, targets: &[FileId]) {
        let (files, mut steps) = self.reachable(targets);
        if files.len() < WORTH_THREADS {
            return;
        }
        let (graph, directory) = (self.tree.graph, self.tree.directory);
        let paths = Vec::from_iter(files.iter().map(|&file| &**self.tree.path(file)));
        let modified = |path: &&[u8]| kiln_os::stamp::modified(&locate(directory, path)).ok();
        let times: Vec<_> = paths.par_iter().with_min_len(64).map(modified).collect();
        // The scan meets any error again, and reports it in its place.
        for (file, time) in files.into_iter().zip(times) {
            time.into_iter().for_each(|time| self.note_time(file, time));
        }

        steps.retain(|&step| self.files[graph.step(step).all_outputs()[0]].exists);
        let hash = |buffer: &mut Vec<u8>, &step: &StepId| command_hash(graph.step(step), buffer);
        let hashes: Vec<_> = steps.par_iter().with_min_len(64).map_init(Vec::new, hash).collect();
        steps.into_iter().zip(hashes).for_each(|(step, hash)| self.steps[step].hash = hash);
    }

    /// The files not yet looked at, and the commands, that a visit will come to.
    fn reachable(&self, targets: &[FileId]) -> (Vec<FileId>, Vec<StepId>) {
        let mut is_seen: IdVec<FileId, _> = vec![false; self.files.len()].into();
        let (mut files, mut steps, mut next) = (Vec::new(), Vec::new(), 0);
        let mut add = |files: &mut Vec<FileId>, file: FileId| {
            if !std::mem::replace(&mut is_seen[file], true) {
                files.push(file);
            }
        };
        targets.iter().for_each(|&target| add(&mut files, target));
        while let Some(&file) = files.get(next) {
            next += 1;
            let Some(step) = self.tree.graph.producer(file).filter(|&step| self.steps[step].mark == Mark::Unvisited)
            else {
                continue;
            };
            let step = self.tree.graph.step(step);
            add(&mut files, step.all_outputs()[0]);
            if file == step.all_outputs()[0] {
                steps.extend((!step.is_phony()).then_some(step.id));
                for declared in [step.all_outputs(), step.all_inputs(), step.validations()] {
                    declared.iter().for_each(|&file| add(&mut files, file));
                }
                self.logged(file).into_iter().for_each(|(_, inputs)| inputs.for_each(|file| add(&mut files, file)));
            }
        }
        files.retain(|file| !self.files[*file].is_known);
        (files, steps)
    }
}
