//! The `[[fault]]` tables.

use std::ops::Range;

use evidence::InputError;
use serde::Deserialize;
use toml::Spanned;

use super::value::{DECADE_MS, Keyword, Millis, WEEK_MS, Word};

/// A time after the end of any run, which still leaves room to add to it and to count it in µs.
pub(crate) const NEVER: u64 = 1 << 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FaultKind {
    SlowSensor,
    SilentSensor,
    Nack,
    AdcRange,
    BusStall,
    BusTimeout,
    ShortWrite,
    UartFull,
    LatePoll,
    Detach,
    Stop,
    Reconnect,
}

impl Keyword for FaultKind {
    const NAMES: &[(&str, Self)] = &[
        ("slow-sensor", Self::SlowSensor),
        ("silent-sensor", Self::SilentSensor),
        ("nack", Self::Nack),
        ("adc-range", Self::AdcRange),
        ("bus-stall", Self::BusStall),
        ("bus-timeout", Self::BusTimeout),
        ("short-write", Self::ShortWrite),
        ("uart-full", Self::UartFull),
        ("late-poll", Self::LatePoll),
        ("detach", Self::Detach),
        ("stop", Self::Stop),
        ("reconnect", Self::Reconnect),
    ];
}

impl FaultKind {
    /// Whether it strikes single requests or frames, rather than holding for a time.
    pub(crate) fn is_per_operation(self) -> bool {
        !matches!(
            self,
            Self::BusStall | Self::LatePoll | Self::Detach | Self::Stop | Self::Reconnect
        )
    }
}

/// The time from the start of one window of a fault to the start of the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Recurrence {
    Once,
    Every {
        gap_ms: u64,
    },
    /// A Poisson process.
    Random {
        mean_gap_ms: u64,
    },
}

/// One fault of a scenario.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Injection {
    pub(crate) kind: FaultKind,
    pub(crate) at_ms: u64,
    /// The length of each window, or [`NEVER`].
    pub(crate) for_ms: u64,
    pub(crate) recurrence: Recurrence,
    /// The chance that an operation within a window is struck.
    pub(crate) probability: f64,
    /// How long a slow sensor takes.
    pub(crate) response_ms: u32,
}

impl Injection {
    /// About how many windows it opens in a run.
    pub(super) fn windows(&self, duration_ms: u64) -> u64 {
        match self.recurrence {
            Recurrence::Once => 1,
            Recurrence::Every { gap_ms } | Recurrence::Random { mean_gap_ms: gap_ms } => {
                duration_ms / gap_ms
            }
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[fault]] table")]
pub(super) struct FaultTable {
    kind: Spanned<Word<FaultKind>>,
    at: Option<Spanned<Millis<0, DECADE_MS>>>,
    #[serde(rename = "for")]
    length: Option<Spanned<Millis<1, DECADE_MS>>>,
    every: Option<Spanned<Millis<1, DECADE_MS>>>,
    about_every: Option<Spanned<Millis<1, DECADE_MS>>>,
    probability: Option<Spanned<f64>>,
    response: Option<Spanned<Millis<0, WEEK_MS>>>,
}

impl FaultTable {
    /// A key that could have no effect is refused, since its author would believe it tested.
    pub(super) fn check(self, index: usize, duration_ms: u64) -> Result<Injection, InputError> {
        let refuse = |span: Range<usize>, key: &str, problem: &str| {
            Err(InputError::at(span, format!("fault[{index}].{key}: {problem}")))
        };
        let kind = self.kind.get_ref().0;
        if let Some(at) = self.at.as_ref().filter(|at| at.get_ref().0 >= duration_ms) {
            return refuse(at.span(), "at", "must be before the end of the run");
        }
        let recurrence = match (&self.every, &self.about_every) {
            (None, None) => Recurrence::Once,
            (Some(gap), None) => Recurrence::Every { gap_ms: gap.get_ref().0 },
            (None, Some(gap)) => Recurrence::Random { mean_gap_ms: gap.get_ref().0 },
            (Some(_), Some(gap)) => {
                return refuse(gap.span(), "about_every", "cannot be used together with `every`");
            }
        };
        match (&self.length, kind == FaultKind::Reconnect) {
            (Some(length), true) => {
                return refuse(length.span(), "for", "a reconnect takes no time");
            }
            (None, false) if recurrence != Recurrence::Once => {
                return refuse(self.kind.span(), "for", "is needed by a fault that recurs");
            }
            _ => {}
        }
        match (&self.response, kind == FaultKind::SlowSensor) {
            (Some(response), false) => {
                return refuse(response.span(), "response", "belongs only to a slow-sensor");
            }
            (None, true) => {
                return refuse(self.kind.span(), "response", "is needed by a slow-sensor");
            }
            _ => {}
        }
        if let Some(chance) = &self.probability {
            if !kind.is_per_operation() {
                let problem = "is for faults of single requests and frames; use `about_every`";
                return refuse(chance.span(), "probability", problem);
            }
            if !(0.0..=1.0).contains(chance.get_ref()) {
                return refuse(chance.span(), "probability", "must be from 0 to 1");
            }
        }
        let open_ended_ms = if kind == FaultKind::Reconnect { 0 } else { NEVER };
        Ok(Injection {
            kind,
            at_ms: self.at.map_or(0, |at| at.get_ref().0),
            for_ms: self.length.map_or(open_ended_ms, |length| length.get_ref().0),
            recurrence,
            probability: self.probability.map_or(1.0, Spanned::into_inner),
            response_ms: self.response.map_or(0, |response| response.get_ref().as_u32()),
        })
    }
}
