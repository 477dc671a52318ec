//! The figures that `tasks` bounds: each has a value that no run passes, and one that a run reached.

use std::ops::{Index, IndexMut};

use super::arrivals::UNBOUNDED;
use super::machine::{Message, Observer};
use super::model::Cause;
use super::plan::Plan;
use crate::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Figure {
    /// The time from a row's arrival to its end.
    Response(usize),
    /// A row's missed arrivals in a row.
    Streak(usize),
    /// The messages in a queue. One more than the capacity means that it was found full.
    Depth(usize),
    /// 1 if a message of a queue goes stale.
    Stale(usize),
    /// The time from birth to the end of a chain's last job.
    Age(usize),
    /// The age at which a message leaves a queue. It matters only if the message may be lost, since
    /// no chain then counts it.
    QueuedAge(usize),
}

impl Figure {
    pub(super) fn all(plan: &Plan<'_>) -> impl Iterator<Item = Self> + use<> {
        let (rows, queues) = (0..plan.rows.len(), 0..plan.system.queues.len());
        let judges_lost = plan.system.allowed.limits_the_age_of_lost_messages();
        let queued_ages = queues.clone().filter(move |_| judges_lost).map(Self::QueuedAge);
        let of_queues = queues.clone().map(Self::Depth).chain(queues.map(Self::Stale));
        let of_rows = rows.clone().map(Self::Streak).chain(rows.map(Self::Response));
        of_queues.chain(of_rows).chain((0..plan.chains.len()).map(Self::Age)).chain(queued_ages)
    }

    /// The row whose delay brings it about.
    pub(super) fn victim(self, plan: &Plan<'_>) -> usize {
        match self {
            Self::Response(row) | Self::Streak(row) => row,
            Self::Depth(queue) | Self::Stale(queue) | Self::QueuedAge(queue) => {
                plan.takers[queue][0]
            }
            Self::Age(chain) => plan.chains[chain].sink,
        }
    }

    /// The cause that this figure shows to strike once it passes the value given with it.
    pub(super) fn cause(self, plan: &Plan<'_>) -> Option<(Cause, i64)> {
        match self {
            Self::Streak(_) => Some((Cause::Missed, 0)),
            Self::Stale(_) => Some((Cause::Stale, 0)),
            Self::Depth(queue) => {
                let queue = &plan.system.queues[queue];
                Some((queue.when_full.cause()?, queue.capacity as i64))
            }
            Self::Response(_) | Self::Age(_) | Self::QueuedAge(_) => None,
        }
    }

    /// The most that the system's limits let it be.
    pub(super) fn limit(self, plan: &Plan<'_>) -> i64 {
        let allowed = &plan.system.allowed;
        let signed = |count: u64| count.min(UNBOUNDED as u64) as i64;
        let stated = match self {
            Self::Streak(_) => allowed.most_in_a_row.map(signed),
            Self::Depth(queue) => {
                let capacity = plan.system.queues[queue].capacity as u64;
                allowed.peak_depth.filter(|&depth| depth < capacity).map(signed)
            }
            Self::Age(_) | Self::QueuedAge(_) => allowed.age,
            Self::Response(_) | Self::Stale(_) => None,
        };
        let implied = self.cause(plan).filter(|&(cause, _)| allowed.count(cause) == 0);
        stated.into_iter().chain(implied.map(|(_, most)| most)).min().unwrap_or(UNBOUNDED)
    }
}

/// A value for each figure of a system.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Figures([Vec<i64>; 6]);

impl Figures {
    pub(super) fn filled(plan: &Plan<'_>, value: i64) -> Self {
        let (rows, queues) = (plan.rows.len(), plan.system.queues.len());
        Self(
            [rows, rows, queues, queues, plan.chains.len(), queues].map(|count| vec![value; count]),
        )
    }

    fn place(figure: Figure) -> (usize, usize) {
        match figure {
            Figure::Response(row) => (0, row),
            Figure::Streak(row) => (1, row),
            Figure::Depth(queue) => (2, queue),
            Figure::Stale(queue) => (3, queue),
            Figure::Age(chain) => (4, chain),
            Figure::QueuedAge(queue) => (5, queue),
        }
    }
}

impl Index<Figure> for Figures {
    type Output = i64;

    fn index(&self, figure: Figure) -> &i64 {
        let (kind, at) = Self::place(figure);
        &self.0[kind][at]
    }
}

impl IndexMut<Figure> for Figures {
    fn index_mut(&mut self, figure: Figure) -> &mut i64 {
        let (kind, at) = Self::place(figure);
        &mut self.0[kind][at]
    }
}

/// Keeps the greatest value of each figure.
pub(super) struct Peaks<'a> {
    plan: &'a Plan<'a>,
    pub(super) values: Figures,
    /// When each was first reached.
    pub(super) times: Figures,
    /// The figures that have risen since this was last emptied.
    pub(super) risen: Vec<Figure>,
    now: Time,
}

impl<'a> Peaks<'a> {
    pub(super) fn new(plan: &'a Plan<'a>) -> Self {
        let zeros = Figures::filled(plan, 0);
        Self { plan, values: zeros.clone(), times: zeros, risen: Vec::new(), now: 0 }
    }

    #[inline]
    fn raise(&mut self, figure: Figure, value: i64) {
        if value > self.values[figure] {
            (self.values[figure], self.times[figure]) = (value, self.now);
            if !self.risen.contains(&figure) {
                self.risen.push(figure);
            }
        }
    }
}

impl Observer for Peaks<'_> {
    fn finished(&mut self, now: Time, row: usize, arrival: Time, messages: &[Message]) {
        self.now = now;
        self.raise(Figure::Response(row), now - arrival);
        for message in messages.iter().filter(|_| self.plan.rows[row].row.is_sink()) {
            self.raise(Figure::Age(self.plan.chain(message.source, row)), now - message.birth);
        }
    }

    fn missed(&mut self, now: Time, _row: usize, _arrival: Time, _due: Time, _skipped: bool) {
        self.now = now;
    }

    fn streak(&mut self, row: usize, length: u64) {
        self.raise(Figure::Streak(row), length as i64);
    }

    fn offered(&mut self, now: Time, queue: usize, depth: usize) {
        self.now = now;
        self.raise(Figure::Depth(queue), depth as i64);
    }

    fn dequeued(&mut self, now: Time, queue: usize, message: Message) {
        if self.plan.system.allowed.limits_the_age_of_lost_messages() {
            self.now = now;
            self.raise(Figure::QueuedAge(queue), now - message.birth);
        }
    }

    fn lost(&mut self, now: Time, queue: usize, cause: Cause, _message: Message) {
        self.now = now;
        match cause {
            Cause::Stale => self.raise(Figure::Stale(queue), 1),
            _ => self.waits(now, queue),
        }
    }

    fn waits(&mut self, now: Time, queue: usize) {
        self.now = now;
        self.raise(Figure::Depth(queue), self.plan.system.queues[queue].capacity as i64 + 1);
    }
}
