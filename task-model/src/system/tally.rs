//! All that one run of a system counts. Its size does not depend on the length of the run.

use std::collections::BTreeMap;

use evidence::Timeline;

use super::machine::{Choices, Machine, Message, Observer};
use super::model::Cause;
use super::plan::Plan;
use super::recent::{Holder, Recent};
use super::spread::Spread;
use crate::{Kind, Time};

/// The slices of the chart of depths and losses.
const SLICES: Time = 500;

#[derive(Clone, Default)]
pub(super) struct RowTally {
    pub(super) missed: u64,
    /// How many of those were skipped.
    pub(super) skipped: u64,
    pub(super) most_in_a_row: u64,
    pub(super) responses: Spread,
}

#[derive(Clone, Default)]
pub(super) struct QueueTally {
    pub(super) offered: u64,
    pub(super) taken: u64,
    /// By [`Cause`].
    pub(super) lost: [u64; Cause::ALL.len()],
    /// How often a sender found it full and waited.
    pub(super) waits: u64,
    pub(super) depth: usize,
    pub(super) peak_depth: usize,
    /// The age of the oldest message that is left at the end.
    pub(super) oldest_at_end: Option<Time>,
    /// The greatest depth in each slice that is over, and in the one under way.
    pub(super) peaks: Vec<usize>,
    slice_peak: usize,
    slice_end: Time,
}

impl QueueTally {
    #[inline]
    fn set_depth(&mut self, now: Time, depth: usize, slice: Time) {
        while now >= self.slice_end {
            self.peaks.push(std::mem::replace(&mut self.slice_peak, self.depth));
            self.slice_end += slice;
        }
        (self.depth, self.slice_peak) = (depth, self.slice_peak.max(depth));
    }
}

/// The misses of one row, or the losses of one queue to one cause.
pub(super) struct Losses {
    /// The first of them: when, who had held the processor since when, and what led up to it.
    pub(super) first: Time,
    pub(super) first_holder: (Holder, Time),
    pub(super) timeline: Timeline,
    pub(super) by_holder: BTreeMap<Holder, u64>,
}

pub(super) struct Tally<'a> {
    pub(super) plan: &'a Plan<'a>,
    pub(super) duration: Time,
    pub(super) rows: Vec<RowTally>,
    pub(super) queues: Vec<QueueTally>,
    /// The ages of each chain.
    pub(super) ages: Vec<Spread>,
    /// By cause, and by row for a miss or else by queue.
    pub(super) losses: BTreeMap<(Cause, usize), Losses>,
    /// The length of a slice of the chart, and what each cause cost in each.
    pub(super) slice: Time,
    pub(super) lost_in_slices: Vec<[u64; Cause::ALL.len()]>,
    recent: Vec<Recent>,
}

impl<'a> Tally<'a> {
    /// Runs a system from 0 up to, but not including, `duration`.
    pub(super) fn of(plan: &'a Plan<'a>, duration: Time, mut choices: impl Choices) -> Self {
        let slice = (duration - 1) / SLICES + 1;
        let queue = QueueTally { slice_end: slice, ..QueueTally::default() };
        let mut tally = Self {
            plan,
            duration,
            rows: vec![RowTally::default(); plan.rows.len()],
            queues: vec![queue; plan.system.queues.len()],
            ages: vec![Spread::default(); plan.chains.len()],
            losses: BTreeMap::new(),
            slice,
            lost_in_slices: vec![Default::default(); SLICES as usize],
            recent: vec![Recent::default(); plan.ranked.len()],
        };
        let mut machine = Machine::new(plan, &choices);
        machine.run(duration, &mut choices, &mut tally);
        for (index, queue) in tally.queues.iter_mut().enumerate() {
            queue.set_depth(duration - 1, queue.depth, slice);
            queue.peaks.push(queue.slice_peak);
            queue.peak_depth = queue.peaks.iter().copied().max().unwrap_or(0);
            queue.oldest_at_end = machine.queued(index).iter().map(|m| duration - m.birth).max();
        }
        let responses = tally.rows.iter_mut().map(|row| &mut row.responses);
        responses.chain(&mut tally.ages).for_each(Spread::flush);
        tally
    }

    /// How many jobs or messages a cause struck, in all rows or queues.
    pub(super) fn total(&self, cause: Cause) -> u64 {
        match cause {
            Cause::Missed => self.rows.iter().map(|row| row.missed).sum(),
            _ => self.queues.iter().map(|queue| queue.lost[cause as usize]).sum(),
        }
    }

    /// The greatest age of a message at the end of a job of this sink.
    pub(super) fn worst_age(&self, sink: usize) -> Option<Time> {
        let chains = self.plan.chains.iter().zip(&self.ages);
        chains.filter(|(chain, _)| chain.sink == sink).filter_map(|(_, ages)| ages.max()).max()
    }

    /// Puts a loss at `instant` down to whoever then held the core that `victim` needed.
    fn blame(&mut self, now: Time, key: (Cause, usize), victim: usize, mark: (Time, &str)) {
        let (plan, instant) = (self.plan, mark.0);
        let row = plan.rows[victim].row;
        let recent = &self.recent[row.core];
        let holder = recent.holder(instant, row.kind == Kind::Interrupt);
        let losses = self.losses.entry(key).or_insert_with(|| {
            let subject = match key {
                (Cause::Missed, _) => &row.name,
                (_, queue) => &plan.system.queues[queue].name,
            };
            let timeline = recent.timeline(plan, now, subject, mark);
            Losses { first: instant, first_holder: holder, timeline, by_holder: BTreeMap::new() }
        });
        *losses.by_holder.entry(holder.0).or_default() += 1;
        self.lost_in_slices[(instant / self.slice) as usize][key.0 as usize] += 1;
    }
}

impl Observer for Tally<'_> {
    #[inline]
    fn switched(&mut self, now: Time, core: usize, running: Option<usize>, task: Option<usize>) {
        self.recent[core].switched(now, running, task);
    }

    #[inline]
    fn finished(&mut self, now: Time, row: usize, arrival: Time, messages: &[Message]) {
        self.rows[row].responses.add(now - arrival);
        if self.plan.rows[row].row.sends.is_empty() {
            for message in messages {
                self.ages[self.plan.chain(message.source, row)].add(now - message.birth);
            }
        }
    }

    fn missed(&mut self, now: Time, row: usize, _arrival: Time, due: Time, skipped: bool) {
        self.rows[row].missed += 1;
        self.rows[row].skipped += u64::from(skipped);
        self.blame(
            now,
            (Cause::Missed, row),
            row,
            (due, if skipped { "skipped" } else { "deadline" }),
        );
    }

    fn streak(&mut self, row: usize, length: u64) {
        self.rows[row].most_in_a_row = self.rows[row].most_in_a_row.max(length);
    }

    #[inline]
    fn offered(&mut self, now: Time, queue: usize, depth: usize) {
        self.queues[queue].offered += 1;
        self.queues[queue].set_depth(now, depth, self.slice);
    }

    #[inline]
    fn taken(&mut self, now: Time, queue: usize, count: usize, depth: usize) {
        self.queues[queue].taken += count as u64;
        self.queues[queue].set_depth(now, depth, self.slice);
    }

    fn lost(&mut self, now: Time, queue: usize, cause: Cause, _message: Message) {
        self.queues[queue].lost[cause as usize] += 1;
        self.blame(now, (cause, queue), self.plan.takers[queue][0], (now, cause.name()));
    }

    fn waits(&mut self, _now: Time, queue: usize) {
        self.queues[queue].waits += 1;
    }
}
