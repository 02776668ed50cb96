//! `--content-hash`: telling when a step would only do again what it did last time.
//!
//! A source counts by its content. So does a generated file that the step is known to read. Any other generated file
//! may stand for work done elsewhere, as a stamp does, so it counts by when it was last really written.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::MetadataExt;

use anyhow::{Context, Result};
use kiln_base::{ByteSlice, HashMap, HashSet, Str, path};
use kiln_graph::{FileId, Key, Step, StepId};
use kiln_os::stamp::{self, Identity};
use rapidhash::v3::rapidhash_v3;

use crate::logs::{Entry, Logs, Table};
use crate::scan::Scan;

const PIECE: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Data,
    /// Says nothing itself: an empty file, a directory or a stamp.
    Marker,
    /// Depends on files that it only names: a program or shared library, or a thin archive.
    Linked,
    /// Holds the times of its own inputs, and is refused by the compiler once they differ.
    Precompiled,
}

pub(super) struct ContentCheck {
    /// By step: the digest of its last run, and the time in the log entry of that run.
    runs: Table,
    /// By file: a time that it had, and what stands in for that time.
    versions: Table,
    kinds: HashMap<Str, (Identity, Kind)>,
    hashed: HashMap<Str, (Identity, u64)>,
    /// The steps that have to run.
    refused: HashSet<StepId>,
    pub skipped: usize,
}

impl ContentCheck {
    pub(super) fn new(logs: &Logs) -> ContentCheck {
        ContentCheck {
            runs: logs.table("runs"),
            versions: logs.table("versions"),
            kinds: HashMap::default(),
            hashed: HashMap::default(),
            refused: HashSet::default(),
            skipped: 0,
        }
    }

    pub(super) fn may_skip(&self, step: StepId) -> bool {
        !self.refused.contains(&step)
    }

