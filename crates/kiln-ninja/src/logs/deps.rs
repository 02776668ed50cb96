//! `.ninja_deps`, version 4: the headers that each output was built from.
//!
//! Each record is its length, with the top bit set for a list, and then either a path padded to four bytes and the
//! complement of its number, or the number of an output, its time in eight bytes, and the numbers of its inputs.

use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use kiln_base::{ByteSlice, HashMap, Str};
use kiln_os::mapped::Content;
use kiln_os::stamp::Identity;

const HEADER: [&[u8]; 2] = [b"# ninjadeps\n", &4u32.to_ne_bytes()];
const IS_LIST: u32 = 1 << 31;
/// Ninja takes a longer record for damage.
const LONGEST_RECORD: usize = (1 << 19) - 1;

/// The log as it was when read.
#[derive(Default)]
pub(crate) struct DepsLog {
    path: Option<PathBuf>,
    bytes: Content,
    /// Where the intact records end.
    length: usize,
    paths: Vec<Range<usize>>,
    /// By output: its last list, from the time on.
    lists: Vec<Option<Range<usize>>>,
    list_count: usize,
}

impl DepsLog {
    pub(super) fn read(path: &Path) -> io::Result<DepsLog> {
        let mut log = DepsLog { path: Some(path.into()), bytes: super::read(path)?, ..DepsLog::default() };
        let header = HEADER.concat();
        if log.bytes.starts_with(&header) {
            log.length = header.len();
            while log.take_record().is_some() {}
        }
        Ok(log)
    }

    fn take_record(&mut self) -> Option<()> {
        let (start, head) = (self.length + 4, u32::from_ne_bytes(*self.bytes[self.length..].first_chunk()?));
        let end = start + (head & !IS_LIST) as usize;
        let (words, []) = self.bytes.get(start..end)?.as_chunks::<4>() else { return None };
        let number = |word: &[u8; 4]| u32::from_ne_bytes(*word);
        match words {
            [output, _, _, inputs @ ..] if head & IS_LIST != 0 => {
                // Only the last list of each output is used, but a damaged one means that what follows is suspect.
                self.paths.get(inputs.iter().map(number).fold(0, u32::max) as usize)?;
                *self.lists.get_mut(number(output) as usize)? = Some(start + 4..end);
                self.list_count += 1;
            }
            [path @ .., check] if head & IS_LIST == 0 && !number(check) as usize == self.paths.len() => {
                let path = path.as_flattened().split_str("\0").next().filter(|path| !path.is_empty())?;
                self.paths.push(start..start + path.len());
                self.lists.push(None);
            }
            _ => return None,
        }
        self.length = end;
        Some(())
    }

    /// In the order of their numbers.
    pub(crate) fn paths(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.paths.iter().map(|range| &self.bytes[range.clone()])
    }

    pub(crate) fn path(&self, number: usize) -> &[u8] {
        &self.bytes[self.paths[number].clone()]
    }

    /// The time that an output had when it was built, and its inputs.
    pub(crate) fn list(&self, output: usize) -> Option<(i64, impl ExactSizeIterator<Item = usize> + Clone)> {
        let (time, inputs) = self.bytes[self.lists.get(output)?.clone()?].split_first_chunk()?;
        Some((i64::from_ne_bytes(*time), inputs.as_chunks().0.iter().map(|word| u32::from_ne_bytes(*word) as usize)))
    }

    /// About how many inputs all the lists have.
    pub(crate) fn input_count(&self) -> usize {
        self.lists.iter().flatten().map(|list| list.len() / 4).sum()
    }

    pub(super) fn is_bloated(&self) -> bool {
        self.list_count > (3 * self.lists.iter().flatten().count()).max(1000)
    }

    pub(super) fn rewrite(&mut self, keep: impl Fn(&[u8]) -> bool) -> io::Result<()> {
        let Some(path) = self.path.clone().filter(|_| !self.bytes.is_empty()) else { return Ok(()) };
        let (mut bytes, mut numbers) = (HEADER.concat(), Numbers::default());
        for (number, output) in self.paths().enumerate() {
            if let Some((time, inputs)) = self.list(number).filter(|_| keep(output)) {
                numbers.encode(&mut bytes, output, time, inputs.map(|input| self.path(input)))?;
            }
        }
        kiln_os::atomic::write(&path, &bytes)?;
        *self = DepsLog::read(&path)?;
        Ok(())
    }

    pub(crate) fn writer(&self) -> DepsWriter {
        DepsWriter { path: self.path.clone(), numbers: Numbers::default(), left_as: None }
    }
}

