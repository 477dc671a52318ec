//! The rules of a system, one instant at a time. Simulations, the search for a loss and the
//! exploration of all schedules run on this one machine.
//!
//! At an instant, jobs end, then jobs arrive, and then each core in order picks what runs. The
//! machine's size does not depend on how long it has run, or on how far behind a row has fallen.

mod dispatch;
mod hooks;
mod jobs;
mod queues;
mod state;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::arrivals::UNBOUNDED;
use super::pieces::{Level, LockSet, OPEN};
use super::plan::Plan;
use crate::Time;

pub(super) use hooks::{Choices, Observer, OnTime};
use jobs::Arrival;

/// A bit for each core.
pub(super) type CoreSet = u64;

#[derive(Clone, Copy, Debug)]
pub(super) struct Message {
    /// The arrival of the job that first sent it.
    pub(super) birth: Time,
    pub(super) source: usize,
}

#[derive(Clone)]
pub(super) struct Machine<'a> {
    plan: &'a Plan<'a>,
    now: Time,
    rows: Vec<RowState>,
    cores: Vec<CoreState>,
    queues: Vec<QueueState>,
    /// The next release of each row that has a period.
    releases: BinaryHeap<Reverse<(Time, usize)>>,
    /// The cores that have to pick again.
    unsettled: CoreSet,
}

/// How far a row's first pending job has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    NotStarted,
    InPiece,
    BetweenPieces,
    WaitingForRoom,
}

#[derive(Clone, Default)]
struct RowState {
    /// The arrival that will be released next, and that of the first pending job.
    next: Arrival,
    first: Arrival,
    /// Jobs that are released and unfinished.
    pending: u64,
    stage: Stage,
    piece: usize,
    /// What was left of the piece when it last got the processor, or lost it.
    left: Time,
    /// How much shorter the job may still run.
    spare: Time,
    ceiling: Level,
    locks: LockSet,
    /// The messages that the job took, or the one that it will send.
    messages: Vec<Message>,
    /// How many pushes the job has made.
    pushed: usize,
    /// Missed arrivals in a row, up to the first pending job.
    streak: u64,
    /// Arrivals that were skipped behind that job.
    skipped: u64,
}

#[derive(Clone, Default)]
struct CoreState {
    /// A bit for each rank that has a job ready or running.
    ready: Vec<u64>,
    running: Option<usize>,
    /// When the running piece ends, or [`UNBOUNDED`].
    ends_at: Time,
    /// Rows in mid-job that keep others out, the one with the lowest ceiling last.
    holders: Vec<usize>,
    /// The task that is running, or that handlers have interrupted.
    task: Option<usize>,
    /// The rank that a superloop ran last, unless it has been idle since.
    polled: Option<usize>,
}

#[derive(Clone, Default)]
struct QueueState {
    messages: VecDeque<Message>,
    /// Rows that wait for room, in order.
    waiters: VecDeque<usize>,
}

impl<'a> Machine<'a> {
    /// The machine before time 0.
    pub(super) fn new(plan: &'a Plan<'a>, choices: &impl Choices) -> Self {
        let core = |rows: &Vec<usize>| CoreState {
            ready: vec![0; rows.len().div_ceil(64)],
            ends_at: UNBOUNDED,
            ..CoreState::default()
        };
        let mut machine = Self {
            plan,
            now: 0,
            rows: vec![RowState { ceiling: OPEN, ..RowState::default() }; plan.rows.len()],
            cores: plan.ranked.iter().map(core).collect(),
            queues: vec![QueueState::default(); plan.system.queues.len()],
            releases: BinaryHeap::new(),
            unsettled: 0,
        };
        for (index, row) in plan.system.rows.iter().enumerate() {
            if let Some(arrivals) = &row.arrivals {
                let first = Arrival::at(arrivals.offset.unwrap_or_else(|| choices.phase(index)));
                (machine.rows[index].next, machine.rows[index].first) = (first, first);
                machine.releases.push(Reverse((first.release(index, row, choices), index)));
            }
        }
        machine
    }

    /// Runs up to, but not including, `end`, and then counts the jobs that are overdue.
    pub(super) fn run(&mut self, end: Time, choices: &mut impl Choices, seen: &mut impl Observer) {
        loop {
            let now = self.next_end().min(self.next_release());
            if now >= end {
                return self.count_overdue(end, choices, seen);
            }
            self.step(now, self.ending_at(now), choices, seen);
        }
    }

    /// Moves to `now`, at which the pieces that run on the cores in `ending` end.
    #[inline]
    pub(super) fn step(
        &mut self,
        now: Time,
        ending: CoreSet,
        choices: &mut impl Choices,
        seen: &mut impl Observer,
    ) {
        self.now = now;
        if ending.is_power_of_two() {
            self.end_piece(ending.trailing_zeros() as usize, choices, seen);
        } else if ending != 0 {
            self.end_pieces(ending, choices, seen);
        }
        while self.next_release() <= now {
            self.release(choices, seen);
        }
        while self.unsettled != 0 {
            let core = self.unsettled.trailing_zeros() as usize;
            self.unsettled &= self.unsettled - 1;
            self.dispatch(core, choices, seen);
        }
    }

    /// Handlers end first, and otherwise the table gives the order.
    fn end_pieces(&mut self, ending: CoreSet, choices: &impl Choices, seen: &mut impl Observer) {
        let mut cores: Vec<usize> = members(ending).collect();
        let rows = &self.plan.system.rows;
        cores.sort_by_key(|&core| self.cores[core].running.map(|row| (rows[row].kind, row)));
        cores.into_iter().for_each(|core| self.end_piece(core, choices, seen));
    }

    #[inline]
    pub(super) fn next_release(&self) -> Time {
        self.releases.peek().map_or(UNBOUNDED, |next| next.0.0)
    }

    #[inline]
    pub(super) fn next_end(&self) -> Time {
        self.cores.iter().fold(UNBOUNDED, |first, core| first.min(core.ends_at))
    }

    /// The cores whose pieces, left to run, end at or before `instant`.
    #[inline]
    pub(super) fn ending_at(&self, instant: Time) -> CoreSet {
        let cores = self.cores.iter().rev();
        cores.fold(0, |set, core| set << 1 | CoreSet::from(core.ends_at <= instant))
    }

    /// The messages in a queue, oldest in the queue first.
    pub(super) fn queued(&self, queue: usize) -> &VecDeque<Message> {
        &self.queues[queue].messages
    }
}

pub(super) fn members(set: CoreSet) -> impl Iterator<Item = usize> {
    (0..CoreSet::BITS as usize - set.leading_zeros() as usize)
        .filter(move |core| set >> core & 1 == 1)
}
