//! What follows when a step has succeeded, failed, been interrupted or been found needless.

use std::io;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use kiln_base::{ByteSlice, IndexSet, Str, path};
use kiln_graph::{FileId, Key, Step};

use super::trace::Span;
use super::{Build, Running};
use crate::logs::Entry;
use crate::run::Finished;

impl<'g> Build<'_, 'g> {
    pub(super) fn finish(&mut self, step: Step<'g>, running: &Running, result: io::Result<Finished>) -> Result<()> {
        let failure =
            |error| Finished { code: 1, output: format!("cannot run the command: {error}\n").into(), peak_memory: 0 };
        let mut finished = result.unwrap_or_else(failure);
        let reported = self.take_reported_inputs(step, &mut finished.output).unwrap_or_else(|error| {
            if finished.code == 0 {
                finished.output.extend(format!("{error:#}\n").bytes());
                finished.code = 1;
            }
            Vec::new()
        });
        let [start, end] = [running.since, Instant::now()].map(|instant| self.status.since_start(instant));
        if self.settings.trace.is_some() {
            self.spans.push(Span { step: step.id, start, end, peak_memory: finished.peak_memory, code: finished.code });
        }
        self.plan.leave_pool(step);
        let outputs = self.scan.tree.outputs(step);
        self.status.finished(&self.plan, step, outputs.iter().map(|&it| &**self.scan.tree.path(it)), &finished);
        self.record_peak(step, &finished);

        if finished.code != 0 {
            (self.failures, self.last_code) = (self.failures + 1, finished.code);
            if !running.was_unfinished && self.changed_outputs(step).is_empty() && !self.has_broken_depfile(step) {
                self.scan.logs.set_unfinished(self.scan.tree.name(step), false)?;
            }
            return Ok(());
        }
        if !self.scan.is_dry {
            if !self.settings.keeps_response_files {
                self.remove(&step.file_name(Key::Rspfile));
            }
            let [start, end] = [start, end].map(|time| time.as_millis() as u32);
            self.record(step, [start, end], running.start_time, &reported)?;
            if let Some(content) = &mut self.content {
                content.remember_run(self.scan, step, &reported, running.start_time)?;
            }
        }
        self.plan.complete(self.scan, step)
    }

    /// Passes over a step whose inputs hold what they held when it last ran, leaving the tree as if it had run.
    pub(super) fn skip_if_same(&mut self, step: Step<'g>) -> Result<bool> {
        let Some(content) = self.content.as_mut().filter(|content| content.may_skip(step.id)) else { return Ok(false) };
        let now = self.clock.map(kiln_os::stamp::now).transpose()?;
        let Some((entry, digest)) = content.match_last_run(self.scan, step) else { return Ok(false) };
        self.plan.leave_pool(step);
        self.plan.discount(step.id);
        if let Some(now) = now {
            content.refresh_outputs(self.scan, step)?;
            let reported =
                Vec::from_iter(self.scan.discovered(step.id).iter().map(|&it| Str::from(&**self.scan.tree.path(it))));
            self.record(step, [entry.start, entry.end], now, &reported)?;
            self.content.iter_mut().try_for_each(|content| content.remember(self.scan, step, Some(digest)))?;
        }
        self.plan.complete(self.scan, step).map(|()| true)
    }

    /// Logs a success, and prunes the plan if the step may leave outputs alone and did.
    fn record(&mut self, step: Step<'g>, [start, end]: [u32; 2], start_time: i64, reported: &[Str]) -> Result<()> {
        let (outputs, is_restat, has_deps) =
            (self.scan.tree.outputs(step), self.scan.tree.is_restat(step), step.has(Key::Deps));
        // Such steps often write their own inputs, so for them the start of the run would be too early a time to log.
        let logs_output_time = is_restat || step.has(Key::Generator);
        let (mut modified, mut unchanged) = (start_time, Vec::new());
        for &output in outputs.iter().filter(|_| logs_output_time || has_deps) {
            let path = self.scan.tree.path(output);
            let time = self.scan.tree.modified(path)?;
            modified = if logs_output_time { modified.max(time) } else { modified };
            unchanged.extend((is_restat && time == self.scan.files[output].modified).then_some(output));
            if has_deps {
                self.deps.record(path, time, reported)?;
            }
        }
        if !unchanged.is_empty() {
            modified = start_time;
            self.plan.prune(self.scan, step.id, &unchanged);
        }
        let entry = Entry { start, end, modified, hash: self.scan.command_hash(step) };
        self.scan.logs.commands.record(outputs.iter().map(|&output| &**self.scan.tree.path(output)), entry)?;
        Ok(self.scan.logs.set_unfinished(self.scan.tree.name(step), false)?)
    }

    fn record_peak(&mut self, step: Step, finished: &Finished) {
        let name = self.scan.tree.name(step);
        // A step that failed, perhaps for lack of memory, may not have reached its peak.
        let floor = self.peaks.get(name).filter(|_| finished.code != 0).map_or(0, |[peak, _]| peak);
        let peak = finished.peak_memory.max(floor).next_multiple_of(1 << 20);
        if self.clock.is_some() {
            // Without the record, the next build only schedules less well.
            _ = self.peaks.set(name, (peak > 0).then_some([peak, 0]));
        }
    }

    /// The inputs that a step with `deps` says it read, taken out of its depfile or its output.
    fn take_reported_inputs(&self, step: Step, output: &mut Vec<u8>) -> Result<Vec<Str>> {
        match &*step.text(Key::Deps) {
            b"" => Ok(Vec::new()),
            b"msvc" => Ok(take_shown_includes(output, &step.text(Key::MsvcDepsPrefix))),
            b"gcc" if self.scan.is_dry => Ok(Vec::new()),
            b"gcc" => {
                ensure!(step.has(Key::Depfile), "a step with 'deps = gcc' needs a depfile");
                let inputs = self.scan.read_depfile(step)?.inputs;
                if !self.settings.keeps_depfiles {
                    self.remove(&step.file_name(Key::Depfile));
                }
                Ok(inputs)
            }
            other => bail!("deps is '{}', but can only be gcc or msvc", other.as_bstr()),
        }
    }

    /// Whether the step has left a depfile that would stop later scans.
    fn has_broken_depfile(&self, step: Step) -> bool {
        !step.has(Key::Deps) && step.has(Key::Depfile) && self.scan.read_depfile(step).is_err()
    }

    fn changed_outputs(&self, step: Step<'g>) -> Vec<FileId> {
        let tree = &self.scan.tree;
        let is_changed =
            |&output: &FileId| tree.modified(tree.path(output)).ok() != Some(self.scan.files[output].modified);
        tree.outputs(step).iter().copied().filter(is_changed).collect()
    }

    /// Removes what an interrupted step may have half written, so that Ninja too would run it again.
    pub(super) fn discard_outputs(&self, step: Step<'g>) {
        if self.scan.is_dry {
            return;
        }
        let depfile = step.file_name(Key::Depfile);
        let outputs = if depfile.is_empty() { self.changed_outputs(step) } else { self.scan.tree.outputs(step).into() };
        // A generator may be replacing the manifest, without which nothing could be built again.
        outputs
            .iter()
            .filter(|_| !step.has(Key::Generator))
            .for_each(|&output| self.remove(self.scan.tree.path(output)));
        self.remove(&depfile);
    }

    fn remove(&self, path: &[u8]) {
        if !path.is_empty() {
            _ = std::fs::remove_file(self.scan.tree.locate(path));
        }
    }
}

/// Takes the lines of `cl /showIncludes` out of the output, and the echo of the source's name before them.
fn take_shown_includes(output: &mut Vec<u8>, prefix: &[u8]) -> Vec<Str> {
    let prefix = if prefix.is_empty() { b"Note: including file: " } else { prefix };
    let (mut includes, mut kept, mut has_includes) = (IndexSet::default(), Vec::new(), false);
    for line in output.lines() {
        let lower = line.to_ascii_lowercase();
        if let Some(include) = line.strip_prefix(prefix).map(<[u8]>::trim_ascii_start).filter(|it| !it.is_empty()) {
            has_includes = true;
            if !lower.contains_str("program files") && !lower.contains_str("microsoft visual studio") {
                includes.insert(path::normalize(include));
            }
        } else if has_includes
            || ![".c", ".cc", ".cxx", ".cpp", ".c++"].iter().any(|suffix| lower.ends_with_str(suffix))
        {
            kept.extend([line, b"\n"].concat());
        }
    }
    *output = kept;
    includes.into_iter().collect()
}
