//! Busy-window bounds for known offsets, under any policy and with or without preemption.
//!
//! A window does worst when it opens at the latest release of some job, or at the last instant at
//! which a less urgent job can have a whole section still to run. Each such opening in a
//! hyperperiod is tried, with only the jobs that the offsets put there. A row that has no offset
//! arrives as the window opens.

use std::cmp::{Ordering, Reverse};

use super::Upper;
use super::bound::{Blocker, Worst};
use super::contention::Contention;
use super::demand::{HORIZON, Rival, compare_load, drain, finish, hyperperiod};
use super::locks::Waiters;
use super::model::Model;
use crate::budget::{Budget, Exhausted};
use crate::{Kind, Policy, Time, Timing};

impl Model {
    /// Lowers `uppers` to what the offsets allow, for as long as the budget lasts, and returns the
    /// worst job of each task that was reached. `wanted` picks the tasks whose bounds matter.
    pub(super) fn tighten_by_offsets(
        &self,
        uppers: &mut [Upper],
        wanted: impl Fn(usize) -> bool,
        budget: &mut Budget,
    ) -> Vec<Option<Worst>> {
        let mut worsts = vec![None; self.tasks.len()];
        if !self.has_offsets() || self.has_lock_cycle() {
            return worsts;
        }
        // A blocker's own bound says how late it can still be running, so blockers go first.
        let mut order: Vec<usize> = (0..self.tasks.len()).collect();
        order.sort_by_key(|&t| Reverse((self.tasks[t].level, self.tasks[t].timing.deadline)));
        let unwanted_at_the_end = order.iter().rev().take_while(|&&task| !wanted(task)).count();
        order.truncate(order.len() - unwanted_at_the_end);
        for (done, &task) in order.iter().enumerate() {
            let share = budget.left() / (order.len() - done).min(4) as u64;
            let found = budget.lend(share, |part| Search::new(self, task, uppers).run(part));
            let Ok(worst) = found else { continue };
            if !matches!(uppers[task], Upper::Within(bound) if bound <= worst.response) {
                uppers[task] = Upper::Within(worst.response);
            }
            worsts[task] = Some(worst);
        }
        worsts
    }
}

/// A less urgent task that can keep the victim out.
struct Lesser<'a> {
    blocker: Blocker,
    timing: &'a Timing,
    /// Its worst response, if that and its offset are known. Otherwise it can block at any instant.
    response: Option<Time>,
}

struct Search<'a> {
    model: &'a Model,
    victim: usize,
    /// The other tasks whose jobs can go first, in order of entry.
    others: Vec<usize>,
    lessers: Vec<Lesser<'a>>,
    /// Blocking by locks, which is taken to be possible at any instant.
    least_blocking: Time,
    by_deadline: bool,
}

/// When a job arrives, counted from a window's opening, if `earlier` of its task's jobs can be
/// released in the window before it.
fn arrival_in_window(timing: &Timing, opening: Time, earlier: i64) -> Time {
    let Some(offset) = timing.offset else { return timing.after(earlier) - timing.jitter };
    let first = timing.arrivals_within(opening - timing.jitter - offset);
    offset + timing.after(first + earlier) - opening
}

impl<'a> Search<'a> {
    fn new(model: &'a Model, victim: usize, uppers: &[Upper]) -> Self {
        let task = &model.tasks[victim];
        let Contention { reach, blocking, .. } = model.contention(victim);
        let by_deadline = (model.policy, task.kind) == (Policy::Edf, Kind::Task)
            && model.waiters != Waiters::Tasks;
        let mut others: Vec<usize> = (0..model.tasks.len())
            .filter(|&t| t != victim && model.tasks[t].level < reach)
            .collect();
        others.sort_by_key(|&other| task.last_entry(model.tasks[other].level));
        let may_block = |other: usize| {
            let level = model.tasks[other].level;
            level >= reach || (by_deadline && level == task.level && other != victim)
        };
        let lesser = |blocker: Blocker| {
            let timing = &model.tasks[blocker.task].timing;
            let response = match uppers[blocker.task] {
                Upper::Within(response) => timing.offset.map(|_| response),
                Upper::Unbounded | Upper::Unknown => None,
            };
            Lesser { blocker, timing, response }
        };
        let lessers = model.blockers(task.level, may_block).map(lesser).collect();
        let least_blocking = if model.waiters == Waiters::Nobody { 0 } else { blocking };
        Self { model, victim, others, lessers, least_blocking, by_deadline }
    }

