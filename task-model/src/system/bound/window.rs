//! A busy window: a stretch of time in which a core always has work that delays one row.
//!
//! Times count from the instant at which it opens. Until then nothing of the rows that it covers
//! was pending, so their work in it comes only from what arrives in it.

use std::cell::Cell;

use super::Solver;
use super::curve::{add, times};
use crate::system::arrivals::UNBOUNDED;
use crate::system::model::{Row, WhenFull};
use crate::system::pieces::{Level, OPEN, longest_run};
use crate::system::plan::{Plan, PlannedRow};
use crate::{Kind, Policy, Time};

/// Whose work a window covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    /// The victim, and every row that is at least as urgent.
    WithEquals,
    /// Only rows that are more urgent. The window may open while the victim is in mid-backlog, so
    /// it also bounds rows that batch or skip to keep up, and the rounds of a superloop.
    MoreUrgent,
}

/// What a row is to a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Victim,
    /// It delays the victim, and had nothing pending before the window.
    Covered,
    /// It delays the victim, and may bring a backlog.
    Carried,
    /// It can at most finish the job that it is in.
    LessUrgent,
    /// It neither delays the victim nor is held up.
    Unrelated,
}

/// A less urgent job that has just begun to keep the victim out when the window opens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::system) struct Blocker {
    pub(in crate::system) row: usize,
    /// The work that it does before that.
    pub(in crate::system) lead: Time,
    /// How long it goes on.
    pub(in crate::system) rest: Time,
}

/// What the victim has done, or has to do, by the instant that is sought.
#[derive(Clone, Copy)]
pub(super) struct Progress {
    /// The jobs that have begun, for the turns that a superloop gives the others.
    pub(super) jobs: i64,
    /// The messages that the finished ones have sent.
    pub(super) sent: i64,
}

pub(super) struct Window<'a> {
    solver: &'a Solver<'a>,
    pub(super) victim: &'a PlannedRow<'a>,
    roles: Vec<Role>,
    /// The rows that delay the victim, most urgent first.
    rivals: Vec<usize>,
    pub(super) blocker: Option<Blocker>,
    /// Blocking on top of the blocker's: through inherited priorities, and from outside the table.
    pub(super) other_blocking: Time,
    /// In a superloop, the turns of each other task for each job of the victim.
    turns_per_job: Option<i64>,
    /// How long after an instant a release still goes ahead of a job that starts at it.
    grace: Time,
    steps_left: Cell<i64>,
}

/// The longest part of a job that keeps `level` out, as the work ahead of it and its length.
pub(super) fn longest_hold(row: &PlannedRow<'_>, level: Level) -> (Time, Time) {
    let (lead, length) = longest_run(row.full_pieces(), |p| (p.before <= level, p.during <= level));
    // A critical section of no fixed place may adjoin the others.
    let adjoining = if row.row.steps.is_empty() { 0 } else { row.row.critical };
    (lead, row.full_cost().min(length + adjoining))
}

/// Whether a row can get a job at an instant at which its core has already picked another. A pop
/// that ends a wait for room does that, and so does a job on another core that takes no time.
fn may_miss_a_decision(plan: &Plan<'_>, index: usize) -> bool {
    let row = plan.rows[index].row;
    let waits = |row: &Row| {
        row.sends.iter().any(|&queue| plan.system.queues[queue].when_full == WhenFull::Wait)
    };
    let pushes_late = |&sender: &usize| {
        let sender = &plan.rows[sender];
        let may_end_at_once = sender.min_cost == 0 || sender.pieces.len() > 1;
        waits(sender.row) || (sender.row.core != row.core && may_end_at_once)
    };
    let trigger = row.takes.filter(|_| row.arrivals.is_none());
    waits(row) || trigger.is_some_and(|queue| plan.senders[queue].iter().any(pushes_late))
}

