//! The `[limits]` table.

use std::fmt;

use device::{Loss, Policy};
use evidence::grouped;
use serde::Deserialize;

use super::value::{Count, DECADE_MS, Millis};
use crate::outcome::time;
use crate::{Outage, Totals};

/// A figure that can be limited. None of them ever falls during a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Measure {
    Lost(Loss),
    Missed,
    TicksOff,
    Errors,
    PeakDepth,
    Age,
    Latency,
}

impl Measure {
    /// The counter of a full queue under this policy.
    pub(crate) fn overflow_of(policy: Policy) -> Self {
        Self::Lost(match policy {
            Policy::DropNew => Loss::DropNew,
            Policy::Latest => Loss::DropOld,
        })
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Lost(cause) => cause.name(),
            Self::Missed => "missed",
            Self::TicksOff => "ticks_off",
            Self::Errors => "errors",
            Self::PeakDepth => "peak_depth",
            Self::Age => "age",
            Self::Latency => "latency",
        }
    }

    /// A message that is still queued at the end counts with the age that it has reached.
    pub(crate) fn of(self, totals: &Totals) -> u64 {
        match self {
            Self::Lost(Loss::Stale) => {
                totals.counters.lost(Loss::Stale) + totals.stale_at_end as u64
            }
            Self::Lost(cause) => totals.counters.lost(cause),
            Self::Missed => totals.counters.missed(),
            Self::TicksOff => totals.counters.ticks_off,
            Self::Errors => totals.counters.errors,
            Self::PeakDepth => totals.peak_depth as u64,
            Self::Age => totals.max_age_ms.max(totals.oldest_at_end_ms),
            Self::Latency => totals.max_latency_ms.max(totals.oldest_at_end_ms),
        }
    }
}

const OVERFLOWS: [Measure; 2] = [Measure::Lost(Loss::DropNew), Measure::Lost(Loss::DropOld)];

/// A limit that was passed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Breach {
    pub(crate) measure: Measure,
    limit: u64,
    value: u64,
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { measure, limit, value } = self;
        let show = if matches!(measure, Measure::Age | Measure::Latency) { time } else { grouped };
        write!(f, "{} is {}, over its limit of {}", measure.name(), show(*value), show(*limit))
    }
}

/// The most that each limited figure may be.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "LimitsTable")]
pub(crate) struct Limits(Vec<(Measure, u64)>);

impl Limits {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn on(&self, measure: Measure) -> Option<u64> {
        self.0.iter().find(|(limited, _)| *limited == measure).map(|&(_, limit)| limit)
    }

    /// Limits `measure`, unless it has a limit already.
    pub(crate) fn set_default(&mut self, measure: Measure, limit: u64) {
        if self.on(measure).is_none() {
            self.0.push((measure, limit));
        }
    }

    /// Makes a limit on overflow hold under `policy`, whichever name it was given.
    pub(crate) fn carry_overflow_to(&mut self, policy: Policy) {
        let given = OVERFLOWS.into_iter().find_map(|measure| self.on(measure));
        if let Some(limit) = given {
            self.set_default(Measure::overflow_of(policy), limit);
        }
    }

    /// The outages whose cost no limit counts. A scenario without limits is not judged at all.
    pub(crate) fn unaccounted(&self, totals: &Totals) -> impl Iterator<Item = Outage> {
        let counts = |measure: Measure| self.on(measure).is_some() && measure.of(totals) > 0;
        totals.outages.into_iter().flatten().filter(move |outage| match outage {
            _ if self.is_empty() => false,
            Outage::InError { .. } | Outage::NoReadings { .. } => !counts(Measure::Missed),
            Outage::Stuck { .. } => {
                !OVERFLOWS.into_iter().chain([Measure::Lost(Loss::Stale)]).any(counts)
            }
        })
    }

    pub(crate) fn breaches(&self, totals: &Totals) -> impl Iterator<Item = Breach> {
        let measured = self.0.iter().map(|&(measure, limit)| Breach {
            measure,
            limit,
            value: measure.of(totals),
        });
        measured.filter(|breach| breach.value > breach.limit)
    }

    pub(crate) fn are_met_by(&self, totals: &Totals) -> bool {
        self.breaches(totals).next().is_none() && self.unaccounted(totals).next().is_none()
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [limits] table")]
struct LimitsTable {
    drop_new: Option<Count>,
    drop_old: Option<Count>,
    stale: Option<Count>,
    cancel: Option<Count>,
    failed: Option<Count>,
    missed: Option<Count>,
    ticks_off: Option<Count>,
    errors: Option<Count>,
    peak_depth: Option<Count>,
    age: Option<Millis<0, DECADE_MS>>,
    latency: Option<Millis<0, DECADE_MS>>,
}

impl From<LimitsTable> for Limits {
    fn from(table: LimitsTable) -> Self {
        let counts = [
            (Measure::Lost(Loss::DropNew), table.drop_new),
            (Measure::Lost(Loss::DropOld), table.drop_old),
            (Measure::Lost(Loss::Stale), table.stale),
            (Measure::Lost(Loss::Cancel), table.cancel),
            (Measure::Lost(Loss::Failed), table.failed),
            (Measure::Missed, table.missed),
            (Measure::TicksOff, table.ticks_off),
            (Measure::Errors, table.errors),
            (Measure::PeakDepth, table.peak_depth),
        ];
        let times = [(Measure::Age, table.age), (Measure::Latency, table.latency)];
        let counts = counts.into_iter().filter_map(|(measure, count)| Some((measure, count?.0)));
        let times = times.into_iter().filter_map(|(measure, time)| Some((measure, time?.0)));
        Self(counts.chain(times).collect())
    }
}
