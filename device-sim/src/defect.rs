//! Deliberate faults, put into the real loop through its queue and its retry rule.

use device::{Decision, Message, RetryBudget, RetryRule, Slots};

use super::board::{BoardEvent, Peripheral};
use super::slots::Ring;

/// A fault that the checks must catch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Defect {
    /// The queue does not keep `seq`.
    SeqLost,
    /// A message gets the time at which it is queued.
    Restamp,
    /// Stale messages are cleared out before a push.
    ClearStale,
    /// The last attempt is retried too.
    RetryForEver,
    /// Each look at a waiting request starts its time afresh.
    StartedReset,
    /// Commands leave the newest reading in the queue, to be sent after the reconnect.
    SurvivesDetach,
}

impl Defect {
    /// Every one, with its name and what it does.
    pub const ALL: [(Self, &str, &str); 6] = [
        (Self::SeqLost, "seq-lost", "The queue loses seq"),
        (Self::Restamp, "restamp", "A message is restamped as it is queued"),
        (Self::ClearStale, "clear-stale", "Stale slots are cleared before a push"),
        (Self::RetryForEver, "retry-for-ever", "The last attempt is retried too"),
        (Self::StartedReset, "started-reset", "Waiting resets the start of a request"),
        (
            Self::SurvivesDetach,
            "survives-detach",
            "A reading from before a detach is sent after it",
        ),
    ];
}

/// The device's queue, which is left as it is unless a defect is planted in it.
pub(crate) struct PlantedSlots<'a> {
    pub(crate) ring: Ring,
    pub(crate) defect: Option<Defect>,
    pub(crate) board: Peripheral<'a>,
}

impl PlantedSlots<'_> {
    fn clear_stale(&mut self) {
        let board = self.board.0.borrow();
        let scenario = board.scenario;
        for _ in 0..self.ring.depth() {
            let Some(message) = self.ring.pop() else { break };
            if scenario.age_ms(message, board.now_ms()) < scenario.config.freshness_ms {
                self.ring.push(message).expect("its own slot is free");
            }
        }
    }

    fn is_commanded(&self) -> bool {
        self.board.0.borrow().log.iter().any(|(_, seen)| matches!(seen, BoardEvent::Pressed(_)))
    }
}

impl Slots for PlantedSlots<'_> {
    fn push(&mut self, message: Message) -> Result<(), Message> {
        let mut stored = message;
        match self.defect {
            Some(Defect::SeqLost) => stored.seq = 0,
            Some(Defect::Restamp) => {
                let board = self.board.0.borrow();
                stored.time_ms = board.scenario.stamp_ms(board.now_ms());
            }
            Some(Defect::ClearStale) => self.clear_stale(),
            _ => {}
        }
        self.ring.push(stored).or(Err(message))
    }

    fn pop(&mut self) -> Option<Message> {
        if self.defect == Some(Defect::SurvivesDetach) && self.depth() == 1 && self.is_commanded() {
            return None;
        }
        self.ring.pop()
    }

    fn depth(&self) -> usize {
        self.ring.depth()
    }
}

/// The device's retry rule, which is left as it is unless a defect is planted in it.
pub(crate) struct PlantedRule {
    pub(crate) defect: Option<Defect>,
    /// The true start of the request under way, and when it was last found waiting.
    pub(crate) waited: Option<(u32, u32)>,
}

impl RetryRule for PlantedRule {
    fn decide(
        &mut self,
        budget: &RetryBudget,
        now_ms: u32,
        started_ms: u32,
        response_ms: Option<u32>,
        attempt: u32,
    ) -> Decision {
        match self.defect {
            Some(Defect::RetryForEver) => budget.decide(now_ms, started_ms, response_ms, 1),
            Some(Defect::StartedReset) if response_ms.is_none() => {
                let waited = self.waited.replace((started_ms, now_ms));
                let waited = waited.filter(|&(request_ms, _)| request_ms == started_ms);
                budget.decide(now_ms, waited.map_or(started_ms, |(_, at_ms)| at_ms), None, attempt)
            }
            _ => budget.decide(now_ms, started_ms, response_ms, attempt),
        }
    }
}
