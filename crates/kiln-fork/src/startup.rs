//! Watching a server until it reaches `main`, to learn whether every start of the program would get there alike.
//!
//! It would if it only arranges its own memory and reads files that have not changed since. The first call of any
//! other kind is never made: the server is killed there, so a refused program has had no effect.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use libc::*;

use crate::protocol::CONTROL;
use crate::tracee::{Call, Tracee};

/// The files that a start-up read or looked for, as they were then.
#[derive(Default)]
pub struct Inputs(Vec<(PathBuf, Option<Stamp>)>);

/// Device, inode, size and change time, which unlike the modification time cannot be set back.
type Stamp = (u64, u64, u64, i64, i64);

fn stamp(path: &Path) -> Option<Stamp> {
    path.metadata().ok().map(|file| (file.dev(), file.ino(), file.size(), file.ctime(), file.ctime_nsec()))
}

impl Inputs {
    pub(crate) fn add(&mut self, path: &Path) {
        if !self.paths().any(|known| known == path) {
            self.0.push((path.to_owned(), stamp(path)));
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(|(path, _)| &**path)
    }

    pub(crate) fn are_unchanged(&self) -> bool {
        self.0.iter().all(|(path, then)| stamp(path) == *then)
    }
}

pub(crate) struct Startup<'a> {
    pub inputs: Inputs,
    /// Where the shim is loaded from.
    pub shim: &'a Path,
    /// Whether the server's standard error looks like that of every command that it will serve.
    pub has_like_stderr: bool,
}

impl Startup<'_> {
    /// Runs the server up to `main`. The error says why it cannot be served.
    pub(crate) fn watch(mut self, tracee: &Tracee) -> io::Result<Inputs> {
        let mut open = Vec::new();
        loop {
            let call = tracee.next_call()?;
            let descriptor = call.arguments[0] as i32;
            if (call.number, descriptor) == (SYS_write, CONTROL) && open.is_empty() {
                return Ok(self.inputs);
            }
            if !self.allows(tracee, &call, &open)? {
                return Err(io::Error::other(format!("it makes system call {} before main", call.number)));
            }
            match (call.number, tracee.finish_call()?) {
                (libc::SYS_openat, opened @ 0..) => open.push(opened as i32),
                (libc::SYS_close, _) => open.retain(|&other| other != descriptor),
                _ => {}
            }
        }
    }

    #[allow(non_upper_case_globals)]
    fn allows(&mut self, tracee: &Tracee, call: &Call, open: &[i32]) -> io::Result<bool> {
        let [first, second, third, fourth, fifth, _] = call.arguments;
        let is_own = open.contains(&(first as i32));
        let may_inspect = is_own || (first as i32 == STDERR_FILENO && self.has_like_stderr);
        Ok(match call.number {
            SYS_brk | SYS_mprotect | SYS_munmap | SYS_mremap => true,
            SYS_mmap if fourth as i32 & MAP_SHARED != 0 && third as i32 & PROT_WRITE != 0 => false,
            SYS_mmap => fourth as i32 & MAP_ANONYMOUS != 0 || open.contains(&(fifth as i32)),
            SYS_set_tid_address | SYS_set_robust_list | SYS_rseq => true,
            SYS_rt_sigaction | SYS_rt_sigprocmask | SYS_sigaltstack => true,
            SYS_getuid | SYS_geteuid | SYS_getgid | SYS_getegid | SYS_uname | SYS_sched_getaffinity => true,
            SYS_sysinfo => true,
            SYS_prlimit64 => third == 0,
            SYS_futex => second as i32 == FUTEX_WAKE | FUTEX_PRIVATE_FLAG,
            // The key with which glibc's allocator catches double frees.
            SYS_getrandom => (second, third as u32) == (8, GRND_NONBLOCK),
            SYS_read | SYS_pread64 | SYS_close => is_own,
            SYS_lseek => is_own || (may_inspect && (second, third as i32) == (0, SEEK_CUR)),
            SYS_fstat => may_inspect,
            SYS_newfstatat if first as i32 != AT_FDCWD => may_inspect && tracee.path_at(second)? == Path::new(""),
            SYS_openat if third as i32 & (O_ACCMODE | O_CREAT | O_TRUNC) != O_RDONLY => false,
            SYS_openat | SYS_newfstatat | SYS_faccessat => self.may_read(&tracee.path_at(second)?),
            SYS_readlinkat => tracee.path_at(second)? == Path::new("/proc/self/exe"),
            #[cfg(target_arch = "x86_64")]
            SYS_readlink => tracee.path_at(first)? == Path::new("/proc/self/exe"),
            #[cfg(target_arch = "x86_64")]
            SYS_access => self.may_read(&tracee.path_at(first)?),
            #[cfg(target_arch = "x86_64")]
            SYS_arch_prctl => true,
            _ => false,
        })
    }

    fn may_read(&mut self, path: &Path) -> bool {
        let is_special = ["/dev", "/proc", "/sys"].iter().any(|root| path.starts_with(root))
            || path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir());
        if path.is_relative() || is_special {
            return path == self.shim;
        }
        self.inputs.add(path);
        true
    }
}
