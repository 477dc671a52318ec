//! One way in which a system can run, written down so that it can be run again.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::arrivals::{Arrivals, Pattern, UNBOUNDED};
use super::draws::generator;
use super::machine::Choices;
use super::model::{Distribution, Row, System};
use super::plan::Plan;
use crate::Time;

/// A piece of a job, as its row, the job's number and its own.
pub(super) type PieceId = (usize, u64, usize);

/// How one row behaves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Part {
    /// Its first arrival, unless it has an offset.
    pub(super) phase: Time,
    /// Its releases are held back until this instant, as far as its jitter allows.
    pub(super) pile_at: Time,
    /// Its jobs from this number on run as briefly as they can.
    pub(super) short_from: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Script {
    /// The run covers from 0 up to, but not including, this time.
    pub(super) end: Time,
    /// For each row; those left out are on time and take their longest.
    pub(super) parts: Vec<Part>,
    /// The row that loses every tie.
    pub(super) loser: Option<usize>,
    /// The row whose blocking from outside the table is played by a job of its own, the last row.
    pub(super) blocked: Option<usize>,
    /// The seed that makes some jobs shorter, delays some releases and settles ties.
    pub(super) noise: Option<u64>,
    /// Single pieces that end early, and by how much.
    pub(super) savings: FxHashMap<PieceId, Time>,
    /// Single ties, as their instants and winners, in order.
    pub(super) winners: Vec<(Time, usize)>,
}

impl Script {
    /// The system that this script runs.
    pub(super) fn system<'a>(&self, system: &'a System) -> Cow<'a, System> {
        let Some(victim) = self.blocked.map(|row| &system.rows[row]) else {
            return Cow::Borrowed(system);
        };
        let once = Pattern::every(UNBOUNDED / 4);
        let arrivals =
            Arrivals { pattern: once, offset: None, jitter: 0, distribution: Distribution::Fixed };
        let mut staged = system.clone();
        staged.rows.iter_mut().for_each(|row| row.blocking = 0);
        staged.rows.push(Row {
            kind: victim.kind,
            core: victim.core,
            priority: victim.priority,
            arrivals: Some(arrivals),
            is_overhead_free: true,
            ..Row::new(format!("the blocking of {}", victim.name), victim.blocking)
        });
        Cow::Owned(staged)
    }

    pub(super) fn player<'a>(&'a self, plan: &'a Plan<'a>) -> impl Choices {
        Player { script: self, plan, winners: &self.winners, ties: 0 }
    }
}

struct Player<'a> {
    script: &'a Script,
    plan: &'a Plan<'a>,
    winners: &'a [(Time, usize)],
    ties: u64,
}

impl Player<'_> {
    fn part(&self, row: usize) -> Part {
        self.script.parts.get(row).copied().unwrap_or_default()
    }

    /// Mostly nothing, and otherwise all of `most` or some of it.
    fn noise(&self, row: usize, subject: u64, job: u64, most: Time) -> Time {
        let Some(seed) = self.script.noise.filter(|_| most > 0) else { return 0 };
        let mut random = generator(seed, row, subject, job);
        match random.u64(..4 << (seed % 3)) {
            0 => most,
            1 => random.i64(0..=most),
            _ => 0,
        }
    }
}

impl Choices for Player<'_> {
    /// A row that takes from a queue is taken to start within its first period.
    fn phase(&self, index: usize) -> Time {
        let (row, phase) = (self.plan.rows[index].row, self.part(index).phase.max(0));
        row.arrivals
            .as_ref()
            .filter(|_| row.takes.is_some())
            .map_or(phase, |own| phase % own.pattern.period)
    }

    fn delay(&self, row: usize, job: u64, arrival: Time) -> Time {
        let jitter =
            self.plan.rows[row].row.arrivals.as_ref().map_or(0, |arrivals| arrivals.jitter);
        (self.part(row).pile_at - arrival).max(self.noise(row, 1, job, jitter))
    }

    fn saving(&self, row: usize, job: u64, piece: usize) -> Time {
        if self.part(row).short_from.is_some_and(|first| job >= first) {
            return UNBOUNDED;
        }
        let listed = self.script.savings.get(&(row, job, piece)).copied();
        listed.unwrap_or_else(|| {
            self.noise(row, 2 + piece as u64, job, self.plan.rows[row].full_cost())
        })
    }

    fn tie(&mut self, now: Time, rows: &[usize]) -> usize {
        self.winners = &self.winners[self.winners.partition_point(|winner| winner.0 < now)..];
        if let Some((&(_, row), rest)) =
            self.winners.split_first().filter(|(first, _)| first.0 == now)
        {
            self.winners = rest;
            return if rows.contains(&row) { row } else { rows[0] };
        }
        self.ties += 1;
        let first = self
            .script
            .noise
            .map_or(0, |seed| generator(seed, 0, 0, self.ties).usize(..rows.len()));
        let mut order = rows[first..].iter().chain(&rows[..first]).copied();
        order.find(|&row| Some(row) != self.script.loser).unwrap_or(rows[0])
    }
}
