//! A wait-free ring for one producer and one consumer, made for batches.
//!
//! Its items lie side by side, and the halves share two positions. So a batch is copied as one block
//! and announced by one store, where [`ring`](crate::ring) sets a flag for each item. Single calls are
//! slower than that ring's.
//!
//! ```
//! let (mut producer, mut consumer) = queue::bulk::bounded(3);
//! assert_eq!(producer.push_slice(b"hello"), 3);
//! let mut buffer = [0; 2];
//! assert_eq!((consumer.pop_slice(&mut buffer), &buffer), (2, b"he"));
//! assert_eq!(consumer.try_pop(), Ok(b'l'));
//! ```
//!
//! Dropping a half closes the ring: pushes are then refused, and pops drain what is left.

mod aligned;
mod consumer;
mod producer;
mod storage;

pub use consumer::Consumer;
pub use producer::Producer;

use self::storage::Storage;
use crate::Shared;
use crate::primitives::Atomics;

/// A ring that holds exactly `capacity` items.
///
/// # Panics
///
/// If `capacity` is 0, or more than `isize::MAX`.
pub fn bounded<T>(capacity: usize) -> (Producer<T>, Consumer<T>) {
    with_primitives(capacity)
}

/// As [`bounded`], on other atomics.
pub fn with_primitives<T, P: Atomics>(capacity: usize) -> (Producer<T, P>, Consumer<T, P>) {
    let storage = Shared::new(Storage::new(capacity));
    (Producer::new(storage.clone()), Consumer::new(storage))
}
