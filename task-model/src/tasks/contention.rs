//! Who can run ahead of a task, and for how long less urgent ones can block it, when jobs wait
//! for locks.
//!
//! - With inheritance, each less urgent task blocks for at most one section, and each request for
//!   a lock meets at most one holder. That holds whether or not a lock is handed straight to a waiter.
//! - With plain locks, whatever outranks a holder runs ahead of those who wait for it. So the busy
//!   window is that of all levels down to the least urgent task that anyone in it can wait for.

use std::cmp::Reverse;

use super::bound::Blocker;
use super::demand::{HORIZON, Rival, drain};
use super::locks::{LockId, Waiters};
use super::model::{Level, Model, Periodic};
use crate::Time;
use crate::budget::Budget;

/// The steps, for each task, of the estimate of how long a window lasts.
const WINDOW_STEPS: u64 = 200;

/// What goes into a task's busy window beside its own jobs.
pub(super) struct Contention {
    /// Every job of a smaller level than this counts in full.
    pub(super) reach: Level,
    /// The most that the others run in the window.
    pub(super) blocking: Time,
    /// Sections that can all be under way as the window opens, least urgent task first.
    pub(super) blockers: Vec<Blocker>,
}

/// A part of a job during which it holds up more urgent ones by a lock.
struct Hold {
    blocker: Blocker,
    locks: Vec<LockId>,
}

impl Model {
    pub(super) fn contention(&self, victim: usize) -> Contention {
        let level = self.tasks[victim].level;
        if self.waiters == Waiters::Nobody {
            let blockers = Vec::from_iter(self.longest_blocker(level));
            let blocking = blockers.first().map_or(0, |blocker| blocker.rest);
            return Contention { reach: level + 1, blocking, blockers };
        }
        let mut holds = self.holds(level);
        let (reach, blocking) = if self.inherits {
            holds.sort_by_key(|hold| Reverse(hold.blocker.rest));
            (level + 1, self.inherited_blocking(level, &holds))
        } else {
            holds.sort_by_key(|hold| (self.tasks[hold.blocker.task].level, hold.blocker.rest));
            holds.reverse();
            let reach = self.inversion_reach(level);
            let locked = self.holds(reach - 1).into_iter().map(|hold| hold.blocker);
            let rests = locked.chain(self.longest_blocker(reach - 1)).map(|blocker| blocker.rest);
            (reach, rests.max().unwrap_or(0))
        };
        Contention { reach, blocking, blockers: self.staggered(level, &holds) }
    }

    /// The less urgent job whose ceiling keeps `level` out for longest.
    fn longest_blocker(&self, level: Level) -> Option<Blocker> {
        self.blockers(level, |task| self.tasks[task].level > level).max_by_key(|b| b.rest)
    }

    /// For each lock, whether a job of at most `level` can wait for it, itself or through others.
    fn awaited(&self, level: Level) -> Vec<bool> {
        let mut awaited = vec![false; self.lock_count];
        let users = self.tasks.iter().filter(|task| task.level <= level);
        users.flat_map(taken).for_each(|lock| awaited[lock] = true);
        while let Some((_, inner)) = self.nestings().find(|&(a, b)| awaited[a] && !awaited[b]) {
            awaited[inner] = true;
        }
        awaited
    }

    /// Every unbroken part of a less urgent job that holds a lock for which `level` can wait.
    fn holds(&self, level: Level) -> Vec<Hold> {
        self.holds_of(level, |task| self.tasks[task].level > level)
    }

    /// The longest such part of each task that `include` picks, longest first.
    pub(super) fn longest_locked_holds(
        &self,
        level: Level,
        include: impl Fn(usize) -> bool,
    ) -> Vec<Blocker> {
        let mut holds: Vec<Blocker> =
            self.holds_of(level, include).into_iter().map(|hold| hold.blocker).collect();
        holds.sort_by_key(|hold| (hold.task, Reverse(hold.rest)));
        holds.dedup_by_key(|hold| hold.task);
        holds.sort_by_key(|hold| Reverse(hold.rest));
        holds
    }

    fn holds_of(&self, level: Level, include: impl Fn(usize) -> bool) -> Vec<Hold> {
        let awaited = self.awaited(level);
        let mut holds = Vec::new();
        for (index, task) in self.tasks.iter().enumerate().filter(|&(index, _)| include(index)) {
            let mut first = 0;
            for pieces in task.pieces.chunk_by(|piece, next| {
                let is_kept = |lock: &LockId| awaited[*lock] && !piece.releases.contains(lock);
                level >= next.before || piece.holds.iter().any(is_kept)
            }) {
                let held = pieces.iter().flat_map(|piece| piece.holds.iter().copied());
                let mut locks: Vec<LockId> = held.filter(|&lock| awaited[lock]).collect();
                locks.sort_unstable();
                locks.dedup();
                // It has run for an instant, unless it can hold one lock while it waits for the next.
                let has_run = pieces[0].length > 0 && pieces[0].takes.len() < 2;
                let rest = super::pieces::length(pieces) - Time::from(has_run);
                if !locks.is_empty() {
                    holds
                        .push(Hold { blocker: Blocker { task: index, piece: first, rest }, locks });
                }
                first += pieces.len();
            }
        }
        holds
    }

