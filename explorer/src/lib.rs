//! The RC11 memory model, with C++20's release sequences, and searches over the executions that it
//! allows. It knows threads, locations and events, and nothing of how a program is run.
//!
//! The caller runs the program. It asks which thread goes next, and gives that thread's event. Here
//! one thread stores and another loads, which makes two executions:
//!
//! ```
//! use explorer::{Access, Exhaustive, Explorer, Operation, Order, ThreadId, Wait};
//!
//! let mut explorer = Explorer::new(Exhaustive::new());
//! let mut seen = Vec::new();
//! while explorer.begin(0) {
//!     let location = explorer.location(0);
//!     let access = |operation| Access { location, order: Order::Relaxed, operation };
//!     let (mut spawn, mut has_started) = (None, false);
//!     while let Ok(thread) = explorer.next_thread() {
//!         match (thread, spawn) {
//!             (_, None) => spawn = Some(explorer.spawn().0),
//!             (ThreadId::MAIN, _) => {
//!                 seen.push(explorer.access(&access(Operation::Load)).unwrap().found);
//!                 explorer.wait(thread, Wait::Ended);
//!             }
//!             (_, Some(spawn)) if !std::mem::replace(&mut has_started, true) => {
//!                 explorer.join(spawn);
//!             }
//!             _ => {
//!                 explorer.access(&access(Operation::Store(7))).unwrap();
//!                 explorer.wait(thread, Wait::Ended);
//!             }
//!         }
//!     }
//!     explorer.finish();
//! }
//! assert_eq!(seen, [0, 7]);
//! ```
//!
//! Every execution of every [`Strategy`] is consistent. Load buffering, in which a load reads a store
//! that depends on it through program order and other loads, is outside the model.

#![forbid(unsafe_code)]

mod access;
mod checkpoint;
mod clock;
mod explorer;
mod graph;
mod ids;
mod planted;
mod run;
mod spin;
mod strategy;
#[cfg(test)]
mod tests;

pub use access::{Access, Operation, Order, Pick};
pub use checkpoint::Checkpoint;
pub use clock::View;
pub use explorer::{Accessed, End, Explorer};
pub use graph::{Event, EventKind, Graph, Interleaving, Precedence, Store};
pub use ids::{EventId, LocationId, StoreId, ThreadId};
pub use run::{Run, Spin, Wait};
pub use spin::Turn;
pub use strategy::{Bounded, Exhaustive, Random, Replay, Script, Step, Strategy, shorten};
