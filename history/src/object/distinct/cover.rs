//! The trees of the stack's method.

use std::ops::Range;

use super::problem::Window;

/// A number for each slot, which is lowered by ranges and taken out once it reaches zero.
pub(super) struct Countdown {
    /// A binary tree with its root at 1. A node holds its least number minus its parent's.
    tree: Vec<i32>,
}

/// More than any count.
const SPENT: i32 = i32::MAX / 2;

impl Countdown {
    pub(super) fn new(counts: impl ExactSizeIterator<Item = i32>) -> Self {
        let leaves = counts.len().next_power_of_two();
        let mut tree = vec![0; leaves];
        tree.extend(counts.chain(std::iter::repeat(SPENT)).take(leaves));
        let mut countdown = Self { tree };
        (1..leaves).rev().for_each(|node| countdown.lift(node));
        countdown
    }

    /// Moves what a node's children have in common up into it.
    fn lift(&mut self, node: usize) {
        let least = self.tree[2 * node].min(self.tree[2 * node + 1]);
        self.tree[2 * node] -= least;
        self.tree[2 * node + 1] -= least;
        self.tree[node] += least;
    }

    pub(super) fn lower(&mut self, slots: Range<u32>) {
        if slots.is_empty() {
            return;
        }
        let leaves = self.tree.len() / 2;
        let (first, last) = (leaves + slots.start as usize, leaves + slots.end as usize - 1);
        let (mut from, mut to) = (first, last + 1);
        while from < to {
            self.tree[from] -= (from % 2) as i32;
            self.tree[to - 1] -= (to % 2) as i32;
            (from, to) = (from.div_ceil(2), to / 2);
        }
        for level in 1..=leaves.ilog2() {
            self.lift(first >> level);
            if first >> level != last >> level {
                self.lift(last >> level);
            }
        }
    }

    /// Takes out every slot whose number is no longer positive.
    pub(super) fn take_due(&mut self, due: &mut Vec<u32>) {
        self.take_below(1, 0, due);
    }

    fn take_below(&mut self, node: usize, above: i32, due: &mut Vec<u32>) {
        let (least, leaves) = (above + self.tree[node], self.tree.len() / 2);
        if least > 0 {
            return;
        }
        if node >= leaves {
            due.push((node - leaves) as u32);
            self.tree[node] = SPENT - above;
        } else {
            self.take_below(2 * node, least, due);
            self.take_below(2 * node + 1, least, due);
            self.lift(node);
        }
    }
}

/// Windows that wait for a slot.
pub(super) struct Waiting {
    /// Each window's start and its owner's number for it, in groups that are each sorted by start.
    windows: Vec<(u32, u32)>,
    /// A binary tree with its root at 1: the slot after the latest end of a window that still waits.
    reach: Vec<u32>,
}

impl Waiting {
    pub(super) fn new(windows: Vec<(Window, u32)>) -> Self {
        let leaves = windows.len().next_power_of_two();
        let mut reach = vec![0; 2 * leaves];
        for (leaf, (window, _)) in reach[leaves..].iter_mut().zip(&windows) {
            *leaf = window.end + 1;
        }
        (1..leaves).rev().for_each(|node| reach[node] = reach[2 * node].max(reach[2 * node + 1]));
        Self {
            windows: windows.into_iter().map(|(window, call)| (window.start, call)).collect(),
            reach,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.windows.len()
    }

    /// Takes out the windows of one group that hold `slot`.
    pub(super) fn take(&mut self, group: Range<usize>, slot: u32, taken: &mut Vec<u32>) {
        let begun = self.windows[group.clone()].partition_point(|&(start, _)| start <= slot);
        let (wanted, all) = (group.start..group.start + begun, 0..self.reach.len() / 2);
        self.take_below(1, all, &wanted, slot, taken);
    }

    fn take_below(
        &mut self,
        node: usize,
        own: Range<usize>,
        wanted: &Range<usize>,
        slot: u32,
        taken: &mut Vec<u32>,
    ) {
        if self.reach[node] <= slot || own.start.max(wanted.start) >= own.end.min(wanted.end) {
            return;
        }
        if own.len() == 1 {
            taken.push(self.windows[own.start].1);
            self.reach[node] = 0;
        } else {
            let middle = own.start.midpoint(own.end);
            self.take_below(2 * node, own.start..middle, wanted, slot, taken);
            self.take_below(2 * node + 1, middle..own.end, wanted, slot, taken);
            self.reach[node] = self.reach[2 * node].max(self.reach[2 * node + 1]);
        }
    }
}

/// For each slot, the exclusive or of the items that cover it: the item itself, if there is one.
pub(super) struct Owners(Vec<u32>);

impl Owners {
    pub(super) fn new(slots: u32) -> Self {
        Self(vec![0; slots as usize + 1])
    }

    /// Adds an item, or takes it away again.
    pub(super) fn flip(&mut self, slots: Range<u32>, id: u32) {
        for edge in [slots.start, slots.end.max(slots.start)] {
            let mut at = edge as usize;
            while let Some(sum) = self.0.get_mut(at) {
                *sum ^= id;
                at |= at + 1;
            }
        }
    }

    pub(super) fn of(&self, slot: u32) -> u32 {
        let parts =
            std::iter::successors(Some(slot as usize), |&at| (at & (at + 1)).checked_sub(1));
        parts.fold(0, |sum, at| sum ^ self.0[at])
    }
}