    fn members(&self) -> impl Iterator<Item = &'a Timing> + Clone {
        self.others.iter().chain([&self.victim]).map(|&task| &self.model.tasks[task].timing)
    }

    fn run(&self, budget: &mut Budget) -> Result<Worst, Exhausted> {
        budget.spend(8 * self.model.tasks.len())?;
        // Each source of openings, with how long after its arrivals they come.
        let releases = self.members().map(|timing| (timing, timing.jitter));
        let sections = (self.lessers.iter())
            .filter_map(|lesser| Some((lesser.timing, lesser.response? - lesser.blocker.rest)));
        let sources: Vec<(&Timing, Time)> =
            releases.chain(sections).filter(|(timing, _)| timing.offset.is_some()).collect();
        let cycle = hyperperiod(sources.iter().map(|source| source.0));
        let openings = sources.iter().map(|(timing, _)| timing.arrivals_within(cycle) as u64);
        let steps = openings.fold(0, u64::saturating_add).saturating_mul(self.steps() as u64);
        // From here on, every row has begun and the arrivals repeat.
        let begun = |timing: &Timing| timing.offset.map(|offset| offset + timing.jitter + 1);
        let start = self.model.timings().filter_map(begun).max().unwrap_or(0);
        // Under EDF a job need not do worst by arriving as the window opens.
        let is_adrift = self.by_deadline && self.model.tasks[self.victim].timing.offset.is_none();
        if sources.is_empty()
            || is_adrift
            || cycle >= HORIZON / 4
            || steps > budget.left()
            || compare_load(self.members()) == Ordering::Greater
        {
            return Err(Exhausted);
        }
        let mut worst = Worst::NONE;
        for (timing, lag) in sources {
            let base = timing.offset.unwrap_or(0) + lag;
            let first = timing.arrivals_within(start - base);
            for job in first..first + timing.arrivals_within(cycle) {
                self.try_opening(base + timing.after(job), &mut worst, budget)?;
            }
        }
        Ok(worst)
    }

    /// The least steps that one opening takes.
    fn steps(&self) -> usize {
        4 * (1 + self.others.len() + self.lessers.len())
    }

    /// The longest that a job which is less urgent than one due at `due` can go on from `opening`.
    fn blocker_at(&self, opening: Time, due: Time) -> Option<Blocker> {
        let at_opening = |lesser: &Lesser<'_>| {
            let timing = lesser.timing;
            // Of the jobs that can have begun, the last ends latest and is due latest.
            let arrival = timing.offset.map_or(opening - 1, |offset| {
                offset + timing.after(timing.arrivals_within(opening - offset) - 1)
            });
            let left = lesser.response.map_or(HORIZON, |response| arrival + response - opening);
            let is_lesser = !self.by_deadline || arrival + timing.deadline > opening + due;
            let rest = lesser.blocker.rest.min(left);
            (is_lesser && rest > 0).then_some(Blocker { rest, ..lesser.blocker })
        };
        self.lessers.iter().filter_map(at_opening).max_by_key(|blocker| blocker.rest)
    }

    /// Tests each of the victim's jobs in the window that opens at `opening`.
    fn try_opening(
        &self,
        opening: Time,
        worst: &mut Worst,
        budget: &mut Budget,
    ) -> Result<(), Exhausted> {
        budget.spend(self.steps())?;
        let task = &self.model.tasks[self.victim];
        let rival = |&other: &usize| {
            let other = &self.model.tasks[other];
            Rival { lead: -arrival_in_window(&other.timing, opening, 0), ..Rival::of(task, other) }
        };
        let everyone: Vec<Rival> = self.others.iter().map(rival).collect();
        let most_blocking = self.blocker_at(opening, -HORIZON).map_or(0, |blocker| blocker.rest);
        let most_blocking = most_blocking.max(self.least_blocking);
        // A hyperperiod brings no more work than it has room for, so later jobs do no worse.
        let repeats_at = arrival_in_window(&task.timing, opening, 0) + hyperperiod(self.members());
        let mut busy_until = 0;
        for earlier in 0.. {
            let arrival = arrival_in_window(&task.timing, opening, earlier);
            let ahead = earlier * task.timing.cost;
            if arrival >= HORIZON / 2 {
                return Err(Exhausted);
            }
            busy_until = drain(ahead + most_blocking, &everyone, busy_until, arrival, budget)?;
            if busy_until < arrival || arrival >= repeats_at {
                break;
            }
            budget.spend(self.steps())?;
            let due = arrival + task.timing.deadline;
            let blocker = self.blocker_at(opening, due);
            let blocking = blocker.map_or(0, |blocker| blocker.rest).max(self.least_blocking);
            let rivals = self.due_by(&everyone, due);
            let end = finish(ahead + blocking, task.timing.cost, &rivals, budget)?;
            if end - arrival > worst.response {
                let (response, opening) = (end - arrival, Some(opening));
                *worst = Worst { response, arrival, blocker, opening };
            }
        }
        Ok(())
    }

    /// Under EDF, only the jobs of `rivals` that are due by `due`, and all those of handlers.
    fn due_by(&self, rivals: &[Rival<'a>], due: Time) -> Vec<Rival<'a>> {
        let capped = |(rival, &other): (&Rival<'a>, &usize)| {
            if !self.by_deadline || self.model.tasks[other].kind == Kind::Interrupt {
                return *rival;
            }
            let jobs = rival.timing.arrivals_within(due - rival.timing.deadline + rival.lead + 1);
            Rival { cap: jobs.saturating_mul(rival.cost).min(HORIZON), ..*rival }
        };
        rivals.iter().zip(&self.others).map(capped).collect()
    }
}
