//! A small fact for each of many paths, in a file that is only ever added to or replaced.
//!
//! After the header, each record is the hash of a path, two numbers, and a checksum. Two zeros forget the path.

use std::io;
use std::path::PathBuf;

use kiln_base::HashMap;
use rapidhash::v3::rapidhash_v3;

const RECORD: usize = 32;
const HEADER: &[u8; RECORD] = b"kiln table v1                  \n";

#[derive(Default)]
pub(crate) struct Table {
    path: Option<PathBuf>,
    rows: HashMap<u64, [u64; 2]>,
    records: usize,
    is_changed: bool,
}

impl Table {
    /// What is missing or damaged is left out.
    pub(super) fn read(path: PathBuf) -> Table {
        let (bytes, mut table) = (super::read(&path).unwrap_or_default(), Table::default());
        match bytes.strip_prefix(HEADER) {
            Some(body) => {
                for bytes in body.as_chunks::<RECORD>().0 {
                    let [key, first, second, _] = bytemuck::cast(*bytes);
                    if record(key, [first, second]) == *bytes {
                        table.apply(key, [first, second]);
                    }
                }
            }
            None if bytes.is_empty() => {}
            None => _ = std::fs::remove_file(&path),
        }
        table.path = Some(path);
        table
    }

    pub(crate) fn get(&self, name: &[u8]) -> Option<[u64; 2]> {
        if self.rows.is_empty() { None } else { self.rows.get(&rapidhash_v3(name)).copied() }
    }

    pub(crate) fn set(&mut self, name: &[u8], row: Option<[u64; 2]>) -> io::Result<()> {
        if self.get(name) == row {
            return Ok(());
        }
        let (key, row) = (rapidhash_v3(name), row.unwrap_or_default());
        self.apply(key, row);
        self.is_changed = true;
        let lead_in = |length: u64| match length as usize % RECORD {
            0 if length > 0 => &[],
            torn => &HEADER[torn..],
        };
        self.path.as_ref().map_or(Ok(()), |path| super::append(path, lead_in, &record(key, row)))
    }

    fn apply(&mut self, key: u64, row: [u64; 2]) {
        _ = if row == [0; 2] { self.rows.remove(&key) } else { self.rows.insert(key, row) };
        self.records += 1;
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        let is_bloated = self.is_changed && self.records > 2 * self.rows.len() + 100;
        if let Some(path) = self.path.take().filter(|_| is_bloated) {
            // Read again, since a nested build may have added to it. Failing to shrink it loses nothing.
            let mut bytes = HEADER.to_vec();
            bytes.extend(Table::read(path.clone()).rows.iter().flat_map(|(&key, &row)| record(key, row)));
            _ = kiln_os::atomic::write(&path, &bytes);
        }
    }
}

fn record(key: u64, [first, second]: [u64; 2]) -> [u8; RECORD] {
    bytemuck::cast([key, first, second, rapidhash_v3(bytemuck::bytes_of(&[key, first, second]))])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 50, ..Default::default() })]

        #[test]
        fn keeps_the_last_row_and_survives_a_torn_end(
            changes in prop::collection::vec((0..5u8, prop::option::of(1..9u64)), 1..300),
            torn in 1..RECORD,
        ) {
            let directory = tempfile::tempdir().unwrap();
            let (path, mut expected) = (directory.path().join("table"), [None; 5]);
            let mut table = Table::read(path.clone());
            for (name, value) in changes {
                expected[name as usize] = value.map(|value| [value, 0]);
                table.set(&[name], expected[name as usize]).unwrap();
            }
            drop(table);
            Table::read(path.clone()).set(b"torn", Some([1, 1])).unwrap();
            let bytes = std::fs::read(&path).unwrap();
            std::fs::write(&path, &bytes[..bytes.len() - torn]).unwrap();
            Table::read(path.clone()).set(b"next", Some([2, 2])).unwrap();
            let table = Table::read(path);
            prop_assert_eq!([0, 1, 2, 3, 4].map(|name| table.get(&[name])), expected);
            prop_assert_eq!(table.get(b"next"), Some([2, 2]));
        }
    }
}
