//! A record of who set which variable, kept so that a user can ask why it has its value.

use std::cell::RefCell;

use kiln_base::{HashMap, Str};
use kiln_cmake_base::Trace;

use crate::{Interpreter, Name};

/// A list that grows in a loop is set thousands of times; its latest settings explain it.
const SETTINGS_KEPT: usize = 4;

/// What a command offered for a cache entry.
pub struct Offer {
    pub name: Name,
    pub value: Str,
    /// False if the entry already had a value, which stayed.
    pub was_taken: bool,
    pub trace: Trace,
}

#[derive(Default)]
pub struct Journal {
    /// In order.
    pub offers: Vec<Offer>,
    /// Where each normal variable of the outermost scope was last set, oldest first.
    pub settings: HashMap<Name, Vec<Trace>>,
    /// Where each variable was first read while it had no value. Kept only if this is `Some`.
    pub early_reads: Option<RefCell<HashMap<Name, Trace>>>,
}

impl Interpreter {
    pub(crate) fn note_offer(&mut self, name: Name, value: &Str, was_taken: bool) {
        // Declaring again what an entry already holds explains nothing.
        if self.journal.is_some() && (was_taken || self.cache.entry(name).is_some_and(|entry| entry.value != value)) {
            let offer = Offer { name, value: value.clone(), was_taken, trace: self.trace() };
            self.journal.get_or_insert_default().offers.push(offer);
        }
    }

    /// Notes that a normal variable was set in the scope at `depth`.
    #[inline]
    pub(crate) fn note_setting(&mut self, name: Name, depth: u32) {
        if depth == 0 && self.journal.is_some() {
            let trace = self.trace();
            let settings = self.journal.get_or_insert_default().settings.entry(name).or_default();
            if settings.len() == SETTINGS_KEPT {
                settings.remove(0);
            }
            settings.push(trace);
        }
    }

    #[inline]
    pub(crate) fn note_unset_read(&self, name: Name) {
        if let Some(reads) = self.journal.as_ref().and_then(|journal| journal.early_reads.as_ref()) {
            reads.borrow_mut().entry(name).or_insert_with(|| self.trace());
        }
    }
}
