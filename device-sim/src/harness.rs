//! The real device on the virtual board, under audit.

use std::{cell::RefCell, ops::ControlFlow, rc::Rc};

use device::{Command, Counters, Device, Event, Hal, Reading, State};

use super::audit::{Audit, DeviceStatus, Violation};
use super::board::{BoardEvent, BoardState, Peripheral};
use super::defect::{Defect, PlantedRule, PlantedSlots};
use super::outage::{Outage, StuckTimer};
use super::scenario::{FaultKind, NEVER, Scenario};
use super::slots::Ring;

/// The device must see its clock more often than every 2^31 ms, even if the loop is held up.
const LONGEST_HOLD_US: u64 = (1 << 30) * 1000;

/// The totals of a run so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// What became of each tick and reading. The audit has confirmed them.
    pub counters: Counters,
    /// Messages in the queue or on the bus.
    pub queued: usize,
    /// The most messages that the queue held.
    pub peak_depth: usize,
    /// The greatest age at which a fresh message left the queue.
    pub max_age_ms: u64,
    /// The greatest age at which a message was published.
    pub max_latency_ms: u64,
    /// Passes of the loop.
    pub passes: u64,
    /// Messages that were still queued when the run ended, and already too old to send.
    pub stale_at_end: usize,
    /// The age of the oldest message that was still queued when the run ended.
    pub oldest_at_end_ms: u64,
    /// Once the run has ended: the outage of the readings, and that of the queue.
    pub outages: [Option<Outage>; 2],
}

/// Something that happened, and the queue's depth after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Record {
    pub(crate) at_ms: u64,
    pub(crate) seen: BoardEvent,
    pub(crate) depth: usize,
}

type VirtualDevice<'a> = Device<
    Peripheral<'a>,
    Peripheral<'a>,
    Peripheral<'a>,
    Peripheral<'a>,
    PlantedSlots<'a>,
    PlantedRule,
>;

pub(crate) struct Harness<'a> {
    scenario: &'a Scenario,
    board: Peripheral<'a>,
    pub(crate) device: VirtualDevice<'a>,
    pub(crate) audit: Audit<'a>,
    pub(crate) totals: Totals,
    /// What happened in the latest step.
    pub(crate) records: Vec<Record>,
    last_pass_us: Option<u64>,
    stuck: StuckTimer,
}

impl<'a> Harness<'a> {
    pub(crate) fn new(scenario: &'a Scenario, defect: Option<Defect>) -> Self {
        let board = Peripheral(Rc::new(RefCell::new(BoardState::new(scenario))));
        let hal = Hal::new(board.clone(), board.clone(), board.clone(), board.clone());
        let slots =
            PlantedSlots { ring: Ring::new(scenario.capacity), defect, board: board.clone() };
        let rule = PlantedRule { defect, waited: None };
        Self {
            scenario,
            device: Device::with_parts(hal, scenario.config, scenario.clock_start_ms, slots, rule),
            board,
            audit: Audit::new(scenario),
            totals: Totals::default(),
            records: Vec::new(),
            last_pass_us: None,
            stuck: StuckTimer::default(),
        }
    }

    /// Presses a button, for the next pass to find.
    pub(crate) fn press(&mut self, command: Command) {
        self.board.0.borrow_mut().press(command);
    }

    /// Gives a running device a reading that was measured at `at_ms`.
    pub(crate) fn inject(&mut self, at_ms: u64, reading: Reading) -> Result<(), Violation> {
        let clock_ms = {
            let mut board = self.board.0.borrow_mut();
            board.advance(at_ms * 1000);
            board.note(BoardEvent::Injected(reading));
            board.clock_ms()
        };
        // If it refuses, the audit finds a reading that was never offered.
        let _ = self.device.inject(clock_ms, reading);
        self.audit_log()
    }

    /// Moves on to `at_us` and runs a pass, unless the loop is held up then. Says whether it ran.
    pub(crate) fn step(&mut self, at_us: u64) -> Result<bool, Violation> {
        let mut board = self.board.0.borrow_mut();
        board.advance(at_us);
        if board.has_fault(FaultKind::LatePoll) {
            self.device.keep_time(board.clock_ms());
            drop(board);
            return self.audit_log().map(|()| false);
        }
        board.begin_pass();
        let clock_ms = board.clock_ms();
        drop(board);
        self.device.step(clock_ms);
        self.last_pass_us = Some(at_us);
        self.totals.passes += 1;
        self.audit_log()?;
        let status = DeviceStatus {
            state: self.device.state(),
            counters: self.device.counters(),
            queued: self.device.queued(),
            valid: self.device.valid().is_some(),
        };
        let pass_ms = at_us / 1000;
        self.audit.end_pass(pass_ms, &status).map_err(|violation| violation.at(pass_ms))?;
        Ok(true)
    }

    /// Runs the scenario to its end, or until `watch` breaks. Passes that would find nothing to do
    /// are left out, so the cost is in what happens and not in how long it takes.
    pub(crate) fn run(
        &mut self,
        mut watch: impl FnMut(&Self) -> ControlFlow<()>,
    ) -> Result<(), Violation> {
        let mut at_us = 0;
        while at_us < self.scenario.duration_ms * 1000 {
            let passed = self.step(at_us)?;
            if watch(self).is_break() {
                return Ok(());
            }
            at_us = self.next_step_us(at_us, passed);
        }
        self.count_unseen_ticks();
        self.count_unfinished();
        let _ = watch(self);
        Ok(())
    }

