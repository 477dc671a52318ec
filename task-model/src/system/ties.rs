//! The ties of one step of the exploration of all schedules.

use super::machine::Choices;
use super::pieces::OPEN;
use super::plan::{Plan, PlannedRow};
use crate::{Policy, Time};

/// Goes through every way of settling the ties of one step.
pub(super) struct Ties<'a> {
    plan: &'a Plan<'a>,
    boundary: Time,
    /// For each tie so far, the place of the winner and the number of rows.
    picks: Vec<(usize, usize)>,
    pub(super) winners: Vec<usize>,
    /// Whether some tied jobs could do worse by taking turns between one step and the next.
    pub(super) needs_slices: bool,
}

impl<'a> Ties<'a> {
    /// `boundary` is the earliest instant that the step may stand for.
    pub(super) fn new(plan: &'a Plan<'a>, boundary: Time) -> Self {
        Self { plan, boundary, picks: Vec::new(), winners: Vec::new(), needs_slices: false }
    }

    /// Moves on to the next way, if there is one.
    pub(super) fn advance(&mut self) -> bool {
        self.winners.clear();
        while self.picks.pop_if(|(pick, of)| *pick + 1 == *of).is_some() {}
        self.picks.last_mut().map(|(pick, _)| *pick += 1).is_some()
    }
}

impl Choices for Ties<'_> {
    fn tie(&mut self, _now: Time, rows: &[usize]) -> usize {
        self.needs_slices |= slices_matter(self.plan, rows);
        if self.picks.len() == self.winners.len() {
            self.picks.push((0, rows.len()));
        }
        self.winners.push(rows[self.picks[self.winners.len()].0]);
        self.winners[self.winners.len() - 1]
    }

    fn earliest(&self, _now: Time) -> Time {
        self.boundary
    }
}

/// Under preemptive EDF, jobs with one deadline may take over from each other at any instant. If
/// they only compute, each is at its worst when it loses every tie, and no other row can tell.
fn slices_matter(plan: &Plan<'_>, tied: &[usize]) -> bool {
    let mut rows = tied.iter().map(|&row| &plan.rows[row]);
    let gives_way = |planned: &PlannedRow<'_>| {
        planned.base == OPEN && plan.system.cores[planned.row.core].policy == Policy::Edf
    };
    rows.clone().any(gives_way) && !rows.all(only_computes)
}

/// Whether a job's own response is all that depends on when it starts and ends.
fn only_computes(planned: &PlannedRow<'_>) -> bool {
    let row = planned.row;
    let is_open = planned.pieces.iter().all(|piece| piece.during == OPEN && piece.locks == 0);
    is_open && row.takes.is_none() && row.sends.is_empty() && !row.skips
}
