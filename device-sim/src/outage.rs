//! Times in which the device did no work, so that the limited counters could not move.

use std::fmt;

use device::{Event, Loss, Miss};

use crate::board::BoardEvent;
use crate::harness::{Record, Totals};
use crate::outcome::time;
use crate::scenario::Scenario;

/// A loss that is too large for a run to pass merely because no limit names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outage {
    /// The device was left in ERROR, or spent over a tenth of its ticks there.
    InError {
        /// The ticks that it missed there.
        ticks: u64,
    },
    /// Over half of the ticks gave no reading.
    NoReadings {
        /// How many.
        ticks: u64,
    },
    /// Nothing left the queue for half of the run, or for its last tenth.
    Stuck {
        /// For how long.
        length_ms: u64,
    },
}

impl Outage {
    /// The outage of the sensor's side in a whole run. `is_latched` says that it ended in an ERROR
    /// that nothing was going to clear.
    pub(crate) fn of_readings(
        scenario: &Scenario,
        totals: &Totals,
        is_latched: bool,
    ) -> Option<Self> {
        let in_error = totals.counters.missed_by(Miss::InError);
        let unread = totals.counters.missed() - totals.counters.missed_by(Miss::Deadline);
        if (is_latched && in_error > 0) || in_error > scenario.ticks() / 10 {
            Some(Self::InError { ticks: in_error })
        } else {
            (unread > scenario.ticks() / 2).then_some(Self::NoReadings { ticks: unread })
        }
    }
}

impl fmt::Display for Outage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let allow = "a limit on `missed` would allow that";
        match *self {
            Self::InError { ticks } => write!(
                f,
                "the device missed {ticks} ticks in ERROR, where the limited counters stop; {allow}"
            ),
            Self::NoReadings { ticks } => {
                write!(f, "{ticks} ticks gave no reading for the limits to judge; {allow}")
            }
            Self::Stuck { length_ms } => write!(
                f,
                "nothing left the queue for {}, and no limit counts what that cost",
                time(length_ms)
            ),
        }
    }
}

/// Measures how long the queue holds messages without one leaving for the bus.
#[derive(Default)]
pub(crate) struct StuckTimer {
    since_ms: Option<u64>,
    longest_ms: u64,
}

impl StuckTimer {
    #[inline]
    pub(crate) fn add(&mut self, record: &Record) {
        let is_served = matches!(
            record.seen,
            BoardEvent::Reported(Event::Taken(_) | Event::Lost(_, Loss::Stale))
        );
        if (is_served || record.depth == 0)
            && let Some(since_ms) = self.since_ms.take()
        {
            self.longest_ms = self.longest_ms.max(record.at_ms - since_ms);
        }
        if record.depth > 0 {
            self.since_ms.get_or_insert(record.at_ms);
        }
    }

    /// The outage of the bus's side in a whole run. A wait that a reading survives is none.
    pub(crate) fn outage(&self, scenario: &Scenario) -> Option<Outage> {
        let duration_ms = scenario.duration_ms;
        let last_ms = self.since_ms.map_or(0, |since_ms| duration_ms.saturating_sub(since_ms));
        [(self.longest_ms, 2), (last_ms, 10)]
            .into_iter()
            .filter(|&(ms, part)| ms > duration_ms / part && ms >= scenario.config.freshness_ms)
            .map(|(length_ms, _)| Outage::Stuck { length_ms })
            .next()
    }
}
