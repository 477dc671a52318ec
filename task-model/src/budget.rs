//! Limits on the work of a search. They count steps, so every machine gives the same answer.

use crate::Time;

/// The steps that a search may still take.
#[derive(Clone, Debug)]
pub(crate) struct Budget(u64);

/// A search ran out of steps or memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Exhausted;

impl Budget {
    pub(crate) fn new(steps: u64) -> Self {
        Self(steps)
    }

    pub(crate) fn left(&self) -> u64 {
        self.0
    }

    /// Runs `work` on at most `steps` of this budget.
    pub(crate) fn lend<T>(&mut self, steps: u64, work: impl FnOnce(&mut Self) -> T) -> T {
        let mut part = Self(steps.min(self.0));
        self.0 -= part.0;
        let result = work(&mut part);
        self.0 += part.0;
        result
    }

    pub(crate) fn spend(&mut self, steps: usize) -> Result<(), Exhausted> {
        let left = self.0.checked_sub(steps as u64);
        self.0 = left.unwrap_or(0);
        left.map(drop).ok_or(Exhausted)
    }
}

/// How far an analysis goes before it answers that it does not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The states that an exhaustive search may reach, counted once for each way into them.
    pub states: u64,
    /// The memory that those states may take.
    pub memory_bytes: usize,
    /// The source of every random choice.
    pub seed: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { states: 500_000_000, memory_bytes: 1 << 30, seed: 0 }
    }
}

/// The largest value up to `most` that is found to be `good`, or `known` if none above it is.
pub(crate) fn largest(mut known: Time, mut most: Time, mut good: impl FnMut(Time) -> bool) -> Time {
    while known < most {
        let middle = most - (most - known) / 2;
        if good(middle) { known = middle } else { most = middle - 1 }
    }
    known
}
