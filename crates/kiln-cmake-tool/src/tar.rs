//! `cmake -E tar`.

use anyhow::{Result, bail, ensure};
use kiln_archive::Format;
use kiln_base::{ByteSlice, Str, strip_bom};
use kiln_cmake_script::archive::Job;

pub(crate) fn run(flags: &Str, archive: &Str, arguments: &[Str]) -> Result<()> {
    let mut job = Job { archive: archive.clone(), ..Job::default() };
    let (mut action, mut keeps_times, mut words) = (None, true, arguments.iter());
    while let Some(word) = words.next() {
        let (option, value) =
            word.split_once_str("=").map_or((&word[..], None), |(name, it)| (name, Some(Str::from(it))));
        match (option, value) {
            (b"--", None) => job.names.extend(words.by_ref().cloned()),
            (b"--zstd" | b"--lzma", None) => job.compress_with(&word.slice(2..))?,
            (b"--touch", None) => keeps_times = false,
            (b"--format", Some(name)) => job.format = Format::named(&name)?,
            (b"--files-from", Some(file)) => job.names.extend(names_in(&file)?),
            (b"--mtime", date @ Some(_)) => job.modified = date,
            (b"--cmake-tar-compression-method", Some(name)) => job.compress_with(&name)?,
            (b"--cmake-tar-compression-level", level @ Some(_)) => job.level = level,
            (b"--cmake-tar-encoding", encoding @ Some(_)) => job.encoding = encoding,
            (b"--cmake-tar-threads", count @ Some(_)) => job.threads = count,
            ([b'-', b'-', ..], _) => bail!("tar has no option {word}"),
            _ => job.names.push(word.clone()),
        }
    }
    for &flag in flags.strip_prefix(b"-").unwrap_or(flags) {
        match flag {
            b'c' | b'x' | b't' => action = Some(flag),
            b'v' => job.is_verbose = true,
            b'z' => job.compress_with(&"gzip".into())?,
            b'j' => job.compress_with(&"bzip2".into())?,
            b'J' => job.compress_with(&"xz".into())?,
            b'f' => {}
            _ => eprintln!("tar: the flag {} is unknown, and is ignored", flag.escape_ascii()),
        }
    }
    if action == Some(b'c') && job.names.is_empty() {
        eprintln!("tar: no files are named, so the archive is empty");
    }
    Ok(match action {
        Some(b'c') => job.create(),
        Some(b'x') => job.extract(keeps_times),
        Some(_) => job.list(),
        None => bail!("tar needs one of the flags c, x and t"),
    }?)
}

fn names_in(file: &Str) -> Result<Vec<Str>> {
    let name = |line: &[u8]| {
        let escaped = line.strip_prefix(b"--add-file=");
        ensure!(escaped.is_some() || !line.starts_with(b"-"), "in {file}, write --add-file={}", line.as_bstr());
        Ok(escaped.unwrap_or(line).into())
    };
    strip_bom(&fs_err::read(file.as_path())?).lines().filter(|line| !line.is_empty()).map(name).collect()
}
