//! The most arrivals in a row that a row can miss, if they come a period apart.
//!
//! Suppose that the row is on time whenever a few rare rows stay away. Then every busy window with
//! a miss holds a job of one of those, and they can spoil only so many windows in a given time.

use super::Solver;
use super::curve::{add, times};
use super::row::Busy;
use super::window::{Scope, Window};
use crate::system::arrivals::{Arrivals, UNBOUNDED};

/// How many of the rarest rows are tried as the cause.
const MOST_CULPRITS: usize = 12;
/// No longer run of misses is told from an endless one.
const LONGEST: i64 = 100_000;

impl Solver<'_> {
    pub(super) fn streak(&self, index: usize) -> i64 {
        self.streak_by_rare_rows(index).min(self.streak_by_skips(index))
    }

    /// If every job that runs is on time, a run of misses is what is skipped behind one of them.
    fn streak_by_skips(&self, index: usize) -> i64 {
        let (row, response) = (self.plan.rows[index].row, self.rows[index].response);
        match (&row.arrivals, row.deadline) {
            (Some(arrivals), Some(deadline)) if row.skips && response <= deadline => {
                self.overruns_per_job(index, arrivals)
            }
            _ => UNBOUNDED,
        }
    }

    fn streak_by_rare_rows(&self, index: usize) -> i64 {
        let (row, bound) = (self.plan.rows[index].row, &self.rows[index]);
        let on_time = match (&row.arrivals, row.deadline) {
            (Some(arrivals), Some(deadline)) if row.skips => {
                deadline.min(self.longest_without_overrun(index, arrivals))
            }
            (_, deadline) => deadline.unwrap_or(UNBOUNDED),
        };
        if bound.response <= on_time {
            return 0;
        }
        let Some((arrivals, busy)) = row.arrivals.as_ref().zip(bound.busy.as_ref()) else {
            return UNBOUNDED;
        };
        let late =
            |busy: &Busy| busy.latencies(arrivals).filter(|job| job.1 > on_time).count() as i64;
        // An arrival that is skipped is not a job, so those after it may be any of the window's.
        let per_window = if row.skips { busy.jobs.len() as i64 } else { late(busy) };
        let peers = self.plan.ranked[row.core].iter().filter(|&&peer| peer != index);
        let mut peers: Vec<(usize, &Arrivals)> = peers
            .filter_map(|&peer| Some((peer, self.plan.rows[peer].row.arrivals.as_ref()?)))
            .collect();
        peers.sort_by(|a, b| a.1.pattern.rate().total_cmp(&b.1.pattern.rate()));
        let mut culprits = Vec::new();
        // A row counts as a culprit only once it is seen to delay this one.
        for _ in 0..MOST_CULPRITS {
            let window = Window::new(self, index, Scope::WithEquals, &culprits);
            let lead = add(window.blocker_rest(), window.other_blocking);
            if self
                .periodic_jobs(index, &window, (lead, 0), false)
                .is_some_and(|busy| late(&busy) == 0)
            {
                break;
            }
            let delays = |peer: usize| {
                self.plan.rows[peer].level <= self.plan.rows[index].level
                    || window.blocker.is_some_and(|blocker| blocker.row == peer)
            };
            match peers.iter().find(|(peer, _)| !culprits.contains(peer) && delays(*peer)) {
                Some(&(peer, _)) if culprits.len() + 1 < MOST_CULPRITS => culprits.push(peer),
                _ => return UNBOUNDED,
            }
        }
        peers.retain(|(peer, _)| culprits.contains(peer));
        let can_miss = |count: i64| {
            let span = add(
                arrivals.pattern.greatest_span(count - 1),
                add(2 * busy.length + 2, arrivals.jitter),
            );
            let spoilt = |&(peer, pattern): &(usize, &Arrivals)| {
                let jobs = pattern.pattern.most_in(add(span, self.rows[peer].response));
                times(jobs, self.windows_per_job(peer, index))
            };
            times(peers.iter().map(spoilt).fold(0, add), per_window) >= count
        };
        let is_regular = !arrivals.has_random_gaps() && self.suspension(index) == 0;
        (1..LONGEST)
            .take_while(|_| is_regular)
            .find(|&count| !can_miss(count))
            .map_or(UNBOUNDED, |count| count - 1)
    }

    /// The busy windows of `victim` that one job of `peer` can be in.
    fn windows_per_job(&self, peer: usize, victim: usize) -> i64 {
        let (peer_row, level) = (&self.plan.rows[peer], self.plan.rows[victim].level);
        match peer_row.level <= level {
            _ if self.plan.has_contention => UNBOUNDED,
            true => 1,
            false => peer_row.pieces.iter().filter(|piece| piece.during <= level).count() as i64,
        }
    }
}
