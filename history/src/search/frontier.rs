//! Which calls are placed, and which may be placed next.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::{NEVER, Timed};

/// The order that threads impose on calls where their times leave it open.
#[derive(Default)]
pub(crate) struct ThreadOrder {
    /// For a call that starts no later than its thread's previous call ends, that call.
    previous: FxHashMap<u32, u32>,
    next: FxHashMap<u32, u32>,
}

impl ThreadOrder {
    /// The order of `calls`, which are sorted by start. A call of no thread has none.
    pub(crate) fn new<C: Timed, T: Eq + Hash>(
        calls: &[C],
        thread: impl Fn(&C) -> Option<T>,
    ) -> Self {
        let mut order = Self::default();
        let mut latest = FxHashMap::default();
        for (index, call) in (0..).zip(calls) {
            let Some(thread) = thread(call) else { continue };
            if let Some(&before) = latest.get(&thread)
                && C::end(&calls[before as usize]) >= call.start()
            {
                order.previous.insert(index, before);
                order.next.insert(before, index);
            }
            if !call.is_pending() {
                latest.insert(thread, index);
            }
        }
        order
    }

    /// Whether the times alone give the whole order.
    pub(crate) fn is_empty(&self) -> bool {
        self.previous.is_empty()
    }

    /// The call that must go before this one although they share a time.
    pub(crate) fn previous(&self, call: u32) -> Option<u32> {
        self.previous.get(&call).copied()
    }

    /// The call that must go after this one although they share a time.
    pub(crate) fn next(&self, call: u32) -> Option<u32> {
        self.next.get(&call).copied()
    }
}

/// The calls that are still to be placed.
pub(super) struct Frontier<'a, C> {
    calls: &'a [C],
    order: &'a ThreadOrder,
    /// A ring of the unplaced calls that returned, by start: each one's neighbours. The last entry
    /// is the head.
    ring: Vec<(u32, u32)>,
    placed: Vec<bool>,
    /// How many calls that returned are placed.
    pub(super) progress: usize,
    /// The calls that never returned, by start.
    pending: Vec<u32>,
    /// A bit for each of `pending` that is placed.
    pub(super) used: Vec<u64>,
}

impl<'a, C: Timed> Frontier<'a, C> {
    pub(super) fn new(calls: &'a [C], order: &'a ThreadOrder) -> Self {
        let head = calls.len() as u32;
        let mut ring = vec![(head, head); calls.len() + 1];
        let mut pending = Vec::new();
        let mut last = head;
        for (index, call) in (0..).zip(calls) {
            if call.is_pending() {
                pending.push(index);
            } else {
                ring[last as usize].1 = index;
                ring[index as usize].0 = last;
                last = index;
            }
        }
        ring[head as usize].0 = last;
        let (placed, used) = (vec![false; calls.len()], vec![0; pending.len().div_ceil(64)]);
        Self { calls, order, ring, placed, progress: 0, pending, used }
    }

    /// The unplaced calls that returned, by start.
    pub(super) fn unplaced(&self) -> impl Iterator<Item = u32> {
        let head = self.calls.len() as u32;
        let after = move |&call: &u32| Some(self.ring[call as usize].1).filter(|&at| at != head);
        std::iter::successors(after(&head), after)
    }

    /// Lists the unplaced calls that returned and that no other precedes in time, and returns the
    /// one that ends first. The list says which calls that returned are placed.
    pub(super) fn open(&self, open: &mut Vec<u32>) -> Option<u32> {
        open.clear();
        let (mut deadline, mut due) = (NEVER, None);
        for index in self.unplaced() {
            let call = &self.calls[index as usize];
            if call.start() > deadline {
                break;
            }
            open.push(index);
            if call.end() < deadline {
                (deadline, due) = (call.end(), Some(index));
            }
        }
        due
    }

    /// The pending calls that start by `time`, placed or not.
    pub(super) fn pending_by(&self, time: u64) -> &[u32] {
        let begun = |&call: &u32| self.calls[call as usize].start() <= time;
        &self.pending[..self.pending.partition_point(begun)]
    }

    pub(super) fn is_placed(&self, call: u32) -> bool {
        self.placed[call as usize]
    }

    /// Whether its thread has no earlier call to place.
    pub(super) fn has_turn(&self, call: u32) -> bool {
        self.order.previous(call).is_none_or(|before| self.is_placed(before))
    }

    pub(super) fn place(&mut self, call: u32) {
        self.placed[call as usize] = true;
        if !self.flip_if_pending(call) {
            let (before, after) = self.ring[call as usize];
            self.ring[before as usize].1 = after;
            self.ring[after as usize].0 = before;
            self.progress += 1;
        }
    }

    /// Undoes the latest [`place`](Self::place).
    pub(super) fn unplace(&mut self, call: u32) {
        self.placed[call as usize] = false;
        if !self.flip_if_pending(call) {
            let (before, after) = self.ring[call as usize];
            self.ring[before as usize].1 = call;
            self.ring[after as usize].0 = call;
            self.progress -= 1;
        }
    }

    fn flip_if_pending(&mut self, call: u32) -> bool {
        let is_pending = self.calls[call as usize].is_pending();
        if is_pending {
            let bit = self.pending.partition_point(|&other| other < call);
            self.used[bit / 64] ^= 1 << (bit % 64);
        }
        is_pending
    }
}
