//! The moves worth trying from one state.
//!
//! If any order completes the history from here, one begins with a move that is offered. Nothing in
//! this file depends on the order of the queue, except which move is tried first: a pop is offered
//! even if its item is not the oldest. That is what lets a dead end be blamed on a few pairs.

use super::plan::{Kind, Lookahead, Node};
use super::state::{Move, State};
use crate::fifo::schedule::{NEVER, NONE};

/// What the heads of the lanes say together.
pub(super) struct Frontier {
    /// The earliest end. Only calls that start by then are ready to be placed.
    pub(super) deadline: u32,
    /// The kind of a call that ends then.
    due: Kind,
    /// Whether calls behind the heads, which touch them, could also go before that one.
    tied: bool,
    ahead: Lookahead,
}

impl Frontier {
    pub(super) fn of(state: &State) -> Self {
        let mut front =
            Self { deadline: NEVER, due: Kind::Close, tied: false, ahead: Lookahead::NOTHING };
        let mut touching = 0;
        for node in state.heads.iter().filter_map(|&slot| state.plan.nodes.get(slot as usize)) {
            front.ahead = front.ahead.least(node.ahead);
            if node.window.end < front.deadline {
                (front.deadline, front.due, touching) = (node.window.end, node.kind, 0);
            }
            if node.touches_next && node.window.end == front.deadline {
                front.due = node.kind;
                touching += 1;
            }
        }
        front.tied = touching > 1;
        front
    }
}

/// Finds moves. It keeps its lists to save allocating them.
#[derive(Default)]
pub(super) struct Moves {
    /// Pushes that evict nothing, each with its item.
    pushes: Vec<(u32, Move)>,
    pops: Vec<Move>,
    others: Vec<Move>,
}

/// How many calls of some kinds are ready.
#[derive(Default)]
struct Ready {
    pushes: u32,
    pops: u32,
    needing_full: u32,
    needing_empty: u32,
    /// Pending calls with no item of their own to claim are all alike, so only the first is tried.
    spare_pushes: u32,
    spare_pops: u32,
}

impl Moves {
    /// Adds the moves to `out`, the most promising last, and returns the comparisons that it took.
    pub(super) fn find(&mut self, state: &State, front: &Frontier, out: &mut Vec<Move>) -> u64 {
        self.pushes.clear();
        self.pops.clear();
        self.others.clear();
        let mut ready = Ready::default();
        for (lane, &slot) in (0..).zip(&state.heads) {
            let Some(node) = state.plan.nodes.get(slot as usize) else { continue };
            if node.window.start > front.deadline {
                continue;
            }
            if is_harmless(state, node) {
                out.push(Move { lane, gives: NONE, takes: NONE });
                return 0;
            }
            self.consider(state, front, lane, node, &mut ready);
        }

        // If the call that is due needs a push, some ready push comes before it or is it. Moving
        // the first such push to the very front spoils nothing but an "empty". Likewise for pops.
        let (len, capacity) = (state.len(), state.plan.capacity);
        let needs_push =
            matches!(front.due, Kind::Push | Kind::Full | Kind::Evict) && len < capacity;
        let needs_pop = matches!(front.due, Kind::Pop | Kind::Empty) && len > 0;
        let may_see_empty = ready.needing_empty > 0 && len <= ready.pops;
        let may_see_full = ready.needing_full > 0 && len + ready.pushes >= capacity;
        if needs_push && !may_see_empty && !front.tied {
            self.pops.clear();
            self.others.clear();
        } else if needs_pop && !may_see_full && !front.tied {
            self.pushes.clear();
            self.others.clear();
        }

        let comparisons = self.drop_outranked(state);
        let floor = out.len();
        let pushes = self.pushes.iter().rev().map(|&(_, chosen)| chosen);
        if needs_pop {
            out.extend(pushes.chain(self.others.iter().copied()).chain(self.pops.iter().copied()));
        } else {
            out.extend(self.pops.iter().copied().chain(self.others.iter().copied()).chain(pushes));
        }
        let oldest = state.oldest();
        out[floor..].sort_by_key(|chosen| chosen.takes == NONE || chosen.takes == oldest);
        comparisons
    }

