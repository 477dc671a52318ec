//! Whether the transmitter keeps up on average.

use std::ops::ControlFlow;

use crate::board::Schedule;
use crate::harness::Harness;
use crate::scenario::{FaultKind, Recurrence, Scenario, TransmitMode};

/// The readings of a run, against what a transmitter that never lacked work could send in it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Throughput {
    pub(super) readings: u64,
    /// At most `readings`.
    pub(super) carried: u64,
}

impl Throughput {
    pub(super) fn of(scenario: &Scenario) -> Self {
        // With nothing going stale, no ERROR that the queue causes cuts the readings short.
        let mut never_stale = Scenario { capacity: 1, ..scenario.clone() };
        never_stale.config.freshness_ms = u64::MAX;
        let mut harness = Harness::new(&never_stale, None);
        // The scenario's own run reports any violation.
        let _ = harness.run(|_| ControlFlow::Continue(()));
        let readings = harness.totals.counters.offered;
        Self { readings, carried: carried(scenario, readings) }
    }

    pub(super) fn shortfall(self) -> u64 {
        self.readings - self.carried
    }
}

/// How many of `readings` frames fit into the run back to back. A stall that happens once is left
/// out, since it is no part of the average.
fn carried(scenario: &Scenario, readings: u64) -> u64 {
    let mut lasting = scenario.clone();
    for fault in lasting.faults.iter_mut().filter(|fault| fault.recurrence == Recurrence::Once) {
        // Emptied in place, so that the other faults keep their random streams.
        fault.for_ms = 0;
    }
    let mut schedule = Schedule::new(&lasting);
    let end_us = scenario.next_poll_us(scenario.ticks() * scenario.period_ms() * 1000);
    let frame_us = scenario.next_poll_us(scenario.transmit_us.max(1));
    // A blocking transmitter holds back the next reading, so the last frame may overhang the end.
    let needs_us = if scenario.transmit_mode == TransmitMode::Blocking { 1 } else { frame_us };
    let (mut now_us, mut frames) = (0, 0);
    while frames < readings && now_us + needs_us <= end_us {
        while schedule.open_next(now_us / 1000).is_some() {}
        if schedule.active(FaultKind::BusStall, now_us / 1000).next().is_some() {
            now_us = scenario.next_poll_us(schedule.next_change_ms() * 1000);
        } else {
            now_us += frame_us;
            frames += 1;
        }
    }
    frames
}
