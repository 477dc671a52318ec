//! Adapters for our own queues and for crossbeam's. They use nothing that a user's cannot.

mod bulk;
mod channel;
#[cfg(feature = "crossbeam")]
mod crossbeam;
mod mutex;
mod ring;

pub use bulk::Bulk;
pub use channel::Channel;
#[cfg(feature = "crossbeam")]
pub use crossbeam::{CrossbeamChannel, CrossbeamQueue};
pub use mutex::{DropNew, Latest, MutexQueue, Policy, Waits};
pub use ring::{InlineRing, Ring};
