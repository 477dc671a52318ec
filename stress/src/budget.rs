use std::time::{Duration, Instant};

use oracle::End;
use serde::{Deserialize, Serialize};

/// How long real threads go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StressBudget {
    /// The source of the delays between calls.
    pub seed: u64,
    /// A race is repeated for this long, since how many rounds fit depends on the machine's load.
    pub race_us: u64,
    /// How long every thread must be stuck before it is a hang.
    #[serde(rename = "patience_ms")]
    pub hang_timeout_ms: u64,
}

impl StressBudget {
    /// A race that got fewer rounds than this has not been checked.
    const LEAST_ROUNDS: u64 = 16;
    /// How much longer than its time a race may take to get them.
    const OVERTIME: Duration = Duration::from_secs(5);

    pub(crate) fn hang_timeout(self) -> Duration {
        Duration::from_millis(self.hang_timeout_ms)
    }

    /// How a race ends that began at `start` and has passed so many rounds, or none if it goes on.
    pub fn end(self, rounds: u64, start: Instant) -> Option<End> {
        self.end_after(rounds, start.elapsed())
    }

    fn end_after(self, rounds: u64, elapsed: Duration) -> Option<End> {
        let overtime = elapsed.checked_sub(Duration::from_micros(self.race_us))?;
        if rounds >= Self::LEAST_ROUNDS {
            return Some(End::Passed);
        }
        (overtime >= Self::OVERTIME).then(|| {
            End::Inconclusive(format!(
                "a race got fewer than {} rounds in its time; the machine is too busy, or the calls too slow",
                Self::LEAST_ROUNDS
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_race_with_too_few_rounds_goes_on_and_is_then_inconclusive() {
        let budget = StressBudget { seed: 0, race_us: 1_000_000, hang_timeout_ms: 1 };
        let end = |rounds, seconds| budget.end_after(rounds, Duration::from_secs(seconds));
        assert_eq!([end(99, 0), end(2, 1), end(99, 1)], [None, None, Some(End::Passed)]);
        assert!(matches!(end(2, 6), Some(End::Inconclusive(_))));
    }
}
