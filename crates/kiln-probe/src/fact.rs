//! The state of one path that commands looked at, whether or not anything was there.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use kiln_base::path;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Interest {
    /// What is at the path. Of a directory, only which one it is.
    Entry,
    /// Also the names in a directory.
    Listing,
    /// Also where the path leads, since a program finds its parts from there.
    Location,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fact {
    /// Absolute, or relative to the question's directory.
    pub path: Vec<u8>,
    interest: Interest,
    state: Vec<u64>,
}

/// Whether a file could change again within the same tick of its file system's clock, and so keep its change time.
fn is_recent(file: &Metadata) -> bool {
    let tick = Duration::from_millis(if file.ctime_nsec() == 0 { 2000 } else { 20 });
    let changed = SystemTime::UNIX_EPOCH + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
    changed.elapsed().unwrap_or_default() < tick
}

/// Also says whether the state is settled enough to show any later change.
fn state(path: &Path, interest: Interest) -> (Vec<u64>, bool) {
    let (mut state, mut is_settled) = (Vec::with_capacity(8), true);
    let mut add = |found: io::Result<Metadata>| {
        let Ok(file) = found.inspect_err(|error| state.push(error.raw_os_error().unwrap_or(0) as u64)) else {
            return false;
        };
        state.extend([file.dev(), file.ino(), file.mode().into(), file.uid().into(), file.gid().into()]);
        if !file.is_dir() || interest == Interest::Listing {
            // The change time moves with every write and cannot be set back, as the modification time can.
            state.extend([file.size(), file.ctime() as u64, file.ctime_nsec() as u64]);
            is_settled &= !is_recent(&file);
        }
        file.is_symlink()
    };
    if add(path.symlink_metadata()) {
        add(path.metadata());
    }
    if interest == Interest::Location {
        state.extend(
            path.canonicalize().unwrap_or_default().as_os_str().as_encoded_bytes().iter().map(|&byte| u64::from(byte)),
        );
    }
    (state, is_settled)
}

impl Fact {
    /// Also says whether the fact can be relied on.
    pub(crate) fn observe(directory: &Path, path: Vec<u8>, interest: Interest) -> (Fact, bool) {
        let (state, is_settled) = state(&directory.join(path::from_bytes(&path)), interest);
        (Fact { path, interest, state }, is_settled)
    }

    pub(crate) fn holds(&self, directory: &Path) -> bool {
        state(&directory.join(path::from_bytes(&self.path)), self.interest).0 == self.state
    }

    pub(crate) fn exists(&self) -> bool {
        self.state.len() > 1
    }
}
