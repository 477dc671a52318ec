//! A system reduced to what decides its schedule.

use std::collections::BTreeSet;

use super::arrivals::{Arrivals, hyperperiod};
use super::model::{Row, System};
use super::pieces::{self, Level, LockSet, OPEN, Piece};
use crate::{Kind, Locks, Policy, Step, Switching, Time};

pub(super) struct Plan<'a> {
    pub(super) system: &'a System,
    pub(super) rows: Vec<PlannedRow<'a>>,
    /// For each core, its rows from the most urgent, with equals in table order.
    pub(super) ranked: Vec<Vec<usize>>,
    /// For each queue, the rows at its two ends.
    pub(super) senders: Vec<Vec<usize>>,
    pub(super) takers: Vec<Vec<usize>>,
    pub(super) upstream_first: Vec<usize>,
    /// Each source with each sink that its messages reach, in order of the sinks.
    pub(super) chains: Vec<Chain>,
    /// Whether a job can find a lock taken. Under the ceiling protocol none does.
    pub(super) has_contention: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Chain {
    pub(super) sink: usize,
    pub(super) source: usize,
}

pub(super) struct PlannedRow<'a> {
    pub(super) row: &'a Row,
    pub(super) level: Level,
    /// Its place in [`Plan::ranked`].
    pub(super) rank: usize,
    /// Whether another row of its core has the same level.
    pub(super) is_tied: bool,
    /// Its ceiling outside sections and yield points.
    pub(super) base: Level,
    /// At least one. The first also bears the cost of the messages taken.
    pub(super) pieces: Vec<Piece>,
    /// The row's costs with the overheads.
    pub(super) cost: Time,
    pub(super) min_cost: Time,
}

impl PlannedRow<'_> {
    /// The most messages that one job takes or sends.
    pub(super) fn messages_per_job(&self) -> i64 {
        self.row.batch as i64
    }

    /// The cost of a job with a full batch.
    pub(super) fn full_cost(&self) -> Time {
        self.cost + self.row.cost_per_message * self.messages_per_job()
    }

    /// The pieces of a job with a full batch.
    pub(super) fn full_pieces(&self) -> impl Iterator<Item = Piece> {
        let length = self.pieces[0].length + self.full_cost() - self.cost;
        [Piece { length, ..self.pieces[0] }].into_iter().chain(self.pieces[1..].iter().copied())
    }
}

impl<'a> Plan<'a> {
    pub(super) fn new(system: &'a System) -> Self {
        let all = || 0..system.rows.len();
        let urgency = |&index: &usize| {
            let row = &system.rows[index];
            let is_ranked = row.kind == Kind::Interrupt
                || system.cores[row.core].policy == Policy::FixedPriority;
            (row.kind, if is_ranked { row.priority } else { 0 })
        };
        let mut ranked = vec![Vec::new(); system.cores.len()];
        all().for_each(|index| ranked[system.rows[index].core].push(index));
        ranked.iter_mut().for_each(|rows| rows.sort_by_key(urgency));
        let locks = lock_names(system);
        let plan_row = |index: usize| {
            let row = &system.rows[index];
            let (peers, own) = (&ranked[row.core], urgency(&index));
            let level = peers.partition_point(|peer| urgency(peer) < own);
            let rank = level + peers[level..].iter().take_while(|&&peer| peer != index).count();
            let task_level = peers.partition_point(|peer| urgency(peer).0 == Kind::Interrupt);
            let is_preemptive = system.cores[row.core].switching == Switching::Preemptive;
            // A job that preempts another is switched in, and the other one back.
            let (base, overhead) = match row.kind {
                Kind::Interrupt => (level as Level, system.interrupt_entry),
                Kind::Task if !is_preemptive => (task_level as Level, system.switch_time),
                Kind::Task if row.is_cooperative => (task_level as Level, 2 * system.switch_time),
                Kind::Task => (OPEN, 2 * system.switch_time),
            };
            let overhead = if row.is_overhead_free { 0 } else { overhead };
            let mut pieces = pieces::cut(row, base, &locks, overhead + row.cost_per_message > 0);
            pieces.iter_mut().filter(|p| p.starts_turn).for_each(|p| p.length += overhead);
            let cost: Time = pieces.iter().map(|piece| piece.length).sum();
            PlannedRow {
                row,
                level: level as Level,
                rank,
                base,
                is_tied: peers.get(level + 1).is_some_and(|peer| urgency(peer) == own),
                pieces,
                cost,
                min_cost: row.min_cost + cost - row.cost,
            }
        };
        let mut rows: Vec<PlannedRow<'a>> = all().map(plan_row).collect();
        let has_contention = apply_locks(&mut rows, locks.len(), system.locks);

        let mut senders = vec![Vec::new(); system.queues.len()];
        let mut takers = senders.clone();
        for (index, row) in system.rows.iter().enumerate() {
            row.sends.iter().for_each(|&queue| senders[queue].push(index));
            row.takes.iter().for_each(|&queue| takers[queue].push(index));
        }
        let upstream_first = system.upstream_first().expect("the reader refuses a cycle");
        let chains = chains(system, &upstream_first);
        Self { system, rows, ranked, senders, takers, upstream_first, chains, has_contention }
    }

