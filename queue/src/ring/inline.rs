use core::fmt;
use core::sync::atomic::Ordering::Relaxed;

use super::half::{Ends, Half, next, run_length};
use super::{Consumer, Producer, slot::Slot};
use crate::primitives::{Atomic, Atomics, Native};

/// A ring that holds exactly `N` items in itself, and needs no allocator.
///
/// One owner can use it directly, or [`split`](Self::split) it between two threads or between an
/// interrupt handler and the main loop.
///
/// ```
/// let mut ring = queue::ring::InlineRing::<u8, 2>::new();
/// assert_eq!(ring.push(1), Ok(()));
///
/// let (mut producer, mut consumer) = ring.split();
/// assert_eq!(producer.try_push(2), Ok(()));
/// assert_eq!(consumer.try_pop(), Ok(1));
/// ```
///
/// A capacity of 0 does not compile:
///
/// ```compile_fail,E0080
/// let ring = queue::ring::InlineRing::<u8, 0>::new();
/// ```
pub struct InlineRing<T, const N: usize, P: Atomics = Native> {
    // Every access to `ends` in this file is Relaxed, since no half exists while `self` is borrowed.
    ends: Ends<P>,
    slots: [Slot<T, P>; N],
}

impl<T, const N: usize> InlineRing<T, N> {
    /// An empty ring.
    pub const fn new() -> Self {
        let () = Self::HAS_ROOM;
        Self { ends: Ends::native(), slots: [const { Slot::native() }; N] }
    }
}

impl<T, const N: usize, P: Atomics> InlineRing<T, N, P> {
    const HAS_ROOM: () = assert!(N > 0, "a ring needs a capacity of at least 1");

    /// As [`new`](InlineRing::new), on other atomics.
    pub fn with_primitives() -> Self {
        let () = Self::HAS_ROOM;
        Self { ends: Ends::new(), slots: core::array::from_fn(|_| Slot::new()) }
    }

    /// Lends out the two halves. Queued items stay, and once both halves are dropped the ring can
    /// be used or split again. After a half is leaked, items may come out of order or not at all.
    pub fn split(&mut self) -> (Producer<'_, T, P>, Consumer<'_, T, P>) {
        let [producer, consumer] = [&self.ends.producer, &self.ends.consumer].map(|end| {
            end.gone.store(false, Relaxed);
            // SAFETY: the halves borrow `self`, and a stored index is always less than `N`.
            unsafe { Half::new(&self.slots, &self.ends, end) }
        });
        (Producer(producer), Consumer(consumer))
    }

    /// Pushes `item`, or hands it back if the ring is full.
    pub fn push(&mut self, item: T) -> Result<(), T> {
        let index = self.ends.producer.index.load(Relaxed);
        if !self.slots[index].is_vacant() {
            return Err(item);
        }
        // SAFETY: `&mut self` is the only producer, and it has just seen the slot vacant.
        unsafe { self.slots[index].put(item) };
        self.ends.producer.index.store(next(index, N), Relaxed);
        Ok(())
    }

    /// Pops the oldest item.
    pub fn pop(&mut self) -> Option<T> {
        let index = self.ends.consumer.index.load(Relaxed);
        if !self.slots[index].is_filled() {
            return None;
        }
        self.ends.consumer.index.store(next(index, N), Relaxed);
        // SAFETY: `&mut self` is the only consumer, and it has just seen the slot filled.
        Some(unsafe { self.slots[index].take() })
    }

    /// How many items are queued. Takes O(log N).
    pub fn len(&self) -> usize {
        run_length(&self.slots, self.ends.consumer.index.load(Relaxed), Slot::is_filled)
    }

    /// Whether nothing is queued.
    pub fn is_empty(&self) -> bool {
        !self.slots[self.ends.consumer.index.load(Relaxed)].is_filled()
    }
}

impl<T, const N: usize> Default for InlineRing<T, N> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T, const N: usize, P: Atomics> fmt::Debug for InlineRing<T, N, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InlineRing").field("len", &self.len()).field("capacity", &N).finish()
    }
}
