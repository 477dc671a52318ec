//! The life of a job: its release, its pieces and its end.

use std::cmp::Reverse;

use super::{Choices, Machine, Message, Observer, OnTime, Stage};
use crate::Time;
use crate::system::arrivals::{Arrivals, UNBOUNDED};
use crate::system::model::Row;
use crate::system::pieces::OPEN;

/// A place in a row's series of arrivals. Two of them stand for a backlog of any length.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Arrival {
    pub(super) time: Time,
    pub(super) job: u64,
    round: i64,
    in_burst: i64,
}

impl Arrival {
    pub(super) fn at(time: Time) -> Self {
        Self { time, ..Self::default() }
    }

    #[inline]
    fn advance(&mut self, row: usize, arrivals: &Arrivals, choices: &impl Choices) {
        let pattern = &arrivals.pattern;
        self.job += 1;
        self.in_burst += 1;
        if self.in_burst < pattern.burst {
            self.time += pattern.burst_gap;
            return;
        }
        let leap = match pattern.fraction {
            (0, _) => 0,
            _ => pattern.periods(self.round + 1) - pattern.periods(self.round) - pattern.period,
        };
        self.time += (pattern.pause() + leap + choices.slack(row, self.round)).max(0);
        (self.round, self.in_burst) = (self.round + 1, 0);
    }

    /// This arrival and those after it, if each comes on time.
    pub(super) fn series(self, index: usize, row: &Row) -> impl Iterator<Item = Time> {
        let next = move |&(mut arrival): &Self| {
            arrival.advance(index, row.arrivals.as_ref()?, &OnTime);
            Some(arrival)
        };
        std::iter::successors(Some(self), next).map(|arrival| arrival.time)
    }

    /// Blocking from outside the table holds every job back by its whole length.
    #[inline]
    pub(super) fn release(&self, index: usize, row: &Row, choices: &impl Choices) -> Time {
        let jitter = row.arrivals.as_ref().map_or(0, |arrivals| arrivals.jitter);
        self.time + row.blocking + choices.delay(index, self.job, self.time).min(jitter).max(0)
    }
}

