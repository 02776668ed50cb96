//! What is remembered from one build to the next: Ninja's two logs, and kiln's own tables under `.kiln/`.

mod commands;
mod deps;
mod table;

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use kiln_graph::{Key, Step};

pub(crate) use commands::{CommandLog, Entry};
pub(crate) use deps::{DepsLog, DepsWriter};
pub(crate) use table::Table;

use crate::tree::Tree;

#[derive(Default)]
pub(crate) struct Logs {
    pub commands: CommandLog,
    pub deps: DepsLog,
    /// Steps that may have left half-written outputs, with the time in their log entry when they started.
    unfinished: Table,
    directory: Option<PathBuf>,
}

impl Logs {
    pub(crate) fn read(tree: &Tree) -> Result<Logs> {
        let directory = tree.log_directory();
        Ok(Logs {
            commands: CommandLog::read(&directory.join(".ninja_log"))?,
            deps: DepsLog::read(&directory.join(".ninja_deps"))?,
            unfinished: Table::read(directory.join(".kiln/unfinished")),
            directory: Some(directory),
        })
    }

    /// One of kiln's tables. It stays in memory if these logs do.
    pub(crate) fn table(&self, name: &str) -> Table {
        self.directory.as_ref().map(|directory| Table::read(directory.join(".kiln").join(name))).unwrap_or_default()
    }

    /// Rewrites Ninja's logs without what is superseded or dead: always, or only when that is most of them.
    pub(crate) fn compact(&mut self, tree: &Tree, always: bool) -> Result<()> {
        let producer = |path: &[u8]| tree.graph.producer(tree.graph.file(path)?);
        if always || self.commands.is_bloated() {
            // The entries of outputs that still lie around are how `-t cleandead` finds them.
            self.commands
                .rewrite(|path, _| producer(path).is_some() || tree.modified(path).is_ok_and(|time| time != 0))?;
        }
        if always || self.deps.is_bloated() {
            self.deps.rewrite(|path| producer(path).is_some_and(|step| tree.graph.step(step).has(Key::Deps)))?;
        }
        Ok(())
    }

    /// Whether the step was killed, or failed, after it may have written to its outputs.
    ///
    /// A successful run, by kiln or by Ninja, changes the log entry and so lifts the mark.
    pub(crate) fn is_unfinished(&self, name: &[u8]) -> bool {
        self.unfinished.get(name).is_some_and(|mark| mark == self.mark(name))
    }

    pub(crate) fn set_unfinished(&mut self, name: &[u8], is_unfinished: bool) -> io::Result<()> {
        self.unfinished.set(name, is_unfinished.then(|| self.mark(name)))
    }

    fn mark(&self, name: &[u8]) -> [u64; 2] {
        [self.commands.get(name).map_or(0, |entry| entry.modified as u64), 1]
    }
}

/// Waits until no other kiln is at work on these logs, and keeps others out while the result is open.
pub(crate) fn take_turn(tree: &Tree) -> io::Result<(File, bool)> {
    let mut has_waited = false;
    let lock = kiln_os::lock::take_turn(&tree.log_directory().join(".kiln/lock"), |holder| {
        let holder = holder.map(|id| format!(" (process {id})")).unwrap_or_default();
        crate::report("note", format!("waiting for another build in this directory{holder}"));
        has_waited = true;
    })?;
    Ok((lock, has_waited))
}

/// What Ninja's log keeps of a step's command.
pub(crate) fn command_hash(step: Step, buffer: &mut Vec<u8>) -> u64 {
    buffer.clear();
    step.append(Key::Command, buffer);
    if step.has(Key::RspfileContent) {
        buffer.extend_from_slice(b";rspfile=");
        step.append(Key::RspfileContent, buffer);
    }
    rapidhash::v1::rapidhash_v1(buffer)
}

/// Opens a log for one addition. It is never kept open, because a step may run a tool that replaces it.
fn open_to_append(path: &Path) -> io::Result<fs_err::File> {
    let open = || fs_err::OpenOptions::new().append(true).create(true).open(path);
    match (open(), path.parent()) {
        (Err(error), Some(parent)) if error.kind() == io::ErrorKind::NotFound => {
            fs_err::create_dir_all(parent).and_then(|()| open())
        }
        (result, _) => result,
    }
}

/// Adds to a log, after whatever `lead_in` says must follow a file of that length.
fn append<'a>(path: &Path, lead_in: impl FnOnce(u64) -> &'a [u8], bytes: &[u8]) -> io::Result<()> {
    let mut file = open_to_append(path)?;
    file.write_all(&[lead_in(file.metadata()?.len()), bytes].concat())
}

/// A missing log is an empty one.
fn read(path: &Path) -> io::Result<kiln_os::mapped::Content> {
    match fs_err::File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Default::default()),
        file => kiln_os::mapped::Content::of(file?.file()),
    }
}
