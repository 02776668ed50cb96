//! Answers on disk: a file for each key, holding a checksum and then the entry.
//!
//! Files are replaced whole and never locked. A damaged one is a miss.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use kiln_base::path;
use serde::{Deserialize, Serialize};

use crate::fact::Fact;
use crate::question::{Answer, Key, Question};

pub(crate) const SECTION: &str = "checks";
/// Part of every file's name, so that other formats are never read and age out.
const FORMAT: u32 = 1;
pub(crate) const MOST_BYTES: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
pub(crate) struct Entry {
    pub facts: Vec<Fact>,
    /// Set if the answer may depend on where it was asked: the parent of the question's directory.
    pub only_in: Option<Vec<u8>>,
    pub answer: Answer,
}

pub(crate) struct Store(PathBuf);

impl Store {
    pub(crate) fn open() -> io::Result<Store> {
        kiln_os::cache::section(SECTION).map(Store)
    }

    fn file(&self, key: &Key) -> PathBuf {
        self.0.join(format!("{FORMAT}-{}", blake3::Hash::from(*key)))
    }

    /// The stored answer, if all that it depended on is as it was.
    pub(crate) fn recall(&self, key: &Key, question: &Question) -> Option<Answer> {
        let file = std::fs::File::open(self.file(key)).ok()?;
        let mut bytes = Vec::new();
        io::Read::read_to_end(&mut &file, &mut bytes).ok()?;
        let (_, body) =
            bytes.split_first_chunk::<32>().filter(|(checksum, body)| blake3::keyed_hash(key, body) == **checksum)?;
        let entry: Entry = postcard::from_bytes(body).ok()?;
        let is_here = entry.only_in.is_none_or(|parent| parent == path::parent(&question.directory));
        if !is_here || !entry.facts.iter().all(|fact| fact.holds(question.path())) {
            return None;
        }
        // The time says which entries to prune first.
        if file.metadata().ok()?.modified().ok()?.elapsed().is_ok_and(|age| age > Duration::from_secs(3600)) {
            _ = file.set_modified(SystemTime::now());
        }
        Some(question.localize(entry.answer))
    }

    pub(crate) fn save(&self, key: &Key, entry: &Entry) -> io::Result<()> {
        let body = postcard::to_stdvec(entry).map_err(io::Error::other)?;
        kiln_os::atomic::write(&self.file(key), &[blake3::keyed_hash(key, &body).as_bytes(), &body[..]].concat())?;
        // Listing the store takes a while, so it is done about once for each hundredth of the bound that is written.
        let draw = u64::from(u32::from_le_bytes([key[0], key[1], key[2], key[3]]));
        if draw % (MOST_BYTES / 100) < body.len() as u64 {
            prune(&self.0, MOST_BYTES)?;
        }
        Ok(())
    }
}

/// Removes the least recently used entries until the rest fit.
pub(crate) fn prune(directory: &Path, most_bytes: u64) -> io::Result<()> {
    let describe = |entry: fs_err::DirEntry| {
        entry.metadata().and_then(|file| Ok((file.modified()?, file.len(), entry.path()))).ok()
    };
    let mut files: Vec<_> = fs_err::read_dir(directory)?.flatten().filter_map(describe).collect();
    files.sort();
    let mut total = 0;
    for (_, size, path) in files.into_iter().rev() {
        total += size;
        if total > most_bytes {
            // Another process may be pruning too.
            _ = std::fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pruning_keeps_the_most_recently_used() {
        let directory = tempfile::tempdir().unwrap();
        for (name, seconds) in [("new", 3), ("old", 1), ("middle", 2)] {
            let file = std::fs::File::create(directory.path().join(name)).unwrap();
            file.set_len(10).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
        }
        prune(directory.path(), 25).unwrap();
        assert_eq!(["old", "middle", "new"].map(|name| directory.path().join(name).exists()), [false, true, true]);
    }
}
