use core::{fmt, time::Duration};

use super::buffer::Side;
use super::state::{State, Wait};
use crate::primitives::{Primitives, Std};
use crate::{PopError, PushError, Shared};

/// Pushes into a channel. Clone it, or share it by reference. It can go to another thread if the
/// items can:
///
/// ```compile_fail,E0277
/// let (producer, _consumer) = queue::channel::bounded::<std::rc::Rc<u8>>(1);
/// std::thread::spawn(move || drop(producer));
/// ```
///
/// A push returns `Ok(Some(oldest))` when [`Overflow::Latest`](crate::Overflow::Latest) evicted an
/// item, else `Ok(None)`.
pub struct Producer<T, P: Primitives = Std>(pub(super) Shared<State<T, P>, P>);

/// Pops from a channel. Clone it, or share it by reference.
pub struct Consumer<T, P: Primitives = Std>(pub(super) Shared<State<T, P>, P>);

impl<T, P: Primitives> Producer<T, P> {
    /// Pushes without waiting for room, whatever the overflow policy.
    #[inline]
    pub fn try_push(&self, item: T) -> Result<Option<T>, PushError<T>> {
        self.0.push(item, Wait::No)
    }

    /// Pushes, and under [`Overflow::Wait`](crate::Overflow::Wait) waits for room or a close.
    #[inline]
    pub fn push(&self, item: T) -> Result<Option<T>, PushError<T>> {
        self.0.push(item, Wait::Forever)
    }

    /// As [`push`](Self::push), but waits no longer than `timeout`.
    #[inline]
    pub fn push_timeout(&self, item: T, timeout: Duration) -> Result<Option<T>, PushError<T>> {
        self.0.push(item, Wait::For(timeout))
    }

    /// As [`push`](Self::push), in a task of any executor. If the future is dropped before it is
    /// ready, the item is dropped with it and was never queued.
    #[inline]
    pub fn push_async(&self, item: T) -> impl Future<Output = Result<Option<T>, PushError<T>>> {
        self.0.push_async(item)
    }
}

impl<T, P: Primitives> Consumer<T, P> {
    /// Pops the oldest item without waiting for one.
    #[inline]
    pub fn try_pop(&self) -> Result<T, PopError> {
        self.0.pop(Wait::No)
    }

    /// Pops the oldest item, waiting for one. It fails only once the channel is closed and drained.
    #[inline]
    pub fn pop(&self) -> Result<T, PopError> {
        self.0.pop(Wait::Forever)
    }

    /// As [`pop`](Self::pop), but waits no longer than `timeout`.
    #[inline]
    pub fn pop_timeout(&self, timeout: Duration) -> Result<T, PopError> {
        self.0.pop(Wait::For(timeout))
    }

    /// As [`pop`](Self::pop), in a task of any executor. Dropping the future loses no item.
    #[inline]
    pub fn pop_async(&self) -> impl Future<Output = Result<T, PopError>> {
        self.0.pop_async()
    }
}

macro_rules! handle {
    ($handle:ident, $side:expr) => {
        impl<T, P: Primitives> $handle<T, P> {
            /// Refuses all further pushes and wakes every waiter. What is queued can still be popped.
            pub fn close(&self) {
                self.0.close();
            }

            /// Whether it was closed, by a call or by the drop of one side's last handle.
            pub fn is_closed(&self) -> bool {
                self.0.buffer.is_closed()
            }

            /// How many items are queued.
            pub fn len(&self) -> usize {
                self.0.buffer.len()
            }

            /// Whether nothing is queued.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Whether there is no room.
            pub fn is_full(&self) -> bool {
                self.len() == self.capacity()
            }

            /// How many items the channel can hold.
            pub fn capacity(&self) -> usize {
                self.0.buffer.capacity()
            }
        }

        impl<T, P: Primitives> Clone for $handle<T, P> {
            fn clone(&self) -> Self {
                let state = self.0.clone();
                state.add_handle($side);
                Self(state)
            }
        }

        impl<T, P: Primitives> Drop for $handle<T, P> {
            fn drop(&mut self) {
                self.0.drop_handle($side);
            }
        }

        impl<T, P: Primitives> fmt::Debug for $handle<T, P> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($handle))
                    .field("capacity", &self.capacity())
                    .field("overflow", &self.0.overflow)
                    .finish_non_exhaustive()
            }
        }
    };
}

handle!(Producer, Side::Producers);
handle!(Consumer, Side::Consumers);
