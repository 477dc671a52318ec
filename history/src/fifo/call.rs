use queue::{PopError, PushError};

/// What a thread asked of the queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    /// Add this value.
    Push(u64),
    /// Remove the oldest value.
    Pop,
    /// Refuse all further pushes.
    Close,
}

/// A request together with its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// A push added this value and evicted nothing.
    Pushed(u64),
    /// A push to a full queue made room by evicting the oldest value.
    Evicted {
        /// The value that was added.
        pushed: u64,
        /// The value that was handed back.
        evicted: u64,
    },
    /// A push of this value found the queue full and open.
    Full(u64),
    /// A push of this value found the queue closed.
    PushClosed(u64),
    /// A pop gave this value.
    Popped(u64),
    /// A pop found the queue empty and open.
    Empty,
    /// A pop found the queue empty and closed.
    PopClosed,
    /// A close returned.
    Close,
    /// The call never returned, and may or may not have taken effect.
    Pending(Request),
}

/// One call by one thread.
///
/// A call precedes another if it ends strictly before the other starts, or if it comes earlier in
/// the same thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    /// Who made it.
    pub thread: u64,
    /// What it asked and what it got.
    pub op: Op,
    /// A time no later than its start.
    pub start: u64,
    /// A time no earlier than its return. It is ignored for [`Op::Pending`].
    pub end: u64,
}

impl Op {
    /// The result of pushing `value` on a [`queue::Queue`]. A timeout counts as full.
    pub fn of_push<T>(value: u64, result: Result<Option<u64>, PushError<T>>) -> Self {
        match result {
            Ok(None) => Self::Pushed(value),
            Ok(Some(evicted)) => Self::Evicted { pushed: value, evicted },
            Err(PushError::Full(_) | PushError::TimedOut(_)) => Self::Full(value),
            Err(PushError::Closed(_)) => Self::PushClosed(value),
        }
    }

    /// The result of a pop from a [`queue::Queue`]. A timeout counts as empty.
    pub fn of_pop(result: Result<u64, PopError>) -> Self {
        match result {
            Ok(value) => Self::Popped(value),
            Err(PopError::Empty | PopError::TimedOut) => Self::Empty,
            Err(PopError::Closed) => Self::PopClosed,
        }
    }

    /// What was asked.
    pub fn request(self) -> Request {
        match self {
            Self::Pushed(value)
            | Self::Evicted { pushed: value, .. }
            | Self::Full(value)
            | Self::PushClosed(value) => Request::Push(value),
            Self::Popped(_) | Self::Empty | Self::PopClosed => Request::Pop,
            Self::Close => Request::Close,
            Self::Pending(request) => request,
        }
    }

    /// Whether the call never returned.
    pub fn is_pending(self) -> bool {
        matches!(self, Self::Pending(_))
    }

    /// The value that the call put in the queue, or may have.
    pub(super) fn gives(self) -> Option<u64> {
        match self {
            Self::Pushed(value)
            | Self::Evicted { pushed: value, .. }
            | Self::Pending(Request::Push(value)) => Some(value),
            _ => None,
        }
    }

    /// The value that the call is known to have taken out.
    pub(super) fn takes(self) -> Option<u64> {
        match self {
            Self::Popped(value) | Self::Evicted { evicted: value, .. } => Some(value),
            _ => None,
        }
    }

    /// Whether the result says that the queue was open.
    pub(super) fn saw_open(self) -> bool {
        matches!(self, Self::Pushed(_) | Self::Evicted { .. } | Self::Full(_) | Self::Empty)
    }

    /// Whether the result says that the queue was closed.
    pub(super) fn saw_closed(self) -> bool {
        matches!(self, Self::PushClosed(_) | Self::PopClosed)
    }
}

impl Call {
    /// A call that never returned.
    pub fn pending(thread: u64, request: Request, start: u64) -> Self {
        Self { thread, op: Op::Pending(request), start, end: u64::MAX }
    }
}
