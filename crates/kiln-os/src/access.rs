//! Where a path leads, and what this user may do there.

use std::path::Path;

use kiln_base::{Str, path};
use rustix::fs::{Access, CWD, Mode, OFlags, ResolveFlags};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    Read,
    Write,
    Execute,
}

/// False for a file that does not exist. Follows symlinks.
pub fn is_allowed(path: &Path, permission: Permission) -> bool {
    let access = match permission {
        Permission::Read => Access::READ_OK,
        Permission::Write => Access::WRITE_OK,
        Permission::Execute => Access::EXEC_OK,
    };
    rustix::fs::access(path, access).is_ok()
}

/// An absolute path with its symlinks followed. `None` if it does not exist.
pub fn real_path(path: &[u8]) -> Option<Str> {
    // One call shows that most paths have no symlink, where following them takes a call per component.
    let flags = OFlags::PATH | OFlags::CLOEXEC;
    match rustix::fs::openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
        Ok(_) if path::is_absolute(path) => Some(path::normalize(path)),
        _ => path::from_bytes(path).canonicalize().ok().map(Str::from),
    }
}
