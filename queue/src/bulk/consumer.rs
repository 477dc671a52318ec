use alloc::vec::Vec;
use core::mem::MaybeUninit;
use core::sync::atomic::Ordering::{Acquire, Relaxed};
use core::{fmt, ptr, slice};

use super::storage::Storage;
use crate::primitives::{Atomic, Atomics, Cell, Native};
use crate::{PopError, Shared};

/// The popping half of a bulk ring.
pub struct Consumer<T, P: Atomics = Native> {
    storage: Shared<Storage<T, P>, P>,
    popped: usize,
    /// The items that it has seen and not popped. There may be more by now.
    ready: usize,
}

impl<T, P: Atomics> Consumer<T, P> {
    pub(super) fn new(storage: Shared<Storage<T, P>, P>) -> Self {
        Self { storage, popped: 0, ready: 0 }
    }

    /// Pops the oldest item. Once the producer is gone and the ring drained, it says `Closed`.
    #[inline]
    pub fn try_pop(&mut self) -> Result<T, PopError> {
        let mut item = MaybeUninit::uninit();
        if self.move_out(slice::from_mut(&mut item)) == 0 {
            if !self.is_closed() {
                return Err(PopError::Empty);
            }
            // The producer may have pushed between the first look and its leaving.
            if self.move_out(slice::from_mut(&mut item)) == 0 {
                return Err(PopError::Closed);
            }
        }
        // SAFETY: an item was moved into it.
        Ok(unsafe { item.assume_init() })
    }

    /// Pops into the front of `buffer` until it is full or the ring is empty, and returns how many.
    #[inline]
    pub fn pop_slice(&mut self, buffer: &mut [T]) -> usize
    where
        T: Copy,
    {
        // SAFETY: the layout is the same, and `move_out` writes only whole items.
        self.move_out(unsafe { &mut *(ptr::from_mut(buffer) as *mut [MaybeUninit<T>]) })
    }

    /// Appends up to `most` items to `items`, and returns how many.
    #[inline]
    pub fn pop_into(&mut self, items: &mut Vec<T>, most: usize) -> usize {
        let most = self.available(most);
        items.reserve(most);
        let count = self.move_out(&mut items.spare_capacity_mut()[..most]);
        // SAFETY: so many were written after its end.
        unsafe { items.set_len(items.len() + count) };
        count
    }

    /// How many of `most` items can be popped.
    #[inline]
    fn available(&mut self, most: usize) -> usize {
        if self.ready < most {
            self.ready = self.len();
        }
        self.ready.min(most)
    }

    /// Moves the oldest items into the front of `buffer`, and returns how many.
    #[inline]
    fn move_out(&mut self, buffer: &mut [MaybeUninit<T>]) -> usize {
        let count = self.available(buffer.len());
        if count == 0 {
            return 0;
        }
        let [ahead, wrapped] = self.storage.runs(self.popped, count);
        let places = buffer.as_mut_ptr();
        // SAFETY: the slots hold items, and the producer stays away until `set_popped`.
        unsafe {
            Cell::copy_out(ahead, places);
            Cell::copy_out(wrapped, places.add(ahead.len()));
        }
        (self.popped, self.ready) = (self.storage.after(self.popped, count), self.ready - count);
        self.storage.set_popped(self.popped);
        count
    }

    /// Whether the producer is gone. Items may still be queued.
    #[inline]
    pub fn is_closed(&self) -> bool {
        // Pairs with the producer's drop: all of its pushes are then visible.
        self.storage.is_producer_gone.load(Acquire)
    }

    /// How many items are queued; the producer may have added some since.
    #[inline]
    pub fn len(&self) -> usize {
        self.storage.distance(self.popped, self.storage.pushed())
    }

    /// Whether nothing is queued.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many items the ring can hold.
    pub fn capacity(&self) -> usize {
        self.storage.capacity()
    }
}

impl<T, P: Atomics> Drop for Consumer<T, P> {
    fn drop(&mut self) {
        // Relaxed: `Producer::is_closed` reads nothing else because of it.
        self.storage.is_consumer_gone.store(true, Relaxed);
    }
}

impl<T, P: Atomics> fmt::Debug for Consumer<T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Consumer").field("capacity", &self.capacity()).finish_non_exhaustive()
    }
}
