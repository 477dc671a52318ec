use super::Objection;

/// How much work the search may still do. One unit is about one copy of a small state. It counts
/// work and not time, so that a run gets the same verdict on every machine.
pub(super) struct Budget {
    left: u64,
    /// What the current call may still take, which bounds the memory.
    left_for_call: u64,
}

impl Budget {
    const FOR_ONE_CALL: u64 = 1_000_000;
    const MORE_FOR_EACH_CALL: u64 = 2_000;
    const MOST: u64 = 20_000_000;

    pub(super) fn new(calls: usize) -> Self {
        let left = Self::FOR_ONE_CALL + Self::MORE_FOR_EACH_CALL * calls as u64;
        Self { left: left.min(Self::MOST), left_for_call: Self::FOR_ONE_CALL }
    }

    pub(super) fn next_call(&mut self) {
        self.left_for_call = Self::FOR_ONE_CALL;
    }

    /// Pays for a copy of a state that holds this many items.
    pub(super) fn pay_for_copy(&mut self, items: usize) -> Result<(), Objection> {
        let units = 1 + items as u64 / 64;
        for left in [&mut self.left, &mut self.left_for_call] {
            *left = left.checked_sub(units).ok_or(Objection::OutOfBudget)?;
        }
        Ok(())
    }
}
