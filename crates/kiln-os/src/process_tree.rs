//! Waiting for a child while its id stays reserved, and ending a process with everything that it started.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, WaitOptions};

fn pid(id: u32) -> io::Result<Pid> {
    Pid::from_raw(id as i32).ok_or_else(|| io::ErrorKind::InvalidInput.into())
}

/// Waits for a child to end. Until [`release`], no other process can get its id, so it is safe to signal.
pub fn wait(child: u32) -> io::Result<ExitStatus> {
    let child = pid(child)?;
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    let status = retry_on_intr(|| rustix::process::waitid(WaitId::Pid(child), options))?;
    let status = status.ok_or(io::ErrorKind::WouldBlock)?;
    Ok(ExitStatus::from_raw(status.terminating_signal().unwrap_or(status.exit_status().unwrap_or(0) << 8)))
}

/// Gives up the id of a child that has ended.
pub fn release(child: u32) {
    // Fails only for a process that is not, or is no longer, a child.
    _ = pid(child).map(|child| retry_on_intr(|| rustix::process::waitpid(Some(child), WaitOptions::empty())));
}

/// Kills these processes, their descendants, and the process groups that any of them lead.
pub fn kill(roots: &[u32]) {
    let mut doomed: Vec<Pid> = roots.iter().filter_map(|&root| pid(root).ok()).collect();
    let mut next = 0;
    // Signals fail only for a process that is already gone.
    while let Some(&process) = doomed.get(next) {
        // Once stopped, it can neither start another child nor hand its children to init.
        _ = rustix::process::kill_process(process, Signal::STOP);
        doomed.extend(children(process));
        next += 1;
    }
    for process in doomed {
        _ = rustix::process::kill_process_group(process, Signal::KILL);
        _ = rustix::process::kill_process(process, Signal::KILL);
    }
}

fn children(parent: Pid) -> Vec<Pid> {
    let threads = std::fs::read_dir(format!("/proc/{}/task", parent.as_raw_nonzero())).into_iter().flatten().flatten();
    let lists: String =
        threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok()).collect();
    lists.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?)).collect()
}
