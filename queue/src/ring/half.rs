use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicUsize};
use core::{marker::PhantomData, ptr::NonNull};

use super::slot::Slot;
use crate::primitives::{Atomic, Atomics, Native};

/// What a half leaves behind when it is dropped. Until then this is only read.
pub(super) struct End<P: Atomics> {
    pub(super) gone: P::Atomic<bool>,
    /// Where the half stood, for the next `split` of an inline ring.
    pub(super) index: P::Atomic<usize>,
}

pub(super) struct Ends<P: Atomics> {
    pub(super) producer: End<P>,
    pub(super) consumer: End<P>,
}

impl Ends<Native> {
    pub(super) const fn native() -> Self {
        const fn end() -> End<Native> {
            End { gone: AtomicBool::new(false), index: AtomicUsize::new(0) }
        }
        Self { producer: end(), consumer: end() }
    }
}

impl<P: Atomics> Ends<P> {
    pub(super) fn new() -> Self {
        let end = || End { gone: Atomic::new(false), index: Atomic::new(0) };
        Self { producer: end(), consumer: end() }
    }
}

/// One side's position in a ring whose storage is either borrowed for `'a` or kept by `owner`.
pub(super) struct Half<'a, T, P: Atomics> {
    slots: NonNull<[Slot<T, P>]>,
    ends: NonNull<Ends<P>>,
    /// Always less than the number of slots.
    index: usize,
    #[cfg(feature = "alloc")]
    pub(super) owner: Option<crate::Shared<super::heap::Heap<T, P>, P>>,
    /// Invariant in `T`, as items are both written and read.
    borrow: PhantomData<&'a mut T>,
}

// SAFETY: the pointers stand for shared references to `Sync` data.
unsafe impl<T: Send, P: Atomics> Send for Half<'_, T, P> {}
// SAFETY: through `&Half`, the producer and consumer only load flags.
unsafe impl<T: Send, P: Atomics> Sync for Half<'_, T, P> {}

impl<T, P: Atomics> Half<'_, T, P> {
    /// # Safety
    ///
    /// `slots` and `ends` outlive the half, and `end.index` is less than the number of slots.
    pub(super) unsafe fn new(slots: &[Slot<T, P>], ends: &Ends<P>, end: &End<P>) -> Self {
        Self {
            slots: NonNull::from(slots),
            ends: NonNull::from(ends),
            // Relaxed: halves are made with exclusive access to the ring.
            index: end.index.load(Relaxed),
            #[cfg(feature = "alloc")]
            owner: None,
            borrow: PhantomData,
        }
    }

    #[inline]
    pub(super) fn ends(&self) -> &Ends<P> {
        // SAFETY: `new` was promised that they outlive `self`.
        unsafe { self.ends.as_ref() }
    }

    #[inline]
    fn slots(&self) -> &[Slot<T, P>] {
        // SAFETY: `new` was promised that they outlive `self`.
        unsafe { self.slots.as_ref() }
    }

    #[inline]
    pub(super) fn capacity(&self) -> usize {
        self.slots.len()
    }

    /// The slot that this side uses next.
    #[inline]
    pub(super) fn slot(&self) -> &Slot<T, P> {
        // SAFETY: `index` starts in range, and `advance` keeps it there.
        unsafe { self.slots().get_unchecked(self.index) }
    }

    #[inline]
    pub(super) fn advance(&mut self) {
        self.index = next(self.index, self.capacity());
    }

    pub(super) fn save_index(&self, end: &End<P>) {
        // Relaxed: only a later exclusive borrow of the ring reads it.
        end.index.store(self.index, Relaxed);
    }

    pub(super) fn run_length(&self, is_ours: impl Fn(&Slot<T, P>) -> bool) -> usize {
        run_length(self.slots(), self.index, is_ours)
    }
}

#[inline]
pub(super) fn next(index: usize, capacity: usize) -> usize {
    if index + 1 == capacity { 0 } else { index + 1 }
}

/// How many slots from `index` on belong to one side. They form one run, which the other side can
/// only lengthen, so bisection gives a length that held at some moment of the call.
pub(super) fn run_length<S>(slots: &[S], index: usize, is_ours: impl Fn(&S) -> bool) -> usize {
    let (wrapped, ahead) = slots.split_at(index);
    match ahead.partition_point(&is_ours) {
        length if length < ahead.len() => length,
        length => length + wrapped.partition_point(&is_ours),
    }
}
