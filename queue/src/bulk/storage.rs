use core::mem::{self, MaybeUninit};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::aligned::Aligned;
use crate::primitives::{Atomic, Atomics, Cell};

type Slot<T, P> = <P as Atomics>::Cell<MaybeUninit<T>>;

/// Keeps what one half writes off the cache lines that the other reads. x86 fetches lines in pairs.
#[cfg_attr(target_pointer_width = "64", repr(align(128)))]
struct Apart<V>(V);

/// A *position* counts items up to twice the capacity and then starts again, which tells a full ring
/// from an empty one. The slots from `popped` up to `pushed` hold items.
pub(super) struct Storage<T, P: Atomics> {
    pushed: Apart<P::Atomic<usize>>,
    popped: Apart<P::Atomic<usize>>,
    pub(super) is_producer_gone: P::Atomic<bool>,
    pub(super) is_consumer_gone: P::Atomic<bool>,
    slots: Aligned<Slot<T, P>>,
}

// SAFETY: the positions give each slot to one thread at a time, so an item is sent but never shared.
unsafe impl<T: Send, P: Atomics> Sync for Storage<T, P> {}
// SAFETY: it owns its items and nothing else.
unsafe impl<T: Send, P: Atomics> Send for Storage<T, P> {}

impl<T, P: Atomics> Storage<T, P> {
    pub(super) fn new(capacity: usize) -> Self {
        assert!(capacity > 0, "a ring needs a capacity of at least 1");
        assert!(isize::try_from(capacity).is_ok(), "a ring's capacity is at most isize::MAX");
        Self {
            pushed: Apart(Atomic::new(0)),
            popped: Apart(Atomic::new(0)),
            is_producer_gone: Atomic::new(false),
            is_consumer_gone: Atomic::new(false),
            slots: Aligned::new(capacity, || Cell::new(MaybeUninit::uninit())),
        }
    }

    #[inline]
    pub(super) fn capacity(&self) -> usize {
        self.slots.len()
    }

    /// The consumer's look. Pairs with `set_pushed`, whose items are then visible.
    #[inline]
    pub(super) fn pushed(&self) -> usize {
        self.pushed.0.load(Acquire)
    }

    #[inline]
    pub(super) fn set_pushed(&self, position: usize) {
        self.pushed.0.store(position, Release);
    }

    /// The producer's look. Pairs with `set_popped`, whose reads of the old items are then over.
    #[inline]
    pub(super) fn popped(&self) -> usize {
        self.popped.0.load(Acquire)
    }

    #[inline]
    pub(super) fn set_popped(&self, position: usize) {
        self.popped.0.store(position, Release);
    }

    /// How many items lie between two positions.
    #[inline]
    pub(super) fn distance(&self, from: usize, to: usize) -> usize {
        if from <= to { to - from } else { 2 * self.capacity() - (from - to) }
    }

    /// The position `count` items on, where that is at most the capacity.
    #[inline]
    pub(super) fn after(&self, position: usize, count: usize) -> usize {
        let before_restart = 2 * self.capacity() - position;
        if count < before_restart { position + count } else { count - before_restart }
    }

    /// `count` slots from a position on: those up to the end of the storage, and the rest.
    #[inline]
    pub(super) fn runs(&self, position: usize, count: usize) -> [&[Slot<T, P>]; 2] {
        let index = position.checked_sub(self.capacity()).unwrap_or(position);
        let (wrapped, ahead) = self.slots.split_at(index);
        let first = count.min(ahead.len());
        [&ahead[..first], &wrapped[..count - first]]
    }

    // Relaxed: whoever gave us `&mut self` has synchronised with both halves.
    fn drop_items(&mut self) {
        let (mut popped, pushed) = (self.popped.0.load(Relaxed), self.pushed.0.load(Relaxed));
        while popped != pushed {
            let slot = &self.runs(popped, 1)[0][0];
            popped = self.after(popped, 1);
            self.popped.0.store(popped, Relaxed);
            // SAFETY: the slot holds an item, which no longer counts as queued.
            slot.with_mut(|item| unsafe { (*item).assume_init_drop() });
        }
    }
}

impl<T, P: Atomics> Drop for Storage<T, P> {
    fn drop(&mut self) {
        /// Goes on to the other items if one's drop panics.
        struct Rest<'a, T, P: Atomics>(&'a mut Storage<T, P>);

        impl<T, P: Atomics> Drop for Rest<'_, T, P> {
            fn drop(&mut self) {
                self.0.drop_items();
            }
        }

        if mem::needs_drop::<T>() {
            let rest = Rest(self);
            rest.0.drop_items();
            mem::forget(rest);
        }
    }
}
