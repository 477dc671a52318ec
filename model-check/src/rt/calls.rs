//! The start and end of a script's calls.

use super::spinning::SpinDetector;
use super::state::with;
use super::threads::schedule;

pub(crate) fn enter_call(drops_handle: bool) {
    with(|state| {
        let is_dropping_handle = drops_handle && !state.sees_owners;
        let thread = state.thread();
        (thread.call_start, thread.spin) = (None, SpinDetector::default());
        thread.is_dropping_handle = is_dropping_handle;
    });
}

/// The call's start and end stamps. They lie as close around its steps as can be: wider ones would
/// only allow more orders, so these are the hardest test.
pub(crate) fn leave_call(has_moved_item: bool) -> (u64, u64) {
    if with(|state| state.thread().call_start.is_none()) {
        with(|state| state.tally().unseen_calls += u64::from(has_moved_item && state.unjoined > 0));
        schedule(|state| &mut state.common_slot);
    }
    with(|state| {
        let end = state.tick();
        if std::mem::take(&mut state.thread().is_dropping_handle) {
            let knows = state.thread().knows;
            state.dropped_handles.join(&knows);
        }
        (state.thread().call_start.unwrap_or(end).into(), end.into())
    })
}

pub(crate) fn counts_owners() {
    with(|state| state.sees_owners = true);
}
