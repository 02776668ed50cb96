//! A graph kept on disk as it lies in memory, so that the next run maps it instead of reading the manifest.
//!
//! The file is [`MAGIC`], then each column as its length in bytes, its checksum, and its content padded to 8 bytes.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytemuck::Pod;
use kiln_base::path;
use kiln_os::mapped::Content;
use kiln_os::stamp::{self, Identity};
use rapidhash::v3::rapidhash_v3;

use crate::graph::{Graph, Source};
use crate::read::Error;
use crate::strings::Column;

/// Change the number with the layout of any column or the meaning of any manifest.
const MAGIC: &[u8; 16] = b"kiln graph v1\n\0\0";
/// Smaller manifests are read as fast as a snapshot is checked.
const SMALLEST: u64 = 1 << 16;

/// Calls a macro with every column, in the order of the file.
macro_rules! with_columns {
    ($action:ident) => {
        $action!(
            paths.text,
            paths.spans,
            paths.slots,
            words.text,
            words.spans,
            words.slots,
            producers,
            mentions,
            steps,
            bindings,
            rules,
            pieces,
            scopes,
            pools,
            defaults,
            self_references,
            sources
        )
    };
}

/// The graph of a manifest: from its snapshot if that is still true, or else read and saved for next time.
pub fn load(directory: &Path, manifest: &[u8]) -> Result<Graph, Error> {
    let location = location(directory, manifest);
    if let Some(graph) = open(&location).filter(|graph| is_current(graph, directory)) {
        return Ok(graph);
    }
    // A file that changed in the clock tick in which it was read could change again, and look the same afterwards.
    let read_at = next_tick(&location, &directory.join(path::from_bytes(manifest)));
    let graph = Graph::read(directory, manifest)?;
    if graph.sources.iter().map(|source| source.size).sum::<u64>() >= SMALLEST
        && read_at.is_ok_and(|read_at| graph.sources.iter().all(|source| source.changed < read_at))
    {
        // A directory that is read-only or full costs only time.
        _ = save(&graph, &location);
    }
    Ok(graph)
}

fn location(directory: &Path, manifest: &[u8]) -> PathBuf {
    directory.join(format!(".kiln/graph-{:016x}", rapidhash_v3(&path::normalize(manifest))))
}

/// The file system's time, after waiting briefly for it to pass the manifest's last change.
fn next_tick(location: &Path, manifest: &Path) -> io::Result<i64> {
    let changed = Identity::from(&manifest.metadata()?).changed;
    let directory = location.ancestors().nth(2).unwrap_or(location);
    let clock = tempfile::tempfile_in(Path::new(".").join(directory))?;
    for _ in 0..10 {
        if stamp::now(&clock)? > changed {
            break;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    stamp::now(&clock)
}

fn is_current(graph: &Graph, directory: &Path) -> bool {
    graph.sources.iter().all(|&Source { path, inode, size, modified, changed }| {
        let metadata = directory.join(path::from_bytes(graph.words.get(path as u32))).metadata();
        metadata.is_ok_and(|metadata| Identity::from(&metadata) == Identity { inode, size, modified, changed })
    })
}

fn save(graph: &Graph, location: &Path) -> io::Result<()> {
    macro_rules! bytes {
        ($($($field:ident).+),+) => { [$(bytemuck::cast_slice::<_, u8>(&graph.$($field).+)),+] };
    }
    kiln_os::atomic::write_with(location, 0o666, |file| {
        let mut file = io::BufWriter::new(file);
        file.write_all(MAGIC)?;
        for column in with_columns!(bytes) {
            file.write_all(bytemuck::bytes_of(&[column.len() as u64, rapidhash_v3(column)]))?;
            file.write_all(column)?;
            file.write_all(&[0; 8][..column.len().next_multiple_of(8) - column.len()])?;
        }
        file.flush()
    })
}

fn open(location: &Path) -> Option<Graph> {
    // The graph borrows from the mapping for the rest of the process, which loads only a handful.
    let content: &'static Content = Box::leak(Box::new(Content::of(&File::open(location).ok()?).ok()?));
    let (mut rest, mut graph) = (content.strip_prefix(MAGIC)?, Graph::default());
    macro_rules! fill {
        ($($($field:ident).+),+) => { $(graph.$($field).+ = take_column(&mut rest)?;)+ };
    }
    with_columns!(fill);
    Some(graph)
}

fn take_column<T: Pod>(rest: &mut &'static [u8]) -> Option<Column<T>> {
    let [length, checksum]: [u64; 2] = bytemuck::pod_read_unaligned(rest.split_off(..16)?);
    let column = rest.get(..usize::try_from(length).ok()?).filter(|column| rapidhash_v3(column) == checksum)?;
    rest.split_off(..column.len().next_multiple_of(8))?;
    bytemuck::try_cast_slice(column).ok().map(Column::Borrowed)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use proptest::prelude::*;

    use super::*;

    fn manifest(output: &str) -> String {
        format!("#{}\nrule r\n  command = c $x $in\nbuild {output}: r b\n  x = 1\n", " ".repeat(SMALLEST as usize))
    }

    fn is_mapped(graph: &Graph) -> bool {
        matches!(graph.steps, Column::Borrowed(_))
    }

    #[test]
    fn no_change_is_missed_however_quick_or_disguised() {
        let directory = tempfile::tempdir().unwrap();
        let (directory, included) = (directory.path(), directory.path().join("more.ninja"));
        fs::write(directory.join("build.ninja"), "include more.ninja\n").unwrap();
        for round in 100..300 {
            fs::write(&included, manifest(&round.to_string())).unwrap();
            File::open(&included).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
            assert!(load(directory, b"build.ninja").unwrap().file(round.to_string().as_bytes()).is_some());
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 100, ..Default::default() })]

        #[test]
        fn a_damaged_snapshot_gives_the_same_graph(place: prop::sample::Index, flip in 1..=255u8, truncates: bool) {
            let directory = tempfile::tempdir().unwrap();
            let (directory, name) = (directory.path(), b"build.ninja");
            fs::write(directory.join("build.ninja"), manifest("a")).unwrap();
            let graph = load(directory, name).unwrap();
            prop_assert!(!is_mapped(&graph) && is_mapped(&load(directory, name).unwrap()));
            let mut bytes = fs::read(location(directory, name)).unwrap();
            let place = place.index(bytes.len());
            bytes[place] ^= flip;
            fs::write(location(directory, name), if truncates { &bytes[..place] } else { &bytes }).unwrap();
            prop_assert_eq!(load(directory, name).unwrap(), graph);
        }
    }
}
