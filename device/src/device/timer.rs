//! Sampling ticks. They keep their phase whatever the loop does, and each one is accounted for.

use embedded_hal::digital::OutputPin;

use super::Device;
use crate::{Console, Event, RetryRule, Sensor, Slots, State, Transmitter};

impl<S: Sensor, T: Transmitter, P: OutputPin, C: Console, Q: Slots, R: RetryRule>
    Device<S, T, P, C, Q, R>
{
    /// The time of the newest tick, if one has come since the last pass. Any before it are missed.
    pub(super) fn timer(&mut self, since_last_pass: State) -> Option<u64> {
        let period_ms = u64::from(self.config.period_ms?.get());
        let overtaken = self.now_ms.checked_sub(self.next_tick_ms)? / period_ms;
        if overtaken > 0 {
            self.emit(Event::skipped(since_last_pass, overtaken));
        }
        let tick_ms = self.next_tick_ms + overtaken * period_ms;
        self.next_tick_ms = tick_ms + period_ms;
        Some(tick_ms)
    }
}
