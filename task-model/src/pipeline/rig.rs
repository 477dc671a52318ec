//! The real device on the virtual board, under audit.

use std::{cell::RefCell, ops::ControlFlow, rc::Rc};

use device::{Command, Counters, Device, Event, Hal, Reading};

use super::audit::{Audit, Claims, Violation};
use super::board::{Port, Seen, World};
use super::defect::{Defect, PlantedRule, PlantedSlots};
use super::scenario::{FaultKind, NEVER, Scenario};
use super::slots::Ring;

/// The device must see its clock more often than every 2^31 ms, even if the loop is held up.
const LONGEST_HOLD_US: u64 = (1 << 30) * 1000;

/// The totals of a run so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Figures {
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
}

/// Something that happened, and the queue's depth after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Record {
    pub(super) at_ms: u64,
    pub(super) seen: Seen,
    pub(super) depth: usize,
}

type VirtualDevice<'a> =
    Device<Port<'a>, Port<'a>, Port<'a>, Port<'a>, PlantedSlots<'a>, PlantedRule>;

pub(super) struct Rig<'a> {
    scenario: &'a Scenario,
    board: Port<'a>,
    pub(super) device: VirtualDevice<'a>,
    pub(super) audit: Audit<'a>,
    pub(super) figures: Figures,
    /// What happened in the latest step.
    pub(super) records: Vec<Record>,
    last_pass_us: Option<u64>,
}

impl<'a> Rig<'a> {
    pub(super) fn new(scenario: &'a Scenario, defect: Option<Defect>) -> Self {
        let board = Port(Rc::new(RefCell::new(World::new(scenario))));
        let hal = Hal::new(board.clone(), board.clone(), board.clone(), board.clone());
        let slots =
            PlantedSlots { ring: Ring::new(scenario.capacity), defect, board: board.clone() };
        let rule = PlantedRule { defect, waited: None };
        Self {
            scenario,
            device: Device::with_parts(hal, scenario.config, scenario.clock_start_ms, slots, rule),
            board,
            audit: Audit::new(scenario),
            figures: Figures::default(),
            records: Vec::new(),
            last_pass_us: None,
        }
    }

    /// Presses a button, for the next pass to find.
    pub(super) fn press(&mut self, command: Command) {
        self.board.0.borrow_mut().press(command);
    }

    /// Gives a running device a reading that was measured at `at_ms`.
    pub(super) fn inject(&mut self, at_ms: u64, reading: Reading) -> Result<(), Violation> {
        let clock_ms = {
            let mut world = self.board.0.borrow_mut();
            world.advance(at_ms * 1000);
            world.note(Seen::Injected(reading));
            world.clock_ms()
        };
        // If it refuses, the audit finds a reading that was never offered.
        let _ = self.device.inject(clock_ms, reading);
        self.digest()
    }

    /// Moves on to `at_us` and runs a pass, unless the loop is held up then. Says whether it ran.
    pub(super) fn step(&mut self, at_us: u64) -> Result<bool, Violation> {
        let mut world = self.board.0.borrow_mut();
        world.advance(at_us);
        if world.suffers(FaultKind::LatePoll) {
            self.device.keep_time(world.clock_ms());
            drop(world);
            return self.digest().map(|()| false);
        }
        world.begin_pass();
        let clock_ms = world.clock_ms();
        drop(world);
        self.device.step(clock_ms);
        self.last_pass_us = Some(at_us);
        self.figures.passes += 1;
        self.digest()?;
        let claims = Claims {
            state: self.device.state(),
            counters: self.device.counters(),
            queued: self.device.queued(),
            valid: self.device.valid().is_some(),
        };
        let pass_ms = at_us / 1000;
        self.audit.end_pass(pass_ms, &claims).map_err(|violation| violation.at(pass_ms))?;
        Ok(true)
    }

    /// Runs the scenario to its end, or until `watch` breaks. Passes that would find nothing to do
    /// are left out, so the cost is in what happens and not in how long it takes.
    pub(super) fn run(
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
        let _ = watch(self);
        Ok(())
    }

    fn next_step_us(&self, last_us: u64, passed: bool) -> u64 {
        let world = self.board.0.borrow();
        let wake_us = if passed {
            let idle_ms = self.device.idle_for_ms().unwrap_or(NEVER);
            let own_us = (last_us / 1000 + idle_ms) * 1000;
            own_us.min(world.next_news_us(self.audit.messages.depth())).max(world.now_us())
        } else {
            world.next_fault_change_us().min(last_us + LONGEST_HOLD_US)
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
            self.figures.counters.record(event);
            let (at_ms, depth) = (self.scenario.duration_ms - 1, self.audit.messages.depth());
            self.records.push(Record { at_ms, seen: Seen::Told(event), depth });
        }
    }

    /// Takes the board's log through the audit and into the figures.
    fn digest(&mut self) -> Result<(), Violation> {
        self.records.clear();
        let figures = &mut self.figures;
        let log = &mut self.board.0.borrow_mut().log;
        for &(at_ms, ref seen) in log.iter() {
            self.audit.see(at_ms, seen).map_err(|violation| violation.at(at_ms))?;
            let depth = self.audit.messages.depth();
            figures.peak_depth = figures.peak_depth.max(depth);
            let age_ms = |message| self.scenario.age_ms(message, at_ms);
            match *seen {
                Seen::Told(Event::Taken(message)) => {
                    figures.max_age_ms = figures.max_age_ms.max(age_ms(message));
                }
                Seen::Told(Event::Sent(message)) => {
                    figures.max_latency_ms = figures.max_latency_ms.max(age_ms(message));
                }
                _ => {}
            }
            self.records.push(Record { at_ms, seen: *seen, depth });
        }
        log.clear();
        figures.counters = *self.device.counters();
        figures.queued = self.audit.messages.queued();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pipeline::checks::random_scenario;
    use crate::pipeline::scenario::TransmitMode;

    #[test]
    fn leaving_out_idle_passes_changes_nothing() {
        let told = |records: &[Record]| -> Vec<Record> {
            records.iter().filter(|record| matches!(record.seen, Seen::Told(_))).copied().collect()
        };
        for seed in 0..300 {
            let text = random_scenario(&mut fastrand::Rng::with_seed(seed));
            let mut scenario = Scenario::parse(&text).unwrap();
            let interval_us = *scenario.poll_interval_ms.get_or_insert(1) * 1000;
            let (mut sparse, mut dense) = (Vec::new(), Vec::new());

            let mut rig = Rig::new(&scenario, None);
            let mut at_us = 0;
            while at_us < scenario.duration_ms * 1000 {
                rig.step(at_us).unwrap();
                dense.extend(told(&rig.records));
                let busy_until_us = rig.board.0.borrow().now_us();
                assert!(busy_until_us == at_us || scenario.transmit_mode == TransmitMode::Blocking);
                at_us = busy_until_us.max(at_us + 1).next_multiple_of(interval_us);
            }
            rig.count_unseen_ticks();
            dense.extend(told(&rig.records));

            let watch = |rig: &Rig<'_>| {
                sparse.extend(told(&rig.records));
                ControlFlow::Continue(())
            };
            Rig::new(&scenario, None).run(watch).unwrap();
            assert!(sparse == dense, "{text}");
        }
    }
}
