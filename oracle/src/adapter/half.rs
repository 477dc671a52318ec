use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;

/// One of two handles that borrow a queue, as in most `no_std` crates. The queue is dropped with
/// the second of them, so that what it does with leftover items is checked too.
pub struct Half<H> {
    // Declared first, so that it is dropped before the queue that it borrows.
    handle: H,
    _queue: Arc<dyn Send + Sync>,
}

/// A queue that is reached only through its halves until it is dropped.
struct Home<Q>(NonNull<Q>);

// SAFETY: all that it does is drop the queue, on whichever thread lets go last.
unsafe impl<Q: Send> Send for Home<Q> {}
// SAFETY: a shared reference to it gives no access to the queue.
unsafe impl<Q: Send> Sync for Home<Q> {}

impl<Q> Drop for Home<Q> {
    fn drop(&mut self) {
        // SAFETY: the pointer is that of a leaked box, and both handles that borrowed it are gone.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

impl<P> Half<P> {
    /// Moves `queue` to the heap, and lets `split` make its producer and consumer.
    ///
    /// # Safety
    ///
    /// The reference that `split` is given lasts only as long as one of the halves does. Nothing
    /// that borrows from it may be kept anywhere but in them.
    pub unsafe fn split<Q: Send + 'static, C>(
        queue: Q,
        split: impl FnOnce(&'static mut Q) -> (P, C),
    ) -> (Self, Half<C>) {
        let mut pointer = NonNull::from(Box::leak(Box::new(queue)));
        let home: Arc<dyn Send + Sync> = Arc::new(Home(pointer));
        // SAFETY: this is the only reference, and the caller ends its use before `home` is dropped.
        let (producer, consumer) = split(unsafe { pointer.as_mut() });
        (Self { handle: producer, _queue: home.clone() }, Half { handle: consumer, _queue: home })
    }
}

impl<H> Deref for Half<H> {
    type Target = H;

    fn deref(&self) -> &H {
        &self.handle
    }
}

impl<H> DerefMut for Half<H> {
    fn deref_mut(&mut self) -> &mut H {
        &mut self.handle
    }
}
