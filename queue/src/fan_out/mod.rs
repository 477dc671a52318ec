//! One item to many subscribers, each with a bounded queue of its own and a [`Policy`] for the
//! moment at which that queue is full.
//!
//! ```
//! use queue::fan_out::{FanOut, Outcome, Policy};
//!
//! let positions = FanOut::new(2, Policy::Latest);
//! let map = positions.subscribe();
//! for position in ["a", "b", "c"] {
//!     positions.broadcast(position).unwrap();
//! }
//!
//! let delivery = map.recv().unwrap();
//! assert_eq!((delivery.item, delivery.gap), ("b", 1));
//! map.task_done(Outcome::Succeeded).unwrap();
//!
//! let counts = map.counts();
//! assert_eq!((counts.offered, counts.drop_old, counts.succeeded, counts.queued), (3, 1, 1, 1));
//! assert_eq!(positions.subscribe().recv().unwrap().item, "c");
//! ```
//!
//! # Guarantees
//!
//! All subscribers see the broadcasts in one order, each at most once. A broadcast goes on past a
//! subscriber that cannot take it, and hands back every item that was refused or evicted. No policy
//! touches an item in progress. A subscriber's [`Counts`] add up at every moment.
//!
//! # Limits
//!
//! Each subscriber gets a clone, so put a large item in an `Arc`. Broadcasts take turns: under
//! [`Policy::Wait`], one that waits holds up the others.

#![forbid(unsafe_code)]

mod channel;
mod counts;
mod inbox;
mod mailbox;
mod outcome;
mod policy;
mod roster;
mod subscriber;

pub use channel::FanOut;
pub use counts::Counts;
pub use inbox::{Inbox, Offer};
pub use outcome::{Broadcast, Cause, Delivery, NothingInProgress, Outcome, RecvError, Returned};
pub use policy::Policy;
pub use roster::SubscriberId;
pub use subscriber::Subscriber;
