//! What can be said of a queue whose equal values cannot be told apart.

use evidence::FindingKind;
use rustc_hash::FxHashMap;

use super::schedule::{NONE, Schedule};
use super::show::Violation;
use super::{Call, History, Op, Request, items};

/// The most calls shown for a value that came out too often.
const MAX_SHOWN: usize = 6;

/// The violation of a value that had come out, by some time, more often than it had gone in.
pub(super) fn overdrawn(schedule: &Schedule) -> Option<Violation> {
    let op = |slot| schedule.call(slot).op;
    let mut moves: Vec<(u64, u32, bool, u32)> = Vec::new();
    for slot in schedule.ids() {
        let window = schedule.window(slot);
        moves.extend(op(slot).gives().map(|value| (value, window.start, false, slot)));
        moves.extend(op(slot).takes().map(|value| (value, window.end, true, slot)));
    }
    moves.sort_unstable();
    moves.chunk_by(|a, b| a.0 == b.0).find_map(|moves| {
        let mut held = 0;
        let at = moves.iter().position(|&(_, _, takes, _)| {
            held += if takes { -1 } else { 1 };
            held < 0
        })?;
        let (value, .., slot) = moves[at];
        Some(match moves.iter().find(|(_, _, takes, _)| !takes) {
            None => items::never_pushed(schedule, slot, value),
            Some(&(.., push)) if at == 0 => items::too_early(schedule, slot, value, push),
            Some(_) => {
                let message = format!(
                    "{} came out more often than it went in: {} makes {} times for {}",
                    schedule.history.spell(value),
                    schedule.cite(slot),
                    at / 2 + 1,
                    at / 2,
                );
                let latest = moves[..at].iter().rev().take(MAX_SHOWN).map(|&(.., slot)| slot);
                Violation::new(FindingKind::Duplicated, message, slot, &latest.collect::<Vec<_>>())
            }
        })
    })
}

/// A looser history, in which equal values can be paired in the order of their calls' starts.
///
/// Of two calls that do the same, the one that starts and ends first can always take effect first.
/// So each call is stretched until none ends before an equal one that started earlier, and is freed
/// of its thread's order. Every order of `history` is an order of the result.
///
/// There is none if a value may have come or gone unseen, or together with another.
pub(super) fn loosened(history: &History) -> Option<History> {
    let mut calls = history.calls().to_vec();
    // A thread's number that no call has.
    let taken: rustc_hash::FxHashSet<u64> = calls.iter().map(|call| call.thread).collect();
    let mut unused = (0..).filter(|thread| !taken.contains(thread));
    let mut latest = FxHashMap::default();
    for index in 0..calls.len() {
        let alike = match calls[index].op {
            Op::Pushed(value) => (true, value),
            Op::Popped(value) => (false, value),
            Op::Evicted { .. } | Op::Pending(Request::Push(_) | Request::Pop) => return None,
            _ => continue,
        };
        let Some(before) = latest.insert(alike, index) else { continue };
        let Call { end, .. } = calls[before];
        if end >= calls[index].start {
            calls[index].end = calls[index].end.max(end);
            (calls[before].thread, calls[index].thread) = (unused.next()?, unused.next()?);
        }
    }
    Some(history.with_calls(calls))
}

/// The calls that take values out, run ahead of the search as far as the values that it has pushed.
/// A push is worth trying only if one of those that can come next takes its value.
pub(super) struct Takers<'a> {
    schedule: &'a Schedule<'a>,
    /// The slots that are known to take a value, by start.
    slots: Vec<u32>,
    matched: Vec<bool>,
    /// The index in `slots` of the first that is not matched.
    first: usize,
    /// For each value pushed, the index in `slots` of its taker, or [`NONE`] if that is unknown.
    trail: Vec<u32>,
    /// The tick from which a pending call may take values unseen.
    unseen_from: u32,
}

impl<'a> Takers<'a> {
    pub(super) fn new(schedule: &'a Schedule) -> Self {
        let op = |slot| schedule.call(slot).op;
        let slots: Vec<u32> = schedule.ids().filter(|&slot| op(slot).takes().is_some()).collect();
        let may_take = |&slot: &u32| match op(slot) {
            Op::Pending(Request::Push(_)) => schedule.history.evicts(),
            op => op == Op::Pending(Request::Pop),
        };
        let unseen_from =
            schedule.ids().find(may_take).map_or(NONE, |slot| schedule.window(slot).start);
        Self {
            schedule,
            matched: vec![false; slots.len()],
            slots,
            first: 0,
            trail: Vec::new(),
            unseen_from,
        }
    }

    /// The taker of `value` if it is pushed next, [`NONE`] if that is unknown, and none if no call
    /// can be. Of equal takers the first to end leaves the most to the others.
    pub(super) fn of(&self, value: u64) -> Option<u32> {
        let (mut deadline, mut best) = (NONE, None);
        if self.trail.last() != Some(&NONE) {
            for at in (self.first..self.slots.len()).filter(|&at| !self.matched[at]) {
                let window = self.schedule.window(self.slots[at]);
                if window.start > deadline {
                    break;
                }
                deadline = deadline.min(window.end);
                if self.schedule.call(self.slots[at]).op.takes() == Some(value) {
                    best = Some(best.unwrap_or((NONE, NONE)).min((window.end, at as u32)));
                }
            }
        }
        if deadline >= self.unseen_from { Some(NONE) } else { best.map(|(_, at)| at) }
    }

    /// Notes that a value was pushed.
    pub(super) fn push(&mut self, value: u64) {
        let at = self.of(value).expect("only a value with a taker is pushed");
        self.trail.push(at);
        if at != NONE {
            self.matched[at as usize] = true;
            self.first += self.matched[self.first..].iter().take_while(|&&matched| matched).count();
        }
    }

    /// Undoes the latest [`push`](Self::push).
    pub(super) fn pop(&mut self) {
        if let Some(at) = self.trail.pop().filter(|&at| at != NONE) {
            self.matched[at as usize] = false;
            self.first = self.first.min(at as usize);
        }
    }
}
