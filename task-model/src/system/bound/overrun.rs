//! Which arrivals can find an earlier job of their row unfinished.
//!
//! A job that works up to an instant ends before the arrivals of that instant. One whose last piece
//! is empty, or that waits for room, ends when a core picks what runs, which is after them.

use super::Solver;
use crate::Time;
use crate::system::arrivals::{Arrivals, UNBOUNDED};

impl Solver<'_> {
    /// The longest response with which a job is sure to be over when its row's next one arrives.
    pub(super) fn longest_without_overrun(&self, index: usize, arrivals: &Arrivals) -> Time {
        arrivals.pattern.least_span(1) - Time::from(self.may_end_after_arrivals(index))
    }

    /// The most later arrivals of its row that find one job unfinished.
    pub(super) fn overruns_per_job(&self, index: usize, arrivals: &Arrivals) -> i64 {
        match self.rows[index].response {
            UNBOUNDED.. => UNBOUNDED,
            response if self.may_end_after_arrivals(index) => {
                arrivals.pattern.most_in(response) - 1
            }
            response => arrivals.pattern.most_in(response - 1) - 1,
        }
    }

    fn may_end_after_arrivals(&self, index: usize) -> bool {
        let ends_empty = self.plan.rows[index].pieces.last().is_some_and(|last| last.length == 0);
        ends_empty || self.suspension(index) > 0
    }
}
