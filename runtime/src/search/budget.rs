//! How far a search goes. Work is counted and not timed, so a search does the same on every machine.

use std::time::Duration;

use evidence::Profile;
use serde::{Deserialize, Serialize};

/// About a millisecond of work.
pub(super) const MILLISECOND: u64 = 100_000;

/// Which executions a search runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// All of them if the budget allows it, and otherwise a sample and those with few preemptions.
    #[default]
    Auto,
    /// A random sample.
    Sample,
    /// All of them, however long that takes.
    Exhaustive,
}

/// The most that each part of a search may take, in milliseconds of a typical core.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Budget {
    /// The most schedules that are sampled.
    pub samples: u64,
    /// The time for them.
    pub sample_ms: u64,
    /// The time for the exhaustive search, in [`Mode::Auto`].
    pub exhaustive_ms: u64,
    /// The time for the schedules with few preemptions, where that search is too large. Those with
    /// just one may take four times as long.
    pub bounded_ms: u64,
    /// The time after which one execution is cut off.
    pub execution_ms: u64,
}

impl Budget {
    /// The budget of one of a package's tests.
    pub fn for_a_test(profile: Profile) -> Self {
        Self {
            samples: profile.pick(1_000, 30_000, 2_000_000),
            sample_ms: profile.pick(100, 3_000, 120_000),
            exhaustive_ms: profile.pick(100, 4_000, 300_000),
            bounded_ms: profile.pick(10, 250, 60_000),
            execution_ms: profile.pick(10_000, 15_000, 300_000),
        }
    }

    /// This budget, with its parts cut in proportion if they would take longer than `time`, and with
    /// no execution that is much longer than that.
    #[must_use]
    pub fn within(self, time: Duration) -> Self {
        let all_ms = self.sample_ms + self.exhaustive_ms + self.bounded_ms;
        let time_ms = time.as_millis().min(all_ms.into()) as u64;
        let [sample_ms, exhaustive_ms, bounded_ms] =
            [self.sample_ms, self.exhaustive_ms, self.bounded_ms]
                .map(|part| (part * time_ms).div_ceil(all_ms).max(1));
        let execution_ms = time.as_millis().max(100).min(self.execution_ms.into()) as u64;
        Self { sample_ms, exhaustive_ms, bounded_ms, execution_ms, ..self }
    }
}
