use super::{Action, Owner, Transition};

/// The right to make an operation's next transition. Each transition needs the lease that the last
/// one returned; the same lease again asks for a repeat.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lease {
    /// The operation's id.
    pub operation: String,
    /// Who holds it.
    pub owner: Owner,
    /// Which attempt this is, from 1.
    pub attempt: u64,
    /// How many transitions the operation has been through.
    pub revision: u64,
    /// The moment at which it lapses.
    pub until_ms: u64,
}

impl Lease {
    pub(crate) fn transition<'a>(&'a self, action: Action<'a>) -> Transition<'a> {
        let Self { operation, owner, attempt, revision, .. } = self;
        Transition { operation, owner, attempt: *attempt, revision: *revision, action }
    }
}

/// The stored result of an operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    /// What it was completed with.
    pub response: Option<Vec<u8>>,
    /// The moment at which it is forgotten.
    pub replay_until_ms: u64,
}

/// The answer to [`Store::start`](super::Store::start).
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Claim {
    /// A new attempt has begun.
    Started(Lease),
    /// This owner's attempt is already under way, and this is its lease as it stands.
    Replayed(Lease),
    /// Another owner holds the lease.
    Busy {
        /// When it lapses, unless it is renewed.
        until_ms: u64,
    },
    /// The operation is done.
    Completed(Completion),
    /// The operation has failed for good.
    Abandoned,
}

/// The answer to [`Store::apply`](super::Store::apply).
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Once {
    /// The effect ran, and is committed.
    Applied(Completion),
    /// It had been done before. The effect did not run.
    Replayed(Completion),
    /// Another owner holds the lease. It is not done, and may never be: ask again.
    Busy {
        /// When the lease lapses, unless it is renewed.
        until_ms: u64,
    },
    /// The operation has failed for good.
    Abandoned,
}

/// The answer to a transition under a [`Lease`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Outcome<T> {
    /// It is committed.
    Applied(T),
    /// The same transition was made before, with this result. Nothing was changed.
    Replayed(T),
    /// It was refused. Nothing was changed.
    Conflict(Conflict),
}

impl<T> Outcome<T> {
    /// The same outcome, with its result converted.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Outcome<U> {
        match self {
            Self::Applied(result) => Outcome::Applied(convert(result)),
            Self::Replayed(result) => Outcome::Replayed(convert(result)),
            Self::Conflict(conflict) => Outcome::Conflict(conflict),
        }
    }
}

/// Why a transition was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Conflict {
    /// A transition with another digest was made from this revision.
    #[error("another transition was made in its place")]
    OtherDigest,
    /// The lease has lapsed or was never granted, or the operation has been forgotten.
    #[error("the lease is not held")]
    NotHeld,
}
