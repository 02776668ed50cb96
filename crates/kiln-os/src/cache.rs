//! Where kiln keeps what outlives a build directory.

use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

/// The root of the cache, which need not exist yet.
pub fn root() -> io::Result<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let root = variable("KILN_CACHE_DIR")
        .or_else(|| Some(variable("XDG_CACHE_HOME")?.join("kiln")))
        .or_else(|| Some(std::env::home_dir()?.join(".cache/kiln")))
        .ok_or_else(|| io::Error::other("there is no home directory to keep a cache in; set KILN_CACHE_DIR"))?;
    std::path::absolute(root)
}

/// One section of the cache, created so that only this user can read it.
pub fn section(name: &str) -> io::Result<PathBuf> {
    let path = root()?.join(name);
    match std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&path) {
        Ok(()) => Ok(path),
        Err(error) => Err(io::Error::new(
            error.kind(),
            format!("cannot create {}: {error}; set KILN_CACHE_DIR to a writable directory", path.display()),
        )),
    }
}
