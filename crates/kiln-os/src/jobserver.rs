//! GNU Make's jobserver: a pipe with one byte for each job that may run, shared by nested builds.
//!
//! Every member may run one job without a token, on the one that its parent holds for it.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::Path;
use std::process::Command;

use kiln_base::{ByteSlice, Str, cat, join};

use crate::environment;

/// A pipe holds at least a page.
const MOST_TOKENS: usize = 4096;
/// Names the pool when `MAKEFLAGS` gives descriptors, which a Python script between two builds would close.
const BY_NAME: &str = "KILN_JOBSERVER";

pub struct Jobserver {
    /// Opened anew, so that making it non-blocking does not affect other members.
    pipe: File,
    held: Vec<u8>,
    served: Option<(PipeReader, PipeWriter, Option<Str>)>,
}

impl Jobserver {
    /// Joins the pool that `MAKEFLAGS` names, if it names one.
    pub fn join() -> Option<io::Result<Jobserver>> {
        let pipe = match address(&environment::get("MAKEFLAGS")?)? {
            Address::Named(name) => open(name.as_path()),
            Address::Descriptor(number) if is_inherited(number) => open(format!("/proc/self/fd/{number}").as_ref()),
            Address::Descriptor(_) => match environment::get(BY_NAME) {
                Some(name) => open(name.as_path()),
                None => Err(io::Error::other("its descriptors were closed; in a Makefile, start the command with +")),
            },
        };
        Some(pipe.map(|pipe| Jobserver { pipe, held: Vec::new(), served: None }))
    }

    /// How many jobs the pool in `MAKEFLAGS` is for, if it says.
    pub fn size() -> Option<usize> {
        environment::get("MAKEFLAGS")?
            .split_str(" ")
            .filter_map(|word| Str::from(word.strip_prefix(b"-j")?).parse())
            .last()
    }

    /// Makes a pool, and names it in this process's `MAKEFLAGS` until it is dropped.
    pub fn serve(jobs: usize) -> io::Result<Jobserver> {
        let (reader, mut writer) = io::pipe()?;
        writer.write_all(&vec![b'+'; (jobs - 1).min(MOST_TOKENS)])?;
        // A name under /proc needs no cleaning up, however this process ends.
        let name = format!("/proc/{}/fd/{}", std::process::id(), reader.as_raw_fd());
        let pipe = open(Path::new(&name))?;
        let address = if make_needs_descriptors() {
            rustix::io::fcntl_setfd(&reader, rustix::io::FdFlags::empty())?;
            rustix::io::fcntl_setfd(&writer, rustix::io::FdFlags::empty())?;
            format!("{},{}", reader.as_raw_fd(), writer.as_raw_fd())
        } else {
            format!("fifo:{name}")
        };
        let before = environment::get("MAKEFLAGS");
        environment::set(BY_NAME.as_bytes(), Some(name.as_bytes()))?;
        let flags = with_pool(before.as_deref().unwrap_or_default(), &format!("-j{jobs} --jobserver-auth={address}"));
        environment::set(b"MAKEFLAGS", Some(&flags))?;
        Ok(Jobserver { pipe, held: Vec::new(), served: Some((reader, writer, before)) })
    }

    /// Takes or returns tokens, without waiting, so as to run `jobs` at once. Says whether it has enough.
    pub fn hold_for(&mut self, jobs: usize) -> bool {
        let needed = jobs.saturating_sub(1);
        while self.held.len() < needed {
            let mut token = [0];
            if !matches!(self.pipe.read(&mut token), Ok(1)) {
                return false;
            }
            self.held.extend(token);
        }
        // The tokens came out of the pipe, so there is room for them.
        _ = self.pipe.write_all(self.held.drain(needed..).as_slice());
        true
    }
}

/// Readable while a token is free.
impl AsFd for Jobserver {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.pipe.as_fd()
    }
}

impl Drop for Jobserver {
    fn drop(&mut self) {
        self.hold_for(0);
        if let Some((.., before)) = &self.served {
            _ = environment::set(b"MAKEFLAGS", before.as_deref());
            _ = environment::set(BY_NAME.as_bytes(), None);
        }
    }
}

fn open(path: &Path) -> io::Result<File> {
    if !fs_err::metadata(path)?.file_type().is_fifo() {
        return Err(io::Error::other(format!("{} is not a pipe", path.display())));
    }
    File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(path)
}

fn pool_of(word: &[u8]) -> Option<&[u8]> {
    word.strip_prefix(b"--jobserver-auth=").or_else(|| word.strip_prefix(b"--jobserver-fds="))
}

#[derive(Debug, PartialEq, Eq)]
enum Address {
    Named(Str),
    Descriptor(u32),
}

fn address(flags: &[u8]) -> Option<Address> {
    let letters = flags.split_str(" ").next().filter(|word| word.iter().all(u8::is_ascii_alphabetic));
    let is_dry_run = letters.is_some_and(|letters| letters.contains(&b'n'));
    let pool = flags.split_str(" ").filter_map(pool_of).last().filter(|_| !is_dry_run)?;
    match pool.strip_prefix(b"fifo:") {
        Some(name) => Some(Address::Named(name.into())),
        None => Str::from(pool.split_once_str(",")?.0).parse().map(Address::Descriptor),
    }
}

/// If a parent closed the descriptor, its number may now be one of our own, all of which close on `exec`.
fn is_inherited(descriptor: u32) -> bool {
    let facts = std::fs::read_to_string(format!("/proc/self/fdinfo/{descriptor}")).unwrap_or_default();
    let flags = facts.lines().find_map(|line| i32::from_str_radix(line.strip_prefix("flags:")?.trim(), 8).ok());
    flags.is_some_and(|flags| flags & libc::O_CLOEXEC == 0)
}

/// The flags with `pool` in place of any other. Variable assignments, which follow `--`, stay last.
fn with_pool(flags: &[u8], pool: &str) -> Str {
    let flags = cat!(flags, " ");
    let (options, variables) = flags.split_at(flags.find("-- ").unwrap_or(flags.len()));
    let kept =
        options.trim_ascii_end().split_str(" ").filter(|word| pool_of(word).is_none() && !word.starts_with(b"-j"));
    cat!(join(kept, " "), " ", pool, " ", variables).trim_ascii_end().into()
}

/// Ninja accepts only a named pipe, but GNU Make before 4.4 stops with an error when it is offered one.
fn make_needs_descriptors() -> bool {
    let Ok(output) = Command::new("make").arg("--version").env_remove("MAKEFLAGS").output() else { return false };
    let Some(version) = output.stdout.strip_prefix(b"GNU Make ") else { return false };
    let numbers = version.split(|byte| !byte.is_ascii_digit()).take(2);
    numbers.map(|digits| Str::from(digits).parse().unwrap_or(0)).lt([4, 4])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_pool_counts_unless_make_is_only_pretending() {
        assert_eq!(
            address(b"k -j3 --jobserver-auth=3,4 --jobserver-auth=fifo:/p").unwrap(),
            Address::Named("/p".into())
        );
        assert_eq!(address(b" --jobserver-fds=3,4").unwrap(), Address::Descriptor(3));
        assert_eq!(address(b"kn --jobserver-auth=3,4"), None);
        assert_eq!(address(b" --jobserver-auth=-2,-2"), None);
    }

    #[test]
    fn a_new_pool_keeps_the_other_flags() {
        assert_eq!(with_pool(b"", "-j2"), " -j2");
        assert_eq!(with_pool(b"k -j9 --jobserver-auth=3,4 -- A=-j1", "-j2"), "k -j2 -- A=-j1");
    }
}
