//! Having the kernel refuse a process's system calls, or hold each until another process has seen it.

#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use libc::*;

/// `AUDIT_ARCH_X86_64` or `AUDIT_ARCH_AARCH64`. On any other processor every call counts as foreign.
const NATIVE: u32 = if cfg!(target_arch = "x86_64") { 0xc000_003e } else { 0xc000_00b7 };

/// Calls that touch only the caller's memory, signals and open descriptors.
#[rustfmt::skip]
const PRIVATE_CALLS: &[c_long] = &[
    SYS_read, SYS_write, SYS_close, SYS_lseek, SYS_fstat, SYS_mmap, SYS_munmap, SYS_mprotect, SYS_mremap, SYS_brk,
    SYS_madvise, SYS_pread64, SYS_pwrite64, SYS_readv, SYS_writev, SYS_fcntl, SYS_dup, SYS_dup3, SYS_pipe2, SYS_ppoll,
    SYS_pselect6, SYS_close_range, SYS_futex, SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack,
    SYS_rt_sigsuspend, SYS_restart_syscall, SYS_exit, SYS_exit_group, SYS_getcwd, SYS_getpid, SYS_getppid, SYS_gettid,
    SYS_getpgid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid, SYS_getgroups, SYS_umask, SYS_uname, SYS_sysinfo,
    SYS_getrandom, SYS_getrusage, SYS_times, SYS_clock_gettime, SYS_gettimeofday, SYS_clock_nanosleep, SYS_nanosleep,
    SYS_sched_getaffinity, SYS_sched_yield, SYS_set_tid_address, SYS_set_robust_list, SYS_rseq, SYS_getcpu, SYS_fstatfs,
    SYS_sendmsg, SYS_sendto, SYS_recvfrom,
];
#[cfg(target_arch = "x86_64")]
const OLDER_PRIVATE_CALLS: &[c_long] =
    &[SYS_arch_prctl, SYS_dup2, SYS_pipe, SYS_poll, SYS_select, SYS_getpgrp, SYS_getrlimit, SYS_time, SYS_alarm];
#[cfg(not(target_arch = "x86_64"))]
const OLDER_PRIVATE_CALLS: &[c_long] = &[];

#[derive(Clone, Copy)]
pub enum Action {
    Allow,
    /// Holds the call for the [`Listener`].
    Report,
    /// Returns this error without making the call. 0 makes it seem to succeed.
    Return(i32),
}

/// A list of rules, of which the first that fits a call decides.
pub struct Filter {
    instructions: Vec<u8>,
    otherwise: Action,
}

impl Filter {
    /// Starts with rules that allow what is private to a process.
    pub fn new(otherwise: Action) -> Filter {
        let mut filter = Filter { instructions: Vec::new(), otherwise };
        filter.load(4);
        filter.push(BPF_JMP | BPF_JEQ, [1, 0], NATIVE);
        filter.decide(otherwise);
        filter.load(0);
        filter.rule(PRIVATE_CALLS, Action::Allow).rule(OLDER_PRIVATE_CALLS, Action::Allow)
    }

    fn push(&mut self, code: u32, jumps: [u8; 2], operand: u32) {
        self.instructions.extend((code as u16).to_ne_bytes().into_iter().chain(jumps).chain(operand.to_ne_bytes()));
    }

    /// Loads a word of `struct seccomp_data`.
    fn load(&mut self, offset: u32) {
        self.push(BPF_LD | BPF_W | BPF_ABS, [0, 0], offset);
    }

    fn decide(&mut self, action: Action) {
        let verdict = match action {
            Action::Allow => SECCOMP_RET_ALLOW,
            Action::Report => SECCOMP_RET_USER_NOTIF,
            Action::Return(error) => SECCOMP_RET_ERRNO | error as u32,
        };
        self.push(BPF_RET, [0, 0], verdict);
    }

    pub fn rule(mut self, calls: &[c_long], action: Action) -> Filter {
        for (later, &call) in (0..calls.len() as u8).rev().zip(calls) {
            self.push(BPF_JMP | BPF_JEQ, [later, u8::from(later == 0)], call as u32);
        }
        if !calls.is_empty() {
            self.decide(action);
        }
        self
    }

    /// Allows a call if each of these arguments, by index, has this value under this mask.
    pub fn allow_if(mut self, call: c_long, conditions: &[(u32, i32, i32)]) -> Filter {
        let length = |conditions: usize| 3 * conditions as u8 + 1;
        self.push(BPF_JMP | BPF_JEQ, [0, length(conditions.len()) + 1], call as u32);
        for (later, &(index, mask, value)) in (0..conditions.len()).rev().zip(conditions) {
            self.load(16 + 8 * index);
            self.push(BPF_ALU | BPF_AND, [0, 0], mask as u32);
            self.push(BPF_JMP | BPF_JEQ, [0, length(later)], value as u32);
        }
        self.decide(Action::Allow);
        self.load(0);
        self
    }

