//! What the file system says about when a file changed.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW};
use rustix::io::Errno;

const SECOND: i64 = 1_000_000_000;

/// When the file was modified, in nanoseconds since 1970; 0 if it does not exist, and never 0 if it does.
pub fn modified(path: &Path) -> io::Result<i64> {
    match rustix::fs::stat(path) {
        Ok(status) => Ok(nanoseconds(status.st_mtime, status.st_mtime_nsec as i64)),
        Err(Errno::NOENT | Errno::NOTDIR) => Ok(0),
        Err(error) => Err(error.into()),
    }
}

fn nanoseconds(seconds: i64, fraction: i64) -> i64 {
    if seconds == 0 { 1 } else { seconds.saturating_mul(SECOND).saturating_add(fraction) }
}

/// Changes whenever the file is written or replaced, unless twice within one tick of the file system's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity {
    pub inode: u64,
    pub size: u64,
    pub modified: i64,
    /// Unlike `modified`, no program can set this.
    pub changed: i64,
}

impl From<&Metadata> for Identity {
    fn from(metadata: &Metadata) -> Identity {
        Identity {
            inode: metadata.ino(),
            size: metadata.len(),
            modified: nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
            changed: nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

const NOW: Timespec = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
const BOTH_NOW: Timestamps = Timestamps { last_access: NOW, last_modification: NOW };

/// Marks an existing file as modified now.
pub fn touch(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::utimensat(CWD, path, &BOTH_NOW, AtFlags::empty())?)
}

/// Reads the file system's own clock, which may be another machine's, by touching a file.
pub fn now(scratch: &File) -> io::Result<i64> {
    rustix::fs::futimens(scratch, &BOTH_NOW)?;
    Ok(Identity::from(&scratch.metadata()?).modified)
}
