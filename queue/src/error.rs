use core::{error::Error, fmt};

/// Why a push failed, with the value that was refused.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PushError<T> {
    /// There was no room.
    Full(T),
    /// The queue is closed, or its consumer is gone.
    Closed(T),
    /// There was still no room when the time ran out.
    TimedOut(T),
}

impl<T> PushError<T> {
    /// The value that was refused.
    pub fn into_inner(self) -> T {
        match self {
            Self::Full(value) | Self::Closed(value) | Self::TimedOut(value) => value,
        }
    }
}

// Written out so that `unwrap` works whatever the item type.
impl<T> fmt::Debug for PushError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Full(_) => "Full(..)",
            Self::Closed(_) => "Closed(..)",
            Self::TimedOut(_) => "TimedOut(..)",
        })
    }
}

impl<T> fmt::Display for PushError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Full(_) => "the queue is full",
            Self::Closed(_) => "the queue is closed",
            Self::TimedOut(_) => "timed out waiting for room in the queue",
        })
    }
}

impl<T> Error for PushError<T> {}

/// Why a pop gave no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PopError {
    /// Nothing is queued now, but more may come.
    Empty,
    /// Nothing is queued, and nothing more will come.
    Closed,
    /// Nothing had come when the time ran out.
    TimedOut,
}

impl fmt::Display for PopError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Empty => "the queue is empty",
            Self::Closed => "the queue is closed and empty",
            Self::TimedOut => "timed out waiting for an item",
        })
    }
}

impl Error for PopError {}
