use std::{ops::Deref, pin::Pin};

use queue::{PopError, PushError};

/// What a push did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Push<T> {
    /// The item is queued.
    Done,
    /// The item is queued, and this one made room for it.
    Evicted(T),
    /// There was no room.
    Full,
    /// The queue is closed.
    Closed,
    /// There was still no room when the time ran out.
    TimedOut,
}

/// What a pop did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pop<T> {
    /// It took this item.
    Item(T),
    /// Nothing was queued.
    Empty,
    /// Nothing is queued, and nothing more will come.
    Closed,
    /// Nothing had come when the time ran out.
    TimedOut,
}

/// What an attempt to reserve room did.
pub enum Reserve<'a, T> {
    /// Calling this fills the room, and dropping it gives the room back.
    Permit(Box<dyn FnOnce(T) + 'a>),
    /// There was no room.
    Full,
    /// The queue is closed.
    Closed,
}

/// A future that may borrow its handle, and need not be `Send`.
pub type LocalFuture<'a, R> = Pin<Box<dyn Future<Output = R> + 'a>>;

/// A stream that may borrow its handle, and need not be `Send`. It ends when the queue is closed.
pub type LocalStream<'a, T> = Pin<Box<dyn futures_core::Stream<Item = T> + 'a>>;

/// A popped item that keeps its slot until the guard is dropped.
pub type ReadGuard<'a, T> = Box<dyn Deref<Target = T> + 'a>;

impl<T> Push<T> {
    /// For a call whose only error is a full queue.
    #[inline]
    pub fn or_full<E>(result: Result<(), E>) -> Self {
        result.map_or(Self::Full, |()| Self::Done)
    }

    /// For a call whose only error is a closed queue.
    #[inline]
    pub fn or_closed<E>(result: Result<(), E>) -> Self {
        result.map_or(Self::Closed, |()| Self::Done)
    }

    /// For a future whose only error is a closed queue.
    pub fn or_closed_later<'a, E>(
        future: impl Future<Output = Result<(), E>> + 'a,
    ) -> LocalFuture<'a, Self> {
        Box::pin(async { Self::or_closed(future.await) })
    }

    /// For a call that always succeeds, and returns what it evicted.
    #[inline]
    pub fn evicting(evicted: Option<T>) -> Self {
        evicted.map_or(Self::Done, Self::Evicted)
    }
}

impl<T> Pop<T> {
    /// For a call that fails only on an empty queue.
    #[inline]
    pub fn or_empty(item: Option<T>) -> Self {
        item.map_or(Self::Empty, Self::Item)
    }

    /// For a call that fails only on a closed queue.
    #[inline]
    pub fn or_closed(item: Option<T>) -> Self {
        item.map_or(Self::Closed, Self::Item)
    }

    /// For a future whose only error is a closed queue.
    pub fn or_closed_later<'a, E>(
        future: impl Future<Output = Result<T, E>> + 'a,
    ) -> LocalFuture<'a, Self> {
        Box::pin(async { Self::or_closed(future.await.ok()) })
    }
}

impl<T> From<Result<Option<T>, PushError<T>>> for Push<T> {
    #[inline]
    fn from(result: Result<Option<T>, PushError<T>>) -> Self {
        match result {
            Ok(evicted) => Self::evicting(evicted),
            Err(PushError::Full(_)) => Self::Full,
            Err(PushError::Closed(_)) => Self::Closed,
            Err(PushError::TimedOut(_)) => Self::TimedOut,
        }
    }
}

impl<T> From<Result<(), PushError<T>>> for Push<T> {
    #[inline]
    fn from(result: Result<(), PushError<T>>) -> Self {
        result.map(|()| None).into()
    }
}

impl<T> From<Result<T, PopError>> for Pop<T> {
    #[inline]
    fn from(result: Result<T, PopError>) -> Self {
        match result {
            Ok(item) => Self::Item(item),
            Err(PopError::Empty) => Self::Empty,
            Err(PopError::Closed) => Self::Closed,
            Err(PopError::TimedOut) => Self::TimedOut,
        }
    }
}
