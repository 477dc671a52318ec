use evidence::{Finding, Profile};

/// How much work a judgement may take. It is counted in steps, each about the work of placing one
/// call, so that the verdict does not depend on the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// Steps for any history.
    pub steps: u64,
    /// Further steps for each of its calls.
    pub steps_per_call: u64,
}

impl Budget {
    /// The budget that `--profile` selects.
    pub fn of(profile: Profile) -> Self {
        let scale = profile.pick(1, 10, 100);
        Self { steps: 10_000_000 * scale, steps_per_call: 30 * scale }
    }

    pub(crate) fn total(self, calls: usize) -> u64 {
        self.steps_per_call.saturating_mul(calls as u64).saturating_add(self.steps)
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self::of(Profile::default())
    }
}

/// The verdict on a history.
#[derive(Clone, Debug, PartialEq)]
pub enum Judgement {
    /// An order of the calls was found, and the object gives the same results in that order.
    Linearizable,
    /// No order explains the results. The finding's timeline has the calls that show it.
    Violation(Box<Finding>),
    /// The budget ran out, for the reason given.
    Inconclusive(String),
}
