//! Whether the code that runs now is the checked code. Instrumented code asks about every access
//! and allocation in the process, the harness's own and the engines' included.

use std::cell::Cell;

use super::state::STATE;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// No execution of instrumented code is under way on this thread.
    Off,
    /// The harness, the runtime or an engine is running. Threads switch only in this mode.
    Harness,
    /// A call of the checked code is running.
    Call,
}

thread_local! {
    static MODE: Cell<Mode> = const { Cell::new(Mode::Off) };
}

#[inline]
pub(crate) fn mode() -> Mode {
    MODE.get()
}

pub(super) fn set_mode(mode: Mode) {
    MODE.set(mode);
}

/// Switches between the harness and a call, if the code is instrumented.
pub(super) fn set_in_call(is_in_call: bool) {
    if mode() != Mode::Off {
        set_mode(if is_in_call { Mode::Call } else { Mode::Harness });
    }
}

/// Runs harness code in the middle of a call.
#[inline]
pub(crate) fn unwatched<R>(action: impl FnOnce() -> R) -> R {
    let before = mode();
    set_in_call(false);
    let result = action();
    set_mode(before);
    result
}

/// Stops watching a block that the harness has taken over or is freeing.
pub(crate) fn disown(address: usize) {
    // While the state is borrowed, what is freed is the runtime's own.
    STATE.with(|state| {
        state.try_borrow_mut().into_iter().for_each(|mut state| state.disown(address))
    });
}
