//! The busy-window bound under earliest deadline first.
//!
//! A job does worst when its deadline falls on that of a job of some task that is released as
//! the window opens. Ranges of such deadlines are halved until each is one deadline, or is seen
//! to hold nothing worse than what is known.

use std::cmp::{Ordering, Reverse};

use super::bound::{Ask, Blocker, Worst};
use super::demand::{HORIZON, Rival, compare_load, drain, finish, hyperperiod, load};
use super::edf_locks::Inversion;
use super::model::{Model, Periodic};
use crate::budget::{Budget, Exhausted};
use crate::{Kind, Time, Timing};

pub(super) fn bound(
    model: &Model,
    victim: usize,
    ask: Ask,
    budget: &mut Budget,
) -> Result<Option<Worst>, Exhausted> {
    if compare_load(model.timings()) == Ordering::Greater {
        return Ok(None);
    }
    if compare_load(model.timings_of(Kind::Interrupt)) != Ordering::Less {
        return Err(Exhausted);
    }
    let mut search = Search::new(model, victim, ask);
    let timing = search.timing;
    let everyone: Vec<Rival> = model.timings().map(|timing| Rival::new(timing, 0)).collect();
    let envelope = Envelope::new(model);
    let repeats_at = hyperperiod(model.timings()) - timing.jitter;

    let (mut first, mut width, mut busy_until) =
        (timing.deadline - timing.jitter, timing.period, 0);
    loop {
        search.halve(first, first + width - 1, budget)?;
        (first, width) = (first + width, 2 * width);
        let arrival = first - timing.deadline;
        let blocking = search.blocking(first);
        if arrival >= repeats_at
            || search.worst.answers(ask, search.task)
            || envelope.finish(first, blocking) <= (arrival + search.to_beat()) as f64
        {
            return Ok(Some(search.worst));
        }
        busy_until = drain(0, &everyone, busy_until, arrival, budget)?;
        if busy_until < arrival {
            return Ok(Some(search.worst));
        }
        if arrival >= HORIZON / 4 {
            return Err(Exhausted);
        }
    }
}

struct Search<'a> {
    model: &'a Model,
    task: &'a Periodic,
    /// The task's timing, with the deadline up to which other jobs may go first.
    timing: Timing,
    inversion: Inversion,
    ask: Ask,
    /// The other tasks and handlers in order of entry, and their indices in the model.
    rivals: Vec<Rival<'a>>,
    others: Vec<usize>,
    /// Longest first.
    blockers: Vec<Blocker>,
    worst: Worst,
}

/// How many jobs of a task in the window have a deadline of at most `deadline`.
fn jobs_due(timing: &Timing, deadline: Time) -> Time {
    timing.arrivals_within(deadline - timing.deadline + timing.jitter + 1)
}

impl<'a> Search<'a> {
    fn new(model: &'a Model, victim: usize, ask: Ask) -> Self {
        let task = &model.tasks[victim];
        let mut others: Vec<usize> = (0..model.tasks.len()).filter(|&t| t != victim).collect();
        others.sort_by_key(|&other| task.last_entry(model.tasks[other].level));
        let rivals = others.iter().map(|&other| Rival::of(task, &model.tasks[other])).collect();
        let may_block = |other: usize| other != victim && model.tasks[other].kind == Kind::Task;
        let inversion = Inversion::of(model, victim);
        let timing = Timing { deadline: inversion.deadline, ..task.timing };
        let blockers = model.blockers(task.level, may_block);
        let mut blockers: Vec<Blocker> =
            blockers.filter_map(|blocker| inversion.beyond_its_hold(blocker)).collect();
        blockers.sort_by_key(|blocker| Reverse(blocker.rest));
        Self { model, task, timing, inversion, ask, rivals, others, blockers, worst: Worst::NONE }
    }

    fn to_beat(&self) -> Time {
        if self.ask == Ask::OnTime { self.task.timing.deadline } else { self.worst.response }
    }

    /// Whether a job of `task` that started before the window opened can be due after `deadline`.
    fn is_later(&self, task: usize, deadline: Time) -> bool {
        self.model.tasks[task].timing.deadline - 1 > deadline
    }

    /// The blockers that can be due after `deadline`.
    fn blockers(&self, deadline: Time) -> impl Iterator<Item = Blocker> {
        self.blockers.iter().copied().filter(move |blocker| self.is_later(blocker.task, deadline))
    }

