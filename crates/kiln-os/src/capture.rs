//! Collecting what other programs write.

use std::fs::File;
use std::io::{self, PipeReader, Read};

use rustix::event::{PollFd, PollFlags, Timespec};

/// An empty file that has no name and never reaches the disk.
pub fn memory_file() -> io::Result<File> {
    Ok(rustix::fs::memfd_create("output", rustix::fs::MemfdFlags::CLOEXEC)?.into())
}

/// Reads pipes until all their writers are gone, or until `gives_up`, which is asked a few times a second.
/// Of each pipe, only the first `most` bytes are kept.
pub fn drain<const N: usize>(
    mut pipes: [Option<PipeReader>; N],
    most: usize,
    gives_up: impl Fn() -> bool,
) -> io::Result<[Vec<u8>; N]> {
    const PATIENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };
    let mut outputs = [const { Vec::new() }; N];
    let mut buffer = [0; 16 * 1024];
    while pipes.iter().any(Option::is_some) {
        // What was written before the end is still wanted, so the question comes first and one more read follows.
        let is_last_round = gives_up();
        let mut polled: Vec<_> = pipes.iter().flatten().map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
        rustix::io::retry_on_intr(|| rustix::event::poll(&mut polled, Some(&PATIENCE)))?;
        let ready: Vec<bool> = polled.iter().map(|polled| !polled.revents().is_empty()).collect();
        let open = pipes.iter_mut().zip(&mut outputs).filter(|(pipe, _)| pipe.is_some());
        for ((pipe, output), _) in open.zip(ready).filter(|(_, is_ready)| *is_ready) {
            match pipe.as_mut().map_or(Ok(0), |pipe| pipe.read(&mut buffer))? {
                0 => *pipe = None,
                length => output.extend_from_slice(&buffer[..length.min(most - output.len())]),
            }
        }
        if is_last_round {
            break;
        }
    }
    Ok(outputs)
}
