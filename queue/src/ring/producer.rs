use core::sync::atomic::Ordering::{Relaxed, Release};
use core::{fmt, hint::cold_path};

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
            cold_path();
            return Err(PushError::Closed(item));
        }
        let slot = self.0.slot();
        if !slot.is_vacant() {
            cold_path();
            return Err(PushError::Full(item));
        }
        // SAFETY: `&mut self` is the only producer, and it has just seen the slot vacant.
        unsafe { slot.put(item) };
        self.0.advance();
        Ok(())
    }

    /// Pushes from `items` until they end or the ring is full, and returns how many it pushed: at
    /// most the capacity, and none if the consumer is gone. It takes an item only once there is
    /// room for it, so the rest stay in the iterator. Each can be popped as soon as it is pushed.
    ///
    /// ```
    /// let (mut producer, mut consumer) = queue::ring::bounded(3);
    /// let mut items = 1..=5;
    /// assert_eq!(producer.push_batch(&mut items), 3);
    /// assert_eq!(items.next(), Some(4));
    /// assert!(consumer.pop_batch(2).eq([1, 2]));
    /// ```
    #[inline]
    pub fn push_batch(&mut self, items: &mut impl Iterator<Item = T>) -> usize {
        let most = if self.is_closed() { 0 } else { self.capacity() };
        let mut pushed = 0;
        while pushed < most && self.0.slot().is_vacant() {
            let Some(item) = items.next() else { break };
            // SAFETY: `&mut self` is the only producer, and it has just seen the slot vacant.
            unsafe { self.0.slot().put(item) };
            self.0.advance();
            pushed += 1;
        }
        pushed
    }

    /// As [`push_batch`](Self::push_batch), with copies of the first `items`.
    #[inline]
    pub fn push_slice(&mut self, items: &[T]) -> usize
    where
        T: Copy,
    {
        self.push_batch(&mut items.iter().copied())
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
    #[inline]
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
