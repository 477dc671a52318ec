//! What a thread asks of an atomic location.

use serde::{Deserialize, Serialize};

use crate::LocationId;

/// A memory ordering.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "these are the orderings of `std::sync::atomic`")]
#[repr(u8)]
pub enum Order {
    Relaxed,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

impl Order {
    /// Whether a load or fence with this ordering acquires.
    pub fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcqRel | Self::SeqCst)
    }

    /// Whether a store or fence with this ordering releases.
    pub fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcqRel | Self::SeqCst)
    }
}

/// One atomic operation on one location.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// Where.
    pub location: LocationId,
    /// The ordering; for an exchange, the one on success.
    pub order: Order,
    /// What it does.
    pub operation: Operation,
}

/// The kinds of atomic operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Reads.
    Load,
    /// Writes this value.
    Store(u64),
    /// Reads and always writes. [`Explorer::set_value`](crate::Explorer::set_value) then says what.
    Update,
    /// A compare-and-exchange.
    Exchange {
        /// The value on which it succeeds.
        expected: u64,
        /// What it then writes.
        new: u64,
        /// The ordering when it fails.
        failure: Order,
        /// Whether it may fail although it read `expected`.
        weak: bool,
    },
    /// An exchange that waits until it can succeed, as taking a lock does. Every other write to its
    /// location must be an update or an exchange.
    Take {
        /// The value that it waits for.
        free: u64,
        /// What it then writes.
        taken: u64,
    },
}

/// What an operation comes to, once the store that it follows is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    Reads,
    Writes(u64),
    Updates(u64),
    Waits,
}

impl Effect {
    pub(crate) fn writes(self) -> bool {
        matches!(self, Self::Writes(_) | Self::Updates(_))
    }
}

impl Operation {
    pub(crate) fn effect(self, found: u64, spurious: bool) -> Effect {
        match self {
            Self::Store(value) => Effect::Writes(value),
            Self::Update => Effect::Updates(found),
            Self::Exchange { expected, new, .. } if found == expected && !spurious => {
                Effect::Updates(new)
            }
            Self::Load | Self::Exchange { .. } => Effect::Reads,
            Self::Take { free, taken } if found == free => Effect::Updates(taken),
            Self::Take { .. } => Effect::Waits,
        }
    }

    pub(crate) fn may_fail_spuriously(self, found: u64) -> bool {
        matches!(self, Self::Exchange { expected, weak: true, .. } if expected == found)
    }
}

/// Which of its possible outcomes an access has. The default is the one that is always allowed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pick {
    /// How many stores to its location are later, in modification order, than the one that it reads
    /// or follows.
    pub age: u32,
    /// Whether it is a weak exchange that fails although it read the expected value.
    pub spurious: bool,
}

impl Pick {
    pub(crate) fn aged(age: u32) -> Self {
        Self { age, spurious: false }
    }

    pub(crate) fn encode(self) -> u32 {
        self.age * 2 + u32::from(self.spurious)
    }

    pub(crate) fn decode(choice: u32) -> Self {
        Self { age: choice / 2, spurious: choice % 2 == 1 }
    }
}
