//! What is simulated: the device's numbers, the board's, the faults and the limits.

mod fault;
mod file;
mod limits;
mod value;

use device::{Config, Message};

pub(crate) use fault::{FaultKind, Injection, NEVER, Recurrence};
pub(crate) use limits::{Limits, Measure};
pub(crate) use value::Keyword;

/// Whether the loop runs while a frame is on the bus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TransmitMode {
    Background,
    Blocking,
}

/// A valid scenario, from [`Scenario::parse`]. Its times count from the start of the run.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// The source of every random fault.
    pub seed: u64,
    pub(crate) duration_ms: u64,
    pub(crate) config: Config,
    pub(crate) capacity: usize,
    pub(crate) transmit_us: u64,
    pub(crate) transmit_mode: TransmitMode,
    pub(crate) sensor_response_ms: u32,
    /// With none, the loop runs whenever it has something to do.
    pub(crate) poll_interval_ms: Option<u64>,
    pub(crate) reconnect_after_ms: Option<u64>,
    /// The board's clock at the start.
    pub(crate) clock_start_ms: u32,
    pub(crate) faults: Vec<Injection>,
    pub(crate) limits: Limits,
}

impl Scenario {
    /// The time between ticks, or [`NEVER`] with the timer off.
    pub(crate) fn period_ms(&self) -> u64 {
        self.config.period_ms.map_or(NEVER, |period| period.get().into())
    }

    pub(crate) fn ticks(&self) -> u64 {
        self.duration_ms.div_ceil(self.period_ms())
    }

    /// A time of the run, as the device stamps it on a message.
    pub(crate) fn stamp_ms(&self, at_ms: u64) -> u64 {
        u64::from(self.clock_start_ms) + at_ms
    }

    pub(crate) fn age_ms(&self, message: Message, at_ms: u64) -> u64 {
        self.stamp_ms(at_ms).saturating_sub(message.time_ms)
    }

    /// The first time from `earliest_us` on at which the loop may run.
    pub(crate) fn next_poll_us(&self, earliest_us: u64) -> u64 {
        self.poll_interval_ms.map_or(earliest_us, |ms| earliest_us.next_multiple_of(ms * 1000))
    }
}
