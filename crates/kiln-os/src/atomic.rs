//! Writing files so that a reader, or the next run after a crash, sees the old content or the new.

use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// Replaces `path` with what `fill` writes, creating its directory. The umask applies to `mode`.
pub fn write_with(path: &Path, mode: u32, fill: impl FnOnce(&mut std::fs::File) -> io::Result<()>) -> io::Result<()> {
    let directory = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let create =
        || tempfile::Builder::new().prefix(".kiln").permissions(Permissions::from_mode(mode)).tempfile_in(directory);
    let replace = || {
        let mut file = match create() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                fs_err::create_dir_all(directory).and_then(|()| create())
            }
            result => result,
        }?;
        fill(file.as_file_mut())?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    replace().map_err(|error| io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display())))
}

/// Replaces `path` with `content`, creating its directory.
pub fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    write_with(path, 0o666, |file| file.write_all(content))
}

/// Whether `path` is a file with exactly this content.
pub fn has_content(path: &Path, content: &[u8]) -> bool {
    std::fs::metadata(path).is_ok_and(|metadata| metadata.len() == content.len() as u64)
        && std::fs::read(path).is_ok_and(|old| old == content)
}

/// Like [`write`], but leaves a file that already has this content untouched. Says whether it wrote.
pub fn write_if_changed(path: &Path, content: &[u8]) -> io::Result<bool> {
    if has_content(path, content) { Ok(false) } else { write(path, content).map(|()| true) }
}

/// Gives a user's existing file new content, keeping its permissions and any symlink to it.
pub fn rewrite(path: &Path, content: &[u8]) -> io::Result<()> {
    let path = fs_err::canonicalize(path)?;
    let permissions = fs_err::metadata(&path)?.permissions();
    write_with(&path, 0o600, |file| file.set_permissions(permissions).and_then(|()| file.write_all(content)))
}
