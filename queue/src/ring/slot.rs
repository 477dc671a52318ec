use core::cell::UnsafeCell;
use core::mem::MaybeUninit;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::primitives::{Atomic, Atomics, Cell, Native};

/// Room for one item. While vacant it belongs to the producer, and while filled to the consumer.
pub(super) struct Slot<T, P: Atomics> {
    filled: P::Atomic<bool>,
    value: P::Cell<MaybeUninit<T>>,
}

// SAFETY: `filled` gives the value to one thread at a time, so the item is sent but never shared.
unsafe impl<T: Send, P: Atomics> Sync for Slot<T, P> {}
// SAFETY: a slot owns its item and nothing else.
unsafe impl<T: Send, P: Atomics> Send for Slot<T, P> {}

impl<T> Slot<T, Native> {
    pub(super) const fn native() -> Self {
        Self { filled: AtomicBool::new(false), value: UnsafeCell::new(MaybeUninit::uninit()) }
    }
}

impl<T, P: Atomics> Slot<T, P> {
    pub(super) fn new() -> Self {
        Self { filled: Atomic::new(false), value: Cell::new(MaybeUninit::uninit()) }
    }

    /// The producer's test. Pairs with `take`, whose read of the old item is then over.
    #[inline]
    pub(super) fn is_vacant(&self) -> bool {
        !self.filled.load(Acquire)
    }

    /// The consumer's test. Pairs with `put`, whose item is then visible.
    #[inline]
    pub(super) fn is_filled(&self) -> bool {
        self.filled.load(Acquire)
    }

    /// # Safety
    ///
    /// The caller is the only producer, and has seen `is_vacant` since it last filled this slot.
    #[inline]
    pub(super) unsafe fn put(&self, item: T) {
        // SAFETY: the slot is vacant, so the consumer stays away until the store below.
        self.value.with_mut(|value| unsafe { value.write(MaybeUninit::new(item)) });
        // Publishes the item to `is_filled`.
        self.filled.store(true, Release);
    }

    /// # Safety
    ///
    /// The caller is the only consumer, and has seen `is_filled` since it last emptied this slot.
    #[inline]
    pub(super) unsafe fn take(&self) -> T {
        // SAFETY: the slot holds an item, and the producer stays away until the store below.
        let item = self.value.with(|value| unsafe { value.read().assume_init() });
        // Tells `is_vacant` that the read is over.
        self.filled.store(false, Release);
        item
    }
}

// With the drop here, a slice's own drop glue goes on to the other slots if one item panics.
impl<T, P: Atomics> Drop for Slot<T, P> {
    fn drop(&mut self) {
        // Relaxed: whoever gave us `&mut self` has synchronised with both halves.
        if self.filled.load(Relaxed) {
            // SAFETY: the slot holds an item, which nothing else can reach.
            self.value.with_mut(|value| unsafe { (*value).assume_init_drop() });
        }
    }
}
