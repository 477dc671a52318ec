//! A busy-window bound on the finish of each job, which no amount of jitter slows down.
//!
//! Before a job starts there is a last instant at which nothing as urgent was waiting. From then
//! on the processor runs the rest of one less urgent job, and more urgent jobs released since.

use super::block::{Times, sorted_by, suffix_minima};
use crate::Time;
use crate::budget::{Budget, Exhausted};

/// A time that each job of a block cannot finish after.
pub(super) fn latest_finishes(jobs: &[Times], budget: &mut Budget) -> Result<Vec<Time>, Exhausted> {
    // A window is worst when it opens at some job's latest release, so those are the positions.
    let order = sorted_by(jobs.len(), |job| jobs[job].arrival_max);
    let at: Vec<Times> = order.iter().map(|&job| jobs[job as usize]).collect();
    let earliest = suffix_minima(at.iter().map(|job| job.arrival_min));
    let mut positions = vec![0; jobs.len()];
    // When the work of all jobs up to a position is done, if each comes last and runs longest.
    let mut drained = Vec::with_capacity(jobs.len());
    for (position, job) in at.iter().enumerate() {
        positions[order[position] as usize] = position;
        drained.push(job.arrival_max.max(drained.last().copied().unwrap_or(0)) + job.cost_max);
    }

    let mut finishes = vec![0; jobs.len()];
    // How long a less urgent job may go on running from each position, and the most of those.
    let (mut blocking, mut longest) = (vec![0; jobs.len()], 0);
    for (rank, job) in jobs.iter().enumerate().rev() {
        let own = positions[rank];
        let is_more_urgent = |position: usize| (order[position] as usize) < rank;

        let (mut certain, mut work) = (job.arrival_max + blocking[own], 0);
        for position in (0..own).rev() {
            if drained[position] + work <= certain - longest {
                break;
            }
            budget.spend(1)?;
            if is_more_urgent(position) {
                work += at[position].cost_max;
                certain = certain.max(at[position].arrival_max + blocking[position] + work);
            }
        }
        // Jobs whose latest release is later still may come early enough to go first.
        let mut start = certain;
        loop {
            let (before, mut reached, mut position) = (start, certain, own + 1);
            while earliest[position] <= start {
                if is_more_urgent(position) && at[position].arrival_min <= start {
                    reached += at[position].cost_max;
                    start = start.max(reached);
                }
                position += 1;
            }
            budget.spend(position - own)?;
            if start == before {
                break;
            }
        }
        let finish = start + job.cost_max;
        finishes[rank] = finish;

        let first = at.partition_point(|other| other.arrival_max <= job.arrival_min);
        let last = at.partition_point(|other| other.arrival_max < finish);
        budget.spend(last.saturating_sub(first))?;
        for position in first..last {
            let rest = (job.cost_max - 1).min(finish - at[position].arrival_max);
            blocking[position] = blocking[position].max(rest);
            longest = longest.max(rest);
        }
    }
    Ok(finishes)
}
