//! The search for runs that come as near to the bounds as they can.

use std::collections::BTreeMap;

use super::arrivals::UNBOUNDED;
use super::bound::Blocker;
use super::figures::{Figure, Figures, Peaks};
use super::machine::{Machine, Message, Observer};
use super::plan::{Plan, PlannedRow};
use super::script::{Part, Script};
use crate::Time;
use crate::budget::{Budget, Exhausted};

/// The jobs in a run that is aimed at one figure, unless its bound needs fewer.
const JOBS_IN_A_TRY: f64 = 20_000.0;
/// The changes to a script that may fail in a row before a figure is left as it is.
const PATIENCE: usize = 150;

/// The greatest value of each figure that a run has reached.
pub(super) struct Reached<'a> {
    plan: &'a Plan<'a>,
    pub(super) values: Figures,
    /// The runs that reached them, each ending just after it did.
    pub(super) scripts: BTreeMap<Figure, Script>,
}

impl<'a> Reached<'a> {
    pub(super) fn new(plan: &'a Plan<'a>) -> Self {
        Self { plan, values: Figures::filled(plan, 0), scripts: BTreeMap::new() }
    }

    /// Runs a script and keeps it for the figures that it raises. Returns those of this run.
    pub(super) fn try_script(
        &mut self,
        script: &Script,
        budget: &mut Budget,
    ) -> Result<Figures, Exhausted> {
        let jobs = script.end as f64 * self.plan.system.arrival_rate();
        let steps = jobs as usize * (1 + self.plan.system.queues.len().min(3));
        budget.spend(steps.saturating_add(4 * self.plan.rows.len() + 16))?;
        let staged = script.system(self.plan.system);
        let staged = script.blocked.map(|_| Plan::new(&staged));
        let plan = staged.as_ref().unwrap_or(self.plan);
        let (mut player, mut peaks) = (script.player(plan), Peaks::new(plan));
        Machine::new(plan, &player).run(script.end, &mut player, &mut peaks);
        // Others do not wait for the job that plays a row's blocking, so it says nothing of them.
        let counts = |figure: &Figure| {
            script
                .blocked
                .is_none_or(|row| [Figure::Response(row), Figure::Streak(row)].contains(figure))
        };
        for &figure in peaks.risen.iter().filter(|figure| counts(figure)) {
            if peaks.values[figure] > self.values[figure] {
                self.values[figure] = peaks.values[figure];
                let end = script.end.min(peaks.times[figure] + 1);
                self.scripts.insert(figure, Script { end, ..script.clone() });
            }
        }
        Ok(peaks.values)
    }

    /// The time that holds so many arrivals.
    pub(super) fn time_for(&self, jobs: f64) -> Time {
        (jobs / self.plan.system.arrival_rate()).min((UNBOUNDED / 16) as f64) as Time + 1
    }

    /// The schedule that a busy window describes: a blocker has just begun, and then all else comes
    /// at once.
    pub(super) fn critical_instant(
        &self,
        figure: Figure,
        bounds: &Figures,
        blockers: &[Option<Blocker>],
    ) -> Script {
        let (plan, index) = (self.plan, figure.victim(self.plan));
        let (victim, blocker) = (&plan.rows[index], blockers[index]);
        let jitter = plan.arrivals().map(|arrivals| arrivals.jitter).max().unwrap_or(0);
        let focus = jitter.max(blocker.map_or(0, |blocker| blocker.lead)) + 1;
        let part = |(row, planned): (usize, &PlannedRow<'_>)| {
            let jitter = planned.row.arrivals.as_ref().map_or(0, |arrivals| arrivals.jitter);
            let (phase, pile_at) = match blocker {
                Some(blocker) if blocker.row == row => (focus - 1 - blocker.lead, 0),
                _ => (focus - jitter, focus),
            };
            Part { phase, pile_at, short_from: None }
        };
        let mut parts: Vec<Part> = plan.rows.iter().enumerate().map(part).collect();
        let is_own = matches!(figure, Figure::Response(_) | Figure::Streak(_));
        let blocked = Some(index).filter(|_| is_own && victim.row.blocking > 0);
        parts.extend(blocked.map(|_| Part { phase: focus, ..Part::default() }));

        let chains = (0..plan.chains.len()).filter(|&chain| plan.chains[chain].sink == index);
        let longest =
            chains.map(Figure::Age).chain([Figure::Response(index)]).map(|own| bounds[own]).max();
        let periods = plan.arrivals().map(|arrivals| arrivals.pattern.period).max().unwrap_or(0);
        let span = match plan.last_offset() {
            _ if matches!(figure, Figure::Response(_)) && victim.row.takes.is_none() => 0,
            0 => periods,
            offset => offset + 2 * plan.hyperperiod(),
        };
        let span = span.saturating_add(3 * longest.unwrap_or(0)).min(self.time_for(JOBS_IN_A_TRY));
        let end = focus + span.max(2 * blocker.map_or(0, |blocker| blocker.rest)) + 1;
        Script { end, parts, loser: Some(index), blocked, ..Script::default() }
    }

