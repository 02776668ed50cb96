//! `file(ARCHIVE_CREATE)` and `file(ARCHIVE_EXTRACT)`, and what they share with `cmake -E tar`.

use std::io::{self, Write};

use kiln_archive::{Compression, Creation, Entry, Extraction, Format, Kind};
use kiln_base::{ByteSlice, Str, cat, path};
use kiln_cmake_lang::{Interpreter, Keywords, Parsed, Result, Stop};
use kiln_os::{clock, environment};

use crate::{given, glob};

/// A request to make, list or unpack an archive. Paths are taken from the working directory.
#[derive(Default)]
pub struct Job {
    pub archive: Str,
    /// Where members are taken from, or put.
    pub directory: Str,
    /// The paths to archive, or patterns for the members to read.
    pub names: Vec<Str>,
    pub excluded: Vec<Str>,
    pub is_verbose: bool,
    pub format: Format,
    pub compression: Option<Compression>,
    pub level: Option<Str>,
    pub modified: Option<Str>,
    pub encoding: Option<Str>,
    pub threads: Option<Str>,
}

fn refuse<T>(message: String) -> io::Result<T> {
    Err(io::Error::other(message))
}

impl Job {
    pub fn compress_with(&mut self, name: &Str) -> io::Result<()> {
        match (self.compression, Compression::named(name)) {
            (_, None) => return refuse(format!("kiln does not support the compression \"{name}\"")),
            (Some(_), _) => return refuse("only one compression can be chosen".into()),
            (None, chosen) => self.compression = chosen,
        }
        Ok(())
    }

    fn check(&self) -> io::Result<()> {
        if let Some(encoding) = self.encoding.as_ref().filter(|name| **name != "UTF-8" && **name != "OEM") {
            return refuse(format!("kiln does not support the encoding \"{encoding}\" for the names in an archive"));
        }
        match self.threads.as_ref().filter(|count| count.parse::<u32>().is_none()) {
            Some(count) => refuse(format!("\"{count}\" is not a number of threads")),
            None => Ok(()),
        }
    }

    fn is_excluded(&self, name: &[u8]) -> bool {
        let tails = [0].into_iter().chain(name.find_iter("/").map(|slash| slash + 1)).map(|start| &name[start..]);
        tails.into_iter().any(|tail| self.excluded.iter().any(|pattern| covers(pattern, tail)))
    }

    pub fn create(&self) -> io::Result<()> {
        self.check()?;
        let highest = if self.compression == Some(Compression::Zstd) { 19 } else { 9 };
        let is_compressed = self.compression.map_or(self.format == Format::Zip, |method| method != Compression::None);
        let level = match self.level.as_ref().map(|level| level.parse().filter(|level| *level <= highest)) {
            None => 0,
            Some(Some(level)) if is_compressed || level == 0 => level,
            Some(_) => {
                return refuse(format!("a level of compression is from 0 to {highest}, and needs a compression"));
            }
        };
        let from_environment = environment::get("SOURCE_DATE_EPOCH").and_then(|seconds| seconds.parse());
        let modified = match self.modified.as_ref().map(|date| (date, clock::parse(date))) {
            Some((date, None)) => return refuse(format!("\"{date}\" is not a date like 2024-02-29 12:30:00 UTC")),
            given => given.map_or(from_environment, |(_, seconds)| seconds),
        };
        let creation = Creation { format: self.format, compression: self.compression, level, modified, owner: None };
        let directory = path::absolute(&environment::working_directory(), &self.directory);
        let archive = path::join(&directory, &self.archive);
        fs_err::metadata(path::from_bytes(path::parent(&archive)))?;
        creation.create(archive.as_path(), &directory, &self.names, &mut |name| {
            let is_wanted = !self.is_excluded(name);
            if is_wanted && self.is_verbose {
                let _ = io::stdout().write_all(&cat!(name, "\n"));
            }
            is_wanted
        })
    }

    pub fn list(&self) -> io::Result<()> {
        self.read(|entry, _| {
            io::stdout().write_all(&cat!(if self.is_verbose { describe(entry) } else { entry.name.clone() }, "\n"))
        })
    }

    pub fn extract(&self, keeps_times: bool) -> io::Result<()> {
        let directory = path::absolute(&environment::working_directory(), &self.directory);
        fs_err::create_dir_all(directory.as_path())?;
        let mut extraction = Extraction::new(directory, keeps_times);
        self.read(|entry, content| {
            if self.is_verbose {
                io::stdout().write_all(&cat!("x ", entry.name, "\n"))?;
            }
            extraction.unpack(entry, content)
        })?;
        extraction.finish()
    }