#[derive(Default)]
struct Numbers {
    by_path: HashMap<Str, u32>,
    count: u32,
}

impl Numbers {
    fn encode<'a>(
        &mut self,
        bytes: &mut Vec<u8>,
        output: &[u8],
        time: i64,
        inputs: impl Iterator<Item = &'a [u8]>,
    ) -> io::Result<()> {
        let mut list = [&self.number(bytes, output)[..], &time.to_ne_bytes()].concat();
        inputs.for_each(|input| list.extend(self.number(bytes, input)));
        if list.len() > LONGEST_RECORD {
            return Err(io::Error::other(format!(
                "'{}' has more dependencies than .ninja_deps can hold",
                output.as_bstr()
            )));
        }
        bytes.extend((list.len() as u32 | IS_LIST).to_ne_bytes());
        bytes.extend(list);
        Ok(())
    }

    /// The path's number, after adding its record if it is new.
    fn number(&mut self, bytes: &mut Vec<u8>, path: &[u8]) -> [u8; 4] {
        if let Some(number) = self.by_path.get(path) {
            return number.to_ne_bytes();
        }
        let padded = path.len().next_multiple_of(4);
        bytes.extend(
            [&(padded as u32 + 4).to_ne_bytes(), path, &[0; 4][..padded - path.len()], &(!self.count).to_ne_bytes()]
                .concat(),
        );
        self.by_path.insert(path.into(), self.count);
        self.count += 1;
        (self.count - 1).to_ne_bytes()
    }
}

pub(crate) struct DepsWriter {
    path: Option<PathBuf>,
    numbers: Numbers,
    /// The file after our last addition.
    left_as: Option<Identity>,
}

impl DepsWriter {
    pub(crate) fn record(&mut self, output: &[u8], time: i64, inputs: &[Str]) -> io::Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        let (mut file, mut bytes) = (super::open_to_append(path)?, Vec::new());
        // A step may itself build in this directory. Where files cannot be locked, that is left to luck.
        _ = file.file().lock();
        if self.left_as.take() != Some(Identity::from(&file.metadata()?)) {
            let log = DepsLog::read(path)?;
            self.numbers =
                Numbers { by_path: log.paths().map(Str::from).zip(0..).collect(), count: log.paths.len() as u32 };
            file.set_len(log.length as u64)?;
            if log.length == 0 {
                bytes = HEADER.concat();
            }
        }
        self.numbers.encode(&mut bytes, output, time, inputs.iter().map(Str::as_bytes))?;
        file.write_all(&bytes)?;
        self.left_as = Some(Identity::from(&file.metadata()?));
        // A child that is just being started shares the descriptor, so closing it would not be enough.
        _ = file.file().unlock();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn contents(path: &Path) -> HashMap<Str, (i64, Vec<Str>)> {
        let log = DepsLog::read(path).unwrap();
        let list =
            |number| log.list(number).map(|(time, inputs)| (time, inputs.map(|it| log.path(it).into()).collect()));
        log.paths().enumerate().filter_map(|(number, output)| Some((output.into(), list(number)?))).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn two_writers_take_turns_and_recover_from_damage(
            records in prop::collection::vec(("[a-c]{1,5}", any::<i64>(), prop::collection::vec("[a-e]{1,5}", 0..4), 0..2usize), 1..12),
            place: prop::sample::Index,
            flip: u8,
        ) {
            let directory = tempfile::tempdir().unwrap();
            let path = directory.path().join("deps");
            let (mut writers, mut expected) = ([(); 2].map(|()| DepsLog::read(&path).unwrap().writer()), HashMap::default());
            for (output, time, inputs, writer) in records {
                let inputs = Vec::from_iter(inputs.into_iter().map(Str::from));
                writers[writer].record(output.as_bytes(), time, &inputs).unwrap();
                expected.insert(Str::from(output), (time, inputs));
            }
            prop_assert_eq!(&contents(&path), &expected);
            DepsLog::read(&path).unwrap().rewrite(|_| true).unwrap();
            prop_assert_eq!(&contents(&path), &expected);

            let mut bytes = std::fs::read(&path).unwrap();
            let place = place.index(bytes.len());
            bytes[place] ^= flip;
            std::fs::write(&path, &bytes[..bytes.len() - 1]).unwrap();
            writers[0].record(b"new", 7, &["x".into()]).unwrap();
            prop_assert_eq!(&contents(&path)[&b"new"[..]], &(7, vec![Str::from("x")]));
        }
    }
}
