//! A bounded channel for any number of producers and consumers, in threads or tasks.
//!
//! ```
//! let (producer, consumer) = queue::channel::bounded(2);
//! for job in 1..=3 {
//!     let producer = producer.clone();
//!     std::thread::spawn(move || producer.push(job));
//! }
//! drop(producer);
//! assert_eq!(std::iter::from_fn(|| consumer.pop().ok()).sum::<i32>(), 6);
//! ```
//!
//! A call that need not wait or wake anyone is one compare-and-swap, and takes no lock. Dropping
//! the last handle of either side closes the channel: pushes are then refused, and pops drain what
//! is left.
//!
//! # Limits
//!
//! A call claims its slot and then fills or empties it. If its thread stops between the two, the
//! next call that needs that slot spins and yields until it goes on, even a `try_` or timed call.
//! So the channel belongs in no interrupt handler, nor between real-time threads of different
//! priorities on one core.

mod buffer;
mod future;
mod handles;
mod position;
mod slot;
mod state;
mod waiters;

pub use handles::{Consumer, Producer};

use self::state::State;
use crate::primitives::Primitives;
use crate::{Overflow, Shared};

/// A channel that holds exactly `capacity` items, and whose `push` waits for room.
///
/// # Panics
///
/// If `capacity` is 0.
pub fn bounded<T>(capacity: usize) -> (Producer<T>, Consumer<T>) {
    with_overflow(capacity, Overflow::Wait)
}

/// As [`bounded`], with a choice of what happens when the channel is full.
pub fn with_overflow<T>(capacity: usize, overflow: Overflow) -> (Producer<T>, Consumer<T>) {
    with_primitives(capacity, overflow)
}

/// As [`with_overflow`], on other primitives.
pub fn with_primitives<T, P: Primitives>(
    capacity: usize,
    overflow: Overflow,
) -> (Producer<T, P>, Consumer<T, P>) {
    let state = Shared::new(State::new(capacity, overflow));
    (Producer(state.clone()), Consumer(state))
}
