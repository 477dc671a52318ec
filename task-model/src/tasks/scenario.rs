//! Phasings and choices that aim to make one task as late as it can be.

use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::bound::{Blocker, Worst};
use super::demand::HORIZON;
use super::locks::Waiters;
use super::model::Model;
use super::pieces::length;
use super::{Choice, Run, Schedule};
use crate::{Kind, Policy, Time, Timing};

/// What single jobs do, by task and arrival.
pub(super) type Choices = FxHashMap<(usize, Time), Choice>;

/// Everything that the simulator needs for one schedule.
#[derive(Clone, Debug)]
pub(super) struct Scenario {
    pub(super) victim: usize,
    pub(super) end: Time,
    /// Jobs that arrive before this instant are held back to it, as far as their jitter allows.
    opening: Time,
    phases: Vec<Time>,
    /// The jobs that do something else.
    choices: Choices,
}

impl Scenario {
    /// The busy window that a bound describes. Tasks that play no part in it start later.
    pub(super) fn of_window(model: &Model, victim: usize, worst: &Worst) -> Self {
        let own = &model.tasks[victim];
        let (reach, blockers) = match model.waiters {
            Waiters::Nobody => (own.level + 1, Vec::from_iter(worst.blocker)),
            Waiters::Handlers | Waiters::Tasks => {
                let contention = model.contention(victim);
                (contention.reach, contention.blockers)
            }
        };
        let starts: Vec<_> = blockers.iter().map(|blocker| lead_in(model, blocker)).collect();
        let mut lead: Time = starts.iter().map(|(lead, _)| lead).sum();
        let earliest = || model.timings().map(|timing| timing.jitter).fold(lead, Time::max);
        let opening = worst.opening.unwrap_or_else(earliest);
        let mut phases: Vec<Time> =
            (model.tasks.iter())
                .map(|task| {
                    if task.level < reach { (opening - task.timing.jitter).max(0) } else { HORIZON }
                })
                .collect();
        let shift = worst.arrival + own.timing.jitter;
        phases[victim] +=
            shift - own.timing.after(own.timing.arrivals_within(shift + 1) - 1).max(0);

        // Each blocker comes as the one before it has begun its section, and wins a tie with it.
        let mut choices = FxHashMap::default();
        for (tie, (blocker, (own_lead, savings))) in (1..).zip(blockers.iter().zip(starts)) {
            let (timing, start) = (&model.tasks[blocker.task].timing, (opening - lead).max(0));
            let arrival = timing.offset.map_or(start, |offset| {
                offset + timing.after(timing.arrivals_within(opening - offset) - 1)
            });
            phases[blocker.task] = start;
            let (delay, masks_at) = (start - arrival, Some(opening - 1));
            choices.insert((blocker.task, arrival), Choice { delay, savings, tie: -tie, masks_at });
            lead -= own_lead;
        }
        Self { victim, end: opening + worst.arrival + worst.response, opening, phases, choices }
    }

    /// The given choices up to `end`, with every other job released last.
    pub(super) fn of_path(model: &Model, victim: usize, choices: Choices, end: Time) -> Self {
        Self { victim, end, opening: HORIZON, phases: vec![0; model.tasks.len()], choices }
    }

    /// At least as many as the pieces of jobs that a simulation runs.
    pub(super) fn size(&self, model: &Model) -> usize {
        let pieces = model.tasks.iter().zip(&self.phases).map(|(task, &phase)| {
            let span = self.end - task.timing.offset.unwrap_or(phase);
            let jobs = task.timing.arrivals_within(span + 1);
            (jobs as usize).saturating_mul(task.pieces.len())
        });
        pieces.fold(model.tasks.len(), usize::saturating_add)
    }

    pub(super) fn simulate(&self, model: &Model) -> Schedule {
        model.simulate(self.end, |task| self.phases[task], |task, at| self.choice(task, at))
    }

