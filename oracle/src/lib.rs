//! What a correct queue is, whichever engine runs it.
//!
//! An [`Adapter`] translates calls to one queue, and its [`Contract`] says what that queue
//! promises. A [`Script`] says who calls what. An engine [`execute`]s the script on its own kind of
//! threads, and [`judge`] holds the recorded calls against the contract.
//!
//! ```
//! use oracle::{Adapter, Item, Pop, Push, Subject};
//! use queue::ring::{self, Consumer, Producer};
//!
//! struct Ring;
//!
//! impl<T: Item> Adapter<T> for Ring {
//!     type Producer = Producer<'static, T>;
//!     type Consumer = Consumer<'static, T>;
//!
//!     fn create(capacity: usize) -> (Self::Producer, Self::Consumer) {
//!         ring::bounded(capacity)
//!     }
//!     fn try_push(producer: &mut Self::Producer, item: T) -> Push<T> {
//!         producer.try_push(item).into()
//!     }
//!     fn try_pop(consumer: &mut Self::Consumer) -> Pop<T> {
//!         consumer.try_pop().into()
//!     }
//! }
//!
//! assert_eq!(Subject::new::<Ring>("ring").max_producers(), 1);
//! ```
//!
//! Counts come from the identities of items as seen from outside, never from the queue's own
//! counters. The [`Ledger`] of identities is one for the process, so one script runs at a time.

mod adapter;
mod contract;
pub mod execute;
pub mod generate;
mod item;
pub mod judge;
mod ledger;
pub mod linearizer;
pub mod ordering;
mod program;
mod qverify_unwatched;
mod result;
pub mod script;
pub mod shrink;
mod specification;
mod subject;

pub use adapter::{
    Adapter, Capabilities, Capability, Half, LocalFuture, LocalStream, Pop, Push, ReadGuard,
    Reserve,
};
pub use contract::{Allowance, Contract, Relaxation, Room};
pub use item::{Item, ItemId, ItemKind, Large, Plain, Tracked, ZeroSized};
pub use ledger::{Audit, Ledger};
pub use program::{Joiner, Program, Threads};
pub use result::{End, Exit, OWN_FAULT_STATUS, STARVED_STATUS, SearchResult, is_out_of_resources};
pub use script::Script;
pub use specification::Specification;
pub use subject::{Checkable, Copied, Opener, Subject};

/// Where this crate was compiled from, by which a trace tells its steps from those of a queue.
pub const SOURCE_FOLDER: &str = env!("CARGO_MANIFEST_DIR");
