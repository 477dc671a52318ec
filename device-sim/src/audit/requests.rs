//! The retry budget, as the sensor sees it.

use device::{Event, Reading, RetryBudget, SensorFault, State};
use evidence::FindingKind;

use super::{Violation, require};
use crate::{board::BoardEvent, scenario::Scenario};

pub(super) struct Requests<'a> {
    budget: &'a RetryBudget,
    /// Requests since the last reading, command or ERROR.
    attempts: u32,
    /// When the latest began, until the device has taken its answer or given it up.
    started_ms: Option<u64>,
    nacked: bool,
    rest_ends_ms: Option<u64>,
}

impl<'a> Requests<'a> {
    pub(super) fn new(scenario: &'a Scenario) -> Self {
        let budget = &scenario.config.retry;
        Self { budget, attempts: 0, started_ms: None, nacked: false, rest_ends_ms: None }
    }

    /// Returns a reading that the device must now offer, and when it was measured.
    #[inline]
    pub(super) fn observe(
        &mut self,
        at_ms: u64,
        seen: &BoardEvent,
    ) -> Result<Option<(u64, Reading)>, Violation> {
        match *seen {
            BoardEvent::Requested => {
                self.attempts += 1;
                let (attempt, budget) = (self.attempts, self.budget.attempts);
                require!(
                    attempt <= budget,
                    FindingKind::RetryBudget,
                    "request {attempt} of {budget} was made"
                );
                let rested = self.rest_ends_ms.take().is_none_or(|end_ms| end_ms <= at_ms);
                require!(
                    rested && self.started_ms.is_none(),
                    FindingKind::RetryRest,
                    "a retry came early"
                );
                (self.started_ms, self.nacked) = (Some(at_ms), false);
            }
            BoardEvent::Answered(answer) if answer.response_ms <= self.budget.timeout_ms => {
                self.attempts = 0;
                let measured =
                    |started_ms| (started_ms + u64::from(answer.response_ms), answer.reading);
                return Ok(self.started_ms.take().map(measured));
            }
            BoardEvent::Refused(SensorFault::Nack) => self.nacked = true,
            BoardEvent::Reported(Event::Entered(State::Recover)) => {
                require!(
                    self.has_failed(at_ms),
                    FindingKind::RetryTimeout,
                    "a request was given up early"
                );
                require!(
                    !self.are_exhausted(at_ms),
                    FindingKind::RetryBudget,
                    "the last attempt led to RECOVER"
                );
                self.started_ms = None;
                self.rest_ends_ms = Some(at_ms + u64::from(self.budget.rest_ms));
            }
            _ => {}
        }
        Ok(None)
    }

    pub(super) fn end_pass(&self, pass_ms: u64) -> Result<(), Violation> {
        require!(
            !self.has_failed(pass_ms),
            FindingKind::RetryTimeout,
            "a request outlasted its timeout"
        );
        // A rest of no time ends with the pass after the one that began it.
        let overdue =
            self.budget.rest_ms > 0 && self.rest_ends_ms.is_some_and(|end| end <= pass_ms);
        require!(!overdue, FindingKind::RetryRest, "no retry followed the rest");
        Ok(())
    }

    /// Whether the last attempt of the budget has failed.
    pub(super) fn are_exhausted(&self, at_ms: u64) -> bool {
        self.attempts == self.budget.attempts && self.has_failed(at_ms)
    }

    fn has_failed(&self, at_ms: u64) -> bool {
        let timeout_ms = u64::from(self.budget.timeout_ms);
        self.started_ms.is_some_and(|started_ms| self.nacked || at_ms >= started_ms + timeout_ms)
    }
}