    /// `holds` are those of `level`, longest first.
    fn inherited_blocking(&self, level: Level, holds: &[Hold]) -> Time {
        let mut longest = vec![0; self.tasks.len()];
        holds.iter().rev().for_each(|hold| longest[hold.blocker.task] = hold.blocker.rest);
        // One task may be in a masked or unpreemptible part in place of its locked one.
        let masked = self.blockers(level, |task| self.tasks[task].level > level);
        let beyond = masked.map(|blocker| blocker.rest - longest[blocker.task]).fold(0, Time::max);
        let by_tasks = longest.iter().fold(beyond, |sum, rest| (sum + rest).min(HORIZON));
        if self.nestings().next().is_some() || holds.iter().any(|hold| hold.locks.len() > 1) {
            return by_tasks;
        }

        let members = || self.tasks.iter().filter(|task| task.level <= level);
        let rivals: Vec<Rival> = members().map(|task| Rival::new(&task.timing, 0)).collect();
        let mut budget = Budget::new(WINDOW_STEPS * self.tasks.len() as u64);
        let Ok(window) = drain(by_tasks, &rivals, 0, HORIZON, &mut budget) else { return by_tasks };
        let mut requests = vec![0i64; self.lock_count];
        for task in members() {
            let jobs = task.timing.arrivals_within(window + task.timing.jitter + 1);
            taken(task).for_each(|lock| requests[lock] = requests[lock].saturating_add(jobs));
        }
        let mut by_requests = self.longest_blocker(level).map_or(0, |blocker| blocker.rest);
        let mut counted = rustc_hash::FxHashSet::default();
        for Hold { blocker, locks } in holds {
            if requests[locks[0]] > 0 && counted.insert((blocker.task, locks[0])) {
                requests[locks[0]] -= 1;
                by_requests = (by_requests + blocker.rest).min(HORIZON);
            }
        }
        by_tasks.min(by_requests)
    }

    /// The first level whose jobs cannot run in full while one of `level` waits for a plain lock.
    fn inversion_reach(&self, level: Level) -> Level {
        let mut lowest = level;
        loop {
            let awaited = self.awaited(lowest);
            let users = self.tasks.iter().filter(|task| taken(task).any(|lock| awaited[lock]));
            match users.map(|task| task.level).max() {
                Some(level) if level > lowest => lowest = level,
                _ => break,
            }
        }
        if self.waiters == Waiters::Handlers {
            lowest = lowest.min(self.task_level).max(level);
        }
        // The least urgent holder runs only its section, unless an equal can take over from it.
        let has_equal = self.tasks.iter().filter(|task| task.level == lowest).count() > 1;
        let is_alone = !has_equal || (self.waiters, lowest) == (Waiters::Handlers, self.task_level);
        if lowest > level && is_alone { lowest } else { lowest + 1 }
    }

    /// The first of `holds` that share neither task nor lock, and then the longest masked part.
    fn staggered(&self, level: Level, holds: &[Hold]) -> Vec<Blocker> {
        let mut chosen: Vec<&Hold> = Vec::new();
        for hold in holds {
            let clashes = |other: &&Hold| {
                other.blocker.task == hold.blocker.task
                    || other.locks.iter().any(|lock| hold.locks.contains(lock))
            };
            if !chosen.iter().any(clashes) {
                chosen.push(hold);
            }
        }
        let mut blockers: Vec<Blocker> = chosen.into_iter().map(|hold| hold.blocker).collect();
        if let Some(masked) = self.longest_blocker(level) {
            // Whoever is more urgent than it must begin later, and cannot.
            let is_lesser =
                |other: &Blocker| self.tasks[other.task].level > self.tasks[masked.task].level;
            let displaced = blockers.iter().filter(|other| !is_lesser(other));
            if displaced.map(|other| other.rest).sum::<Time>() < masked.rest {
                blockers.retain(is_lesser);
                blockers.push(masked);
            }
        }
        blockers.sort_by_key(|blocker| Reverse(self.tasks[blocker.task].level));
        blockers
    }
}

/// The lock of each request that a job makes.
fn taken(task: &Periodic) -> impl Iterator<Item = LockId> {
    task.pieces.iter().flat_map(|piece| piece.takes.iter().copied())
}
