//! Turning Ctrl-C, and the other polite requests to stop, into something that a program can wait for.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Duration;

pub use rustix::process::Signal;

/// The signals with which people and supervisors ask a program to stop.
pub const STOP_SIGNALS: [Signal; 3] = [Signal::INT, Signal::TERM, Signal::HUP];

static CAUGHT: AtomicI32 = AtomicI32::new(0);
/// Never closed, so that a handler still running on another thread cannot write to a reused descriptor.
static PIPE: OnceLock<(PipeReader, PipeWriter)> = OnceLock::new();

/// While this lives, [`STOP_SIGNALS`] are noted instead of ending the process. Its descriptor then becomes readable.
pub struct Interrupts {
    reader: &'static PipeReader,
    previous: Vec<(Signal, libc::sighandler_t)>,
}

impl Interrupts {
    /// Signals that the process was started ignoring, as under `nohup`, stay ignored.
    pub fn catch() -> io::Result<Interrupts> {
        let pipe = io::pipe()?;
        let (reader, _) = PIPE.get_or_init(|| pipe);
        let previous = STOP_SIGNALS.map(|signal| {
            let previous = handle(signal, note as *const () as libc::sighandler_t);
            if previous == libc::SIG_IGN {
                handle(signal, previous);
            }
            (signal, previous)
        });
        Ok(Interrupts { reader, previous: previous.into() })
    }

    /// The first signal that arrived.
    pub fn caught(&self) -> Option<Signal> {
        Signal::from_named_raw(CAUGHT.load(Ordering::SeqCst))
    }

    /// Waits at most `timeout` for a signal.
    pub fn wait(&self, timeout: Option<Duration>) -> Option<Signal> {
        crate::wait::until_readable(&[self.as_fd()], timeout);
        self.caught()
    }
}

impl AsFd for Interrupts {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.reader.as_fd()
    }
}

impl Drop for Interrupts {
    fn drop(&mut self) {
        for &(signal, previous) in &self.previous {
            handle(signal, previous);
        }
    }
}

#[expect(unsafe_code)]
fn handle(signal: Signal, handler: libc::sighandler_t) -> libc::sighandler_t {
    // SAFETY: the handler is `note`, which is async-signal-safe, or one that was installed before.
    unsafe { libc::signal(signal.as_raw(), handler) }
}

#[expect(unsafe_code)]
extern "C" fn note(signal: libc::c_int) {
    if let (Ok(_), Some((_, writer))) =
        (CAUGHT.compare_exchange(0, signal, Ordering::SeqCst, Ordering::SeqCst), PIPE.get())
    {
        // SAFETY: the descriptor is never closed. This is the only write to the pipe, so it neither blocks nor fails.
        unsafe { libc::write(writer.as_raw_fd(), b"!".as_ptr().cast(), 1) };
    }
}
