//! What each system call means for a check. One that is not listed here makes the check opaque.

use std::io;
use std::sync::LazyLock;

use kiln_os::seccomp::{Action, Call, Filter, Program};
use libc::*;

use super::{Trace, opaque};
use crate::fact::Interest;

/// These start and await processes, or act on files whose opening was seen.
#[rustfmt::skip]
const UNREPORTED: &[c_long] = &[
    SYS_clone, SYS_clone3, SYS_wait4, SYS_waitid, SYS_setpgid, SYS_prlimit64, SYS_prctl, SYS_ioctl, SYS_ftruncate,
    SYS_fallocate, SYS_fchmod, SYS_fchown, SYS_fsync, SYS_fdatasync, SYS_msync, SYS_copy_file_range, SYS_fchdir,
    SYS_mbind, SYS_get_mempolicy, SYS_fgetxattr, SYS_flistxattr, SYS_membarrier, SYS_memfd_create,
    #[cfg(target_arch = "x86_64")] SYS_vfork,
    #[cfg(target_arch = "x86_64")] SYS_fork,
    #[cfg(target_arch = "x86_64")] SYS_fadvise64,
    #[cfg(target_arch = "x86_64")] SYS_sendfile,
];

pub(super) static FILTER: LazyLock<Program> = LazyLock::new(|| {
    // The C library writes `fstat` this way.
    let of_descriptor = |flags| [(0, i32::MIN, 0), (flags, AT_EMPTY_PATH, AT_EMPTY_PATH)];
    Filter::new(Action::Report)
        .rule(UNREPORTED, Action::Allow)
        .allow_if(SYS_newfstatat, &of_descriptor(3))
        .allow_if(SYS_statx, &of_descriptor(2))
        .finish()
});

/// Records what a call depends on. Fails if the call must not be made.
#[allow(non_upper_case_globals)]
pub(super) fn judge(call: &Call, trace: &mut Trace) -> io::Result<()> {
    let flags = |index: usize| call.arguments[index] as i32;
    let place = |descriptor: i32| {
        let link = if descriptor == AT_FDCWD { "cwd".into() } else { format!("fd/{descriptor}") };
        Ok::<_, io::Error>(
            std::fs::read_link(format!("/proc/{}/{link}", call.thread))?.into_os_string().into_encoded_bytes(),
        )
    };
    let resolve = |descriptor: i32, index: usize| {
        let path = if call.arguments[index] == 0 { Vec::new() } else { call.text(index)? };
        Ok::<_, io::Error>(match path.first() {
            Some(b'/') => path,
            Some(_) => [place(descriptor)?, path].join(&b'/'),
            None => place(descriptor)?,
        })
    };
    // A path in one argument, and a path after the descriptor of its directory.
    let (path, path_at) = (|index| resolve(AT_FDCWD, index), |index| resolve(flags(index), index + 1));
    let Some(number) = call.number else { return opaque("it runs a program of another architecture") };
    match number {
        SYS_openat => open(&path_at(0)?, flags(2), trace),
        SYS_newfstatat if flags(3) & AT_SYMLINK_NOFOLLOW != 0 => trace.resolves(&path_at(0)?),
        SYS_newfstatat | SYS_statx | SYS_faccessat | SYS_faccessat2 => trace.reads(&path_at(0)?, Interest::Entry),
        SYS_readlinkat => trace.resolves(&path_at(0)?),
        SYS_statfs | SYS_getxattr | SYS_lgetxattr | SYS_listxattr => trace.reads(&path(0)?, Interest::Entry),
        SYS_chdir => trace.reads(&path(0)?, Interest::Location),
        SYS_getdents64 => trace.reads(&place(flags(0))?, Interest::Listing),
        SYS_execve => trace.runs(&path(0)?),
        SYS_mkdirat => trace.creates(&path_at(0)?),
        SYS_unlinkat | SYS_fchmodat | SYS_fchownat | SYS_utimensat => trace.writes(&path_at(0)?),
        SYS_renameat2 => trace.writes(&path_at(0)?).and(trace.writes(&path_at(2)?)),
        SYS_truncate => trace.writes(&path(0)?),
        #[cfg(target_arch = "x86_64")]
        SYS_open => open(&path(0)?, flags(1), trace),
        #[cfg(target_arch = "x86_64")]
        SYS_stat | SYS_access => trace.reads(&path(0)?, Interest::Entry),
        #[cfg(target_arch = "x86_64")]
        SYS_lstat | SYS_readlink => trace.resolves(&path(0)?),
        #[cfg(target_arch = "x86_64")]
        SYS_mkdir => trace.creates(&path(0)?),
        #[cfg(target_arch = "x86_64")]
        SYS_unlink | SYS_rmdir | SYS_chmod | SYS_chown | SYS_creat => trace.writes(&path(0)?),
        #[cfg(target_arch = "x86_64")]
        SYS_rename => trace.writes(&path(0)?).and(trace.writes(&path(1)?)),
        #[cfg(target_arch = "x86_64")]
        SYS_renameat => trace.writes(&path_at(0)?).and(trace.writes(&path_at(2)?)),
        SYS_socket => opaque("it opens a socket"),
        _ => opaque(format!("it makes system call {number}")),
    }
}

fn open(path: &[u8], flags: i32, trace: &mut Trace) -> io::Result<()> {
    match flags {
        _ if flags & (O_CREAT | O_EXCL) == O_CREAT | O_EXCL => trace.creates(path),
        _ if flags & (O_ACCMODE | O_CREAT | O_TRUNC) != O_RDONLY => trace.writes(path),
        _ => trace.reads(path, Interest::Entry),
    }
}
