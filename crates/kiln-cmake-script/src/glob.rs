//! Finding files by patterns with `*`, `?` and `[…]`.

use std::fs::FileType;

pub use kiln_base::wildcard::matches;
use kiln_base::{ByteSlice, Str, path};

/// One search of the disk.
#[derive(Default)]
pub struct Glob {
    /// Looks for the last part of the pattern in subdirectories too.
    pub is_recursive: bool,
    pub lists_directories: bool,
    pub follows_symlinks: bool,
    /// In no order.
    pub found: Vec<Str>,
    /// Links that lead back to a directory above them.
    pub cycles: Vec<Str>,
}

impl Glob {
    /// Adds what an absolute pattern matches.
    pub fn search(&mut self, pattern: &[u8]) {
        let pattern = pattern.trim_end_with(|it| it == '/');
        let fixed = pattern.find_byteset("*?[").unwrap_or(pattern.len());
        let (directory, rest) = pattern.split_at(pattern[..fixed].rfind_byte(b'/').map_or(0, |slash| slash + 1));
        self.descend(directory, &rest.split_str("/").filter(|part| !part.is_empty()).collect::<Vec<_>>());
    }

    fn descend(&mut self, directory: &[u8], parts: &[&[u8]]) {
        let [part, rest @ ..] = parts else { return };
        if self.is_recursive && rest.is_empty() {
            return self.recurse(directory, part, &[]);
        }
        for (entry, kind) in entries(directory, part) {
            match rest {
                [] if self.lists_directories || !leads_to_directory(&entry, kind) => self.found.push(entry),
                [_, ..] if leads_to_directory(&entry, kind) => self.descend(&entry, rest),
                _ => {}
            }
        }
    }

    /// `above` holds the real paths of the directories whose links led here.
    fn recurse(&mut self, directory: &[u8], pattern: &[u8], above: &[Str]) {
        for (entry, kind) in entries(directory, b"*") {
            if kind.is_dir() {
                self.recurse(&entry, pattern, above);
                self.found.extend(self.lists_directories.then_some(entry));
            } else if self.follows_symlinks && leads_to_directory(&entry, kind) {
                let here = crate::real_path(&directory.into());
                if above.contains(&here) {
                    self.cycles.push(entry);
                } else {
                    self.recurse(&entry, pattern, &[above, &[here]].concat());
                    self.found.extend(self.lists_directories.then_some(entry));
                }
            } else if matches(pattern, path::file_name(&entry)) {
                self.found.push(entry);
            }
        }
    }
}

fn leads_to_directory(entry: &Str, kind: FileType) -> bool {
    kind.is_dir() || (kind.is_symlink() && entry.as_path().is_dir())
}

/// What a directory holds under names that fit `pattern`; nothing when it cannot be read.
fn entries(directory: &[u8], pattern: &[u8]) -> Vec<(Str, FileType)> {
    if pattern.find_byteset("*?[").is_none() {
        let entry = path::join(directory, pattern);
        let metadata = entry.as_path().symlink_metadata().ok().filter(|_| !matches!(pattern, b"." | b".."));
        return metadata.map(|metadata| (entry, metadata.file_type())).into_iter().collect();
    }
    let fitting = |entry: std::fs::DirEntry| {
        let name = Some(entry.file_name().into_encoded_bytes()).filter(|name| matches(pattern, name))?;
        Some((path::join(directory, &name), entry.file_type().ok()?))
    };
    path::from_bytes(directory).read_dir().into_iter().flatten().flatten().filter_map(fitting).collect()
}

#[cfg(test)]
mod tests {
    use kiln_cmake_base::regex::Regex;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn agrees_with_a_regex(pattern in r"([ab*?]|\[!?(a|b-c|ac)\]){0,6}", name in "[abc]{0,6}") {
            let regex = format!("^{}$", pattern.replace('?', ".").replace('*', ".*").replace('!', "^"));
            let expected = Regex::new(regex.as_bytes()).unwrap().is_match(name.as_bytes());
            prop_assert_eq!(super::matches(pattern.as_bytes(), name.as_bytes()), expected);
        }
    }
}
