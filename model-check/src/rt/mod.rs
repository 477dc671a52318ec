//! The runtime between the checked code and the engines.
//!
//! All modelled threads are coroutines on one real thread, so the state is a thread-local. It is
//! never borrowed across a call into an engine, since that is where threads switch.

mod atomics;
mod calls;
mod cells;
mod choices;
mod clock;
mod failure;
mod locals;
mod locks;
mod memory;
mod mutation;
mod site;
mod spinning;
mod state;
mod symbols;
mod threads;
mod trace;
mod watch;

pub(crate) use atomics::{AtomicId, Update, fence, load, new_atomic, update};
pub(crate) use calls::{counts_owners, enter_call, leave_call};
pub(crate) use cells::{Access, CellId, access, new_cell, use_cell};
pub(crate) use choices::{ChoicePoint, Chooser};
pub(crate) use clock::THREADS;
pub(crate) use failure::{fail, give_up, install_panic_hook, uncontrolled};
pub(crate) use locals::{Local, local, set_local};
pub(crate) use locks::{
    CondvarId, LockId, lock_if, new_condvar, new_lock, notify_all, notify_one, unlock,
    unlock_in_view, wait,
};
pub(crate) use memory::{
    RawAtomic, access as access_memory, allocated, condvar_at, freeing, lock_at,
};
pub use mutation::{Mutation, ordering_use};
pub(crate) use site::Site;
pub(crate) use spinning::spin;
pub use state::progress;
pub(crate) use state::{
    Backend, Calls, Setup, advance_clock, begin_search, clock, end_search, execute, pass, tally,
    tick,
};
pub(crate) use threads::{current_thread, park, spawn, unpark, wait_for_all};
pub(crate) use watch::{Mode, disown, mode, unwatched};