    fn choice(&self, task: usize, arrival: Time) -> Choice {
        self.choices.get(&(task, arrival)).cloned().unwrap_or_else(|| {
            // The victim loses every tie, and a superloop stands just past it.
            let count = self.phases.len();
            let tie = ((task + count - self.victim - 1) % count) as i64;
            Choice { delay: self.opening - arrival, tie, ..Choice::default() }
        })
    }

    /// A small change to what leads up to `late`, the victim's worst job in `schedule`.
    pub(super) fn mutated(
        &self,
        model: &Model,
        schedule: &Schedule,
        late: &Run,
        rng: &mut Rng,
    ) -> Self {
        let mut next = self.clone();
        let finish = schedule.least_finish(late);
        let reach = 2 + rng.usize(..=3 * model.tasks.len());
        let slices = &schedule.slices[..schedule.slices.partition_point(|s| s.start <= finish)];
        let runs = &schedule.runs[..schedule.runs.partition_point(|run| run.release <= finish)];
        for _ in 0..rng.usize(1..=3) {
            // Things go worst when they fall on, or just beside, the start of something else.
            let instant = match rng.choice(&slices[slices.len().saturating_sub(reach)..]) {
                Some(slice) if rng.u8(..4) > 0 => slice.start + rng.i64(-1..=1),
                _ => late.release,
            };
            let run = rng.choice(&runs[runs.len().saturating_sub(reach)..]).unwrap_or(late);
            let mut choice = next.choice(run.task, run.arrival);
            let task = &model.tasks[run.task];
            match rng.u8(..8 + 2 * u8::from(task.timing.critical > 0)) {
                0 => choice.delay = [0, task.timing.jitter][rng.usize(..2)],
                1 => choice.delay = instant - run.arrival,
                2 => choice.tie = rng.i64(-1..=model.tasks.len() as i64),
                3 => {
                    let saving = |most: Time| [0, 1, most, rng.i64(0..=most)][rng.usize(..4)];
                    choice.savings =
                        task.pieces.iter().map(|piece| piece.length).map(saving).collect();
                }
                4 => next.opening = instant,
                5 => {
                    let is_handler = |&task: &usize| model.tasks[task].kind == Kind::Interrupt;
                    for handler in (0..model.tasks.len()).filter(is_handler) {
                        next.align(model, handler, instant, rng);
                    }
                }
                6 | 7 => next.align(model, rng.usize(..model.tasks.len()), instant, rng),
                _ => choice.masks_at = (rng.u8(..4) > 0).then_some(instant.min(late.release - 1)),
            }
            if choice != self.choice(run.task, run.arrival) {
                next.choices.insert((run.task, run.arrival), choice);
            }
        }
        next.end = self.end.max(finish + model.tasks[self.victim].timing.cost);
        next
    }

    /// Has a job of `task` released at `instant` after its longest delay, if its phase is free.
    fn align(&mut self, model: &Model, task: usize, instant: Time, rng: &mut Rng) {
        let timing @ Timing { jitter, .. } = model.tasks[task].timing;
        let arrival = (instant - jitter).max(0);
        let earlier = if rng.bool() { 0 } else { timing.arrivals_within(arrival + 1) - 1 };
        self.phases[task] = arrival - timing.after(earlier);
        self.choices
            .insert((task, arrival), Choice { delay: jitter, ..self.choice(task, arrival) });
    }
}

/// How long a blocker runs until it has begun its section, and the savings that go with that.
fn lead_in(model: &Model, blocker: &Blocker) -> (Time, Vec<Time>) {
    let task = &model.tasks[blocker.task];
    let before = &task.pieces[..blocker.piece];
    if model.policy != Policy::Edf {
        return (length(before) + 1, Vec::new());
    }
    // Under EDF the later a blocker arrives, the later the deadlines that it can block.
    let least = (length(before) - (task.timing.cost - task.timing.min_cost)).max(0);
    (least + 1, before.iter().map(|piece| piece.length).collect())
}
