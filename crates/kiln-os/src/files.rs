//! Whole-file operations. Errors name the path.

use std::fs::Permissions;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW};

/// The permission bits of what `path` leads to.
pub fn mode(path: &Path) -> io::Result<u32> {
    Ok(fs_err::metadata(path)?.mode() & 0o7777)
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs_err::set_permissions(path, Permissions::from_mode(mode))
}

/// Makes a file's times the present. A missing file is created, or else left missing.
pub fn touch(path: &Path, create: bool) -> io::Result<()> {
    let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
    match rustix::fs::utimensat(CWD, path, &Timestamps { last_access: now, last_modification: now }, AtFlags::empty()) {
        Err(rustix::io::Errno::NOENT) if create => {
            fs_err::File::options().append(true).create(true).open(path).map(drop)
        }
        Ok(()) | Err(rustix::io::Errno::NOENT) => Ok(()),
        Err(error) => Err(io::Error::new(error.kind(), format!("cannot touch `{}`: {error}", path.display()))),
    }
}

/// Whether both files can be read and hold the same bytes.
pub fn have_same_content(left: &Path, right: &Path) -> bool {
    let compare = || -> io::Result<bool> {
        let (left, right) = (std::fs::File::open(left)?, std::fs::File::open(right)?);
        if left.metadata()?.len() != right.metadata()?.len() {
            return Ok(false);
        }
        let mut blocks = [(left, Vec::with_capacity(1 << 16)), (right, Vec::with_capacity(1 << 16))];
        loop {
            for (file, block) in &mut blocks {
                block.clear();
                file.take(1 << 16).read_to_end(block)?;
            }
            if blocks[0].1 != blocks[1].1 || blocks[0].1.is_empty() {
                return Ok(blocks[0].1 == blocks[1].1);
            }
        }
    };
    compare().unwrap_or(false)
}

/// Replaces `to` with a copy of `from` that has its permissions, creating the directory. A device is written to.
pub fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let mut source = fs_err::File::open(from)?;
    let metadata = source.metadata()?;
    match std::fs::metadata(to) {
        Ok(old) if (old.dev(), old.ino()) == (metadata.dev(), metadata.ino()) => Ok(()),
        Ok(old) if !old.is_file() => io::copy(&mut source, &mut fs_err::File::create(to)?).map(drop),
        _ => crate::atomic::write_with(to, 0o600, |file| {
            io::copy(source.file_mut(), file)?;
            file.set_permissions(metadata.permissions())
        }),
    }
}

/// Copies what is in the directory `from` into `to`, following links, with `copy_file` for each file.
pub fn copy_directory(from: &Path, to: &Path, copy_file: &dyn Fn(&Path, &Path) -> io::Result<()>) -> io::Result<()> {
    let entries = fs_err::read_dir(from)?.collect::<io::Result<Vec<_>>>()?;
    fs_err::create_dir_all(to)?;
    entries.iter().try_for_each(|entry| {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() { copy_directory(&from, &to, copy_file) } else { copy_file(&from, &to) }
    })
}

/// Removes a file, a link or, if `is_recursive`, a directory with all that it holds. A missing one is no error.
pub fn remove(path: &Path, is_recursive: bool) -> io::Result<()> {
    match fs_err::remove_file(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound) => Ok(()),
        Err(_) if is_recursive && path.symlink_metadata().is_ok_and(|it| it.is_dir()) => {
            fs_err::remove_dir_all(path).or_else(|_| make_removable(path).and_then(|()| fs_err::remove_dir_all(path)))
        }
        result => result,
    }
}

fn make_removable(directory: &Path) -> io::Result<()> {
    set_mode(directory, mode(directory)? | 0o700)?;
    fs_err::read_dir(directory)?.try_for_each(|entry| {
        let entry = entry?;
        if entry.file_type()?.is_dir() { make_removable(&entry.path()) } else { Ok(()) }
    })
}

/// Makes `link` a symbolic or hard link to `target`, in place of any file or link that is there.
pub fn link(target: &Path, link: &Path, is_symbolic: bool) -> io::Result<()> {
    let create =
        |at: &Path| if is_symbolic { std::os::unix::fs::symlink(target, at) } else { std::fs::hard_link(target, at) };
    let result = create(link).or_else(|error| {
        let directory = link.parent().filter(|_| error.kind() == ErrorKind::AlreadyExists).ok_or(error)?;
        // Renaming onto another name of the same file leaves both names, so the fresh one is removed on drop.
        let fresh = tempfile::Builder::new().prefix(".kiln").make_in(directory, create)?;
        std::fs::rename(fresh.path(), link)
    });
    let (link, target) = (link.display(), target.display());
    result.map_err(|error| io::Error::new(error.kind(), format!("cannot link `{link}` to `{target}`: {error}")))
}

/// Takes a POSIX lock on a whole file, which lasts until it is closed. Unless it `waits`, false when another has it.
pub fn lock(file: &std::fs::File, waits: bool) -> io::Result<bool> {
    use rustix::fs::FlockOperation::{LockExclusive, NonBlockingLockExclusive};
    match rustix::fs::fcntl_lock(file, if waits { LockExclusive } else { NonBlockingLockExclusive }) {
        Err(rustix::io::Errno::AGAIN | rustix::io::Errno::ACCESS) => Ok(false),
        result => Ok(result.map(|()| true)?),
    }
}