    pub(super) fn arrivals(&self) -> impl Iterator<Item = &'a Arrivals> + Clone + use<'a> {
        self.system.rows.iter().filter_map(|row| row.arrivals.as_ref())
    }

    pub(super) fn hyperperiod(&self) -> Time {
        hyperperiod(self.arrivals().map(|arrivals| &arrivals.pattern))
    }

    pub(super) fn last_offset(&self) -> Time {
        self.arrivals().filter_map(|arrivals| arrivals.offset).max().unwrap_or(0)
    }

    /// The place of a chain in [`Self::chains`].
    pub(super) fn chain(&self, source: usize, sink: usize) -> usize {
        self.chains.partition_point(|chain| *chain < Chain { sink, source })
    }
}

pub(crate) fn lock_names(system: &System) -> Vec<&str> {
    let steps = system.rows.iter().flat_map(|row| &row.steps);
    let names =
        steps.filter_map(|step| if let Step::Lock(name) = step { Some(&**name) } else { None });
    names.collect::<BTreeSet<_>>().into_iter().collect()
}

/// Turns the locks that work by a ceiling into ceilings. Says whether any is left to wait for.
fn apply_locks(rows: &mut [PlannedRow<'_>], count: usize, protocol: Option<Locks>) -> bool {
    let mut has_contention = false;
    for bit in (0..count).map(|lock| -> LockSet { 1 << lock }) {
        let users = rows.iter_mut().filter(|row| row.pieces.iter().any(|p| p.locks & bit != 0));
        let users: Vec<&mut PlannedRow<'_>> = users.collect();
        let in_handler = users.iter().any(|user| user.row.kind == Kind::Interrupt);
        let has_ceiling = protocol.is_some_and(|protocol| protocol.has_ceiling(in_handler));
        let ceiling =
            users.iter().map(|user| user.level).min().filter(|_| has_ceiling || users.len() > 1);
        let ceiling = ceiling.unwrap_or(OPEN);
        let under = |locks: LockSet| if locks & bit == 0 { OPEN } else { ceiling };
        let pieces: Vec<&mut Piece> = users.into_iter().flat_map(|user| &mut user.pieces).collect();
        if !has_ceiling
            && pieces.iter().any(|p| under(p.locks) < p.during || under(p.kept) < p.before)
        {
            has_contention = true;
            continue;
        }
        for piece in pieces {
            piece.before = piece.before.min(under(piece.kept));
            piece.during = piece.during.min(under(piece.locks));
            (piece.kept, piece.locks) = (piece.kept & !bit, piece.locks & !bit);
        }
    }
    has_contention
}

fn chains(system: &System, upstream_first: &[usize]) -> Vec<Chain> {
    let mut sources = vec![BTreeSet::new(); system.queues.len()];
    let mut chains = Vec::new();
    for &index in upstream_first {
        let row = &system.rows[index];
        let own = row.takes.map_or_else(|| BTreeSet::from([index]), |queue| sources[queue].clone());
        row.sends.iter().for_each(|&queue| sources[queue].extend(&own));
        if row.is_sink() {
            chains.extend(own.into_iter().map(|source| Chain { sink: index, source }));
        }
    }
    chains.sort_unstable();
    chains
}