    pub fn finish(mut self) -> Program {
        self.decide(self.otherwise);
        Program(self.instructions)
    }
}

pub struct Program(Vec<u8>);

impl Program {
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    fn apply(&self, flags: c_ulong) -> io::Result<c_int> {
        let program = sock_fprog { len: (self.0.len() / 8) as u16, filter: self.0.as_ptr() as *mut _ };
        // SAFETY: the kernel only reads `program` and the instructions that it points to.
        checked(unsafe {
            prctl(PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize);
            syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program) as c_int
        })
    }

    /// Binds the calling thread, and all that it starts, for good.
    pub fn install(&self) -> io::Result<()> {
        self.apply(0).map(drop)
    }

    /// The same for a program that reports calls. Another thread must answer them.
    pub fn install_reporting(&self) -> io::Result<OwnedFd> {
        // SAFETY: with this flag the call returns a new descriptor.
        self.apply(SECCOMP_FILTER_FLAG_NEW_LISTENER).map(|listener| unsafe { OwnedFd::from_raw_fd(listener) })
    }
}

fn checked(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Readable when a call is waiting, and hung up when no process is left. Once it is dropped, reported calls fail.
pub struct Listener(OwnedFd);

/// A system call that is waiting to be made.
pub struct Call {
    id: u64,
    pub thread: u32,
    /// `None` for a call of another architecture.
    pub number: Option<c_long>,
    pub arguments: [u64; 6],
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Listener {
    pub fn new(descriptor: OwnedFd) -> Listener {
        // SAFETY: `SECCOMP_IOCTL_NOTIF_SET_FLAGS` takes a number. This one, which Linux 6.6 added, hands the core
        // straight from caller to listener and back.
        unsafe { ioctl(descriptor.as_raw_fd(), 0x4008_2104, 1usize) };
        Listener(descriptor)
    }

    /// `None` if the caller was interrupted meanwhile.
    pub fn receive(&self) -> io::Result<Option<Call>> {
        // SAFETY: all zeros is a valid `seccomp_notif`, and `SECCOMP_IOCTL_NOTIF_RECV` fills one.
        let (result, notice) = unsafe {
            let mut notice: seccomp_notif = std::mem::zeroed();
            (checked(ioctl(self.0.as_raw_fd(), 0xc050_2100_u32 as _, &mut notice)), notice)
        };
        let number = (notice.data.arch == NATIVE).then_some(notice.data.nr.into());
        let call = Call { id: notice.id, thread: notice.pid, number, arguments: notice.data.args };
        Ok(unless_interrupted(result)?.then_some(call))
    }

    pub fn resume(&self, call: &Call) -> io::Result<()> {
        let reply = seccomp_notif_resp { id: call.id, val: 0, error: 0, flags: SECCOMP_USER_NOTIF_FLAG_CONTINUE as _ };
        // SAFETY: `SECCOMP_IOCTL_NOTIF_SEND` reads a `seccomp_notif_resp`.
        unless_interrupted(checked(unsafe { ioctl(self.0.as_raw_fd(), 0xc018_2101_u32 as _, &reply) })).map(drop)
    }
}

fn unless_interrupted(result: io::Result<c_int>) -> io::Result<bool> {
    match result {
        Err(error) if matches!(error.raw_os_error(), Some(ENOENT | EINTR)) => Ok(false),
        result => result.map(|_| true),
    }
}

impl Call {
    /// The path that an argument points to.
    pub fn text(&self, index: usize) -> io::Result<Vec<u8>> {
        let mut buffer = [0u8; PATH_MAX as usize];
        // Nearly every path fits the first, cheaper read.
        for size in [256, buffer.len()] {
            let local = iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: size };
            let remote = iovec { iov_base: self.arguments[index] as *mut _, iov_len: size };
            // SAFETY: `local` lies within `buffer`; the kernel checks `remote`.
            let length = checked(unsafe { process_vm_readv(self.thread as _, &local, 1, &remote, 1, 0) } as c_int)?;
            if let Some(end) = buffer[..length as usize].iter().position(|&byte| byte == 0) {
                return Ok(buffer[..end].to_vec());
            }
        }
        Err(io::ErrorKind::InvalidFilename.into())
    }
}