    fn read(&self, mut visit: impl FnMut(&Entry, &mut dyn io::Read) -> io::Result<()>) -> io::Result<()> {
        self.check()?;
        let mut unmatched: Vec<&Str> = self.names.iter().collect();
        kiln_archive::read(self.archive.as_path(), &mut |entry, content| {
            unmatched.retain(|pattern| !covers(pattern, &entry.name));
            let is_chosen = self.names.is_empty() || self.names.iter().any(|pattern| covers(pattern, &entry.name));
            if is_chosen && !self.is_excluded(&entry.name) { visit(entry, content) } else { Ok(()) }
        })?;
        unmatched.first().map_or(Ok(()), |pattern| refuse(format!("{} has nothing named {pattern}", self.archive)))
    }
}

/// Whether a pattern matches a name, or a directory above it.
fn covers(pattern: &[u8], name: &[u8]) -> bool {
    let (pattern, name) = (path::normalize(pattern), path::normalize(name));
    glob::matches(&pattern, &name) || glob::matches(&cat!(pattern, "/*"), &name)
}

/// A line like those of `ls -l`.
fn describe(entry: &Entry) -> Str {
    let (kind, link) = match &entry.kind {
        Kind::File => ('-', Str::EMPTY),
        Kind::Directory => ('d', Str::EMPTY),
        Kind::Symlink(target) => ('l', cat!(" -> ", target)),
        Kind::HardLink(target) => ('h', cat!(" link to ", target)),
    };
    let letter = |(index, letter): (usize, char)| if entry.mode & (0o400_u32 >> index) == 0 { '-' } else { letter };
    let mode: String = "rwxrwxrwx".chars().enumerate().map(letter).collect();
    let name = |name: &str, id: u64| if name.is_empty() { id.to_string() } else { name.to_owned() };
    let (user, group) = (name(&entry.owner.user, entry.owner.user_id), name(&entry.owner.group, entry.owner.group_id));
    let date = kiln_base::join(b"ebY".map(|field| clock::field(entry.modified, field, false)), " ");
    cat!(format!("{kind}{mode}  0 {user:<6} {group:<6} {:>6} {date}  ", entry.size), entry.name, link)
}

fn common(parsed: &Parsed) -> Result<Job> {
    let excluded = parsed.many("PATTERNS_EXCLUDE");
    if excluded.iter().any(|pattern| pattern.is_empty()) {
        kiln_cmake_lang::bail!("A pattern cannot be empty.");
    }
    Ok(Job {
        excluded,
        is_verbose: parsed.has("VERBOSE"),
        encoding: given(parsed, "ENCODING").cloned(),
        ..Job::default()
    })
}

pub(crate) fn create(arguments: &[Str]) -> Result {
    let single = "OUTPUT FORMAT COMPRESSION COMPRESSION_LEVEL ENCODING MTIME THREADS WORKING_DIRECTORY";
    let run = || -> Result {
        let parsed =
            Keywords { flags: "VERBOSE", single, multi: "PATHS PATTERNS_EXCLUDE" }.parse_strictly(arguments)?;
        parsed.required("PATHS")?;
        let mut job = Job {
            archive: parsed.required("OUTPUT")?.clone(),
            directory: parsed.one("WORKING_DIRECTORY").cloned().unwrap_or_default(),
            names: parsed.many("PATHS"),
            format: given(&parsed, "FORMAT").map_or(Ok(Format::Pax), |name| Format::named(name))?,
            level: given(&parsed, "COMPRESSION_LEVEL").cloned(),
            modified: given(&parsed, "MTIME").cloned(),
            threads: given(&parsed, "THREADS").cloned(),
            ..common(&parsed)?
        };
        given(&parsed, "COMPRESSION").map_or(Ok(()), |name| job.compress_with(name))?;
        Ok(job.create()?)
    };
    run().map_err(Stop::fatal)
}

pub(crate) fn extract(interp: &Interpreter, arguments: &[Str]) -> Result {
    let keywords = Keywords {
        flags: "LIST_ONLY VERBOSE TOUCH",
        single: "INPUT DESTINATION ENCODING",
        multi: "PATTERNS PATTERNS_EXCLUDE",
    };
    let run = || -> Result {
        let parsed = keywords.parse_strictly(arguments)?;
        let directory = interp.binary_path(parsed.one("DESTINATION").unwrap_or(&Str::EMPTY));
        let job = Job {
            archive: parsed.required("INPUT")?.clone(),
            directory,
            names: parsed.many("PATTERNS"),
            ..common(&parsed)?
        };
        Ok(if parsed.has("LIST_ONLY") { job.list() } else { job.extract(!parsed.has("TOUCH")) }?)
    };
    run().map_err(Stop::fatal)
}
