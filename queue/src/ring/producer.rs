use core::fmt;
use core::sync::atomic::Ordering::{Relaxed, Release};

use super::{half::Half, slot::Slot};
use crate::PushError;
use crate::primitives::{Atomic, Atomics, Native};

/// The pushing half of a ring. It can be sent to another thread if the items can:
///
/// ```compile_fail,E0277
/// let (producer, _consumer) = queue::ring::bounded::<std::rc::Rc<u8>>(1);
/// std::thread::spawn(move || drop(producer));
/// ```
pub struct Producer<'a, T, P: Atomics = Native>(pub(super) Half<'a, T, P>);

impl<T, P: Atomics> Producer<'_, T, P> {
    /// Pushes `item`, or hands it back if the ring is full or the consumer is gone.
    #[inline]
    pub fn try_push(&mut self, item: T) -> Result<(), PushError<T>> {
        if self.is_closed() {
            return Err(PushError::Closed(item));
        }
        let slot = self.0.slot();
        if !slot.is_vacant() {
            return Err(PushError::Full(item));
        }
        // SAFETY: `&mut self` is the only producer, and it has just seen the slot vacant.
        unsafe { slot.put(item) };
        self.0.advance();
        Ok(())
    }

    /// Whether the consumer is gone.
    #[inline]
    pub fn is_closed(&self) -> bool {
        // Relaxed: the producer reads nothing else because of this flag.
        self.0.ends().consumer.gone.load(Relaxed)
    }

    /// How many items are queued; the consumer may have taken some since. Takes O(log capacity).
    pub fn len(&self) -> usize {
        self.capacity() - self.0.run_length(Slot::is_vacant)
    }

    /// Whether nothing is queued.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether there is no room.
    pub fn is_full(&self) -> bool {
        !self.0.slot().is_vacant()
    }

    /// How many items the ring can hold.
    pub fn capacity(&self) -> usize {
        self.0.capacity()
    }
}

impl<T, P: Atomics> Drop for Producer<'_, T, P> {
    fn drop(&mut self) {
        let end = &self.0.ends().producer;
        self.0.save_index(end);
        // Publishes every push to `Consumer::is_closed`, so that the last item is not missed.
        end.gone.store(true, Release);
    }
}

impl<T, P: Atomics> fmt::Debug for Producer<'_, T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Producer").field("capacity", &self.capacity()).finish_non_exhaustive()
    }
}
