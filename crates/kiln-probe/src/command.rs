//! `kiln cache`: showing, pruning and clearing what kiln keeps between build directories.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use crate::store;

const USAGE: &str = "\
Usage: kiln cache               show where the cache is and what it holds
       kiln cache prune [MB]    keep only the most recently used compiler checks (default: 256 MB)
       kiln cache clear         forget every compiler check

KILN_CACHE_DIR moves the cache. Fetched modules and links stay, since build directories name them.
";

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    let words: Vec<_> = arguments.iter().map(|word| word.to_str().unwrap_or_default()).collect();
    let prune = |bytes| store::prune(&kiln_os::cache::section(store::SECTION)?, bytes);
    let result = match words[..] {
        [] => show(),
        ["clear"] => prune(0),
        ["prune"] => prune(store::MOST_BYTES),
        ["prune", size] if let Ok(megabytes) = size.parse::<u32>() => prune(u64::from(megabytes) << 20),
        ["--help" | "-h"] => io::stdout().write_all(USAGE.as_bytes()),
        _ => {
            eprint!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    result.inspect_err(|error| eprintln!("kiln cache: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn show() -> io::Result<()> {
    let (root, mut out) = (kiln_os::cache::root()?, io::stdout());
    writeln!(out, "{}", root.display())?;
    let mut sections: Vec<_> = std::fs::read_dir(&root).into_iter().flatten().flatten().collect();
    sections.sort_by_key(std::fs::DirEntry::file_name);
    for section in sections {
        let (files, bytes) = measure(&section.path());
        writeln!(
            out,
            "  {:<12}{files:>7} files{:>9.1} MB",
            section.file_name().to_string_lossy(),
            bytes as f64 / f64::from(1 << 20)
        )?;
    }
    Ok(())
}

fn measure(path: &Path) -> (u64, u64) {
    match path.symlink_metadata() {
        Ok(file) if !file.is_dir() => (1, file.len()),
        _ => {
            let parts = std::fs::read_dir(path).into_iter().flatten().flatten().map(|entry| measure(&entry.path()));
            parts.fold((0, 0), |total, part| (total.0 + part.0, total.1 + part.1))
        }
    }
}
