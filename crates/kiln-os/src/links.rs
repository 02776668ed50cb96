//! Symbolic links through which this program answers to other tools' names.

use std::io;
use std::path::{Path, PathBuf};

/// Makes `directory/name` lead to this program, replacing an older link but never a real file.
pub fn link_to_self(directory: &Path, name: &str) -> io::Result<PathBuf> {
    let (program, link) = (std::env::current_exe()?, directory.join(name));
    match std::fs::read_link(&link) {
        Ok(target) if target == program => return Ok(link),
        Err(error) if error.kind() == io::ErrorKind::InvalidInput => {
            let message = format!("{} exists and is not a link; move it away first", link.display());
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, message));
        }
        _ => {}
    }
    fs_err::create_dir_all(directory)?;
    let fresh = tempfile::Builder::new().make_in(directory, |path| fs_err::os::unix::fs::symlink(&program, path))?;
    fresh.persist(&link).map_err(|failure| failure.error)?;
    Ok(link)
}
