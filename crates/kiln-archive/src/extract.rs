//! Unpacking members into a directory, and nowhere else.

use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::time::{Duration, SystemTime};

use kiln_base::{HashSet, Str, path};
use kiln_os::files;

use crate::{Entry, Kind};

pub struct Extraction {
    destination: Str,
    keeps_times: bool,
    /// Known to be directories, and not links. Nothing that is unpacked later can replace one.
    checked: HashSet<Str>,
    /// A directory gets its time and permissions last, since filling it changes the one and needs the other.
    directories: Vec<(Str, Entry)>,
}

impl Extraction {
    pub fn new(destination: Str, keeps_times: bool) -> Extraction {
        Extraction { destination, keeps_times, checked: HashSet::default(), directories: Vec::new() }
    }

    pub fn unpack(&mut self, entry: &Entry, content: &mut dyn Read) -> io::Result<()> {
        let place = self.place(&entry.name)?;
        match &entry.kind {
            Kind::Directory if place == self.destination => {}
            Kind::Directory => {
                self.make_directory(&place)?;
                self.directories.push((place, entry.clone()));
            }
            Kind::Symlink(target) => files::link(target.as_path(), place.as_path(), true)?,
            Kind::HardLink(target) => files::link(self.place(target)?.as_path(), place.as_path(), false)?,
            Kind::File => {
                // Only a new file is opened, since an old name might be a link to somewhere else.
                let create = || {
                    std::fs::File::options().write(true).create_new(true).mode(entry.mode & 0o777).open(place.as_path())
                };
                let file = create().or_else(|_| files::remove(place.as_path(), false).and_then(|()| create()));
                let mut file = fs_err::File::from_parts(file?, place.as_path());
                if io::copy(content, &mut file)? != entry.size {
                    return Err(io::Error::new(ErrorKind::UnexpectedEof, format!("{} is cut short", entry.name)));
                }
                self.set_time(file.file(), entry)?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> io::Result<()> {
        self.directories.iter().rev().try_for_each(|(place, entry)| {
            self.set_time(fs_err::File::open(place.as_path())?.file(), entry)?;
            files::set_mode(place.as_path(), files::mode(place.as_path())? & (entry.mode | 0o7000))
        })
    }

    fn set_time(&self, file: &std::fs::File, entry: &Entry) -> io::Result<()> {
        let time = SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(entry.modified));
        time.filter(|_| self.keeps_times).map_or(Ok(()), |time| file.set_modified(time))
    }

    /// Where a member goes, with every directory on the way made and checked.
    fn place(&mut self, name: &Str) -> io::Result<Str> {
        if path::is_absolute(name) || path::components(name).any(|part| part == b"..") {
            return Err(io::Error::other(format!("{name} would lie outside the destination")));
        }
        path::components(name).try_fold(self.destination.clone(), |directory, part| {
            if directory != self.destination {
                self.make_directory(&directory)?;
            }
            Ok(path::join(&directory, part))
        })
    }

    fn make_directory(&mut self, directory: &Str) -> io::Result<()> {
        if !self.checked.contains(directory) {
            match directory.as_path().symlink_metadata() {
                Ok(old) if old.is_dir() => {}
                Ok(_) => return Err(io::Error::other(format!("{directory} is a link or a file, not a directory"))),
                Err(_) => fs_err::create_dir(directory.as_path())?,
            }
            self.checked.insert(directory.clone());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_written_outside() {
        let scratch = tempfile::tempdir().unwrap();
        let (inside, outside) = (scratch.path().join("in"), scratch.path().join("kept"));
        std::fs::create_dir(&inside).unwrap();
        std::fs::write(&outside, "kept").unwrap();
        let mut extraction = Extraction::new(inside.clone().into(), true);
        let mut unpack = |name: &str, kind| {
            let entry = Entry { name: name.into(), kind, mode: 0o644, size: 3, modified: 0, owner: Default::default() };
            extraction.unpack(&entry, &mut &b"new"[..]).is_ok()
        };
        assert!(!unpack("../kept", Kind::File));
        assert!(!unpack(outside.to_str().unwrap(), Kind::File));
        assert!(unpack("up", Kind::Symlink("..".into())));
        assert!(!unpack("up/kept", Kind::File));
        assert!(!unpack("up", Kind::Directory));
        assert!(!unpack("hard", Kind::HardLink("up/kept".into())));
        assert!(unpack("link", Kind::Symlink("../kept".into())));
        assert!(unpack("link", Kind::File));
        assert_eq!(std::fs::read(inside.join("link")).unwrap(), b"new");
        assert_eq!(std::fs::read(outside).unwrap(), b"kept");
    }
}