impl Machine<'_> {
    /// Releases the job that is due first.
    #[inline]
    pub(super) fn release(&mut self, choices: &impl Choices, seen: &mut impl Observer) {
        let Some(mut due) = self.releases.peek_mut() else { return };
        let index = due.0.1;
        let (row, state) = (self.plan.rows[index].row, &mut self.rows[index]);
        let Some(arrivals) = &row.arrivals else { return };
        let arrival = state.next;
        state.next.advance(index, arrivals, choices);
        *due = Reverse((state.next.release(index, row, choices).max(self.now), index));
        drop(due);
        if state.pending == 0 {
            (state.first, state.pending) = (arrival, 1);
            self.set_ready(index, true);
        } else if row.skips {
            state.skipped += 1;
            seen.missed(self.now, index, arrival.time, self.now, true);
        } else {
            state.pending += 1;
        }
    }

    /// Gives a row that its queue triggers a job, unless it has one.
    #[inline]
    pub(super) fn trigger(&mut self, index: usize) {
        let state = &mut self.rows[index];
        if state.pending == 0 {
            (state.first.time, state.pending) = (self.now, 1);
            self.set_ready(index, true);
        }
    }

    /// Takes back the job of such a row, if it has one that has not begun, because another row has
    /// emptied the queue. A job that has waited past its deadline is missed all the same.
    pub(super) fn withdraw(&mut self, index: usize, seen: &mut impl Observer) {
        let state = &mut self.rows[index];
        if state.pending > 0 && state.stage == Stage::NotStarted {
            state.pending = 0;
            self.set_ready(index, false);
            self.judge_first(index, seen);
        }
    }

    /// Starts a row's next piece, and with its first piece the job.
    #[inline]
    pub(super) fn begin_piece(
        &mut self,
        index: usize,
        choices: &impl Choices,
        seen: &mut impl Observer,
    ) {
        let planned = &self.plan.rows[index];
        let state = &mut self.rows[index];
        let piece = &planned.pieces[state.piece];
        let mut length = piece.length;
        if std::mem::replace(&mut state.stage, Stage::InPiece) == Stage::NotStarted {
            state.spare = planned.cost - planned.min_cost;
            if let Some(queue) = planned.row.takes {
                let extra = planned.row.cost_per_message * self.take(index, queue, choices, seen);
                self.rows[index].spare += extra;
                length += extra;
            } else if !planned.row.sends.is_empty() {
                state.messages.push(Message { birth: state.first.time, source: index });
            }
        }
        let state = &mut self.rows[index];
        let saving = choices.saving(index, state.first.job, state.piece);
        let saving = saving.min(length).min(state.spare).max(0);
        (state.left, state.spare, state.locks) =
            (length - saving, state.spare - saving, piece.locks);
        self.set_ceiling(index, piece.during);
    }

    /// Ends the piece that runs on a core.
    #[inline]
    pub(super) fn end_piece(
        &mut self,
        core: usize,
        choices: &impl Choices,
        seen: &mut impl Observer,
    ) {
        let Some(index) = self.cores[core].running.take() else { return };
        self.cores[core].ends_at = UNBOUNDED;
        self.unsettled |= 1 << core;
        let state = &mut self.rows[index];
        (state.piece, state.left) = (state.piece + 1, 0);
        if let Some(next) = self.plan.rows[index].pieces.get(state.piece) {
            (state.stage, state.locks) = (Stage::BetweenPieces, next.kept);
            return self.set_ceiling(index, next.before);
        }
        (state.stage, state.piece, state.locks) = (Stage::WaitingForRoom, 0, 0);
        self.set_ceiling(index, OPEN);
        self.set_ready(index, false);
        self.cores[core].task.take_if(|task| *task == index);
        self.finish(index, choices, seen);
    }

    /// Ends a job that has done its work, unless it has to wait for room.
    #[inline]
    pub(super) fn finish(
        &mut self,
        index: usize,
        choices: &impl Choices,
        seen: &mut impl Observer,
    ) {
        let row = self.plan.rows[index].row;
        if !row.sends.is_empty() && !self.send(index, seen) {
            return;
        }
        let state = &mut self.rows[index];
        seen.finished(self.now, index, state.first.time, &state.messages);
        state.messages.clear();
        (state.stage, state.pushed, state.pending) = (Stage::NotStarted, 0, state.pending - 1);
        self.judge_first(index, seen);
        let state = &mut self.rows[index];
        match (&row.arrivals, row.takes) {
            (Some(arrivals), _) if state.pending > 0 => {
                state.first.advance(index, arrivals, choices);
                self.set_ready(index, true);
            }
            (None, Some(queue)) => {
                state.first.job += 1;
                if !self.queues[queue].messages.is_empty() {
                    self.trigger(index);
                }
            }
            _ => {}
        }
    }

    /// Counts a row's first job, which is late if its deadline lies before now.
    #[inline]
    fn judge_first(&mut self, index: usize, seen: &mut impl Observer) {
        let (arrival, deadline) = (self.rows[index].first.time, self.plan.rows[index].row.deadline);
        let due = deadline.map_or(UNBOUNDED, |deadline| arrival + deadline);
        self.judge(index, (due < self.now).then_some((arrival, due)), seen);
    }

    /// Counts a job, with its arrival and deadline if it is late, and those skipped behind it.
    #[inline]
    fn judge(&mut self, index: usize, late: Option<(Time, Time)>, seen: &mut impl Observer) {
        let state = &mut self.rows[index];
        if let Some((arrival, due)) = late {
            seen.missed(self.now, index, arrival, due, false);
        }
        state.streak = late.map_or(0, |_| state.streak + 1) + std::mem::take(&mut state.skipped);
        if state.streak > 0 {
            seen.streak(index, state.streak);
        }
    }

    /// Counts as missed every unfinished job whose deadline lies before `end`.
    pub(super) fn count_overdue(
        &mut self,
        end: Time,
        choices: &impl Choices,
        seen: &mut impl Observer,
    ) {
        self.now = end;
        for (index, row) in self.plan.system.rows.iter().enumerate() {
            let Some(deadline) = row.deadline else { continue };
            let late =
                |job: Arrival| Some((job.time, job.time + deadline)).filter(|job| job.1 < end);
            let mut job = self.rows[index].first;
            if self.rows[index].pending > 0 {
                self.judge_first(index, seen);
            }
            let Some(arrivals) = &row.arrivals else { continue };
            if self.rows[index].pending > 0 && !row.skips {
                job.advance(index, arrivals, choices);
            } else {
                job = self.rows[index].next;
            }
            while late(job).is_some() {
                self.judge(index, late(job), seen);
                job.advance(index, arrivals, choices);
            }
        }
    }
}