    /// The most that jobs which are due after `deadline` run by inheriting an earlier one.
    fn inherited(&self, deadline: Time) -> Time {
        self.inversion.inherited(|task| self.is_later(task, deadline))
    }

    /// The most that those jobs run in all.
    fn blocking(&self, deadline: Time) -> Time {
        self.inherited(deadline) + self.blockers(deadline).next().map_or(0, |blocker| blocker.rest)
    }

    /// Lets in the jobs that are due by `deadline`, and returns the work of the task's own earlier
    /// ones. Handlers go first whatever their deadlines, and a blocker's later jobs never do.
    fn admit(&mut self, deadline: Time, blocker: Option<Blocker>) -> Time {
        for (rival, &index) in self.rivals.iter_mut().zip(&self.others) {
            let other = &self.model.tasks[index];
            if blocker.is_some_and(|blocker| blocker.task == index) {
                rival.cap = 0;
            } else if other.kind == Kind::Task {
                rival.cap = jobs_due(&other.timing, deadline) * rival.cost;
            }
        }
        (jobs_due(&self.timing, deadline) - 1) * self.timing.cost
    }

    /// Considers the task's jobs with deadlines from `first` to `last`.
    fn halve(&mut self, first: Time, last: Time, budget: &mut Budget) -> Result<(), Exhausted> {
        budget.spend(2 * self.model.tasks.len())?;
        let next_due = |t: &Timing| t.after(jobs_due(t, first - 1)) + t.deadline - t.jitter;
        let timings = self.model.timings_of(Kind::Task).chain([&self.timing]);
        let first = timings.map(next_due).fold(HORIZON, Time::min);
        if first > last || self.worst.answers(self.ask, self.task) {
            return Ok(());
        }
        // No job of the range comes sooner than the first, or has more ahead of it than this.
        let (arrival, cost) = (first - self.timing.deadline, self.timing.cost);
        let blocking = self.blocking(first);
        let ahead = self.admit(last, None) + blocking;
        let limit = arrival + self.to_beat();
        let entry = self.rivals.last().map_or(0, |rival| rival.entry);
        let in_time = limit - (cost - entry);
        if drain(ahead + entry, &self.rivals, in_time, in_time + 1, budget)? <= in_time
            || drain(ahead + entry, &self.rivals, 0, in_time + 1, budget)? <= in_time
        {
            return Ok(());
        }

        let blockers: Vec<Blocker> = self.blockers(first).collect();
        for blocker in blockers.into_iter().map(Some).chain([None]) {
            budget.spend(self.rivals.len())?;
            let blocking = self.inherited(first) + blocker.map_or(0, |blocker| blocker.rest);
            let ahead = self.admit(first, blocker) + blocking;
            self.worst.consider(arrival, finish(ahead, cost, &self.rivals, budget)?, blocker);
            // A shorter blocker can do more only if this one gave up jobs to block.
            if blocker.is_none_or(|b| jobs_due(&self.model.tasks[b.task].timing, first) == 0) {
                break;
            }
        }
        let middle = first + (last - first) / 2;
        self.halve(first + 1, middle, budget)?;
        self.halve(middle + 1, last, budget)
    }
}

/// A straight line over the time that the work due by a deadline takes. It rises no faster than
/// time does, so once it is too low for a job to be the worst, it is so for every later job.
struct Envelope {
    task_load: f64,
    surplus: f64,
    left_by_handlers: f64,
}

impl Envelope {
    /// Covers the rounding of a few thousand operations.
    const SLACK: f64 = 1e-11;

    fn new(model: &Model) -> Self {
        let surplus = |timing: &Timing, lag: Time| {
            let span = (timing.period + 1 + timing.jitter - lag).max(0);
            timing.cost as f64 * span as f64 / timing.period as f64
        };
        let tasks = model.timings_of(Kind::Task).map(|timing| surplus(timing, timing.deadline));
        let handlers = model.timings_of(Kind::Interrupt).map(|timing| surplus(timing, 0));
        Self {
            task_load: load(model.timings_of(Kind::Task)),
            surplus: tasks.chain(handlers).sum(),
            left_by_handlers: (1.0 - load(model.timings_of(Kind::Interrupt)) - Self::SLACK)
                .max(0.0),
        }
    }

    fn finish(&self, deadline: Time, blocking: Time) -> f64 {
        if deadline < 0 {
            return f64::INFINITY;
        }
        let work = self.task_load * deadline as f64 + self.surplus + blocking as f64;
        (work + 1.0) * (1.0 + Self::SLACK) / self.left_by_handlers
    }
}
