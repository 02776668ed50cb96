//! Sleeping until any of several things happens.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::Duration;

use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec};

/// Returns when a descriptor is readable, the time is up or a signal was handled. The caller looks to see which.
pub fn until_readable(descriptors: &[BorrowedFd], timeout: Option<Duration>) {
    let mut polled = Vec::from_iter(descriptors.iter().map(|descriptor| PollFd::new(descriptor, PollFlags::IN)));
    _ = rustix::event::poll(&mut polled, timeout.and_then(|timeout| Timespec::try_from(timeout).ok()).as_ref());
}

/// Whether a read would return at once, if only to say that the end has come.
pub fn is_readable(descriptor: BorrowedFd) -> bool {
    rustix::event::poll(&mut [PollFd::new(&descriptor, PollFlags::IN)], Some(&Timespec::default())) == Ok(1)
}

/// A descriptor that another thread can make readable.
pub struct Bell(OwnedFd);

impl Bell {
    pub fn new() -> io::Result<Bell> {
        Ok(Bell(rustix::event::eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?))
    }

    pub fn ring(&self) {
        // Fails only if it is ringing already.
        _ = rustix::io::write(&self.0, &1u64.to_ne_bytes());
    }

    pub fn silence(&self) {
        // Fails only if it is silent already.
        _ = rustix::io::read(&self.0, &mut [0; 8]);
    }
}

impl AsFd for Bell {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
