//! What the generator asks of the disk. Many targets ask the same, so answers are kept.

use std::sync::{PoisonError, RwLock};

use kiln_base::{HashMap, Str};
use object::elf::{DT_SONAME, FileHeader32, FileHeader64};
use object::read::elf::{Dyn, FileHeader};
use object::{Endianness, ReadCache, ReadRef};

use crate::Generator;

#[derive(Default)]
pub(crate) struct Disk {
    real_paths: RwLock<HashMap<Str, Option<Str>>>,
    sonames: RwLock<HashMap<Str, Option<Str>>>,
}

fn remembered<T: Clone>(answers: &RwLock<HashMap<Str, T>>, file: &Str, ask: impl FnOnce() -> T) -> T {
    let known = answers.read().unwrap_or_else(PoisonError::into_inner).get(file).cloned();
    known.unwrap_or_else(|| {
        let answer = ask();
        answers.write().unwrap_or_else(PoisonError::into_inner).insert(file.clone(), answer.clone());
        answer
    })
}

impl Generator<'_> {
    /// The path with its symlinks followed, or as it is when it does not exist.
    pub(crate) fn real_path(&self, file: &Str) -> Str {
        self.existing(file).unwrap_or_else(|| file.clone())
    }

    pub(crate) fn exists(&self, file: &Str) -> bool {
        self.existing(file).is_some()
    }

    /// The name that the loader knows a shared library by. If it cannot be read, a symlink may still suggest it.
    pub(crate) fn soname(&self, file: &Str) -> Option<Str> {
        let read = || {
            let data = ReadCache::new(std::fs::File::open(file.as_path()).ok()?);
            soname::<FileHeader64<Endianness>>(&data).or_else(|| soname::<FileHeader32<Endianness>>(&data))
        };
        let guess = || {
            file.as_path().read_link().ok().map(Str::from).filter(|it| it.starts_with(kiln_base::path::file_name(file)))
        };
        remembered(&self.disk.sonames, file, || read().unwrap_or_else(guess))
    }

    fn existing(&self, file: &Str) -> Option<Str> {
        remembered(&self.disk.real_paths, file, || file.as_path().canonicalize().ok().map(Str::from))
    }
}

/// `None` unless the data is an ELF shared object of this class.
fn soname<'a, Header: FileHeader>(data: impl ReadRef<'a>) -> Option<Option<Str>> {
    let header = Header::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let sections = header.sections(endian, data).ok()?;
    let (entries, strings) = sections.dynamic(endian, data).ok()??;
    let strings = sections.strings(endian, data, strings).ok()?;
    let entry = entries.iter().find(|entry| entry.tag32(endian) == Some(DT_SONAME));
    Some(entry.and_then(|entry| strings.get(entry.val32(endian)?).ok()).map(Str::from))
}
