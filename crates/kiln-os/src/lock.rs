//! Taking turns at a directory.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

/// Locks `path`, creating it and its directory, for as long as the result is open.
///
/// If another process holds it, calls `on_wait` with that process's id and waits. An ancestor of this process would
/// never let go, so its lock counts as ours.
pub fn take_turn(path: &Path, on_wait: impl FnOnce(Option<u32>)) -> io::Result<File> {
    path.parent().map(fs_err::create_dir_all).transpose()?;
    let file = fs_err::OpenOptions::new().read(true).write(true).create(true).open(path)?.into_file();
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        let holder = io::read_to_string(&file).ok().and_then(|text| text.trim().parse().ok());
        if holder.is_some_and(crate::process::is_ancestor) {
            return Ok(file);
        }
        on_wait(holder);
        file.lock()?;
    }
    // On a full disk the lock must still work, or nothing could be cleaned.
    _ = file.write_all_at(format!("{:<10}\n", std::process::id()).as_bytes(), 0);
    Ok(file)
}
