//! What this user may do with a file.

use std::path::Path;

use rustix::fs::Access;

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
