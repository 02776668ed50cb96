//! What all the files of one run share, and what those of one toolchain share.

use std::sync::{Arc, Mutex, MutexGuard, RwLock};

use kiln_base::{HashMap, Str};
use kiln_gn_model::{Layout, Members, ToolchainLabel};

use crate::arguments::Arguments;
use crate::files::Files;
use crate::interpreter::Scope;

#[derive(Default)]
pub(crate) struct Session {
    pub files: Files,
    pub arguments: Arguments,
    /// Empty when scripts run by themselves.
    pub script_executable: Str,
    /// When set, only these files may call `exec_script`.
    pub exec_script_allowlist: Option<Vec<Str>>,
}

/// The setting in which one toolchain's files run.
pub(crate) struct Context {
    pub layout: Layout,
    pub toolchain: ToolchainLabel,
    /// The values that build arguments take instead of their defaults.
    pub overrides: Members,
    /// What the build config file defined.
    pub base: Arc<Scope>,
    pub imports: RwLock<HashMap<Str, Arc<Scope>>>,
    /// Held while an import runs. One lock for all makes a cycle of imports an error rather than a deadlock.
    pub importing: Mutex<()>,
}

impl Context {
    pub(crate) fn new(layout: Layout, toolchain: ToolchainLabel, overrides: Members) -> Context {
        Context {
            layout,
            toolchain,
            overrides,
            base: Arc::default(),
            imports: RwLock::default(),
            importing: Mutex::new(()),
        }
    }
}

pub(crate) const UNPOISONED: &str = "a panic ends the process";

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect(UNPOISONED)
}
