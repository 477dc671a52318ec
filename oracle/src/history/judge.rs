use evidence::{Finding, Profile};

use super::plain::{self, Outcome, Unseen};
use super::schedule::Schedule;
use super::show::Violation;
use super::{History, Op, model};

/// The results that a queue's contract allows at any time, true or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Relaxation {
    /// A push may say "full" when there is room.
    pub spurious_full: bool,
    /// A pop may say "empty" when there is a value.
    pub spurious_empty: bool,
}

impl Relaxation {
    /// Every result must be true.
    pub const STRICT: Self = Self { spurious_full: false, spurious_empty: false };

    /// Whether a call with this result has to be explained.
    fn counts(self, op: Op) -> bool {
        match op {
            Op::Full(_) => !self.spurious_full,
            Op::Empty => !self.spurious_empty,
            _ => true,
        }
    }
}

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

    fn total(self, calls: usize) -> u64 {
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
    /// An order of the calls was found, and a plain queue gave the same results in that order.
    Linearizable,
    /// No order explains the results. The finding's timeline has the calls that show it.
    Violation(Box<Finding>),
    /// The budget ran out, for the reason given.
    Inconclusive(String),
}

/// Decides whether a FIFO queue of the history's capacity could have given its results.
pub fn judge(history: &History, relaxation: Relaxation, budget: Budget) -> Judgement {
    let calls = history.calls();
    let counted = (0..calls.len()).filter(|&index| relaxation.counts(calls[index].op));
    let schedule = Schedule::new(history, counted);
    let mut steps = budget.total(calls.len());
    match plain::search(&schedule, |_| Unseen::default(), &mut steps) {
        Outcome::Found(mut order) => {
            order.iter_mut().for_each(|slot| *slot = schedule.slots[*slot as usize].call);
            let replays = model::replays(history, |op| relaxation.counts(op), &order);
            assert!(replays, "the order that was found does not replay");
            Judgement::Linearizable
        }
        Outcome::Refuted(tick) => {
            let ends = |slot: &u32| schedule.window(*slot).end == tick;
            let culprits: Vec<u32> = schedule.ids().filter(ends).collect();
            let message = format!("no order of the calls gets past {}", schedule.cite(culprits[0]));
            let violation =
                Violation { kind: "not-linearizable", message, culprits, context: Vec::new() };
            Judgement::Violation(Box::new(violation.finding(&schedule)))
        }
        Outcome::OutOfBudget => Judgement::Inconclusive("the search ran out of budget".to_owned()),
    }
}
