/// What to do about a request to the sensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// The response came in time.
    Ready,
    /// There is still time.
    Waiting,
    /// The time is up: rest, then ask again.
    Retry,
    /// No attempt is left.
    Exhausted,
}

/// How long and how often the sensor is waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RetryBudget {
    /// The longest response that counts.
    pub timeout_ms: u32,
    /// Requests for one reading, the first included.
    pub attempts: u32,
    /// The time in RECOVER, from the pass that saw the failure.
    pub rest_ms: u32,
}

impl RetryBudget {
    /// Three requests of 20 ms each, with rests of 100 ms between them.
    pub const DEFAULT: Self = Self { timeout_ms: 20, attempts: 3, rest_ms: 100 };

    /// Judges request number `attempt`, counted from 1. `response_ms` is the delay of its response,
    /// if there is one. A response that came in time counts however late it is looked at.
    pub fn decide(
        &self,
        now_ms: u32,
        started_ms: u32,
        response_ms: Option<u32>,
        attempt: u32,
    ) -> Decision {
        let elapsed_ms = now_ms.wrapping_sub(started_ms);
        if !(1..=self.attempts).contains(&attempt) {
            Decision::Exhausted
        } else if response_ms.is_some_and(|delay| delay <= self.timeout_ms.min(elapsed_ms)) {
            Decision::Ready
        } else if elapsed_ms < self.timeout_ms {
            Decision::Waiting
        } else if attempt < self.attempts {
            Decision::Retry
        } else {
            Decision::Exhausted
        }
    }
}

/// [`RetryBudget::decide`] under the default budget.
///
/// ```
/// use device::{Decision, retry_decide};
///
/// assert_eq!(retry_decide(119, 100, None, 1), Decision::Waiting);
/// assert_eq!(retry_decide(120, 100, None, 1), Decision::Retry);
/// assert_eq!(retry_decide(130, 100, Some(20), 3), Decision::Ready);
/// ```
pub fn retry_decide(
    now_ms: u32,
    started_ms: u32,
    response_ms: Option<u32>,
    attempt: u32,
) -> Decision {
    RetryBudget::DEFAULT.decide(now_ms, started_ms, response_ms, attempt)
}

/// Whom the loop asks about a request. Another rule than [`WithinBudget`] can be put to the same
/// checks, which is how faults are planted without touching the loop.
pub trait RetryRule {
    /// As [`RetryBudget::decide`].
    fn decide(
        &mut self,
        budget: &RetryBudget,
        now_ms: u32,
        started_ms: u32,
        response_ms: Option<u32>,
        attempt: u32,
    ) -> Decision {
        budget.decide(now_ms, started_ms, response_ms, attempt)
    }
}

/// The rule that follows the budget.
#[derive(Clone, Copy, Debug, Default)]
pub struct WithinBudget;

impl RetryRule for WithinBudget {}
