use alloc::boxed::Box;
use core::sync::atomic::Ordering::{AcqRel, Relaxed};
use core::{marker::PhantomData, ops::Deref, ptr::NonNull};

use crate::primitives::{Atomic, Atomics, Native};

/// An `Arc` that counts its owners with `P`'s atomics, so that model checkers see how it is freed.
pub struct Shared<T, P: Atomics = Native> {
    inner: NonNull<Inner<T, P>>,
    owns: PhantomData<T>,
}

struct Inner<T, P: Atomics> {
    owners: P::Atomic<usize>,
    value: T,
}

// SAFETY: as for `Arc`: any owner may borrow the value, and the last one drops it.
unsafe impl<T: Send + Sync, P: Atomics> Send for Shared<T, P> {}
// SAFETY: a borrowed `Shared` can be cloned, so it needs what sending one needs.
unsafe impl<T: Send + Sync, P: Atomics> Sync for Shared<T, P> {}

impl<T, P: Atomics> Shared<T, P> {
    /// Moves `value` to the heap, with one owner.
    pub fn new(value: T) -> Self {
        P::counts_owners();
        let inner = Box::new(Inner { owners: Atomic::new(1), value });
        Self { inner: NonNull::from(Box::leak(inner)), owns: PhantomData }
    }

    fn inner(&self) -> &Inner<T, P> {
        // SAFETY: the allocation lives while it has an owner, and `self` is one.
        unsafe { self.inner.as_ref() }
    }
}

impl<T, P: Atomics> Clone for Shared<T, P> {
    fn clone(&self) -> Self {
        // Relaxed: `self` keeps the value alive, and a new owner publishes nothing.
        if self.inner().owners.fetch_add(1, Relaxed) > isize::MAX as usize {
            self.inner().owners.fetch_sub(1, Relaxed);
            panic!("too many owners of one shared value");
        }
        Self { inner: self.inner, owns: PhantomData }
    }
}

impl<T, P: Atomics> Deref for Shared<T, P> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.inner().value
    }
}

impl<T, P: Atomics> Drop for Shared<T, P> {
    fn drop(&mut self) {
        // Every owner releases its uses of the value here, and the last acquires them all.
        if self.inner().owners.fetch_sub(1, AcqRel) == 1 {
            // SAFETY: the pointer came from a box, and this was its last owner.
            drop(unsafe { Box::from_raw(self.inner.as_ptr()) });
        }
    }
}
