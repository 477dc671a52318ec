use alloc::vec::Vec;
use core::mem::{ManuallyDrop, MaybeUninit};
use core::sync::atomic::Ordering::{Relaxed, Release};
use core::{fmt, ptr, slice};

use super::storage::Storage;
use crate::primitives::{Atomic, Atomics, Cell, Native};
use crate::{PushError, Shared};

/// The pushing half of a bulk ring. It can be sent to another thread if the items can:
///
/// ```compile_fail,E0277
/// let (producer, _consumer) = queue::bulk::bounded::<std::rc::Rc<u8>>(1);
/// std::thread::spawn(move || drop(producer));
/// ```
pub struct Producer<T, P: Atomics = Native> {
    storage: Shared<Storage<T, P>, P>,
    pushed: usize,
    /// The room that it has seen and not used. There may be more by now.
    room: usize,
}

impl<T, P: Atomics> Producer<T, P> {
    pub(super) fn new(storage: Shared<Storage<T, P>, P>) -> Self {
        Self { pushed: 0, room: storage.capacity(), storage }
    }

    /// Pushes `item`, or hands it back if the ring is full or the consumer is gone.
    #[inline]
    pub fn try_push(&mut self, item: T) -> Result<(), PushError<T>> {
        if self.is_closed() {
            return Err(PushError::Closed(item));
        }
        let item = ManuallyDrop::new(item);
        // SAFETY: it is dropped here only if it was not moved.
        match unsafe { self.move_in(slice::from_ref(&*item)) } {
            0 => Err(PushError::Full(ManuallyDrop::into_inner(item))),
            _ => Ok(()),
        }
    }

    /// Pushes copies of the first `items`, as many as fit, and returns how many. It pushes none if
    /// the consumer is gone. The consumer sees them all at once.
    #[inline]
    pub fn push_slice(&mut self, items: &[T]) -> usize
    where
        T: Copy,
    {
        // SAFETY: they may be copied.
        if self.is_closed() { 0 } else { unsafe { self.move_in(items) } }
    }

    /// As [`push_slice`](Self::push_slice), for any items. Those that it pushes leave the front of
    /// `items`.
    #[inline]
    pub fn push_from(&mut self, items: &mut Vec<T>) -> usize {
        if self.is_closed() {
            return 0;
        }
        // SAFETY: the rest take the place of those that were moved, and nothing in between panics.
        unsafe {
            let count = self.move_in(items);
            let (start, rest) = (items.as_mut_ptr(), items.len() - count);
            ptr::copy(start.add(count), start, rest);
            items.set_len(rest);
            count
        }
    }

    /// Moves as many of the first `items` as fit into the ring, and returns how many.
    ///
    /// # Safety
    ///
    /// Unless they are `Copy`, the caller neither uses nor drops those afterwards.
    #[inline]
    unsafe fn move_in(&mut self, items: &[T]) -> usize {
        if self.room < items.len() {
            self.room = self.capacity() - self.len();
        }
        let count = self.room.min(items.len());
        if count == 0 {
            return 0;
        }
        let [ahead, wrapped] = self.storage.runs(self.pushed, count);
        let items = items.as_ptr().cast::<MaybeUninit<T>>();
        // SAFETY: the slots are vacant, so the consumer stays away until `set_pushed`.
        unsafe {
            Cell::copy_in(ahead, items);
            Cell::copy_in(wrapped, items.add(ahead.len()));
        }
        (self.pushed, self.room) = (self.storage.after(self.pushed, count), self.room - count);
        self.storage.set_pushed(self.pushed);
        count
    }

    /// Whether the consumer is gone.
    #[inline]
    pub fn is_closed(&self) -> bool {
        // Relaxed: the producer reads nothing else because of this flag.
        self.storage.is_consumer_gone.load(Relaxed)
    }

    /// How many items are queued; the consumer may have taken some since.
    #[inline]
    pub fn len(&self) -> usize {
        self.storage.distance(self.storage.popped(), self.pushed)
    }

    /// Whether nothing is queued.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether there is no room.
    pub fn is_full(&self) -> bool {
        self.len() == self.capacity()
    }

    /// How many items the ring can hold.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.storage.capacity()
    }
}

impl<T, P: Atomics> Drop for Producer<T, P> {
    fn drop(&mut self) {
        // Publishes every push to `Consumer::is_closed`, so that the last item is not missed.
        self.storage.is_producer_gone.store(true, Release);
    }
}

impl<T, P: Atomics> fmt::Debug for Producer<T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Producer").field("capacity", &self.capacity()).finish_non_exhaustive()
    }
}