    /// The log entry and the digest of the step's inputs, if running it again would change nothing.
    pub(super) fn match_last_run<'g>(&mut self, scan: &mut Scan<'g>, step: Step<'g>) -> Option<(Entry, u64)> {
        self.refused.insert(step.id);
        let name = scan.tree.name(step);
        let (entry, last) = (*scan.logs.commands.get(name)?, self.runs.get(name)?);
        if scan.lacks_discovered(step.id) || scan.judge_outputs(step, None).is_some() {
            return None;
        }
        let reported = Vec::from_iter(scan.discovered(step.id).iter().map(|&file| Str::from(&**scan.tree.path(file))));
        let digest = self.digest_inputs(scan, step, &reported, i64::MAX)?;
        if last != [self.with_outputs(scan, step, digest)?, entry.modified as u64] {
            return None;
        }
        self.refused.remove(&step.id);
        self.skipped += 1;
        Some((entry, digest))
    }

    /// Notes what a step that has just run was built from.
    pub(super) fn remember_run<'g>(
        &mut self,
        scan: &Scan<'g>,
        step: Step<'g>,
        reported: &[Str],
        started: i64,
    ) -> Result<()> {
        let from_depfile = (!step.has(Key::Deps) && step.has(Key::Depfile)).then(|| scan.read_depfile(step));
        let digest = match from_depfile {
            // A generator also looks at which files exist, which no digest covers.
            _ if step.has(Key::Generator) => None,
            Some(depfile) => depfile.ok().and_then(|depfile| self.digest_inputs(scan, step, &depfile.inputs, started)),
            None => self.digest_inputs(scan, step, reported, started),
        };
        for &output in &*scan.tree.outputs(step) {
            let path = scan.tree.path(output);
            // Made again from the same text, it differs only in the times within it, so its users can still be skipped.
            if let (Some(digest), Some((identity, Kind::Precompiled))) = (digest, self.classify(scan, path)) {
                self.versions.set(path, Some([identity.modified as u64, digest]))?;
            }
        }
        self.remember(scan, step, digest)
    }

    pub(super) fn remember<'g>(&mut self, scan: &Scan<'g>, step: Step<'g>, inputs: Option<u64>) -> Result<()> {
        let name = scan.tree.name(step);
        let digest = inputs.and_then(|inputs| self.with_outputs(scan, step, inputs));
        let row = digest.zip(scan.logs.commands.get(name)).map(|(digest, entry)| [digest, entry.modified as u64]);
        Ok(self.runs.set(name, row)?)
    }

    /// Gives a skipped step's outputs new times, so that Ninja, and kiln without the option, find them up to date.
    pub(super) fn refresh_outputs<'g>(&mut self, scan: &Scan<'g>, step: Step<'g>) -> Result<()> {
        for &output in scan.tree.outputs(step).iter().filter(|_| !scan.tree.is_restat(step)) {
            let path = scan.tree.path(output);
            let metadata = fs_err::symlink_metadata(scan.tree.locate(path))?;
            // A link shares its time with another file, which may be a source.
            if metadata.is_dir() || (metadata.is_file() && metadata.nlink() == 1) {
                let version = self.version(path, Identity::from(&metadata).modified);
                stamp::touch(&scan.tree.locate(path)).with_context(|| format!("cannot touch '{path}'"))?;
                self.versions.set(path, Some([scan.tree.modified(path)? as u64, version]))?;
            }
        }
        Ok(())
    }

    fn version(&self, path: &[u8], modified: i64) -> u64 {
        self.versions
            .get(path)
            .filter(|[time, _]| *time == modified as u64)
            .map_or(modified as u64, |[_, version]| version)
    }

    /// `None` if an input is missing, always out of date, or changed after `until`.
    fn digest_inputs<'g>(&mut self, scan: &Scan<'g>, step: Step<'g>, reported: &[Str], until: i64) -> Option<u64> {
        let command = [step.text(Key::Command), step.text(Key::RspfileContent)].join(&b'\n');
        let named = HashSet::from_iter(command.split(|byte| b" \n\t/=,@'\";<>()".contains(byte)));
        let mut digest = vec![rapidhash_v3(&command)];
        let mut add = |this: &mut Self, path: &[u8], is_read: bool| {
            let producer = scan.tree.find(path).and_then(|file| scan.tree.producer(file));
            if scan.is_dry && producer.is_some_and(|producer| this.refused.contains(&producer)) {
                return None;
            }
            let is_generated = producer.is_some_and(|producer| !scan.tree.graph.step(producer).is_phony());
            let (identity, kind) = this.classify(scan, path).filter(|(identity, ..)| identity.changed <= until)?;
            let counts_by_content = match kind {
                Kind::Data => is_read || !is_generated,
                Kind::Linked => !is_generated,
                Kind::Marker | Kind::Precompiled => false,
            };
            digest.push(rapidhash_v3(path));
            digest.push(if counts_by_content {
                this.hash(scan, path, identity)?
            } else {
                this.version(path, identity.modified)
            });
            Some(())
        };
        let is_alias =
            |file: FileId| scan.tree.producer(file).map(|it| scan.tree.graph.step(it)).filter(|it| it.is_phony());
        let (mut declared, mut seen) = (scan.tree.triggers(step).to_vec(), HashSet::default());
        for path in reported {
            add(self, path, true)?;
            declared.extend(scan.tree.find(path).filter(|&file| is_alias(file).is_some()));
        }
        while let Some(file) = declared.pop() {
            if seen.insert(file) {
                let (path, alias) =
                    (scan.tree.path(file), is_alias(file).filter(|alias| !alias.all_inputs().is_empty()));
                declared.extend(alias.iter().flat_map(|alias| alias.triggers()));
                if alias.is_none() || scan.files[file].exists {
                    add(self, path, named.contains(path::file_name(path)))?;
                }
            }
        }
        Some(rapidhash_v3(bytemuck::cast_slice(&digest)))
    }

    /// Adds the state of the outputs, so that a step whose output was edited is not skipped.
    fn with_outputs<'g>(&mut self, scan: &Scan<'g>, step: Step<'g>, inputs: u64) -> Option<u64> {
        let mut words = vec![inputs];
        for &output in &*scan.tree.outputs(step) {
            let path = scan.tree.path(output);
            let (identity, ..) = self.classify(scan, path).filter(|(_, kind)| *kind != Kind::Precompiled)?;
            words.push(self.version(path, identity.modified));
        }
        Some(rapidhash_v3(bytemuck::cast_slice(&words)))
    }

    /// Reads in pieces rather than mapping the file, which would raise this process's peak above those of its steps.
    fn hash(&mut self, scan: &Scan, path: &[u8], identity: Identity) -> Option<u64> {
        if let Some(&(_, hash)) = self.hashed.get(path).filter(|(known, _)| *known == identity) {
            return Some(hash);
        }
        let (file, mut piece) = (File::open(scan.tree.locate(path)).ok()?, Vec::with_capacity(PIECE));
        let mut hashes = vec![u64::from(file.metadata().ok()?.mode())];
        while (&file).take(PIECE as u64).read_to_end(&mut piece).ok()? > 0 {
            hashes.push(rapidhash_v3(&piece));
            piece.clear();
        }
        let hash = rapidhash_v3(bytemuck::cast_slice(&hashes));
        self.hashed.insert(path.into(), (identity, hash));
        Some(hash)
    }

    fn classify(&mut self, scan: &Scan, path: &[u8]) -> Option<(Identity, Kind)> {
        let metadata = scan.tree.locate(path).metadata().ok()?;
        let identity = Identity::from(&metadata);
        if let Some(&known) = self.kinds.get(path).filter(|(known, _)| *known == identity) {
            return Some(known);
        }
        let (extension, mut start) = (path::split_extension(path).1, Vec::new());
        if metadata.is_file() {
            File::open(scan.tree.locate(path)).ok()?.take(8).read_to_end(&mut start).ok()?;
        }
        let kind = if matches!(extension, b".pch" | b".gch" | b".pcm") || start.starts_with(b"CPCH") {
            Kind::Precompiled
        } else if start.is_empty() || extension.ends_with_str("stamp") {
            Kind::Marker
        } else if metadata.mode() & 0o111 != 0 || start.starts_with(b"!<thin>") {
            Kind::Linked
        } else {
            Kind::Data
        };
        self.kinds.insert(path.into(), (identity, kind));
        Some((identity, kind))
    }
}
