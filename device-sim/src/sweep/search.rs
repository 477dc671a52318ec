//! The search under one policy.
//!
//! More room is not always better: it trades overflow for age. So capacities are tried in order
//! rather than bisected. The search still ends, since every capacity from the peak depth of a queue
//! that never overflows gives that same run.

use std::ops::ControlFlow;

use device::{Loss, Policy};
use rayon::prelude::*;

use super::{Advice, Obstacle, throughput::Throughput};
use crate::harness::{Harness, Totals};
use crate::scenario::{FaultKind, Limits, Measure, Scenario, TransmitMode};

/// The largest queue that is tried, unless the scenario's own is larger.
const MAX_CAPACITY: usize = 65_536;
/// Passes of the loop that may be spent on trying capacities in order.
const BUDGET_PASSES: u64 = 50_000_000;
/// Capacities that are tried in order however long the run is.
const MIN_IN_ORDER: usize = 8;

const STALE: Measure = Measure::Lost(Loss::Stale);

pub(super) struct Search {
    scenario: Scenario,
    overflow: Measure,
    throughput: Throughput,
}

impl Search {
    /// A loss under another name is no cure. So a limit on overflow goes with a change of policy,
    /// and allows nothing stale unless the scenario does: the ERROR would hide the overflow.
    pub(super) fn new(original: &Scenario, policy: Policy, throughput: Throughput) -> Self {
        let mut scenario = original.clone();
        scenario.config.policy = policy;
        let overflow = Measure::overflow_of(policy);
        scenario.limits.carry_overflow_to(policy);
        if scenario.limits.on(overflow).is_some() {
            scenario.limits.set_default(STALE, 0);
        }
        Self { scenario, overflow, throughput }
    }

    pub(super) fn advise(&self) -> Advice {
        let largest = self.scenario.ticks().min(MAX_CAPACITY.max(self.scenario.capacity) as u64);
        let roomy = self.run(largest as usize, &Limits::default()).unwrap_or_default();
        let top = roomy.peak_depth.max(1);
        let roomy_answer = Some((top, roomy)).filter(|_| self.accepts(&roomy));
        // If even the roomy queue is emptied often enough to keep up, so is every smaller one.
        let is_cure = |totals: &Totals| roomy_answer.is_some() || self.accepts(totals);
        let attempt = |capacity| {
            let totals = self.run(capacity, &self.scenario.limits).ok()?;
            is_cure(&totals).then_some((capacity, totals))
        };
        let least = self.least_possible(&roomy).clamp(1, top);
        let affordable = (BUDGET_PASSES / roomy.passes.max(1)) as usize;
        let in_order = least..top.min(least + affordable.max(MIN_IN_ORDER));
        let skipped_above = (in_order.end < top).then_some(in_order.end - 1);
        // More room makes the backlog that a run ends with no younger, so that ends the search.
        let settle = |capacity| match self.run(capacity, &self.scenario.limits) {
            Ok(totals) => is_cure(&totals).then_some(Some((capacity, totals))),
            Err(totals) => self.ends_too_old(&totals).then_some(None),
        };
        let settled = in_order.into_par_iter().by_exponential_blocks().find_map_first(settle);
        let skipped_above = skipped_above.filter(|_| settled.is_none());
        let in_order_answer = settled.flatten();
        let smallest = in_order_answer
            .or_else(|| attempt(self.least_within_overflow(skipped_above?, top)?))
            .or(roomy_answer)
            .ok_or_else(|| self.obstacle(&roomy));
        let exhaustive_to = match smallest {
            Ok(_) => skipped_above,
            Err(Obstacle::SlowConsumer { .. }) => None,
            Err(_) => skipped_above.or((self.overflow.of(&roomy) > 0).then_some(top)),
        };
        Advice { policy: self.scenario.config.policy, smallest, exhaustive_to }
    }

