//! Finds, while a build runs, which C++ and Fortran sources need the modules of which.
//!
//! Each source is scanned into a P1689 file: by its compiler for C++, and by [`scan_fortran`] for Fortran. Then
//! [`collate`] joins a target's scans with what its libraries published, and tells the build tool through a dyndep
//! file. Knows nothing of a project beyond the [`TargetInfo`] that the generator wrote.

mod collate;
mod formats;
mod fortran;

use std::collections::HashMap;

pub use collate::collate;
pub use formats::{FORMAT_VERSION, TargetInfo};
pub use fortran::scan_fortran;

/// A tool's `--name=value` options, and its other arguments with `@file` expanded.
struct Arguments {
    options: HashMap<String, String>,
    files: Vec<String>,
}

impl Arguments {
    fn parse(words: &[kiln_base::Str]) -> anyhow::Result<Arguments> {
        let (mut options, mut files) = (HashMap::new(), Vec::new());
        for word in words.iter().map(ToString::to_string) {
            match (word.strip_prefix("--").and_then(|it| it.split_once('=')), word.strip_prefix('@')) {
                (Some((name, value)), _) => drop(options.insert(name.to_owned(), value.to_owned())),
                (_, Some(list)) => files
                    .extend(kiln_cmake_base::words::split_unix(&fs_err::read(list)?).iter().map(ToString::to_string)),
                _ => files.push(word),
            }
        }
        Ok(Arguments { options, files })
    }

    fn required(&self, name: &str) -> anyhow::Result<&str> {
        self.options.get(name).map(String::as_str).ok_or_else(|| anyhow::anyhow!("--{name}= is missing"))
    }
}
