//! Resource limits and the file mode mask, for a program that is about to start.

use std::os::unix::process::CommandExt;
use std::process::Command;

pub use rustix::process::Resource;
use rustix::process::Rlimit;

#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct Limits {
    pub umask: Option<u32>,
    /// Each is both the soft and the hard limit. `None` is no limit.
    resources: Vec<(Resource, Option<u64>)>,
}

impl Limits {
    pub fn set(&mut self, resource: Resource, limit: Option<u64>) {
        self.resources.retain(|(other, _)| *other != resource);
        self.resources.push((resource, limit));
    }

    pub fn is_empty(&self) -> bool {
        self.umask.is_none() && self.resources.is_empty()
    }

    #[allow(unsafe_code)]
    pub fn apply(&self, command: &mut Command) {
        if self.is_empty() {
            return;
        }
        let Limits { umask, resources } = self.clone();
        let apply = move || {
            umask.map(|mask| rustix::process::umask(rustix::fs::Mode::from_raw_mode(mask)));
            for &(resource, limit) in &resources {
                rustix::process::setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
            }
            Ok(())
        };
        // SAFETY: the closure makes only system calls, which are allowed between fork and exec.
        unsafe { command.pre_exec(apply) };
    }
}
