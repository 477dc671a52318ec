//! Bounds that hold for every phasing, every cost and every release within the jitter.
//!
//! Each row is bounded by the busy windows of its core, given how fast messages can reach it and
//! its rivals. That in turn bounds how fast it passes them on. The rows are gone through again
//! until nothing changes, as in compositional performance analysis.

mod curve;
mod flow;
mod overrun;
mod row;
mod streak;
mod window;

use super::arrivals::UNBOUNDED;
use super::figures::{Figure, Figures};
use super::model::WhenFull;
use super::plan::Plan;
use crate::{Limits, Time};
use curve::{Curve, add};
use row::RowBound;
pub(super) use window::Blocker;

/// A row whose bounds still grow after so many rounds has none.
const MOST_ROUNDS: usize = 24;

pub(super) struct Bounds {
    pub(super) figures: Figures,
    /// For each row, the job that can block it for longest.
    pub(super) blockers: Vec<Option<Blocker>>,
}

struct Solver<'a> {
    plan: &'a Plan<'a>,
    rows: Vec<RowBound>,
    /// The pushes into each queue.
    inflows: Vec<Curve>,
    /// Rows for which the search for a bound has been given up.
    abandoned: Vec<bool>,
    steps_per_window: i64,
}

pub(super) fn bounds(plan: &Plan<'_>, limits: &Limits) -> Bounds {
    let mut solver = Solver {
        plan,
        rows: vec![RowBound::default(); plan.rows.len()],
        inflows: vec![Curve::default(); plan.system.queues.len()],
        abandoned: vec![false; plan.rows.len()],
        steps_per_window: (limits.states / 500).min(1 << 40) as i64,
    };
    for round in 0.. {
        if !solver.improve(round >= MOST_ROUNDS) {
            break;
        }
    }
    let mut figures = Figures::filled(plan, 0);
    for figure in Figure::all(plan) {
        figures[figure] = solver.figure(figure);
    }
    Bounds { figures, blockers: solver.rows.iter().map(|row| row.blocker).collect() }
}

impl Solver<'_> {
    /// Bounds each row again, and says whether any changed.
    fn improve(&mut self, is_late: bool) -> bool {
        let mut has_changed = false;
        for &index in &self.plan.upstream_first {
            let bound = self.bound_row(index);
            if bound != self.rows[index] {
                has_changed = true;
                self.abandoned[index] |= is_late || bound.response >= UNBOUNDED;
                self.rows[index] = bound;
                for &queue in &self.plan.rows[index].row.sends {
                    let senders = self.plan.senders[queue].iter();
                    self.inflows[queue] = Curve::sum(senders.map(|&row| &self.rows[row].output));
                }
            }
        }
        has_changed
    }

    /// The least that a queue's takers give for a bound. Each of them alone keeps the queue to it.
    fn by_best_taker(&self, queue: usize, bound: impl Fn(&RowBound) -> i64) -> i64 {
        self.plan.takers[queue].iter().map(|&row| bound(&self.rows[row])).min().unwrap_or(UNBOUNDED)
    }

    /// The most messages in a queue.
    fn held(&self, queue: usize) -> i64 {
        self.by_best_taker(queue, |row| row.depth)
            .min(self.plan.system.queues[queue].capacity as i64)
    }

    /// The greatest age of a message in a queue.
    fn oldest_in(&self, queue: usize) -> Time {
        self.by_best_taker(queue, |row| row.ages.iter().map(|age| age.1).max().unwrap_or(0))
    }

    /// The longest that a job waits for room.
    fn suspension(&self, index: usize) -> Time {
        let can_block = |&&queue: &&usize| {
            self.plan.system.queues[queue].when_full == WhenFull::Wait
                && self.by_best_taker(queue, |row| row.depth) > self.held(queue)
        };
        let full = self.plan.rows[index].row.sends.iter().filter(can_block);
        full.map(|&queue| self.by_best_taker(queue, |row| row.room).max(1)).fold(0, add)
    }

    fn figure(&self, figure: Figure) -> i64 {
        let queues = &self.plan.system.queues;
        match figure {
            Figure::Response(row) => self.rows[row].response,
            Figure::Streak(row) => self.streak(row),
            Figure::Depth(queue) => {
                self.by_best_taker(queue, |row| row.depth).min(queues[queue].capacity as i64 + 1)
            }
            Figure::Stale(queue) => {
                let oldest = self.oldest_in(queue);
                queues[queue].freshness.is_some_and(|freshness| oldest >= freshness).into()
            }
            Figure::QueuedAge(queue) => self.oldest_in(queue),
            Figure::Age(chain) => {
                let chain = self.plan.chains[chain];
                let mut ages = self.rows[chain.sink].ages.iter();
                ages.find(|age| age.0 == chain.source).map_or(UNBOUNDED, |age| age.2)
            }
        }
    }
}
