//! Cuts a job set at the instants when the processor is idle whatever happens.
//!
//! Nothing before such an instant has any effect after it, so each block is analysed alone, and
//! blocks that differ only in when they start are analysed once.

use super::Job;
use crate::Time;

/// The times of a job, counted from the start of its block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Times {
    pub(super) arrival_min: Time,
    pub(super) arrival_max: Time,
    pub(super) cost_min: Time,
    pub(super) cost_max: Time,
    pub(super) deadline: Time,
}

/// Jobs that may affect each other.
#[derive(Clone, Copy, Debug)]
pub(super) struct Block<'a> {
    /// Indices into the job set, most urgent first.
    pub(super) rows: &'a [u32],
    /// The earliest release.
    pub(super) start: Time,
}

impl Block<'_> {
    /// The block's jobs, most urgent first.
    pub(super) fn times(self, jobs: &[Job]) -> impl Iterator<Item = Times> {
        self.rows.iter().map(move |&row| {
            let job = &jobs[row as usize];
            Times {
                arrival_min: job.arrival_min - self.start,
                arrival_max: job.arrival_max - self.start,
                cost_min: job.cost_min,
                cost_max: job.cost_max,
                deadline: job.deadline - self.start,
            }
        })
    }
}

/// The blocks of `jobs` in order of time. They borrow from `rows`, which is overwritten.
pub(super) fn split<'a>(jobs: &[Job], rows: &'a mut Vec<u32>) -> Vec<Block<'a>> {
    *rows = sorted_by(jobs.len(), |row| jobs[row].arrival_max);
    let earliest = suffix_minima(rows.iter().map(|&row| jobs[row as usize].arrival_min));
    let mut blocks = Vec::new();
    let (mut rest, mut taken) = (rows.as_mut_slice(), 0);
    while !rest.is_empty() {
        // No choice of releases and costs keeps the processor busy for longer than the latest
        // and longest do, in whatever order the jobs run.
        let (mut busy_until, mut length) = (earliest[taken], 0);
        while earliest[taken + length] <= busy_until {
            let job = &jobs[rest[length] as usize];
            busy_until = busy_until.max(job.arrival_max) + job.cost_max;
            length += 1;
        }
        let (rows, later) = rest.split_at_mut(length);
        rows.sort_unstable_by_key(|&row| jobs[row as usize].urgency());
        blocks.push(Block { rows, start: earliest[taken] });
        (rest, taken) = (later, taken + length);
    }
    blocks
}

/// The indices below `count` in order of `time`, and of index among equals.
pub(super) fn sorted_by(count: usize, time: impl Fn(usize) -> Time) -> Vec<u32> {
    let mut order: Vec<u32> = (0..count as u32).collect();
    order.sort_by_key(|&index| time(index as usize));
    order
}

/// For each position the least of the times from there on, and [`Time::MAX`] after the last.
pub(super) fn suffix_minima(times: impl Iterator<Item = Time>) -> Vec<Time> {
    let mut minima: Vec<Time> = times.chain([Time::MAX]).collect();
    for position in (1..minima.len()).rev() {
        minima[position - 1] = minima[position - 1].min(minima[position]);
    }
    minima
}
