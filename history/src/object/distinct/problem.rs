//! What the methods are given, and what they give back.
//!
//! Time is cut into *slots*. Calls that share a slot may take effect in it in any order.

use std::ops::Range;

use super::stays::{NONE, Stay};
use crate::object::Object;

/// The slots, first and last included, in which a call may take effect.
#[derive(Clone, Copy, Default)]
pub(super) struct Window {
    pub(super) start: u32,
    pub(super) end: u32,
}

/// The windows of `count` spans of time, in as few slots as keep their order, and how many that is.
pub(super) fn windows<T: Ord>(count: usize, span: impl Fn(usize) -> (T, T)) -> (Vec<Window>, u32) {
    let (mut by_start, mut by_end): (Vec<u32>, Vec<u32>) =
        (0..count as u32).map(|at| (at, at)).collect();
    by_start.sort_by_key(|&at| span(at as usize).0);
    by_end.sort_by_key(|&at| span(at as usize).1);
    let mut windows = vec![Window::default(); count];
    let (mut ends, mut slot) = (by_end.into_iter().map(|at| at as usize).peekable(), 0);
    for at in by_start.into_iter().map(|at| at as usize) {
        let (start, current) = (span(at).0, slot);
        while let Some(ended) = ends.next_if(|&other| span(other).1 < start) {
            (windows[ended].end, slot) = (current, current + 1);
        }
        windows[at].start = slot;
    }
    ends.for_each(|ended| windows[ended].end = slot);
    (windows, slot + 1)
}

/// A stay's windows, cut so that its push can be first and its pop last. An empty result has the
/// same window for both.
#[derive(Clone, Copy)]
pub(super) struct Item {
    pub(super) push: Window,
    pub(super) pop: Window,
    peeks: (u32, u32),
}

impl Item {
    /// Where its peeks are in [`Problem::peeks`].
    pub(super) fn peeks(&self) -> Range<usize> {
        self.peeks.0 as usize..self.peeks.1 as usize
    }

    /// The slots throughout which the value is certainly in the object.
    pub(super) fn certain(&self) -> Range<u32> {
        self.push.end + 1..self.pop.start
    }
}

pub(super) struct Problem<'a> {
    pub(super) stays: &'a [Stay],
    /// One for each stay.
    pub(super) items: Vec<Item>,
    pub(super) peeks: Vec<Window>,
    /// The calls of `peeks`.
    peek_calls: Vec<u32>,
    /// The last slot comes after every call. Values that never came out leave in it.
    pub(super) slots: u32,
}

/// Items, by index, that have no order even by themselves.
pub(super) type Suspects = Vec<u32>;

impl<'a> Problem<'a> {
    /// The problem of `stays`, given the window of each call of a history of so many slots.
    pub(super) fn new(
        stays: &'a [Stay],
        peeks: &[u32],
        calls: &[Window],
        slots: u32,
    ) -> Result<Self, Suspects> {
        let peek_calls: Vec<u32> =
            stays.iter().flat_map(|stay| &peeks[stay.peeks()]).copied().collect();
        let last = Window { start: slots, end: slots };
        let window = |call: u32| calls.get(call as usize).copied().unwrap_or(last);
        let ends = stays
            .iter()
            .flat_map(|stay| [if stay.push == NONE { stay.pop } else { stay.push }, stay.pop]);
        let mut all: Vec<Window> = ends.chain(peek_calls.iter().copied()).map(window).collect();
        let mut slots = slots + 1;
        if all.len() < calls.len() / 2 {
            (all, slots) = windows(all.len(), |at| (all[at].start, all[at].end));
        }

        let mut peeks = all.split_off(2 * stays.len());
        let mut items: Vec<Item> = Vec::with_capacity(stays.len());
        for (stay, ends) in stays.iter().zip(all.chunks_exact(2)) {
            let first = items.last().map_or(0, |item| item.peeks.1);
            let mut item = Item {
                push: ends[0],
                pop: ends[1],
                peeks: (first, first + stay.peeks().len() as u32),
            };
            for other in ends.iter().chain(&peeks[item.peeks()]) {
                item.push.end = item.push.end.min(other.end);
                item.pop.start = item.pop.start.max(other.start);
            }
            if item.push.start > item.push.end || item.pop.start > item.pop.end {
                return Err(vec![items.len() as u32]);
            }
            for peek in &mut peeks[item.peeks()] {
                *peek = Window {
                    start: peek.start.max(item.push.start),
                    end: peek.end.min(item.pop.end),
                };
            }
            items.push(item);
        }
        Ok(Self { stays, items, peeks, peek_calls, slots })
    }

    pub(super) fn is_empty_result(&self, id: usize) -> bool {
        self.stays[id].push == NONE
    }

    /// The items that are certainly in the object in some of `slots`.
    pub(super) fn meeting(&self, slots: Range<u32>) -> impl Iterator<Item = u32> {
        let meets =
            move |certain: Range<u32>| certain.start.max(slots.start) < certain.end.min(slots.end);
        (0..).zip(&self.items).filter(move |(_, item)| meets(item.certain())).map(|(id, _)| id)
    }
}

/// When one item's calls take effect.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub(super) push: u32,
    pub(super) pop: u32,
    /// In a queue, its turn. Otherwise an item of a higher rank hides one of a lower.
    pub(super) rank: u32,
}

/// A slot for each call of a problem.
pub(super) struct Placement {
    pub(super) items: Vec<Place>,
    pub(super) peeks: Vec<u32>,
}

impl Placement {
    pub(super) fn blank(problem: &Problem) -> Self {
        Self {
            items: vec![Place::default(); problem.items.len()],
            peeks: vec![0; problem.peeks.len()],
        }
    }

    /// The calls in order. Within a slot a queue's items take turns. Otherwise the items that leave
    /// in it go first, from the top down, and then the others, from the bottom up.
    pub(super) fn order(&self, problem: &Problem, object: Object) -> Vec<u32> {
        const STAYS_ON: u32 = 1 << 31;
        let mut calls = Vec::with_capacity(2 * self.items.len() + self.peeks.len());
        for ((place, stay), item) in self.items.iter().zip(problem.stays).zip(&problem.items) {
            let peeks = item.peeks().map(|at| (self.peeks[at], problem.peek_calls[at]));
            let own =
                [(place.push, stay.push)].into_iter().chain(peeks).chain([(place.pop, stay.pop)]);
            for (slot, call) in own.filter(|&(_, call)| call != NONE) {
                let leaves = slot == place.pop && object != Object::Queue;
                let turn = if leaves { STAYS_ON - 1 - place.rank } else { STAYS_ON + place.rank };
                calls.push((slot, turn, call));
            }
        }
        calls.sort_by_key(|&(slot, turn, _)| u64::from(slot) << 32 | u64::from(turn));
        calls.into_iter().map(|(.., call)| call).collect()
    }
}
