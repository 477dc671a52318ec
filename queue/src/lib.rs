//! Four bounded queues, each written once over the [`primitives`] traits, so that the code that
//! ships is the code that shuttle and loom check.
//!
//! ```
//! use queue::{PopError, Queue, ring};
//!
//! // Many producers and consumers; calls may block.
//! let jobs = Queue::new(2);
//! std::thread::scope(|threads| {
//!     threads.spawn(|| {
//!         (0..5).for_each(|job| assert!(jobs.push(job).is_ok()));
//!         jobs.close();
//!     });
//!     let done: Vec<i32> = std::iter::from_fn(|| jobs.pop().ok()).collect();
//!     assert_eq!(done, [0, 1, 2, 3, 4]);
//! });
//!
//! // One producer and one consumer; no call waits.
//! let (mut producer, mut consumer) = ring::bounded(1);
//! producer.try_push("a").unwrap();
//! assert_eq!(producer.try_push("b").unwrap_err().into_inner(), "b");
//! assert_eq!(consumer.try_pop(), Ok("a"));
//! assert_eq!(consumer.try_pop(), Err(PopError::Empty));
//! ```
//!
//! [`channel`] is for many threads or tasks too, and takes no lock unless a call has to wait.
//! [`bulk`] is a ring for batches of large items.
//!
//! # Guarantees
//!
//! All are linearizable FIFO queues of exactly the capacity asked for. A value that is refused or
//! evicted goes back to the caller; any other is popped or dropped exactly once.
//!
//! # Limits
//!
//! Capacity is at least 1, and its memory is taken at once. Waiting threads are not served in
//! order of arrival. Without the `std` feature there are only the rings, and without `alloc` only
//! [`ring::InlineRing`].

#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[cfg(feature = "alloc")]
pub mod bulk;
#[cfg(feature = "std")]
pub mod channel;
mod error;
#[cfg(feature = "std")]
pub mod fan_out;
#[cfg(feature = "std")]
mod mutex;
mod overflow;
pub mod primitives;
pub mod ring;
#[cfg(feature = "alloc")]
mod shared;

pub use error::{PopError, PushError};
#[cfg(feature = "std")]
pub use mutex::Queue;
pub use overflow::Overflow;
#[cfg(feature = "alloc")]
pub use shared::Shared;