    /// Counts what the end of the run would otherwise hide from the limits.
    fn count_unfinished(&mut self) {
        let (scenario, messages) = (self.scenario, &self.audit.messages);
        self.totals.stale_at_end = messages.stale_at(scenario.duration_ms);
        self.totals.oldest_at_end_ms = messages.oldest_age_ms(scenario.duration_ms);
        let is_latched =
            self.device.state() == State::Error && scenario.reconnect_after_ms.is_none();
        self.totals.outages =
            [Outage::of_readings(scenario, &self.totals, is_latched), self.stuck.outage(scenario)];
    }

    fn next_step_us(&self, last_us: u64, passed: bool) -> u64 {
        let board = self.board.0.borrow();
        let wake_us = if passed {
            let idle_ms = self.device.idle_for_ms().unwrap_or(NEVER);
            let own_us = (last_us / 1000 + idle_ms) * 1000;
            own_us.min(board.next_event_us(self.audit.messages.depth())).max(board.now_us())
        } else {
            board.next_fault_change_us().min(last_us + LONGEST_HOLD_US)
        };
        // Time must move on after a pass that did nothing, or a faulty device could hang the run.
        let may_repeat = self.scenario.poll_interval_ms.is_none() && !self.records.is_empty();
        let wake_us = match wake_us > last_us || may_repeat {
            true => wake_us,
            false => (last_us + 1).next_multiple_of(1000),
        };
        self.scenario.next_poll_us(wake_us)
    }

    /// Counts the ticks whose whole period passed after the last pass, as the next one would.
    fn count_unseen_ticks(&mut self) {
        self.records.clear();
        let period_ms = self.scenario.period_ms();
        let seen = self.last_pass_us.map_or(0, |us| us / 1000 / period_ms + 1);
        let unseen = (self.scenario.duration_ms / period_ms).saturating_sub(seen);
        if unseen > 0 {
            let event = Event::skipped(self.device.state(), unseen);
            self.totals.counters.record(event);
            let (at_ms, depth) = (self.scenario.duration_ms - 1, self.audit.messages.depth());
            self.records.push(Record { at_ms, seen: BoardEvent::Reported(event), depth });
        }
    }

    /// Takes the board's log through the audit and into the totals.
    fn audit_log(&mut self) -> Result<(), Violation> {
        self.records.clear();
        let totals = &mut self.totals;
        let log = &mut self.board.0.borrow_mut().log;
        for &(at_ms, ref seen) in log.iter() {
            self.audit.observe(at_ms, seen).map_err(|violation| violation.at(at_ms))?;
            let depth = self.audit.messages.depth();
            totals.peak_depth = totals.peak_depth.max(depth);
            let age_ms = |message| self.scenario.age_ms(message, at_ms);
            match *seen {
                BoardEvent::Reported(Event::Taken(message)) => {
                    totals.max_age_ms = totals.max_age_ms.max(age_ms(message));
                }
                BoardEvent::Reported(Event::Sent(message)) => {
                    totals.max_latency_ms = totals.max_latency_ms.max(age_ms(message));
                }
                _ => {}
            }
            let record = Record { at_ms, seen: *seen, depth };
            self.stuck.add(&record);
            self.records.push(record);
        }
        log.clear();
        totals.counters = *self.device.counters();
        totals.queued = self.audit.messages.queued();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::random_scenario;
    use crate::scenario::TransmitMode;

    #[test]
    fn leaving_out_idle_passes_changes_nothing() {
        let reported = |records: &[Record]| -> Vec<Record> {
            records
                .iter()
                .filter(|record| matches!(record.seen, BoardEvent::Reported(_)))
                .copied()
                .collect()
        };
        for seed in 0..300 {
            let text = random_scenario(&mut fastrand::Rng::with_seed(seed));
            let mut scenario = Scenario::parse(&text).unwrap();
            let interval_us = *scenario.poll_interval_ms.get_or_insert(1) * 1000;
            let (mut sparse, mut dense) = (Vec::new(), Vec::new());

            let mut harness = Harness::new(&scenario, None);
            let mut at_us = 0;
            while at_us < scenario.duration_ms * 1000 {
                harness.step(at_us).unwrap();
                dense.extend(reported(&harness.records));
                let busy_until_us = harness.board.0.borrow().now_us();
                assert!(busy_until_us == at_us || scenario.transmit_mode == TransmitMode::Blocking);
                at_us = busy_until_us.max(at_us + 1).next_multiple_of(interval_us);
            }
            harness.count_unseen_ticks();
            dense.extend(reported(&harness.records));

            let watch = |harness: &Harness<'_>| {
                sparse.extend(reported(&harness.records));
                ControlFlow::Continue(())
            };
            Harness::new(&scenario, None).run(watch).unwrap();
            assert!(sparse == dense, "{text}");
        }
    }
}