    /// A capacity below which the overflow limit is sure to be passed.
    ///
    /// Any queue smaller than the roomy run's peak overflows. It overflows by at least the
    /// difference if it gets the same readings and is emptied at the same times, since its
    /// transmitter is never ahead. That holds unless sending can delay the loop or cause an ERROR.
    fn least_possible(&self, roomy: &Totals) -> usize {
        let scenario = &self.scenario;
        let fails_frames = |kind| {
            matches!(kind, FaultKind::BusTimeout | FaultKind::ShortWrite | FaultKind::UartFull)
        };
        let same_readings = scenario.transmit_mode == TransmitMode::Background
            && !scenario.faults.iter().any(|fault| fails_frames(fault.kind))
            && scenario.limits.on(STALE) == Some(0)
            && STALE.of(roomy) == 0;
        let limit = scenario.limits.on(self.overflow).filter(|&limit| limit == 0 || same_readings);
        limit.map_or(1, |limit| (roomy.peak_depth as u64).saturating_sub(limit) as usize)
    }

    /// Bisects for the least capacity above `low`, up to `high`, that meets the overflow limit.
    fn least_within_overflow(&self, mut low: usize, mut high: usize) -> Option<usize> {
        let mut limits = Limits::default();
        limits.set_default(self.overflow, self.scenario.limits.on(self.overflow)?);
        while high - low > 1 {
            let middle = low.midpoint(high);
            match self.run(middle, &limits) {
                Ok(_) => high = middle,
                Err(_) => low = middle,
            }
        }
        Some(high)
    }

    /// The totals of a whole run, or those so far as soon as it passes one of `limits`.
    fn run(&self, capacity: usize, limits: &Limits) -> Result<Totals, Box<Totals>> {
        let scenario = Scenario { capacity, ..self.scenario.clone() };
        let mut harness = Harness::new(&scenario, None);
        let watch = |harness: &Harness<'_>| match limits.are_met_by(&harness.totals) {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        };
        if let Err(violation) = harness.run(watch) {
            panic!("the device broke a rule at capacity {capacity}: {violation}");
        }
        let totals = harness.totals;
        if limits.are_met_by(&totals) { Ok(totals) } else { Err(Box::new(totals)) }
    }

    /// Whether what a whole run leaves in the queue passes a limit by itself.
    fn ends_too_old(&self, totals: &Totals) -> bool {
        let Totals { stale_at_end, oldest_at_end_ms, .. } = *totals;
        let left = Totals { stale_at_end, oldest_at_end_ms, ..Totals::default() };
        self.scenario.limits.breaches(&left).next().is_some()
    }

    fn accepts(&self, totals: &Totals) -> bool {
        self.scenario.limits.are_met_by(totals) && !self.only_postpones(totals)
    }

    /// Whether the run stays within its overflow limit only by ending with a growing backlog.
    fn only_postpones(&self, totals: &Totals) -> bool {
        let Some(limit) = self.scenario.limits.on(self.overflow) else { return false };
        let counters = &totals.counters;
        let shed = counters.lost(Loss::Cancel) + counters.lost(Loss::Stale);
        let never_taken = self.throughput.readings.saturating_sub(counters.offered);
        self.throughput.shortfall() > limit.saturating_add(shed + never_taken)
    }

    fn obstacle(&self, roomy: &Totals) -> Obstacle {
        let scenario = &self.scenario;
        let Throughput { readings, carried } = self.throughput;
        let breaches: Vec<_> = scenario.limits.breaches(roomy).collect();
        let breaks = |measure| breaches.iter().any(|breach| breach.measure == measure);
        if scenario
            .limits
            .on(self.overflow)
            .is_some_and(|limit| self.throughput.shortfall() > limit)
        {
            Obstacle::SlowConsumer { readings, carried }
        } else if breaks(STALE) {
            Obstacle::StaleAnyway
        } else if breaks(Measure::Missed)
            && scenario.transmit_mode == TransmitMode::Blocking
            && scenario.transmit_us > scenario.period_ms() * 1000
        {
            let carried = (scenario.duration_ms * 1000).div_ceil(scenario.transmit_us);
            Obstacle::SlowConsumer { readings: scenario.ticks(), carried }
        } else {
            let hidden = scenario.limits.unaccounted(roomy).map(|outage| outage.to_string());
            let mut reasons = breaches.iter().map(ToString::to_string).chain(hidden);
            Obstacle::Limit(reasons.next().unwrap_or_default())
        }
    }
}
