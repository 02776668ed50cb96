//! Stepping a child from one system call to the next.

#![allow(unsafe_code)]

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use rustix::process::{Pid, WaitId, WaitIdOptions};

use crate::Child;

/// A stopped child, which is killed unless it is released. Only the thread that made it may use it.
pub(crate) struct Tracee {
    pid: Pid,
    child: Option<Child>,
}

/// A system call that is about to be made.
pub(crate) struct Call {
    pub number: libc::c_long,
    pub arguments: [u64; 6],
}

const PTRACE_GET_SYSCALL_INFO: u32 = 0x420e;

fn ptrace(request: u32, pid: i32, address: usize, data: usize) -> io::Result<()> {
    // SAFETY: the only request here that touches this process's memory is given a buffer and its size.
    match unsafe { libc::syscall(libc::SYS_ptrace, request as usize, pid as usize, address, data) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

impl Tracee {
    /// Starts `command`, stopped before its first instruction.
    pub(crate) fn start(mut command: Command) -> io::Result<Tracee> {
        // SAFETY: the closure makes one system call and allocates nothing.
        unsafe { command.pre_exec(|| ptrace(libc::PTRACE_TRACEME as _, 0, 0, 0)) };
        let pid = Pid::from_child(&command.spawn()?);
        let tracee = Tracee { pid, child: Some(Child { pid, was_forked: false }) };
        tracee.await_signal(libc::SIGTRAP)?;
        let options = libc::PTRACE_O_TRACESYSGOOD | libc::PTRACE_O_EXITKILL;
        tracee.request(libc::PTRACE_SETOPTIONS as _, 0, options as usize)?;
        Ok(tracee)
    }

    fn request(&self, request: u32, address: usize, data: usize) -> io::Result<()> {
        ptrace(request, self.pid.as_raw_nonzero().get(), address, data)
    }

    fn await_signal(&self, signal: i32) -> io::Result<()> {
        // Leaves a dead child unreaped, so that its id is still ours to kill.
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let status = rustix::io::retry_on_intr(|| rustix::process::waitid(WaitId::Pid(self.pid), options))?;
        match status.and_then(|status| status.trapping_signal()) {
            Some(received) if received == signal => Ok(()),
            _ => Err(io::Error::other("it reads its arguments or ends before main")),
        }
    }

    /// Runs to the next entry to or exit from a system call, and returns the words of `struct ptrace_syscall_info`.
    fn step(&self) -> io::Result<[u64; 11]> {
        self.request(libc::PTRACE_SYSCALL as _, 0, 0)?;
        self.await_signal(libc::SIGTRAP | 0x80)?;
        let mut info = [0; 11];
        self.request(PTRACE_GET_SYSCALL_INFO, size_of_val(&info), info.as_mut_ptr() as usize)?;
        Ok(info)
    }

    pub(crate) fn next_call(&self) -> io::Result<Call> {
        let [_, _, _, number, arguments @ .., _] = self.step()?;
        Ok(Call { number: number as _, arguments })
    }

    /// Lets the pending call happen, and returns its result.
    pub(crate) fn finish_call(&self) -> io::Result<i64> {
        Ok(self.step()?[3] as i64)
    }

    pub(crate) fn path_at(&self, address: u64) -> io::Result<PathBuf> {
        let mut bytes = vec![0; libc::PATH_MAX as usize];
        File::open(format!("/proc/{}/mem", self.pid.as_raw_nonzero()))?.read_at(&mut bytes, address)?;
        bytes.truncate(bytes.iter().take_while(|&&byte| byte != 0).count());
        Ok(OsString::from_vec(bytes).into())
    }

    pub(crate) fn release(mut self) -> io::Result<Child> {
        self.request(libc::PTRACE_DETACH as _, 0, 0)?;
        Ok(self.child.take().expect("only this takes the child"))
    }
}

impl Drop for Tracee {
    fn drop(&mut self) {
        self.child.take().into_iter().for_each(Child::kill);
    }
}
