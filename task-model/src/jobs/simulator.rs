//! The plain simulator of job sets, which replays every witness before it is shown.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::JobSet;
use super::block::{Times, sorted_by};
use crate::Time;

/// The release and cost that one job has in one schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Draw {
    /// When it is released.
    pub release: Time,
    /// How long it runs.
    pub cost: Time,
}

impl Times {
    /// Released last and running longest, which is what a witness leaves unsaid.
    pub(super) fn default_draw(&self) -> Draw {
        Draw { release: self.arrival_max, cost: self.cost_max }
    }
}

/// One job's time on the processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Turn {
    /// The index of the job.
    pub job: usize,
    /// When it starts.
    pub start: Time,
    /// When it finishes.
    pub finish: Time,
}

impl JobSet {
    /// The schedule in which each job has the draw at its own index, in order of time.
    pub fn simulate(&self, draws: &[Draw]) -> Vec<Turn> {
        play(draws, |job| self.jobs()[job].urgency()).collect()
    }
}

/// The turns of the jobs, where the lowest `urgency` goes first.
pub(super) fn play<K: Ord>(
    draws: &[Draw],
    urgency: impl Fn(usize) -> K,
) -> impl Iterator<Item = Turn> {
    let order = sorted_by(draws.len(), |job| draws[job].release);
    let mut unreleased = order.into_iter().map(|job| job as usize).peekable();
    let (mut ready, mut now) = (BinaryHeap::new(), 0);
    std::iter::from_fn(move || {
        if ready.is_empty() {
            now = draws[*unreleased.peek()?].release.max(now);
        }
        while let Some(job) = unreleased.next_if(|&job| draws[job].release <= now) {
            ready.push(Reverse((urgency(job), job)));
        }
        let Reverse((_, job)) = ready.pop()?;
        let start = now;
        now += draws[job].cost;
        Some(Turn { job, start, finish: now })
    })
}

/// The turns of a block's jobs.
pub(super) fn play_block(draws: &[Draw]) -> impl Iterator<Item = Turn> {
    play(draws, |_| ())
}

/// Whether any job of a block is late.
pub(super) fn misses(jobs: &[Times], draws: &[Draw]) -> bool {
    play_block(draws).any(|turn| turn.finish > jobs[turn.job].deadline)
}
