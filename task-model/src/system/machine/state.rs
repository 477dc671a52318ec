//! The machine's state as the exploration of all schedules compares it.

use super::{Machine, Stage};
use crate::Time;
use crate::system::arrivals::UNBOUNDED;

impl Machine<'_> {
    /// The next instant at which a job is released or a message goes stale. Between two such
    /// instants only the order of events decides what happens next.
    pub(in crate::system) fn next_boundary(&self) -> Time {
        let queues = &self.plan.system.queues;
        let mut boundary = self.next_release();
        for freshness in queues.iter().filter_map(|queue| queue.freshness) {
            let queued = self.queues.iter().flat_map(|queue| &queue.messages);
            let held = self.rows.iter().flat_map(|row| &row.messages);
            let births = queued.chain(held).map(|message| message.birth);
            for birth in births.chain(self.unborn()) {
                if birth + freshness > self.now {
                    boundary = boundary.min(birth + freshness);
                }
            }
        }
        boundary
    }

    /// The births that the messages of released jobs will have.
    fn unborn(&self) -> impl Iterator<Item = Time> {
        let rows = self.plan.system.rows.iter().zip(&self.rows).enumerate();
        let sources = rows.filter(|(_, (row, _))| row.takes.is_none() && !row.sends.is_empty());
        sources.flat_map(|(index, (row, state))| {
            state.first.series(index, row).take(state.pending as usize)
        })
    }

    /// Splits the state, with times counted from `origin`, into what two states must share to be
    /// compared, and the figures in which more is worse. The time may be as early as `earliest`.
    pub(in crate::system) fn summary(&self, origin: Time, earliest: Time) -> (Vec<i64>, Vec<i64>) {
        let id = |row: Option<usize>| row.map_or(-1, |row| row as i64);
        let (mut shape, mut extent) = (Vec::with_capacity(64), Vec::with_capacity(24));
        shape.push(self.next_boundary() - origin);
        extent.extend([self.now - origin, origin - earliest]);
        for (row, state) in self.plan.system.rows.iter().zip(&self.rows) {
            shape.push(state.pending as i64);
            extent.push(state.streak as i64);
            if state.pending > 0 {
                let arrival = row.arrivals.as_ref().map_or(0, |_| state.first.time - origin);
                let counts =
                    [state.piece, state.pushed, state.skipped as usize, state.messages.len()];
                shape.extend([state.stage as i64, arrival, state.ceiling.into()]);
                shape.extend(counts.map(|count| count as i64));
                shape.extend(
                    state.messages.iter().flat_map(|m| [m.birth - origin, m.source as i64]),
                );
                extent.extend((state.stage == Stage::InPiece).then_some(state.left));
            }
        }
        for core in &self.cores {
            shape.extend([id(core.running), id(core.polled), core.holders.len() as i64]);
            shape.extend(core.holders.iter().map(|&row| row as i64));
            extent.extend((core.ends_at < UNBOUNDED).then_some(core.ends_at - origin));
        }
        for queue in &self.queues {
            shape.extend([queue.messages.len() as i64, queue.waiters.len() as i64]);
            shape.extend(queue.messages.iter().flat_map(|m| [m.birth - origin, m.source as i64]));
            shape.extend(queue.waiters.iter().map(|&row| row as i64));
        }
        (shape, extent)
    }

    /// The piece that runs on a core, as its row, job and number, and how much sooner than it
    /// might it ends if it ends at `instant`.
    pub(in crate::system) fn cut_short(
        &self,
        core: usize,
        instant: Time,
    ) -> Option<((usize, u64, usize), Time)> {
        let (row, ends_at) = (self.cores[core].running?, self.cores[core].ends_at);
        let piece = (row, self.rows[row].first.job, self.rows[row].piece);
        (instant < ends_at).then_some((piece, ends_at - instant))
    }

    /// Roughly the words in the state, as the measure of the work of copying and comparing it.
    pub(in crate::system) fn size(&self) -> usize {
        let queued: usize = self.queues.iter().map(|queue| 8 + 2 * queue.messages.len()).sum();
        32 + 16 * self.rows.len() + queued
    }

    /// The longest backlog or run of misses of any row.
    pub(in crate::system) fn furthest_behind(&self) -> u64 {
        self.rows.iter().map(|row| row.pending.max(row.streak).max(row.skipped)).max().unwrap_or(0)
    }
}
