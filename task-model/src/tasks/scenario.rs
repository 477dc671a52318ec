//! Phasings and choices that aim to make one task as late as it can be.

use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::bound::Worst;
use super::demand::HORIZON;
use super::model::{Model, length};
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
        let mut blocking = Choice::default();
        let lead = worst.blocker.map_or(0, |blocker| {
            let task = &model.tasks[blocker.task];
            let before = &task.pieces[..blocker.piece];
            // Under EDF the later a blocker arrives, the later the deadlines that it can block.
            if model.policy != Policy::Edf {
                return length(before) + 1;
            }
            blocking.savings = before.iter().map(|piece| piece.length).collect();
            (length(before) - (task.timing.cost - task.timing.min_cost)).max(0) + 1
        });
        let opening = model.timings().map(|timing| timing.jitter).fold(lead, Time::max);
        let own = &model.tasks[victim];
        let mut phases: Vec<Time> = (model.tasks.iter())
            .map(|task| if task.level > own.level { HORIZON } else { opening - task.timing.jitter })
            .collect();
        phases[victim] += (worst.arrival + own.timing.jitter).rem_euclid(own.timing.period);
        let mut choices = FxHashMap::default();
        if let Some(blocker) = worst.blocker {
            phases[blocker.task] = opening - lead;
            choices.insert((blocker.task, opening - lead), blocking);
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
            let jobs = if span < 0 { 0 } else { span / task.timing.period + 1 };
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
            Choice { delay: self.opening - arrival, savings: Vec::new(), tie }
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
            match rng.u8(..8) {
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
                _ => next.align(model, rng.usize(..model.tasks.len()), instant, rng),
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
        let Timing { period, jitter, .. } = model.tasks[task].timing;
        let arrival = (instant - jitter).max(0);
        self.phases[task] = if rng.bool() { arrival } else { arrival % period };
        self.choices
            .insert((task, arrival), Choice { delay: jitter, ..self.choice(task, arrival) });
    }
}
