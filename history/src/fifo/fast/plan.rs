//! What the search needs to know of each call and item, worked out once.

use super::ranks::{self, Ranks};
use crate::fifo::items::{Items, Link};
use crate::fifo::schedule::{NEVER, NONE, Window};
use crate::fifo::{Op, Request};

/// An [`Op`] without its values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Push,
    Evict,
    Full,
    PushClosed,
    Pop,
    Empty,
    PopClosed,
    /// Pending or not.
    Close,
    PendingPush,
    PendingPop,
}

/// One slot of the schedule.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) window: Window,
    pub(super) next: u32,
    pub(super) link: Link,
    pub(super) ahead: Lookahead,
    pub(super) kind: Kind,
    pub(super) touches_next: bool,
    /// Whether it has to be placed before the queue is closed.
    pub(super) needs_open: bool,
}

/// The least of three figures over the calls that are still to be placed, in one lane or in all.
#[derive(Clone, Copy)]
pub(super) struct Lookahead {
    /// Of the items still to come: the end of their pops,
    pub(super) pop_end: u32,
    /// and their last rank.
    pub(super) last_rank: u32,
    /// Of the claimed items still to leave: the end of their pushes.
    pub(super) push_end: u32,
}

impl Lookahead {
    pub(super) const NOTHING: Self = Self { pop_end: NEVER, last_rank: NONE, push_end: NEVER };

    pub(super) fn least(self, other: Self) -> Self {
        Self {
            pop_end: self.pop_end.min(other.pop_end),
            last_rank: self.last_rank.min(other.last_rank),
            push_end: self.push_end.min(other.push_end),
        }
    }
}

/// What limits one item's place in the queue.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub(super) ranks: Ranks,
    /// The claimed item that the same lane took before this one, or [`NONE`].
    pub(super) popped_after: u32,
    /// The claimed item that the same lane pushed before this one, or [`NONE`].
    pub(super) pushed_after: u32,
    /// Whether its calls move no other item, so that it can trade places with another such.
    pub(super) tradable: bool,
}

pub(super) struct Plan<'a> {
    pub(super) items: &'a Items<'a>,
    pub(super) nodes: Vec<Node>,
    pub(super) limits: Vec<Limits>,
    pub(super) capacity: u32,
    /// Whether some pending push may have evicted.
    pub(super) unknown_evictions: bool,
}

impl<'a> Plan<'a> {
    /// The plan, or the tick at which the ranks already rule out every order.
    pub(super) fn new(items: &'a Items) -> Result<Self, u32> {
        let limit =
            |ranks| Limits { ranks, popped_after: NONE, pushed_after: NONE, tradable: false };
        let limits = ranks::bound(items)?.into_iter().map(limit).collect();
        let schedule = items.schedule;
        let nodes = schedule.ids().map(|slot| node(items, slot)).collect();
        let unknown_evictions =
            items.removers.iter().any(|&slot| items.links[slot as usize].gives != NONE);
        let capacity = schedule.history.limit();
        let mut plan = Self { items, nodes, limits, capacity, unknown_evictions };
        plan.look_ahead();
        plan.look_back();
        Ok(plan)
    }

    fn look_ahead(&mut self) {
        for slot in (0..self.nodes.len()).rev() {
            let Node { link, next, needs_open, .. } = self.nodes[slot];
            let mut ahead = Lookahead::NOTHING;
            if link.gives != NONE && needs_open {
                ahead.pop_end = self.items.all[link.gives as usize].pop.end;
                ahead.last_rank = self.limits[link.gives as usize].ranks.last;
            }
            if link.takes != NONE {
                ahead.push_end = self.items.all[link.takes as usize].push.end;
            }
            let rest = self.nodes.get(next as usize).map_or(Lookahead::NOTHING, |next| next.ahead);
            self.nodes[slot].ahead = ahead.least(rest);
        }
    }

    fn look_back(&mut self) {
        // For each slot, the claimed items that its lane last gave and took before it.
        let mut latest = vec![Link { gives: NONE, takes: NONE }; self.nodes.len()];
        for (slot, node) in self.nodes.iter().enumerate() {
            let mut lane = latest[slot];
            if let Some(item) = self.items.all.get(node.link.gives as usize) {
                let limits = &mut self.limits[node.link.gives as usize];
                limits.pushed_after = lane.gives;
                let comes_alone = match node.kind {
                    Kind::PendingPush => !self.unknown_evictions,
                    kind => kind == Kind::Push,
                };
                let leaves_alone = match self.nodes.get(item.popped_by as usize) {
                    Some(popped_by) => popped_by.kind == Kind::Pop,
                    None => !self.unknown_evictions,
                };
                limits.tradable = comes_alone && leaves_alone;
                if item.is_claimed() {
                    lane.gives = node.link.gives;
                }
            }
            if node.link.takes != NONE {
                self.limits[node.link.takes as usize].popped_after = lane.takes;
                lane.takes = node.link.takes;
            }
            if let Some(next) = latest.get_mut(node.next as usize) {
                *next = lane;
            }
        }
    }

    /// Whether any order that pushes item `b` while `a` is ready stays valid when the two trade
    /// places: `a` must come no later than `b`, may leave as early, and must leave no later.
    pub(super) fn outranks(&self, a: u32, b: u32) -> bool {
        if !(self.limits[a as usize].tradable && self.limits[b as usize].tradable) {
            return false;
        }
        let (a, b) = (&self.items.all[a as usize], &self.items.all[b as usize]);
        let slot = |id: u32| self.items.schedule.slots.get(id as usize);
        // At equal ticks, a neighbour in the same thread is a constraint that the other call lacks.
        let ends_first = |first: u32, second: u32, second_slot: u32| {
            first < second
                || (first == second && !slot(second_slot).is_some_and(|at| at.touches_next))
        };
        let starts_first = a.pop.start < b.pop.start
            || (a.pop.start == b.pop.start
                && !slot(a.popped_by).is_some_and(|at| at.touches_previous));
        let push_end = |pushed_by: u32| self.nodes[pushed_by as usize].window.end;
        starts_first
            && ends_first(a.pop.end, b.pop.end, b.popped_by)
            && ends_first(push_end(a.pushed_by), push_end(b.pushed_by), b.pushed_by)
    }
}

fn node(items: &Items, id: u32) -> Node {
    let (slot, link) = (items.schedule.slots[id as usize], items.links[id as usize]);
    let op = items.schedule.call(id).op;
    let kind = match op {
        Op::Pushed(_) => Kind::Push,
        Op::Evicted { .. } => Kind::Evict,
        Op::Full(_) => Kind::Full,
        Op::PushClosed(_) => Kind::PushClosed,
        Op::Popped(_) => Kind::Pop,
        Op::Empty => Kind::Empty,
        Op::PopClosed => Kind::PopClosed,
        Op::Close | Op::Pending(Request::Close) => Kind::Close,
        Op::Pending(Request::Push(_)) => Kind::PendingPush,
        Op::Pending(Request::Pop) => Kind::PendingPop,
    };
    let took_effect = kind == Kind::PendingPush && items.all[link.gives as usize].is_claimed();
    Node {
        window: slot.window,
        next: slot.next,
        link,
        ahead: Lookahead::NOTHING,
        kind,
        touches_next: slot.touches_next,
        needs_open: op.saw_open() || took_effect,
    }
}
