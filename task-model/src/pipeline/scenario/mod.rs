//! What is simulated: the device's numbers, the board's, the faults and the limits.

mod fault;
mod file;
mod limits;
mod value;

use device::{Config, Message};

pub(super) use fault::{FaultKind, Injection, NEVER, Recurrence};
pub(super) use limits::{Limits, Measure};
pub(super) use value::{Keyword, time};

/// Whether the loop runs while a frame is on the bus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TransmitMode {
    Background,
    Blocking,
}

/// A valid scenario, from [`Scenario::parse`]. Its times count from the start of the run.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// The source of every random fault.
    pub seed: u64,
    pub(super) duration_ms: u64,
    pub(super) config: Config,
    pub(super) capacity: usize,
    pub(super) transmit_us: u64,
    pub(super) transmit_mode: TransmitMode,
    pub(super) sensor_response_ms: u32,
    /// With none, the loop runs whenever it has something to do.
    pub(super) poll_interval_ms: Option<u64>,
    pub(super) reconnect_after_ms: Option<u64>,
    /// The board's clock at the start.
    pub(super) clock_start_ms: u32,
    pub(super) faults: Vec<Injection>,
    pub(super) limits: Limits,
}

impl Scenario {
    /// The time between ticks, or [`NEVER`] with the timer off.
    pub(super) fn period_ms(&self) -> u64 {
        self.config.period_ms.map_or(NEVER, |period| period.get().into())
    }

    pub(super) fn ticks(&self) -> u64 {
        self.duration_ms.div_ceil(self.period_ms())
    }

    /// A time of the run, as the device stamps it on a message.
    pub(super) fn stamp_ms(&self, at_ms: u64) -> u64 {
        u64::from(self.clock_start_ms) + at_ms
    }

    pub(super) fn age_ms(&self, message: Message, at_ms: u64) -> u64 {
        self.stamp_ms(at_ms).saturating_sub(message.time_ms)
    }

    /// The first time from `earliest_us` on at which the loop may run.
    pub(super) fn next_poll_us(&self, earliest_us: u64) -> u64 {
        self.poll_interval_ms.map_or(earliest_us, |ms| earliest_us.next_multiple_of(ms * 1000))
    }
}
