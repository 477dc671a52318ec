#[cfg(feature = "alloc")]
use core::mem::ManuallyDrop;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicUsize};
use core::{hint::cold_path, marker::PhantomData, ptr::NonNull};

use super::slot::Slot;
use crate::primitives::{Atomic, Atomics, Native};

/// What a half leaves behind when it is dropped. Until then this is only read.
pub(super) struct End<P: Atomics> {
    pub(super) gone: P::Atomic<bool>,
    /// Where the half stood, for the next `split` of an inline ring.
    pub(super) index: P::Atomic<usize>,
}

/// Every push reads these, so where cores are many they share no cache line with a slot.
#[cfg_attr(target_pointer_width = "64", repr(align(64)))]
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
    /// The slot that this side uses next: always at or after `first`, and before `past_last`.
    cursor: NonNull<Slot<T, P>>,
    first: NonNull<Slot<T, P>>,
    past_last: NonNull<Slot<T, P>>,
    ends: NonNull<Ends<P>>,
    #[cfg(feature = "alloc")]
    pub(super) owner: ManuallyDrop<Option<crate::Shared<super::heap::Heap<T, P>, P>>>,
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
        let first = NonNull::from(slots).cast::<Slot<T, P>>();
        // Relaxed: halves are made with exclusive access to the ring.
        let index = end.index.load(Relaxed);
        // SAFETY: neither offset goes past the end of `slots`.
        let (cursor, past_last) = unsafe { (first.add(index), first.add(slots.len())) };
        Self {
            cursor,
            first,
            past_last,
            ends: NonNull::from(ends),
            #[cfg(feature = "alloc")]
            owner: ManuallyDrop::new(None),
            borrow: PhantomData,
        }
    }

    #[inline]
    pub(super) fn ends(&self) -> &Ends<P> {
        // SAFETY: `new` was promised that they outlive `self`.
        unsafe { self.ends.as_ref() }
    }

    #[inline]
    pub(super) fn capacity(&self) -> usize {
        // SAFETY: these are the two ends of one slice, whose slots hold a flag and so have a size.
        unsafe { self.past_last.offset_from_unsigned(self.first) }
    }

    #[inline]
    fn index(&self) -> usize {
        // SAFETY: as for `capacity`; the cursor is within that slice.
        unsafe { self.cursor.offset_from_unsigned(self.first) }
    }

    /// The slot that this side uses next.
    #[inline]
    pub(super) fn slot(&self) -> &Slot<T, P> {
        // SAFETY: the cursor starts on a slot that outlives `self`, and `advance` keeps it on one.
        unsafe { self.cursor.as_ref() }
    }

    #[inline]
    pub(super) fn advance(&mut self) {
        // SAFETY: the cursor is on a slot, so one step takes it at most to `past_last`.
        self.cursor = unsafe { self.cursor.add(1) };
        if self.cursor == self.past_last {
            // As a branch it is predicted; as a conditional move, every call would wait for it.
            cold_path();
            self.cursor = self.first;
        }
    }

    #[inline]
    pub(super) fn save_index(&self, end: &End<P>) {
        // Relaxed: only a later exclusive borrow of the ring reads it.
        end.index.store(self.index(), Relaxed);
    }

    pub(super) fn run_length(&self, is_ours: impl Fn(&Slot<T, P>) -> bool) -> usize {
        let slots = NonNull::slice_from_raw_parts(self.first, self.capacity());
        // SAFETY: this is the slice that `new` was promised would outlive `self`.
        run_length(unsafe { slots.as_ref() }, self.index(), is_ours)
    }
}

// A caller's loop keeps the cursor in a register only if no unseen code is ever given the half's
// address, on any path. So the halves' drops are inline, and the owner leaves by value.
#[cfg(feature = "alloc")]
impl<T, P: Atomics> Drop for Half<'_, T, P> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: this is the field's last use.
        drop(unsafe { ManuallyDrop::take(&mut self.owner) });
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
