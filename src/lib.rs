//! Checks concurrent code on real threads and under model checkers.
//!
//! You write an *adapter*, which lists the calls of your stack, map, lock or queue. qverify makes up
//! small races of those calls, runs them, and holds every result against a sequential model. It
//! shrinks a failure to a few calls, and saves it so that it can be replayed.
//!
//! # A first check
//!
//! Give your package a test target called `qverify`, with `harness = false`, and put this in
//! `tests/qverify.rs`. Each call is given twice: on the real counter, and on a plain `u32`.
//!
//! ```standalone_crate
//! use std::sync::Arc;
//! use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
//!
//! use qverify::object::{Object, Role};
//!
//! fn counter() -> impl Into<Object> {
//!     let mut counter = Role::shared(Arc::<AtomicU32>::default, 0u32);
//!     counter.call("get", (), |real, ()| real.load(SeqCst), |model, ()| *model);
//!     counter.call("add", 1..=2, |real, n| _ = real.fetch_add(n, SeqCst), |model, n| *model += n);
//!     counter
//! }
//!
//! # #[cfg(false)]
//! qverify::main!(objects: counter);
//! # fn main() { assert_eq!(counter().into().call_names(), ["get", "add"]); }
//! ```
//!
//! `cargo test` now runs the checks on real threads. `qverify check` runs them under a scheduler
//! too, which finds data races and memory orderings that are too weak. Write `add` as a load and a
//! store, and it shows two racing `add`s and a `get` that has lost one of them.
//!
//! Stacks, maps, locks and other common objects have their models ready, in [`object::kinds`].
//! `qverify new --kind KIND` writes a package for each.
//!
//! # A queue or a channel
//!
//! Queues have an [`Adapter`] of their own, which adds closing, timeouts, batches, permits and the
//! dropping of items. A [`Contract`] takes the place of the model. This checks the standard library's
//! bounded channel:
//!
//! ```standalone_crate
//! use std::sync::mpsc::{self, Receiver, SyncSender, TryRecvError, TrySendError};
//!
//! use qverify::{Adapter, Capabilities, Contract, Item, Pop, Push};
//!
//! struct Channel;
//!
//! // The checks choose the item type, so that they can count each item's drops.
//! impl<T: Item> Adapter<T> for Channel {
//!     type Producer = SyncSender<T>;
//!     type Consumer = Receiver<T>;
//!
//!     // A strict FIFO queue, and each way in which this one differs.
//!     const CONTRACT: Contract = Contract::STRICT.closes_on_drop().may_leak_on_panic();
//!
//!     fn create(capacity: usize) -> (SyncSender<T>, Receiver<T>) {
//!         mpsc::sync_channel(capacity)
//!     }
//!
//!     fn try_push(sender: &mut SyncSender<T>, item: T) -> Push<T> {
//!         match sender.try_send(item) {
//!             Ok(()) => Push::Done,
//!             Err(TrySendError::Full(_)) => Push::Full,
//!             Err(TrySendError::Disconnected(_)) => Push::Closed,
//!         }
//!     }
//!
//!     fn try_pop(receiver: &mut Receiver<T>) -> Pop<T> {
//!         match receiver.try_recv() {
//!             Ok(item) => Pop::Item(item),
//!             Err(TryRecvError::Empty) => Pop::Empty,
//!             Err(TryRecvError::Disconnected) => Pop::Closed,
//!         }
//!     }
//!
//!     // Each further call brings its own checks: here, racing senders and lost wake-ups.
//!     fn capabilities(can: &mut Capabilities<SyncSender<T>, Receiver<T>, T>) {
//!         can.clone_producer(SyncSender::clone);
//!         can.pop(|receiver| Pop::or_closed(receiver.recv().ok()));
//!     }
//! }
//!
//! # #[cfg(false)]
//! qverify::main!(Channel);
//! # fn main() {
//! #     let (mut sender, mut receiver) = Channel::create(1);
//! #     assert_eq!(Channel::try_push(&mut sender, 1), Push::Done);
//! #     assert_eq!(Channel::try_push(&mut sender, 2), Push::Full);
//! #     assert_eq!(Channel::try_pop(&mut receiver), Pop::Item(1));
//! # }
//! ```
//!
//! # Where to go next
//!
//! | To | See |
//! |---|---|
//! | Model roles, guards, futures and calls that wait | [`object`] |
//! | Declare timeouts, futures, batches and more | [`Capabilities`] |
//! | Say how your queue differs from a strict one | [`Contract`] |
//! | Check a queue whose items must be `Copy` | [`Copied`] |
//! | Adapt halves that borrow their queue, as in `no_std` crates | [`Half`] |
//! | Run under shuttle and loom with a plain `cargo test` | [`Model`], [`main!`] |
//! | Record the calls of a running program, and judge them | [`history`] |
//! | Use our queues | [`queue`] |
//! | Read a report | [`evidence`] |
//!
//! # Limits
//!
//! A pass covers the scripts and schedules that were tried, and each check says how many those were.
//! Real threads on x86 cannot show most faults of memory ordering.

pub use evidence;
pub use history;
#[cfg(not(qverify_guest))]
pub use model_check::Model;
pub use object;
pub use oracle::{
    Adapter, Capabilities, Contract, Copied, Half, Item, Joiner, LocalFuture, LocalStream, Pop,
    Program, Push, ReadGuard, Reserve, Room, Threads,
};
pub use queue;

// The rest is for the `qverify` program and for what `main!` expands to. It may change in any release.

mod canary;
#[doc(hidden)]
pub mod harness;
#[cfg(all(doctest, feature = "cli"))]
mod manual;
mod named_object;

#[doc(hidden)]
pub use {named_object::NamedObject, oracle::Subject, stress::CountingAllocator};

// The instrumented build of an adapter only makes calls, so it is spared the engines and the reports.

#[cfg(not(qverify_guest))]
mod check_def;
#[cfg(not(qverify_guest))]
#[doc(hidden)]
pub mod checks;
#[cfg(not(qverify_guest))]
#[doc(hidden)]
pub mod failures;
#[cfg(not(qverify_guest))]
mod runner;
#[cfg(not(qverify_guest))]
#[doc(hidden)]
pub mod worker;

#[cfg(not(qverify_guest))]
#[doc(hidden)]
pub use {
    check_def::{CheckDef, Context, Cores},
    runner::run_checks,
};

/// It only has to be named there: a queue runs on its real primitives.
#[cfg(qverify_guest)]
pub use queue::primitives::Std as Model;