    fn consider(
        &mut self,
        state: &State,
        front: &Frontier,
        lane: u32,
        node: &Node,
        ready: &mut Ready,
    ) {
        let is_full = state.len() == state.plan.capacity;
        let (gives, takes) = (node.link.gives, node.link.takes);
        match node.kind {
            Kind::Push | Kind::PendingPush => {
                let may_evict = node.kind == Kind::PendingPush && state.plan.unknown_evictions;
                ready.pushes += 1;
                ready.needing_full += u32::from(may_evict);
                ready.spare_pushes += u32::from(!node.needs_open);
                if (node.needs_open || ready.spare_pushes == 1)
                    && let Some(entry) = may_come(state, front, gives)
                {
                    if !is_full {
                        self.pushes.push((gives, Move { lane, gives: entry, takes: NONE }));
                    } else if may_evict && let Some(takes) = oldest_unclaimed(state) {
                        self.others.push(Move { lane, gives: entry, takes });
                    }
                }
            }
            Kind::Evict => {
                ready.needing_full += 1;
                if is_full
                    && may_leave(state, front, takes)
                    && let Some(gives) = may_come(state, front, gives)
                {
                    self.others.push(Move { lane, gives, takes });
                }
            }
            Kind::Pop => {
                ready.pops += 1;
                if may_leave(state, front, takes) {
                    self.pops.push(Move { lane, gives: NONE, takes });
                }
            }
            Kind::PendingPop => {
                ready.pops += 1;
                ready.spare_pops += 1;
                if ready.spare_pops == 1
                    && let Some(takes) = oldest_unclaimed(state)
                {
                    self.pops.push(Move { lane, gives: NONE, takes });
                }
            }
            Kind::Full => ready.needing_full += 1,
            Kind::Empty => ready.needing_empty += 1,
            Kind::Close if state.needing_open == 0 => {
                self.others.push(Move { lane, gives: NONE, takes: NONE });
            }
            Kind::Close | Kind::PushClosed | Kind::PopClosed => {}
        }
    }

    /// Sorts the pushes, the most urgent first, and drops each that a more urgent one outranks.
    fn drop_outranked(&mut self, state: &State) -> u64 {
        let plan = &state.plan;
        self.pushes.sort_unstable_by_key(|&(id, _)| {
            let item = &plan.items.all[id as usize];
            (plan.limits[id as usize].ranks.last, item.pop.end, item.push.end, item.pop.start)
        });
        let (mut kept, mut comparisons) = (0, 0);
        for at in 0..self.pushes.len() {
            let item = self.pushes[at].0;
            comparisons += kept as u64;
            if !self.pushes[..kept].iter().any(|&(better, _)| plan.outranks(better, item)) {
                self.pushes[kept] = self.pushes[at];
                kept += 1;
            }
        }
        self.pushes.truncate(kept);
        comparisons
    }
}

/// Whether a ready call can be placed now at no loss to any other.
fn is_harmless(state: &State, node: &Node) -> bool {
    // The queue is closed only after every call that needs it open, so those need not ask.
    match node.kind {
        Kind::Full => state.len() == state.plan.capacity,
        Kind::Empty => state.len() == 0,
        Kind::PushClosed => state.is_closed(),
        Kind::PopClosed => state.is_closed() && state.len() == 0,
        Kind::Close => {
            state.is_closed() || (state.needing_open == 0 && !state.plan.unknown_evictions)
        }
        _ => false,
    }
}

/// The entry of an item, if it can be the next to come.
fn may_come(state: &State, front: &Frontier, id: u32) -> Option<u32> {
    let (items, limits) = (state.plan.items, &state.plan.limits[id as usize]);
    let item = &items.all[id as usize];
    let rank = state.pushes() + 1;
    let (entry, leaves_from) = if item.is_claimed() {
        (id, item.pop.start)
    } else {
        // It leaves only once there has been a pending call for it and each unclaimed item ahead.
        let remover = items.removers.get(state.unclaimed_pushes as usize);
        let start = remover.map_or(NEVER, |&slot| items.schedule.window(slot).start);
        (state.unclaimed(state.unclaimed_pushes), start)
    };
    let no_other_is_due =
        rank < front.ahead.last_rank || limits.ranks.last == front.ahead.last_rank;
    let fits = (limits.ranks.first..=limits.ranks.last).contains(&rank) && no_other_is_due;
    let in_order = leaves_from <= front.ahead.pop_end
        && (limits.popped_after == NONE || state.has_come(limits.popped_after));
    (fits && in_order && !state.is_closed()).then_some(entry)
}

/// Whether a claimed item is queued, and some order of the queue would have it leave next.
fn may_leave(state: &State, front: &Frontier, id: u32) -> bool {
    let limits = &state.plan.limits[id as usize];
    state.has_come(id)
        && (limits.ranks.first..=limits.ranks.last).contains(&(state.pops + 1))
        && state.plan.items.all[id as usize].push.start <= front.ahead.push_end
        && (limits.pushed_after == NONE || state.has_left(limits.pushed_after))
}

fn oldest_unclaimed(state: &State) -> Option<u32> {
    (state.unclaimed_pops < state.unclaimed_pushes).then(|| state.unclaimed(state.unclaimed_pops))
}
