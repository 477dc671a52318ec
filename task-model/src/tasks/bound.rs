//! Busy-window bounds that hold for every phasing, and the one for fixed priorities.
//!
//! A window opens at the last instant at which nothing as urgent as the job under analysis was
//! pending. Times here count from that instant.

use std::cmp::Ordering;

use super::contention::Contention;
use super::demand::{HORIZON, Rival, compare_load, drain, finish, hyperperiod};
use super::locks::Waiters;
use super::model::{Level, Model, Periodic};
use super::{edf, superloop};
use crate::budget::{Budget, Exhausted};
use crate::{Kind, Policy, Time};

/// How much of a bound is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ask {
    /// The bound itself.
    Worst,
    /// Only a response on the same side of the deadline as the bound.
    OnTime,
}

/// A less urgent job that has just begun to keep others out when a window opens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Blocker {
    pub(super) task: usize,
    /// The piece that it has begun.
    pub(super) piece: usize,
    /// How long it goes on.
    pub(super) rest: Time,
}

/// The worst job of a task, and how to bring it about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Worst {
    pub(super) response: Time,
    pub(super) arrival: Time,
    pub(super) blocker: Option<Blocker>,
    /// The instant at which the window opens, if offsets decide it.
    pub(super) opening: Option<Time>,
}

impl Worst {
    pub(super) const NONE: Self = Self { response: -1, arrival: 0, blocker: None, opening: None };

    /// Keeps the worse of this and a job that arrives and finishes at the given instants.
    pub(super) fn consider(&mut self, arrival: Time, finish: Time, blocker: Option<Blocker>) {
        if finish - arrival > self.response {
            *self = Self { response: finish - arrival, arrival, blocker, opening: None };
        }
    }

    pub(super) fn answers(&self, ask: Ask, task: &Periodic) -> bool {
        ask == Ask::OnTime && self.response > task.timing.deadline
    }
}

impl Model {
    /// The bound of one task, or none if its responses grow without end.
    pub(super) fn bound(
        &self,
        victim: usize,
        ask: Ask,
        budget: &mut Budget,
    ) -> Result<Option<Worst>, Exhausted> {
        budget.spend(4 * self.tasks.len())?;
        if self.has_lock_cycle() {
            return Err(Exhausted);
        }
        match (self.tasks[victim].kind, self.policy) {
            (Kind::Task, Policy::Edf) if self.waiters == Waiters::Tasks => {
                self.edf_with_waits(victim, ask, budget)
            }
            // Waiting for locks upsets the order of a round, so any order is allowed.
            (Kind::Task, Policy::Superloop) if self.waiters == Waiters::Tasks => {
                fixed_priority(self, victim, ask, budget)?.map(Some).ok_or(Exhausted)
            }
            _ if self.waiters == Waiters::Tasks => fixed_priority(self, victim, ask, budget),
            (Kind::Task, Policy::Edf) => edf::bound(self, victim, ask, budget),
            (Kind::Task, Policy::Superloop) => superloop::bound(self, victim, ask, budget),
            _ => fixed_priority(self, victim, ask, budget),
        }
    }

    /// The lesser of the bounds for the order of deadlines and for any order. The first allows for
    /// every section that may be under way, so it is not always the tighter.
    fn edf_with_waits(
        &self,
        victim: usize,
        ask: Ask,
        budget: &mut Budget,
    ) -> Result<Option<Worst>, Exhausted> {
        let half = budget.left() / 2;
        let in_any_order = budget.lend(half, |part| fixed_priority(self, victim, ask, part));
        let by_deadline = edf::bound(self, victim, ask, budget);
        match (in_any_order, by_deadline) {
            (Ok(Some(one)), Ok(Some(other))) if other.response < one.response => Ok(Some(other)),
            (Err(Exhausted), Ok(Some(worst))) => Ok(Some(worst)),
            (in_any_order, _) => in_any_order,
        }
    }

    /// What each of the tasks that `include` picks can do to a window of `level` by its ceiling.
    pub(super) fn blockers(
        &self,
        level: Level,
        include: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = Blocker> {
        (0..self.tasks.len()).filter(move |&task| include(task)).filter_map(move |task| {
            // It must have started before the window opened, or it would have lost the decision.
            let (piece, length) = self.tasks[task].longest_hold(level);
            (length > 1).then_some(Blocker { task, piece, rest: length - 1 })
        })
    }
}

/// Tests every job of the window. Whatever has the victim's own level may go first too.
pub(super) fn fixed_priority(
    model: &Model,
    victim: usize,
    ask: Ask,
    budget: &mut Budget,
) -> Result<Option<Worst>, Exhausted> {
    let task = &model.tasks[victim];
    let timing = &task.timing;
    let Contention { reach, blocking, blockers } = model.contention(victim);
    let as_urgent = model.tasks.iter().filter(|other| other.level < reach);
    let timings = as_urgent.clone().map(|other| &other.timing);
    match compare_load(timings.clone()) {
        Ordering::Greater if reach > task.level + 1 => return Err(Exhausted),
        Ordering::Greater => return Ok(None),
        // The others leave no gap for certain.
        Ordering::Equal if timing.cost == 0 => return Err(Exhausted),
        _ => {}
    }
    let others = as_urgent.filter(|other| !std::ptr::eq(*other, task));
    let mut rivals: Vec<Rival> = others.map(|other| Rival::of(task, other)).collect();
    rivals.sort_unstable_by_key(|rival| rival.entry);
    let blocker = blockers.last().copied();

    let (mut worst, mut busy_until) = (Worst::NONE, 0);
    let (mut ahead, mut arrival) = (blocking, -timing.jitter);
    // A hyperperiod brings no more work than it has room for, so later jobs do no worse.
    let repeats_at = hyperperiod(timings) - timing.jitter;
    for jobs in 1.. {
        worst.consider(arrival, finish(ahead, timing.cost, &rivals, budget)?, blocker);
        (ahead, arrival) = (ahead + timing.cost, timing.after(jobs) - timing.jitter);
        if arrival >= HORIZON / 2 {
            return Err(Exhausted);
        }
        busy_until = drain(ahead, &rivals, busy_until, arrival, budget)?;
        budget.spend(1)?;
        if busy_until < arrival || arrival >= repeats_at || worst.answers(ask, task) {
            break;
        }
    }
    Ok(Some(worst))
}
