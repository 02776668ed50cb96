//! Answers that are computed once, by whichever thread first needs them.

use std::cell::RefCell;
use std::sync::OnceLock;

/// Real projects nest a few questions; this many means a chain that would exhaust the stack.
const MOST_NESTED: usize = 200;

thread_local!(static UNDER_WAY: RefCell<Vec<usize>> = RefCell::default());

/// No lock is held while computing, so threads cannot wait on each other. Two may compute the same answer.
pub(crate) struct Memo<T>(OnceLock<T>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Memo(OnceLock::new())
    }
}

impl<T: Default> Memo<T> {
    /// The answer. One that needs itself is the default value, and `on_cycle` is told.
    #[inline]
    pub(crate) fn get(&self, compute: impl FnOnce() -> T, on_cycle: impl FnOnce()) -> &T {
        self.0.get().unwrap_or_else(|| self.compute(compute, on_cycle))
    }

    #[cold]
    fn compute(&self, compute: impl FnOnce() -> T, on_cycle: impl FnOnce()) -> &T {
        let key = std::ptr::from_ref(self).addr();
        let value = if UNDER_WAY.with_borrow(|keys| keys.len() > MOST_NESTED || keys.contains(&key)) {
            on_cycle();
            T::default()
        } else {
            UNDER_WAY.with_borrow_mut(|keys| keys.push(key));
            let value = compute();
            UNDER_WAY.with_borrow_mut(Vec::pop);
            value
        };
        self.0.get_or_init(|| value)
    }
}
