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
mod locks;
mod mutation;
mod site;
mod spinning;
mod state;
mod threads;
mod trace;

pub(crate) use atomics::{AtomicId, Update, fence, load, new_atomic, update};
pub(crate) use calls::{counts_owners, enter_call, leave_call};
pub(crate) use cells::{Access, CellId, access, new_cell, use_cell};
pub(crate) use choices::{ChoicePoint, Chooser};
pub(crate) use clock::THREADS;
pub(crate) use failure::{fail, give_up, install_panic_hook};
pub(crate) use locks::{
    CondvarId, LockId, lock, new_condvar, new_lock, notify_all, notify_one, unlock, wait,
};
pub use mutation::{Mutation, ordering_use};
pub(crate) use site::Site;
pub(crate) use spinning::spin;
pub use state::progress;
pub(crate) use state::{
    Backend, Calls, Setup, begin_search, clock, end_search, execute, pass, tally, tick,
};
pub(crate) use threads::{current_thread, park, spawn, unpark, wait_for_all};
