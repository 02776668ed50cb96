//! A copy of this process that can read files and write to given sockets, and can change nothing else.

#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};

use libc::*;
use rustix::process::{Pid, Resource, Rlimit, Signal, WaitOptions};

use crate::seccomp::{Action, Filter};

/// A copy that has lost its way must not spin for as long as the original lives.
const MOST_CPU_SECONDS: u64 = 20;

const READING_CALLS: &[c_long] =
    &[SYS_newfstatat, SYS_statx, SYS_getdents64, SYS_readlinkat, SYS_faccessat, SYS_faccessat2];
#[cfg(target_arch = "x86_64")]
const OLDER_CALLS: [&[c_long]; 2] = [&[SYS_stat, SYS_lstat, SYS_readlink, SYS_access], &[SYS_mkdir]];
#[cfg(not(target_arch = "x86_64"))]
const OLDER_CALLS: [&[c_long]; 2] = [&[], &[]];

/// The copy as the original sees it. Dropping this ends the copy.
pub struct Confined(Pid);

impl Drop for Confined {
    fn drop(&mut self) {
        _ = rustix::process::kill_process(self.0, Signal::KILL);
        _ = rustix::io::retry_on_intr(|| rustix::process::waitpid(Some(self.0), WaitOptions::empty()));
    }
}

/// Returns twice: `None` in the copy. There, making a directory seems to succeed, and any other change is refused.
///
/// The copy has only the calling thread, so it may crash or hang on what another thread held. Never wait for it.
pub fn fork(sockets: [BorrowedFd; 2]) -> io::Result<Option<Confined>> {
    let original = rustix::process::getpid();
    // SAFETY: nothing in the original changes. The copy is cut off before it runs any other code.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 if confine(original, sockets).is_ok() => Ok(None),
        0 => exit(),
        copy => Ok(Pid::from_raw(copy).map(Confined)),
    }
}

/// Ends the copy without running anything that the original registered.
pub fn exit() -> ! {
    // SAFETY: ending the process is always sound.
    unsafe { _exit(0) }
}

fn confine(original: Pid, sockets: [BorrowedFd; 2]) -> io::Result<()> {
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
    if rustix::process::getppid() != Some(original) {
        return Err(io::ErrorKind::NotFound.into());
    }
    rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)?;
    _ = rustix::process::setrlimit(
        Resource::Cpu,
        Rlimit { current: Some(MOST_CPU_SECONDS), maximum: Some(MOST_CPU_SECONDS) },
    );
    // Every other descriptor stays open for its owner, but leads nowhere.
    let null = std::fs::File::options().read(true).write(true).open("/dev/null")?;
    for entry in std::fs::read_dir("/proc/thread-self/fd")?.collect::<io::Result<Vec<_>>>()? {
        let descriptor: i32 = entry.file_name().to_string_lossy().parse().map_err(io::Error::other)?;
        let is_kept = sockets.iter().any(|kept| kept.as_raw_fd() == descriptor);
        // SAFETY: each descriptor remains valid.
        if !is_kept && unsafe { dup2(null.as_raw_fd(), descriptor) } < 0 {
            return Err(io::Error::last_os_error());
        }
    }
    Filter::new(Action::Return(EPERM))
        .rule(READING_CALLS, Action::Allow)
        .rule(OLDER_CALLS[0], Action::Allow)
        .allow_if(SYS_openat, &[(2, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY)])
        .rule(&[SYS_mkdirat], Action::Return(0))
        .rule(OLDER_CALLS[1], Action::Return(0))
        .finish()
        .install()
}
