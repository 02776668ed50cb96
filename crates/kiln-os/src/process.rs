//! Waiting for child processes, signalling them, and making sure that they do not outlive this one.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::OnceLock;

pub use rustix::process::Signal;
use rustix::process::{Pid, PidfdFlags};

/// How a child ended.
#[derive(Clone, Copy, Debug, Default)]
pub struct Exit {
    pub status: ExitStatus,
    /// The largest resident size of the child or of any one descendant, in bytes; 0 if no larger than this process's.
    pub peak_memory: u64,
}

/// Waits for one child, which nothing else may wait for.
#[expect(unsafe_code)]
pub fn wait(id: u32) -> io::Result<Exit> {
    // SAFETY: `rusage` is plain integers.
    let (mut status, mut child, mut own) = (0, unsafe { std::mem::zeroed() }, unsafe { std::mem::zeroed() });
    // SAFETY: both pointers lead to live values of the right types.
    while unsafe { libc::wait4(id as libc::pid_t, &mut status, 0, &mut child) } < 0 {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    // SAFETY: as above.
    unsafe { libc::getrusage(libc::RUSAGE_SELF, &mut own) };
    // A child's count starts from its parent's peak, so a figure up to that says nothing of the child.
    let kilobytes = if child.ru_maxrss > own.ru_maxrss { child.ru_maxrss as u64 } else { 0 };
    Ok(Exit { status: ExitStatus::from_raw(status), peak_memory: kilobytes * 1024 })
}

/// A descriptor that becomes readable when the child ends, for [`until_readable`](crate::wait::until_readable).
pub fn watch(id: u32) -> io::Result<OwnedFd> {
    Ok(rustix::process::pidfd_open(pid(id).ok_or(io::ErrorKind::InvalidInput)?, PidfdFlags::empty())?)
}

/// The status as a shell reports it: 128 plus the number of a fatal signal.
pub fn exit_code(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}

/// The signal that ended a process, if one did.
pub fn fatal_signal(status: ExitStatus) -> Option<Signal> {
    Signal::from_named_raw(status.signal()?)
}

/// Signals one process, if it is still there.
pub fn signal(id: u32, signal: Signal) {
    _ = pid(id).map(|pid| rustix::process::kill_process(pid, signal));
}

/// Signals the process group that `leader` leads, if there is one.
pub fn signal_group(leader: u32, signal: Signal) {
    _ = pid(leader).map(|pid| rustix::process::kill_process_group(pid, signal));
}

fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(i32::try_from(id).ok()?)
}

/// Whether this process descends from that one.
pub fn is_ancestor(id: u32) -> bool {
    let parent = |child: &u32| {
        let status = std::fs::read(format!("/proc/{child}/status")).ok()?;
        String::from_utf8_lossy(&status).lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())
    };
    std::iter::successors(Some(std::os::unix::process::parent_id()), parent).any(|ancestor| ancestor == id)
}

/// A process group whose members are killed if this process dies, even by `SIGKILL`, without dropping it.
pub struct Group(Child);

impl Group {
    /// `held` stays open, and so stays locked, until the members are dead.
    pub fn new(held: Option<&File>) -> io::Result<Group> {
        // Nothing is ever written, so its readers wake only when this process is gone.
        static LIFELINE: OnceLock<(PipeReader, PipeWriter)> = OnceLock::new();
        let pipe = io::pipe()?;
        let (lifeline, held) = (LIFELINE.get_or_init(|| pipe).0.try_clone()?, held.map(File::try_clone).transpose()?);
        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", "trap '' INT TERM HUP; read kiln_has_died; kill -KILL 0"]).env_clear().process_group(0);
        leader.stdin(lifeline).stdout(held.map_or_else(Stdio::null, Stdio::from)).stderr(Stdio::null());
        leader.spawn().map(Group)
    }

    /// For `process_group` and [`signal_group`].
    pub fn id(&self) -> u32 {
        self.0.id()
    }
}

impl Drop for Group {
    /// Ends only the leader, so that a server that a member started, such as a compiler cache's, lives on.
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
