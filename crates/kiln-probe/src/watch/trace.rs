//! What the commands of one question have looked at, and what they may change.

use std::io;
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt};
use std::path::PathBuf;

use kiln_base::{ByteSlice, HashSet, path};

use super::opaque;
use crate::fact::{Fact, Interest};
use crate::question::Question;

/// Anything may be done with these.
const STREAMS: [&str; 5] = ["/dev/null", "/dev/tty", "/dev/stdin", "/dev/stdout", "/dev/stderr"];
/// These, and what is below them, describe the process itself or the machine, which is part of every key.
const ABOUT_THE_MACHINE: &str = "/proc/self/exe /proc/self/maps /proc/self/stat /proc/self/statm /proc/self/status \
    /proc/self/auxv /proc/self/cgroup /proc/self/mountinfo /proc/mounts /proc/filesystems /proc/cpuinfo /proc/meminfo \
    /proc/sys/vm /sys/devices/system /sys/kernel/mm /sys/fs/cgroup /sys/fs/selinux /dev/urandom /dev/random";

pub(crate) struct Trace<'a> {
    question: &'a Question,
    /// The question's directory without links.
    real_directory: Vec<u8>,
    temporary_directory: PathBuf,
    /// What the commands made in the temporary directory.
    temporaries: Vec<Vec<u8>>,
    seen: HashSet<(Vec<u8>, Interest)>,
    pub facts: Vec<Fact>,
    /// Why the answer is good only this once.
    pub doubt: Option<String>,
    /// Whether the answer may depend on where the question's directory is.
    pub is_local: bool,
}

impl<'a> Trace<'a> {
    pub(crate) fn new(question: &'a Question) -> io::Result<Trace<'a>> {
        Ok(Trace {
            question,
            real_directory: question.path().canonicalize()?.into_os_string().into_encoded_bytes(),
            temporary_directory: question.temporary_directory(),
            temporaries: Vec::new(),
            seen: HashSet::default(),
            facts: Vec::new(),
            doubt: None,
            is_local: false,
        })
    }

    fn spellings(&self) -> [&[u8]; 2] {
        [&self.question.directory, &self.real_directory]
    }

    fn relative<'p>(&self, path: &'p [u8]) -> Option<&'p [u8]> {
        self.spellings().into_iter().find_map(|directory| below(path, directory))
    }

    /// Whether the path's content is in the key, or was made by the commands.
    fn owns(&self, path: &[u8]) -> bool {
        let temporary = || self.temporaries.iter().find_map(|temporary| below(path, temporary));
        let rest = self.relative(path).filter(|_| self.question.files.is_some()).or_else(temporary);
        rest.is_some_and(|rest| !climbs(rest))
    }

    pub(super) fn reads(&mut self, path: &[u8], interest: Interest) -> io::Result<()> {
        if self.owns(path) || !self.seen.insert((path.into(), interest)) {
            return Ok(());
        }
        if ["/dev", "/proc", "/sys"]
            .iter()
            .any(|root| below(path, root.as_bytes()).is_some_and(|rest| !rest.is_empty()))
            && below(path, b"/dev/shm").is_none()
        {
            let is_descriptor =
                path.strip_prefix(b"/proc/self/fd").is_some_and(|rest| !rest.iter().skip(1).any(|&byte| byte == b'/'));
            let mut known = ABOUT_THE_MACHINE.split(' ').chain(STREAMS);
            let is_known =
                is_descriptor || path == b"/proc/self" || known.any(|root| below(path, root.as_bytes()).is_some());
            return if is_known { Ok(()) } else { opaque(format!("it reads {}", path.as_bstr())) };
        }
        // The clock is read without a system call, but a date is not shown without the time zone.
        if path.ends_with(b"/localtime") || path.contains_str("/zoneinfo/") {
            return opaque("it may depend on the date");
        }
        let stored = match self.relative(path) {
            Some(b"" | b".") if interest != Interest::Listing => return Ok(()),
            Some(rest) => rest,
            None => path,
        };
        // Looking around the directory is how a search for a settings file up the tree begins.
        let is_nearby = self.spellings().iter().any(|directory| below(path, path::parent(directory)).is_some());
        let (fact, is_settled) = Fact::observe(self.question.path(), stored.into(), interest);
        self.is_local |= is_nearby && (climbs(stored) || (self.question.files.is_some() && stored == path));
        if fact.exists() && path::from_bytes(path).metadata().is_ok_and(|file| is_special(&file)) {
            return opaque(format!("it reads {}", path.as_bstr()));
        }
        if !is_settled {
            self.doubt = Some(format!("{} has only just changed", path.as_bstr()));
        }
        self.facts.push(fact);
        Ok(())
    }

    /// A step in working out a path's real name. Those that lead to the question's directory say nothing new.
    pub(super) fn resolves(&mut self, path: &[u8]) -> io::Result<()> {
        let is_on_the_way = self
            .spellings()
            .into_iter()
            .chain(self.temporaries.iter().map(Vec::as_slice))
            .any(|own| below(own, path).is_some());
        if is_on_the_way { Ok(()) } else { self.reads(path, Interest::Entry) }
    }

    pub(super) fn writes(&mut self, path: &[u8]) -> io::Result<()> {
        let is_allowed = self.owns(path) || STREAMS.iter().any(|stream| stream.as_bytes() == path);
        if is_allowed { Ok(()) } else { opaque(format!("it writes {}", path.as_bstr())) }
    }

    /// A call that fails if the path exists, as when making a temporary file.
    pub(super) fn creates(&mut self, path: &[u8]) -> io::Result<()> {
        let target = path::from_bytes(path);
        if !self.owns(path) && target.parent() == Some(&self.temporary_directory) && target.symlink_metadata().is_err()
        {
            self.temporaries.push(path.into());
        }
        self.writes(path)
    }

    /// The kernel itself opens a program's interpreter, unseen.
    pub(super) fn runs(&mut self, program: &[u8]) -> io::Result<()> {
        if self.seen.contains(&(program.into(), Interest::Location)) {
            return Ok(());
        }
        self.reads(program, Interest::Location)?;
        let file = match std::fs::File::open(path::from_bytes(program)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            file => file?,
        };
        let mut head = [0; 256];
        file.read_at(&mut head, 0)?;
        let interpreter = match head {
            _ if file.metadata()?.mode() & (libc::S_ISUID | libc::S_ISGID) != 0 => None,
            [b'#', b'!', ..] => {
                // A script can do anything with the name of its working directory.
                self.is_local = true;
                head[2..].fields_with(|c| c.is_ascii_whitespace()).next().map(Vec::from)
            }
            [0x7f, b'E', b'L', b'F', 2, 1, ..] => match elf_interpreter(&file, &head)? {
                None => return Ok(()),
                found => found,
            },
            _ => None,
        };
        match interpreter.filter(|interpreter| path::is_absolute(interpreter)) {
            Some(interpreter) => self.runs(&interpreter),
            None => opaque(format!("it runs {}, which is no ordinary program", program.as_bstr())),
        }
    }

    pub(super) fn add_startup(&mut self, program: &[u8], inputs: &kiln_fork::Inputs) -> io::Result<()> {
        self.runs(program)?;
        inputs.paths().try_for_each(|input| self.reads(input.as_os_str().as_encoded_bytes(), Interest::Entry))
    }
}

