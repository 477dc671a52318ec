//! The thread-locals of modelled threads, for instrumented code.

use super::state::with;
use super::watch::set_in_call;

#[derive(Clone, Copy)]
pub(crate) struct Local {
    pub(crate) key: usize,
    /// The address of a box.
    pub(crate) value: usize,
    /// Drops that box.
    pub(crate) drop: unsafe fn(usize),
}

pub(crate) fn local(key: usize) -> Option<usize> {
    with(|state| {
        state.thread().locals.iter().find(|local| local.key == key).map(|local| local.value)
    })
}

pub(crate) fn set_local(local: Local) {
    with(|state| state.thread().locals.push(local));
}

/// Drops the current thread's, the newest first, under the scheduler like any other code.
pub(super) fn drop_locals() {
    while let Some(local) = with(|state| state.thread().locals.pop()) {
        set_in_call(true);
        // SAFETY: `drop` belongs to `value`, which has just been taken out of reach.
        unsafe { (local.drop)(local.value) };
        set_in_call(false);
    }
}
