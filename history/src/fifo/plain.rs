//! The plain search: every order of the calls, with a memory of dead ends. On a whole history it
//! also pushes a value only if a call can take that one out next.
//!
//! It judges histories whose values repeat, and confirms the excerpts that explain violations.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::repeats::Takers;
use super::schedule::{NEVER, NONE, Schedule};
use super::{Op, Request};

/// The most words that the memory of dead ends may take: 512 MiB.
const MAX_REMEMBERED_WORDS: usize = 64 << 20;

/// How a search ended.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    /// These slots, in this order, explain every result.
    Found(Vec<u32>),
    /// No order does. None got past this slot.
    Refuted(u32),
    /// The steps or the memory ran out, with no order past this slot.
    OutOfBudget(u32),
}

/// What the calls left out of an excerpt may have done around one call that is in it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Omitted {
    /// Other values that were certainly queued throughout the call.
    pub(super) least: usize,
    /// Other values that may have been queued at some time in the call.
    pub(super) most: usize,
    /// Whether the value that the call pushes is left out.
    pub(super) given: bool,
    /// Whether the value that the call evicts is left out.
    pub(super) taken: bool,
}

/// What is known about the calls of an excerpt, by slot. A whole history has none of it.
#[derive(Default)]
pub(super) struct Hints {
    pub(super) omitted: Vec<Omitted>,
    /// For a push, the pushes whose values came out earlier. This only saves time.
    pub(super) follows: Vec<Vec<u32>>,
}

/// Searches for an order of the schedule's calls, and takes the work done off `steps`.
pub(super) fn search(schedule: &Schedule, hints: &Hints, steps: &mut u64) -> Outcome {
    let mut state = State {
        schedule,
        heads: schedule.lanes.clone(),
        placed: vec![false; schedule.slots.len()],
        values: VecDeque::new(),
        closes: 0,
        takers: hints.omitted.is_empty().then(|| Takers::new(schedule)),
    };
    let mut dead_ends = FxHashSet::<Box<[u64]>>::default();
    let mut remembered_words = 0;
    let mut deepest_dead_end = 0;
    let (mut furthest, mut stuck) = ((0, 0), 0);
    let mut path: Vec<Frame> = Vec::new();
    let mut untried: Vec<Move> = Vec::new();
    loop {
        let (deadline, due) = state.deadline();
        if deadline == NEVER {
            return Outcome::Found(path.iter().map(|taken| taken.slot).collect());
        }
        if (deadline, path.len()) >= furthest {
            (furthest, stuck) = ((deadline, path.len()), due);
        }
        let may_be_known = path.len() <= deepest_dead_end;
        let words = state.heads.len() + if may_be_known { state.values.len() } else { 0 };
        match steps.checked_sub(4 + words as u64 / 4) {
            Some(left) if remembered_words < MAX_REMEMBERED_WORDS => *steps = left,
            _ => return Outcome::OutOfBudget(stuck),
        }
        let mut floor = untried.len();
        if !(may_be_known && dead_ends.contains(&state.key())) {
            state.moves(deadline, hints, &mut untried);
        }
        while untried.len() == floor {
            let key = state.key();
            let words = key.len() + 6;
            *steps = steps.saturating_sub(words as u64 / 4);
            remembered_words += if dead_ends.insert(key) { words } else { 0 };
            deepest_dead_end = deepest_dead_end.max(path.len());
            let Some(taken) = path.pop() else { return Outcome::Refuted(stuck) };
            state.undo(&taken);
            floor = taken.floor;
        }
        let chosen = untried.pop().expect("there is a move above the floor");
        path.push(state.take(chosen, floor));
    }
}

/// What a call does to the queue.
#[derive(Clone, Copy, Default)]
struct Effect {
    takes: bool,
    gives: bool,
    closes: bool,
}

#[derive(Clone, Copy)]
struct Move {
    lane: u32,
    effect: Effect,
}

struct Frame {
    made: Move,
    slot: u32,
    removed: Option<u64>,
    /// Where the alternatives to this move begin among the untried.
    floor: usize,
}

struct State<'a> {
    schedule: &'a Schedule<'a>,
    /// The next slot of each lane.
    heads: Vec<u32>,
    placed: Vec<bool>,
    values: VecDeque<u64>,
    closes: usize,
    takers: Option<Takers<'a>>,
}

