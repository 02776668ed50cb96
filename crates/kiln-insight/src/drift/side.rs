//! A build, reduced to what the two build systems have in common.

use std::collections::BTreeSet;

use kiln_base::{ByteSlice, HashMap, HashSet, Str, path};

#[derive(Default)]
pub(super) struct Side {
    pub units: Vec<Unit>,
    /// The steps whose outputs some compile waits for.
    pub generators: Vec<Generator>,
    /// The names of all files that the build generates, by a step or while it is configured.
    generated_names: HashSet<Vec<u8>>,
}

impl Side {
    pub(super) fn add_generated(&mut self, name: &[u8]) {
        self.generated_names.insert(name.replace("-", "_"));
    }

    /// A port often spells a name with `_` for `-`.
    pub(super) fn generates(&self, name: &[u8]) -> bool {
        self.generated_names.contains(&name.replace("-", "_"))
    }
}

/// A library or program.
pub(super) struct Unit {
    /// From the build directory.
    pub output: Str,
    pub is_program: bool,
    /// The real paths of the sources that it compiles, apart from generated ones.
    pub sources: BTreeSet<Str>,
    /// The units that it links or passes on, directly or not.
    pub libraries: BTreeSet<usize>,
}

pub(super) struct Generator {
    /// The names of its outputs.
    pub names: Vec<Str>,
    /// The unit that it most likely belongs to.
    pub owner: usize,
}

impl Unit {
    /// The output's name without `lib`, extension and version.
    pub(super) fn stem(&self) -> &[u8] {
        let name = path::file_name(&self.output);
        let name = name.strip_prefix(b"lib").filter(|_| !self.is_program).unwrap_or(name);
        name.split(|&byte| byte == b'.').next().unwrap_or(name)
    }
}

/// Finds, among the units that wait for a generated file, the one that it belongs to.
pub(super) struct Owners<Key>(HashMap<Key, (Rank, usize)>);

/// The nearest directory wins, and then the unit that waits for the fewest files.
type Rank = (std::cmp::Reverse<usize>, usize, usize);

impl<Key: std::hash::Hash + Ord + Copy> Owners<Key> {
    pub(super) fn new() -> Self {
        Owners(HashMap::default())
    }

    /// Takes a unit with its directory, and each generator that it waits for with the directory of that.
    pub(super) fn add(&mut self, unit: usize, directory: &[u8], awaited: &[(Key, &[u8])]) {
        for &(key, other) in awaited {
            let shared = path::components(directory)
                .zip(path::components(other))
                .take_while(|(left, right)| left == right)
                .count();
            let rank = (std::cmp::Reverse(shared), path::components(directory).count(), awaited.len());
            let best = self.0.entry(key).or_insert((rank, unit));
            *best = (rank, unit).min(*best);
        }
    }

    pub(super) fn into_sorted(self) -> Vec<(Key, usize)> {
        let mut owners: Vec<_> = self.0.into_iter().map(|(key, (_, unit))| (key, unit)).collect();
        owners.sort();
        owners
    }
}

/// Resolves symlinks, so that the two builds may reach one source tree by different ways.
#[derive(Default)]
pub(super) struct RealPaths(HashMap<Str, Str>);

impl RealPaths {
    /// Works for a file that does not exist, too.
    pub(super) fn file(&mut self, file: &[u8]) -> Str {
        let beside = path::join(&self.directory(path::parent(file)), path::file_name(file));
        if beside.as_path().is_symlink() {
            std::fs::canonicalize(beside.as_path()).map_or(beside, Str::from)
        } else {
            beside
        }
    }

    pub(super) fn directory(&mut self, directory: &[u8]) -> Str {
        let real = || {
            std::fs::canonicalize(path::from_bytes(directory)).map_or_else(|_| path::normalize(directory), Str::from)
        };
        self.0.entry(directory.into()).or_insert_with(real).clone()
    }
}
