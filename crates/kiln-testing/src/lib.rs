//! What every test runner shares: which test may start when, time limits, interruption and the progress bar.
//!
//! Knows nothing of what a test is, or of any runner's files and reports.

mod progress;
mod schedule;
mod supervisor;
pub mod xml;

pub use progress::Progress;
pub use schedule::{Needs, Schedule};
pub use supervisor::{Ending, Halt, Supervisor, Watch};

/// How many tests run at once unless the user says otherwise.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