impl Drop for Trace<'_> {
    /// Commands that were stopped had no chance to tidy up.
    fn drop(&mut self) {
        for temporary in self.temporaries.iter().map(|temporary| path::from_bytes(temporary)) {
            _ = std::fs::remove_file(temporary).or_else(|_| std::fs::remove_dir_all(temporary));
        }
    }
}

/// The rest of `path` after `directory`, without normalising either.
fn below<'p>(path: &'p [u8], directory: &[u8]) -> Option<&'p [u8]> {
    match path.strip_prefix(directory.strip_suffix(b"/").unwrap_or(directory))? {
        rest @ ([] | [b'/', ..]) => Some(&rest[rest.iter().take_while(|&&byte| byte == b'/').count()..]),
        _ => None,
    }
}

fn climbs(path: &[u8]) -> bool {
    path.split_str("/").any(|component| component == b"..")
}

fn is_special(file: &std::fs::Metadata) -> bool {
    let kind = file.file_type();
    kind.is_fifo() || kind.is_socket() || kind.is_char_device() || kind.is_block_device()
}

fn elf_interpreter(file: &std::fs::File, head: &[u8]) -> io::Result<Option<Vec<u8>>> {
    const PROGRAM_HEADER_SIZE: usize = 56;
    let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte));
    let read = |offset: u64, size: u64| {
        let mut bytes = vec![0; size.min(1 << 16) as usize];
        file.read_exact_at(&mut bytes, offset).map(|()| bytes)
    };
    let headers = read(number(&head[32..40]), number(&head[56..58]) * PROGRAM_HEADER_SIZE as u64)?;
    let header =
        headers.chunks_exact(PROGRAM_HEADER_SIZE).find(|header| number(&header[..4]) == libc::PT_INTERP.into());
    header.map(|header| read(number(&header[8..16]), number(&header[32..40]).saturating_sub(1))).transpose()
}
