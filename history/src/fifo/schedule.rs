//! The order that time and threads impose on calls, in the compact form that the searches use.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::{Call, History};

/// No call, or no item.
pub(super) const NONE: u32 = u32::MAX;

/// The end of a pending call.
pub(super) const NEVER: u32 = u32::MAX;

/// The ticks, first and last included, in which something may have happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Window {
    pub(super) start: u32,
    pub(super) end: u32,
}

impl Window {
    pub(super) fn precedes(self, other: Self) -> bool {
        self.end < other.start
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        !self.precedes(other) && !other.precedes(self)
    }
}

/// One call's place in a [`Schedule`].
#[derive(Clone, Copy)]
pub(super) struct Slot {
    /// The call's index in its history.
    pub(super) call: u32,
    pub(super) window: Window,
    /// The next slot of its lane, or [`NONE`].
    pub(super) next: u32,
    /// Whether it precedes the next slot of its lane only because they are one thread's.
    pub(super) touches_next: bool,
    /// The same for the previous slot.
    pub(super) touches_previous: bool,
}

/// Calls in order of start, dealt into as few lanes as there are calls under way at once.
///
/// One slot precedes another if its window ends before the other's starts, or if it is earlier in
/// the same lane. Times are renumbered into ticks, as coarse as keeps that order, so that calls
/// with the same predecessors have the same start, and with the same successors the same end.
pub(super) struct Schedule<'a> {
    pub(super) history: &'a History,
    pub(super) slots: Vec<Slot>,
    /// The first slot of each lane.
    pub(super) lanes: Vec<u32>,
    /// The first tick after every call that returned.
    pub(super) ticks: u32,
}

impl<'a> Schedule<'a> {
    /// The schedule of the history's calls at `indices`, which must rise.
    pub(super) fn new(history: &'a History, indices: impl Iterator<Item = usize>) -> Self {
        let mut slots: Vec<Slot> = Vec::with_capacity(indices.size_hint().1.unwrap_or(0));
        let mut lanes = Vec::new();
        let mut under_way = BinaryHeap::<Reverse<(u64, u32)>>::new();
        let mut free_lane_ends = Vec::new();
        let mut latest_of_thread = FxHashMap::default();
        let mut tick = 0;
        for index in indices {
            let call = &history.calls()[index];
            let id = slots.len() as u32;
            let last_tick = tick;
            while let Some(&Reverse((end, ended))) = under_way.peek()
                && end < call.start
            {
                under_way.pop();
                slots[ended as usize].window.end = last_tick;
                tick = last_tick + 1;
                if slots[ended as usize].next == NONE {
                    free_lane_ends.push(ended);
                }
            }
            let touched = latest_of_thread
                .insert(call.thread, id)
                .filter(|&previous| slots[previous as usize].window.end == NEVER);
            let touches_previous = touched.is_some();
            match touched.or_else(|| free_lane_ends.pop()) {
                Some(previous) => {
                    slots[previous as usize].next = id;
                    slots[previous as usize].touches_next = touches_previous;
                }
                None => lanes.push(id),
            }
            slots.push(Slot {
                call: index as u32,
                window: Window { start: tick, end: NEVER },
                next: NONE,
                touches_next: false,
                touches_previous,
            });
            if !call.op.is_pending() {
                under_way.push(Reverse((call.end, id)));
            }
        }
        for Reverse((_, ended)) in under_way {
            slots[ended as usize].window.end = tick;
        }
        Self { history, slots, lanes, ticks: tick + 1 }
    }

    /// The call in a slot.
    pub(super) fn call(&self, slot: u32) -> &'a Call {
        &self.history.calls()[self.slots[slot as usize].call as usize]
    }

    pub(super) fn window(&self, slot: u32) -> Window {
        self.slots[slot as usize].window
    }

    /// Whether the call in slot `first` is known to have taken effect before that in `second`.
    pub(super) fn precedes(&self, first: u32, second: u32) -> bool {
        self.window(first).precedes(self.window(second))
            || (first < second && self.call(first).thread == self.call(second).thread)
    }

    /// Every slot's number.
    pub(super) fn ids(&self) -> std::ops::Range<u32> {
        0..self.slots.len() as u32
    }
}
