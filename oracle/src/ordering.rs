//! The memory orderings in a subject's source, which a search can list and weaken.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What an ordering is given to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    /// A load.
    Load,
    /// A store.
    Store,
    /// A read-modify-write, or a compare-and-swap that succeeds.
    Update,
    /// A compare-and-swap that fails.
    FailedExchange,
    /// A fence. Weakened to Relaxed, it is left out.
    Fence,
}

/// A memory ordering that can be stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[expect(missing_docs, reason = "as in `std::sync::atomic::Ordering`")]
pub enum Strength {
    Relaxed,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

/// One ordering in the source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OrderingUse {
    /// File and line.
    pub place: String,
    /// The column, which tells two on one line apart.
    pub column: u32,
    /// What it is given to.
    pub operation: Operation,
    /// The ordering.
    pub strength: Strength,
}

impl OrderingUse {
    /// The weaker orderings that are worth trying in its place.
    pub fn weakenings(&self) -> &'static [Strength] {
        use Strength::*;
        match (self.strength, self.operation) {
            (SeqCst, Operation::Load | Operation::FailedExchange) => &[Acquire, Relaxed],
            (SeqCst, Operation::Store) => &[Release, Relaxed],
            (SeqCst, Operation::Update | Operation::Fence) => &[AcqRel, Relaxed],
            (AcqRel, _) => &[Acquire, Release],
            (Acquire | Release, _) => &[Relaxed],
            (Relaxed, _) => &[],
        }
    }
}

impl fmt::Display for OrderingUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operation = match self.operation {
            Operation::Load => "load",
            Operation::Store => "store",
            Operation::Update => "update",
            Operation::FailedExchange => "failed compare-and-swap",
            Operation::Fence => "fence",
        };
        write!(f, "{:?} {operation} at {}:{}", self.strength, self.place, self.column)
    }
}
