use core::mem::MaybeUninit;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::primitives::{Atomic, Atomics, Cell};

/// Added to a position in the stamp of a slot that holds the item of that position.
const FILLED: usize = 1;

/// Room for one item. Its stamp says which position may use it next, and for a push or a pop.
pub(super) struct Slot<T, P: Atomics> {
    stamp: P::Atomic<usize>,
    value: P::Cell<MaybeUninit<T>>,
}

// SAFETY: the stamp gives the value to one thread at a time, so the item is sent but never shared.
unsafe impl<T: Send, P: Atomics> Sync for Slot<T, P> {}
// SAFETY: a slot owns its item and nothing else.
unsafe impl<T: Send, P: Atomics> Send for Slot<T, P> {}

impl<T, P: Atomics> Slot<T, P> {
    pub(super) fn vacant(position: usize) -> Self {
        Self { stamp: Atomic::new(position), value: Cell::new(MaybeUninit::uninit()) }
    }

    /// Pairs with `take`, whose read of the old item is then over.
    #[inline]
    pub(super) fn is_vacant(&self, position: usize) -> bool {
        self.stamp.load(Acquire) == position
    }

    /// Pairs with `put`, whose item is then visible.
    #[inline]
    pub(super) fn is_filled(&self, position: usize) -> bool {
        self.stamp.load(Acquire) == position + FILLED
    }

    /// # Safety
    ///
    /// The caller has seen the slot vacant for `position`, and alone moved the tail past that.
    #[inline]
    pub(super) unsafe fn put(&self, position: usize, item: T) {
        // SAFETY: every other call stays away until the store below.
        self.value.with_mut(|value| unsafe { value.write(MaybeUninit::new(item)) });
        // Publishes the item to `is_filled`.
        self.stamp.store(position + FILLED, Release);
    }

    /// Takes the item, and leaves the slot vacant for position `next`.
    ///
    /// # Safety
    ///
    /// The caller has seen the slot filled for a position, and alone moved the head past that.
    #[inline]
    pub(super) unsafe fn take(&self, next: usize) -> T {
        // SAFETY: the slot holds an item, and every other call stays away until the store below.
        let item = self.value.with(|value| unsafe { value.read().assume_init() });
        // Tells `is_vacant` that the read is over.
        self.stamp.store(next, Release);
        item
    }
}

// With the drop here, a slice's own drop glue goes on to the other slots if one item panics.
impl<T, P: Atomics> Drop for Slot<T, P> {
    fn drop(&mut self) {
        // Relaxed: whoever gave us `&mut self` has synchronised with every handle.
        if self.stamp.load(Relaxed) & FILLED != 0 {
            // SAFETY: the slot holds an item, which nothing else can reach.
            self.value.with_mut(|value| unsafe { (*value).assume_init_drop() });
        }
    }
}
