//! The calls placed so far, and the queue that they leave.
//!
//! The queue holds *entries*. A claimed item is its own entry. Unclaimed items cannot be told apart
//! once they are queued, so the `k`-th of them to come is entry `items + k`, whichever it was. Which
//! entries are queued then follows from which calls are placed; only their order does not.

use super::plan::{Kind, Plan};
use crate::fifo::schedule::NONE;

/// Places the call at the head of a lane.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub(super) lane: u32,
    /// The entry that comes, or [`NONE`].
    pub(super) gives: u32,
    /// The entry that leaves, or [`NONE`].
    pub(super) takes: u32,
}

/// A move that was made, and what it takes to undo it.
#[derive(Clone, Copy)]
pub(super) struct AppliedMove {
    pub(super) chosen: Move,
    pub(super) slot: u32,
    front: u32,
}

/// Entry `ahead` was pushed before entry `behind`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pair {
    pub(super) ahead: u32,
    pub(super) behind: u32,
}

pub(super) struct State<'a> {
    pub(super) plan: Plan<'a>,
    /// The next slot of each lane, or [`NONE`].
    pub(super) heads: Vec<u32>,
    /// A hash of the calls placed.
    pub(super) hash: u64,
    /// Every entry that has come, in order.
    pushed: Vec<u32>,
    /// The index in `pushed` of the first entry that has not left.
    front: u32,
    /// Each entry's rank, or 0 if it has not come.
    ranks: Vec<u32>,
    gone: Vec<bool>,
    pub(super) pops: u32,
    pub(super) unclaimed_pushes: u32,
    pub(super) unclaimed_pops: u32,
    closes: u32,
    /// The calls still to be placed that need the queue open.
    pub(super) needing_open: usize,
}

impl<'a> State<'a> {
    pub(super) fn new(plan: Plan<'a>) -> Self {
        let items = &plan.items.all;
        let entries = items.len() + items.iter().filter(|item| !item.is_claimed()).count();
        Self {
            heads: plan.items.schedule.lanes.clone(),
            hash: 0,
            pushed: Vec::with_capacity(items.len()),
            front: 0,
            ranks: vec![0; entries],
            gone: vec![false; entries],
            pops: 0,
            unclaimed_pushes: 0,
            unclaimed_pops: 0,
            closes: 0,
            needing_open: plan.nodes.iter().filter(|node| node.needs_open).count(),
            plan,
        }
    }

    pub(super) fn pushes(&self) -> u32 {
        self.pushed.len() as u32
    }

    pub(super) fn len(&self) -> u32 {
        self.pushes() - self.pops
    }

    pub(super) fn is_closed(&self) -> bool {
        self.closes > 0
    }

    /// The oldest entry in the queue, or [`NONE`].
    pub(super) fn oldest(&self) -> u32 {
        self.pushed.get(self.front as usize).copied().unwrap_or(NONE)
    }

    pub(super) fn has_come(&self, entry: u32) -> bool {
        self.ranks[entry as usize] != 0
    }

    pub(super) fn has_left(&self, entry: u32) -> bool {
        self.gone[entry as usize]
    }

    pub(super) fn holds(&self, pair: Pair) -> bool {
        self.ranks[pair.ahead as usize] < self.ranks[pair.behind as usize]
    }

    /// The entry of the `k`-th unclaimed item to come.
    pub(super) fn unclaimed(&self, k: u32) -> u32 {
        self.plan.limits.len() as u32 + k
    }

    /// With [`heads`](Self::heads), all that the future depends on but the order of the queue.
    pub(super) fn key(&self) -> impl Iterator<Item = u32> {
        self.heads.iter().copied().chain([self.unclaimed_pops])
    }

    /// Makes a move. The entry that it takes need not be the oldest.
    pub(super) fn make(&mut self, chosen: Move) -> AppliedMove {
        let slot = self.heads[chosen.lane as usize];
        let made = AppliedMove { chosen, slot, front: self.front };
        let node = &self.plan.nodes[slot as usize];
        self.heads[chosen.lane as usize] = node.next;
        self.hash ^= scramble(slot);
        self.closes += u32::from(node.kind == Kind::Close);
        self.needing_open -= usize::from(node.needs_open);
        if chosen.gives != NONE {
            self.pushed.push(chosen.gives);
            self.ranks[chosen.gives as usize] = self.pushes();
            self.unclaimed_pushes += u32::from(chosen.gives >= self.unclaimed(0));
        }
        if chosen.takes != NONE {
            self.gone[chosen.takes as usize] = true;
            self.pops += 1;
            self.unclaimed_pops += u32::from(chosen.takes >= self.unclaimed(0));
            while self.oldest() != NONE && self.has_left(self.oldest()) {
                self.front += 1;
            }
        }
        made
    }

    pub(super) fn undo(&mut self, AppliedMove { chosen, slot, front }: AppliedMove) {
        let node = &self.plan.nodes[slot as usize];
        self.heads[chosen.lane as usize] = slot;
        self.hash ^= scramble(slot);
        self.closes -= u32::from(node.kind == Kind::Close);
        self.needing_open += usize::from(node.needs_open);
        self.front = front;
        if chosen.gives != NONE {
            self.pushed.pop();
            self.ranks[chosen.gives as usize] = 0;
            self.unclaimed_pushes -= u32::from(chosen.gives >= self.unclaimed(0));
        }
        if chosen.takes != NONE {
            self.gone[chosen.takes as usize] = false;
            self.pops -= 1;
            self.unclaimed_pops -= u32::from(chosen.takes >= self.unclaimed(0));
        }
    }
}

fn scramble(slot: u32) -> u64 {
    let spread = (u64::from(slot) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (spread ^ (spread >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}