    /// Changes a script at random, keeping what does no worse, until the figure reaches `goal`.
    pub(super) fn climb(
        &mut self,
        figure: Figure,
        goal: i64,
        mut script: Script,
        random: &mut fastrand::Rng,
        budget: &mut Budget,
    ) -> Result<(), Exhausted> {
        // A count seldom changes, so the delays that lead to it show the way.
        let guide = Figure::Response(figure.victim(self.plan));
        let score = |values: Figures| (values[figure], values[guide]);
        let mut best = score(self.try_script(&script, budget)?);
        let mut instants = self.instants(&script);
        let mut failures = 0;
        while self.values[figure] < goal && failures < PATIENCE {
            let mut changed = script.clone();
            for _ in 0..random.usize(1..=2) {
                self.change(&mut changed, &instants, random);
            }
            let reached = score(self.try_script(&changed, budget)?);
            failures = if reached > best { 0 } else { failures + 1 };
            if reached >= best {
                (best, script) = (reached, changed);
                instants = self.instants(&script);
            }
        }
        Ok(())
    }

    /// The first instants at which each row starts or ends a job.
    fn instants(&self, script: &Script) -> Vec<Time> {
        struct Instants(Vec<Time>, Vec<u8>);
        impl Observer for Instants {
            fn finished(&mut self, now: Time, row: usize, arrival: Time, _: &[Message]) {
                if self.1[row] < 3 {
                    self.1[row] += 1;
                    self.0.extend([arrival, now]);
                }
            }
        }
        let mut instants = Instants(vec![0], vec![0; self.plan.rows.len()]);
        let mut player = script.player(self.plan);
        Machine::new(self.plan, &player).run(script.end, &mut player, &mut instants);
        instants.0
    }

    /// Moves one row so that it meets something else that happens, or changes some costs.
    fn change(&self, script: &mut Script, instants: &[Time], random: &mut fastrand::Rng) {
        let index = random.usize(..self.plan.rows.len());
        let (row, part) = (self.plan.rows[index].row, &mut script.parts[index]);
        let instant = instants[random.usize(..instants.len())] + random.i64(-1..=1);
        let movable = row.arrivals.as_ref().filter(|own| own.offset.is_none() || own.jitter > 0);
        match (movable, random.u8(..8)) {
            (Some(arrivals), 0..6) => {
                let lead = if random.u8(..4) == 0 { row.cost } else { 0 };
                let phase = instant - lead - arrivals.jitter;
                let phase = if phase < 0 || random.bool() {
                    phase.rem_euclid(arrivals.pattern.period)
                } else {
                    phase
                };
                (part.phase, part.pile_at) = (phase, instant - lead);
            }
            (_, 0 | 6) => part.short_from = random.bool().then(|| random.u64(..3)),
            _ => script.noise = (random.u8(..4) > 0).then(|| random.u64(..)),
        }
    }
}