impl State<'_> {
    /// The earliest end of a call that is not placed yet, and its slot.
    fn deadline(&self) -> (u32, u32) {
        let waiting = self.heads.iter().filter(|&&slot| slot != NONE);
        waiting.map(|&slot| (self.schedule.window(slot).end, slot)).min().unwrap_or((NEVER, NONE))
    }

    fn key(&self) -> Box<[u64]> {
        self.heads.iter().map(|&slot| slot.into()).chain(self.values.iter().copied()).collect()
    }

    /// Adds every possible move, the most urgent last.
    fn moves(&self, deadline: u32, hints: &Hints, moves: &mut Vec<Move>) {
        let floor = moves.len();
        for (lane, &slot) in (0..).zip(&self.heads) {
            let mut follows = hints.follows.get(slot as usize).into_iter().flatten();
            if slot != NONE
                && self.schedule.window(slot).start <= deadline
                && follows.all(|&earlier| self.placed[earlier as usize])
            {
                let value = self.schedule.call(slot).op.gives();
                if self
                    .takers
                    .as_ref()
                    .zip(value)
                    .is_some_and(|(all, value)| all.of(value).is_none())
                {
                    continue;
                }
                let omitted = hints.omitted.get(slot as usize).copied().unwrap_or_default();
                let effects = self.effects(self.schedule.call(slot).op, omitted);
                moves.extend(effects.into_iter().flatten().map(|effect| Move { lane, effect }));
            }
        }
        let end = |lane: u32| self.schedule.window(self.heads[lane as usize]).end;
        moves[floor..].sort_by_key(|made| std::cmp::Reverse(end(made.lane)));
    }

    /// The ways in which `op` could happen now.
    fn effects(&self, op: Op, omitted: Omitted) -> [Option<Effect>; 2] {
        let history = self.schedule.history;
        let capacity = history.limit() as usize;
        let evicts = history.evicts();
        let (open, empty) = (self.closes == 0, self.values.is_empty());
        let room = self.values.len() + omitted.least < capacity;
        let full = self.values.len() + omitted.most >= capacity;
        let heads = |value| self.values.front() == Some(&value);

        let nothing = Effect::default();
        let give = Effect { gives: !omitted.given, ..nothing };
        let take = Effect { takes: true, ..nothing };
        let evict = Effect { takes: !omitted.taken, ..give };
        let (possible, effect) = match op {
            Op::Pushed(_) => (open && room, give),
            Op::Evicted { evicted, .. } => {
                (open && evicts && full && (omitted.taken || heads(evicted)), evict)
            }
            Op::Full(_) => (open && !evicts && full, nothing),
            Op::PushClosed(_) => (!open, nothing),
            Op::Popped(value) => (heads(value), take),
            Op::Empty => (open && empty, nothing),
            Op::PopClosed => (!open && empty, nothing),
            Op::Close | Op::Pending(Request::Close) => (true, Effect { closes: true, ..nothing }),
            Op::Pending(Request::Pop) => (!empty, take),
            Op::Pending(Request::Push(_)) => {
                // In an excerpt it may have evicted a value that is left out.
                let adds = open && (room || (evicts && omitted.most > 0));
                return [adds.then_some(give), (open && evicts && full && !empty).then_some(evict)];
            }
        };
        [possible.then_some(effect), None]
    }

    fn take(&mut self, made: Move, floor: usize) -> Frame {
        let slot = self.heads[made.lane as usize];
        self.heads[made.lane as usize] = self.schedule.slots[slot as usize].next;
        self.placed[slot as usize] = true;
        let removed = if made.effect.takes { self.values.pop_front() } else { None };
        if let Some(value) = self.schedule.call(slot).op.gives().filter(|_| made.effect.gives) {
            self.values.push_back(value);
            self.takers.iter_mut().for_each(|takers| takers.push(value));
        }
        self.closes += usize::from(made.effect.closes);
        Frame { made, slot, removed, floor }
    }

    fn undo(&mut self, taken: &Frame) {
        self.heads[taken.made.lane as usize] = taken.slot;
        self.placed[taken.slot as usize] = false;
        if taken.made.effect.gives {
            self.values.pop_back();
            self.takers.iter_mut().for_each(Takers::pop);
        }
        if let Some(value) = taken.removed {
            self.values.push_front(value);
        }
        self.closes -= usize::from(taken.made.effect.closes);
    }
}