impl<'a> Window<'a> {
    /// A window of `victim`, in which no job of the rows in `absent` runs.
    pub(super) fn new(
        solver: &'a Solver<'a>,
        index: usize,
        scope: Scope,
        absent: &[usize],
    ) -> Self {
        let plan = solver.plan;
        let victim = &plan.rows[index];
        let core = &plan.system.cores[victim.row.core];
        let mut roles = vec![Role::Unrelated; plan.rows.len()];
        let (mut rivals, mut lesser) = (Vec::new(), Vec::new());
        for &peer in &plan.ranked[victim.row.core] {
            let level = plan.rows[peer].level;
            let is_covered = level < victim.level || scope == Scope::WithEquals;
            roles[peer] = match level <= victim.level {
                _ if peer == index => Role::Victim,
                true if is_covered && solver.suspension(peer) == 0 => Role::Covered,
                true => Role::Carried,
                false if solver.suspension(index) == 0 => Role::LessUrgent,
                false => Role::Unrelated,
            };
            if peer != index && !absent.contains(&peer) {
                if level <= victim.level { rivals.push(peer) } else { lesser.push(peer) }
            }
        }
        // A blocker started before the window opened, or it would have lost the decision.
        let is_late = |&row: &usize| may_miss_a_decision(plan, row);
        let has_decided = core.bit_time.is_some() || rivals.iter().chain([&index]).any(is_late);
        let head_start = if has_decided { 0 } else { 1 };
        let blocker = lesser.iter().map(|&row| {
            let (lead, length) = longest_hold(&plan.rows[row], victim.level);
            Blocker { row, lead, rest: length - head_start }
        });
        let locked = |row: &PlannedRow<'_>| {
            longest_run(row.full_pieces(), |p| (p.kept != 0, p.locks != 0)).1
        };
        // Under inheritance each less urgent row may be in a section, and finish it with a hold.
        let inherited = lesser.iter().chain((scope == Scope::MoreUrgent).then_some(&index));
        let inherited = inherited.map(|&row| &plan.rows[row]).filter(|row| locked(row) > 0);
        let inherited = inherited.map(|row| locked(row) + longest_hold(row, victim.level).1);
        let is_loop = core.policy == Policy::Superloop && victim.row.kind == Kind::Task;
        let takes_turns = is_loop && scope == Scope::MoreUrgent && !plan.has_contention;
        let turns = victim.pieces.iter().filter(|piece| piece.before == OPEN).count() as i64;
        Self {
            solver,
            victim,
            roles,
            rivals,
            blocker: blocker.filter(|blocker| blocker.rest > 0).max_by_key(|blocker| blocker.rest),
            other_blocking: inherited.fold(victim.row.blocking, add),
            turns_per_job: (takes_turns && solver.suspension(index) == 0).then_some(turns),
            grace: core.bit_time.map_or(0, |bit| bit - 1),
            steps_left: Cell::new(solver.steps_per_window),
        }
    }

    pub(super) fn blocker_rest(&self) -> Time {
        self.blocker.map_or(0, |blocker| blocker.rest)
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.steps_left.get() < 0
    }

    fn spend(&self, steps: usize) {
        self.steps_left.set(self.steps_left.get() - steps as i64);
    }

    /// The most pushes into a queue up to and including `instant`.
    pub(super) fn pushes(&self, queue: usize, instant: Time, done: Progress) -> i64 {
        let senders = &self.solver.plan.senders[queue];
        self.spend(2 * senders.len());
        let sent = |&sender: &usize| {
            let limit = match self.roles[sender] {
                Role::Victim => done.sent,
                Role::Covered if !self.is_exhausted() => self.load(sender, instant, done).1,
                Role::LessUrgent => self.solver.plan.rows[sender].messages_per_job(),
                _ => UNBOUNDED,
            };
            limit.min(self.solver.rows[sender].output.most_in(instant))
        };
        senders.iter().map(sent).fold(0, add)
    }

    /// The most jobs of a rival up to and including `instant`, and the messages that they handle.
    #[inline]
    fn load(&self, index: usize, instant: Time, done: Progress) -> (i64, i64) {
        let planned = &self.solver.plan.rows[index];
        let (row, batch) = (planned.row, planned.messages_per_job());
        let is_carried = self.roles[index] == Role::Carried;
        let jobs = row.arrivals.as_ref().map(|arrivals| {
            let lead = if is_carried { self.solver.rows[index].response } else { arrivals.jitter };
            arrivals.pattern.most_in(add(instant, lead))
        });
        let Some(queue) = row.takes else { return (jobs.unwrap_or(0), jobs.unwrap_or(0)) };
        let (pushes, held) = (self.pushes(queue, instant, done), self.solver.held(queue));
        let in_hand = if is_carried { batch } else { 0 };
        match jobs {
            Some(jobs) => (jobs, times(jobs, batch).min(add(pushes, held + in_hand))),
            None if is_carried => (add(pushes, held + 1), add(pushes, held + in_hand)),
            None => (pushes, pushes),
        }
    }

    /// The most work of some rivals that is released up to and including `instant`.
    fn demand(&self, rivals: &[usize], instant: Time, done: Progress) -> Time {
        self.spend(1 + rivals.len());
        let work = |&index: &usize| {
            let rival = &self.solver.plan.rows[index];
            let (jobs, messages) = self.load(index, add(instant, self.grace), done);
            let work = add(times(jobs, rival.cost), times(messages, rival.row.cost_per_message));
            match self.turns_per_job {
                Some(turns) if rival.level == self.victim.level => {
                    work.min(times(times(turns, done.jobs), longest_hold(rival, rival.level).1))
                }
                _ => work,
            }
        };
        rivals.iter().map(work).fold(0, add)
    }

    /// The first instant from `from` on that is not before `needed(instant)`.
    fn settle(&self, from: Time, needed: impl Fn(Time) -> Time) -> Time {
        let mut instant = from;
        while instant < UNBOUNDED && !self.is_exhausted() {
            match needed(instant) {
                later if later > instant => instant = later,
                _ => return instant,
            }
        }
        UNBOUNDED
    }

    /// When the victim gets the processor at the latest, once `own` work is done.
    pub(super) fn start(&self, from: Time, done: Progress, own: impl Fn(Time) -> Time) -> Time {
        self.settle(from, |instant| add(own(instant), self.demand(&self.rivals, instant, done)))
    }

    /// When a job ends at the latest, if `own` is all work up to its end but that of rivals, and
    /// it has the processor by `start`.
    pub(super) fn finish(&self, start: Time, done: Progress, own: impl Fn(Time) -> Time) -> Time {
        let pieces = &self.victim.pieces;
        let last = pieces[pieces.len() - 1];
        // Only rows above its ceiling get in during the job's last turn.
        let gaps = pieces.iter().filter(|piece| !piece.starts_turn).map(|piece| piece.before);
        let ceiling = pieces.iter().map(|piece| piece.during).chain(gaps).max().unwrap_or(OPEN);
        // A job may mask for less than its `critical`, or not at all.
        let ceiling = if self.victim.row.critical > 0 { self.victim.base } else { ceiling };
        let turn = pieces.iter().rposition(|piece| piece.starts_turn).unwrap_or(0);
        let is_closed = ceiling <= self.victim.level && !self.solver.plan.has_contention;
        let (entry, still_rivals) = match is_closed {
            false => (start, self.rivals.len()),
            true => {
                let tail: Time = pieces[turn..].iter().map(|piece| piece.length).sum();
                let ahead = |instant| own(instant) - tail;
                let above =
                    self.rivals.partition_point(|&row| self.solver.plan.rows[row].level < ceiling);
                (if turn == 0 { start } else { self.start(start, done, ahead) }, above)
            }
        };
        let (above, shut_out) = self.rivals.split_at(still_rivals);
        let settled = self.demand(shut_out, entry, done);
        // A release at the very end comes too late, unless the job has an empty piece left to run.
        let margin = last.length.min(1);
        self.settle(entry, |end| {
            let instant = (end - margin).max(entry);
            add(add(own(instant), settled), self.demand(above, instant, done))
        })
    }

    /// When `own` work and that of the rivals is all done, so that the window closes, unless the
    /// victim has more by the instant returned. An arrival at that instant keeps it open.
    pub(super) fn last_instant(
        &self,
        finish: Time,
        done: Progress,
        own: impl Fn(Time) -> Time,
    ) -> Time {
        let rows = self.rivals.iter().map(|&row| &self.solver.plan.rows[row]).chain([self.victim]);
        let has_empty_piece = rows.flat_map(|row| &row.pieces).any(|piece| piece.length == 0);
        let margin = Time::from(!has_empty_piece && self.grace == 0);
        self.spend(self.rivals.len() / 4);
        self.start((finish - margin).max(0), done, |instant| own(instant) - margin)
    }

    /// Whether the rivals, with `own` work up to each instant, need more than the whole core.
    pub(super) fn is_overloaded(&self, own: impl Fn(Time) -> Time) -> bool {
        const LONG: Time = UNBOUNDED / 16;
        let done = Progress { jobs: 1, sent: 0 };
        let need = |instant| add(own(instant), self.demand(&self.rivals, instant, done));
        need(2 * LONG) >= UNBOUNDED || need(2 * LONG) - need(LONG) > LONG + LONG / 1_000_000
    }
}
