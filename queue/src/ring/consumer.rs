use core::sync::atomic::Ordering::{Acquire, Relaxed};
use core::{fmt, hint::cold_path, iter};

use super::{half::Half, slot::Slot};
use crate::PopError;
use crate::primitives::{Atomic, Atomics, Native};

/// The popping half of a ring.
pub struct Consumer<'a, T, P: Atomics = Native>(pub(super) Half<'a, T, P>);

impl<T, P: Atomics> Consumer<'_, T, P> {
    /// Pops the oldest item. Once the producer is gone and the ring drained, it says `Closed`.
    #[inline]
    pub fn try_pop(&mut self) -> Result<T, PopError> {
        let slot = self.0.slot();
        if !slot.is_filled() {
            cold_path();
            if !self.is_closed() {
                return Err(PopError::Empty);
            }
            // The producer may have pushed between the first look and its leaving.
            if !slot.is_filled() {
                return Err(PopError::Closed);
            }
        }
        // SAFETY: `&mut self` is the only consumer, and it has just seen the slot filled.
        let item = unsafe { slot.take() };
        self.0.advance();
        Ok(item)
    }

    /// Pops up to `most` items, oldest first, and ends early if the ring is empty. Each is popped
    /// as the iterator gives it, so those that are never asked for stay queued.
    #[inline]
    #[must_use = "nothing is popped until the iterator is used"]
    pub fn pop_batch(&mut self, most: usize) -> impl Iterator<Item = T> {
        let pop = || {
            // SAFETY: `&mut self` is the only consumer, and it has just seen the slot filled.
            let item = self.0.slot().is_filled().then(|| unsafe { self.0.slot().take() })?;
            self.0.advance();
            Some(item)
        };
        iter::from_fn(pop).take(most)
    }

    /// Pops into the front of `buffer` until it is full or the ring is empty, and returns how many.
    ///
    /// ```
    /// let (mut producer, mut consumer) = queue::ring::bounded(3);
    /// assert_eq!(producer.push_slice(b"hello"), 3);
    /// let mut buffer = [0; 2];
    /// assert_eq!((consumer.pop_slice(&mut buffer), &buffer), (2, b"he"));
    /// assert_eq!((consumer.pop_slice(&mut buffer), buffer[0]), (1, b'l'));
    /// ```
    #[inline]
    pub fn pop_slice(&mut self, buffer: &mut [T]) -> usize
    where
        T: Copy,
    {
        let items = self.pop_batch(buffer.len());
        buffer.iter_mut().zip(items).fold(0, |popped, (place, item)| {
            *place = item;
            popped + 1
        })
    }

    /// Whether the producer is gone. Items may still be queued.
    #[inline]
    pub fn is_closed(&self) -> bool {
        // Pairs with the producer's drop: all of its pushes are then visible.
        self.0.ends().producer.gone.load(Acquire)
    }

    /// How many items are queued; the producer may have added some since. Takes O(log capacity).
    pub fn len(&self) -> usize {
        self.0.run_length(Slot::is_filled)
    }

    /// Whether nothing is queued.
    pub fn is_empty(&self) -> bool {
        !self.0.slot().is_filled()
    }

    /// How many items the ring can hold.
    pub fn capacity(&self) -> usize {
        self.0.capacity()
    }
}

impl<T, P: Atomics> Drop for Consumer<'_, T, P> {
    #[inline]
    fn drop(&mut self) {
        let end = &self.0.ends().consumer;
        self.0.save_index(end);
        // Relaxed: `Producer::is_closed` reads nothing else because of it.
        end.gone.store(true, Relaxed);
    }
}

impl<T, P: Atomics> fmt::Debug for Consumer<'_, T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Consumer").field("capacity", &self.capacity()).finish_non_exhaustive()
    }
}
