use core::num::NonZeroU32;

use crate::{Policy, RetryBudget};

/// The device's timing and overflow policy. Its capacity is that of its [`Slots`](crate::Slots).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Config {
    /// The time between sampling ticks, of which the first is at once. With `None` the timer is
    /// off, and readings come only from [`Device::inject`](crate::Device::inject).
    pub period_ms: Option<NonZeroU32>,
    /// How long after its tick a reading may be confirmed. A later one is still queued, and counts
    /// as [`Miss::Deadline`](crate::Miss::Deadline).
    pub deadline_ms: Option<u32>,
    /// Which message a full queue gives up.
    pub policy: Policy,
    /// The age at which a message is stale.
    pub freshness_ms: u64,
    /// How long and how often the sensor is waited for.
    pub retry: RetryBudget,
}

impl Config {
    /// The slots of [`DefaultSlots`](crate::DefaultSlots).
    pub const CAPACITY: usize = 16;

    /// A reading every 100 ms, which is stale at 300 ms and refused by a full queue.
    pub const DEFAULT: Self = Self {
        period_ms: NonZeroU32::new(100),
        deadline_ms: None,
        policy: Policy::DropNew,
        freshness_ms: 300,
        retry: RetryBudget::DEFAULT,
    };
}

impl Default for Config {
    fn default() -> Self {
        Self::DEFAULT
    }
}
