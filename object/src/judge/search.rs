//! A depth-first search for a linearization over a partial order, which visits no pair of a model's
//! state and a set of finished calls twice.

use std::collections::BTreeSet;
use std::task::Poll;

use oracle::Specification;
use rustc_hash::FxHashSet;

use super::history::{Call, History, Set, set_of};
use crate::model::{Expected, State};
use crate::record::Ending;

pub(super) const MOST_STATES: usize = 200_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Answer {
    Possible,
    Impossible,
    OutOfBudget,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Node {
    segment: usize,
    /// The calls of that segment that have taken effect.
    done: Set,
    state: State,
}

/// Where the last search got furthest.
#[derive(Default)]
pub(super) struct DeadEnd {
    depth: usize,
    /// The calls that could not take effect there, by their index in the history, each with a
    /// result that the model gives instead. `None` is that it waits.
    pub(super) stuck: BTreeSet<(usize, Option<String>)>,
}

pub(super) struct Search<'a> {
    history: &'a History<'a>,
    start: Node,
    /// For each call, whether it has been seen to return without changing the model.
    is_read_only: Vec<bool>,
    budget: usize,
    dead_end: DeadEnd,
}

fn agrees(expected: &Expected, result: &Expected) -> bool {
    expected == result || *expected == Expected::Anything
}

impl<'a> Search<'a> {
    pub(super) fn new(initial: State, history: &'a History<'a>) -> Self {
        // A long set-up is mostly calls that run alone and have one result. They need no search.
        let is_certain = |segment: &&std::ops::Range<usize>| {
            segment.len() == 1 && !history.calls[segment.start].invocation.has_alternatives()
        };
        let certain = &history.calls[..history.segments.iter().take_while(is_certain).count()];
        let replay = |calls: &[Call]| {
            let mut state = initial.clone();
            let differs = calls.iter().position(|call| {
                state.apply(&call.invocation).map(Ending::Returned)
                    != Poll::Ready(call.ending.clone())
            });
            (state, differs)
        };
        let (state, segment) = match replay(certain) {
            (state, None) => (state, certain.len()),
            (_, Some(differs)) => (replay(&certain[..differs]).0, differs),
        };
        Self {
            history,
            start: Node { segment, done: 0, state },
            is_read_only: vec![false; history.calls.len()],
            budget: MOST_STATES,
            dead_end: DeadEnd::default(),
        }
    }

    pub(super) fn read_only_calls(&self) -> usize {
        self.is_read_only.iter().filter(|&&is_read_only| is_read_only).count()
    }

    pub(super) fn dead_end(&self) -> &DeadEnd {
        &self.dead_end
    }

    /// Searches once. A read-only call may be left out if `may_skip` its thread.
    pub(super) fn run(&mut self, may_skip: impl Fn(usize) -> bool) -> Answer {
        let history = self.history;
        self.dead_end = DeadEnd::default();
        let mut seen = FxHashSet::default();
        let mut unexplored = vec![self.start.clone()];
        while let Some(node) = unexplored.pop() {
            let Some(range) = history.segments.get(node.segment) else { return Answer::Possible };
            if !seen.insert(node.clone()) {
                continue;
            }
            let Some(budget) = self.budget.checked_sub(1) else { return Answer::OutOfBudget };
            self.budget = budget;
            let calls = &history.calls[range.clone()];
            let depth = range.start + node.done.count_ones() as usize;
            let returned = set_of(calls.len(), |place| calls[place].ending != Ending::Never);
            if node.done == returned {
                let mut blocked =
                    range.clone().filter(|&it| history.calls[it].ending == Ending::Never);
                match blocked
                    .find(|&index| !node.state.keeps_waiting(&history.calls[index].invocation))
                {
                    None => {
                        unexplored.push(Node { segment: node.segment + 1, done: 0, ..node.clone() })
                    }
                    Some(index) => self.note(depth, index, &node.state),
                }
            }
            // Reversed, so that the earliest call is tried first.
            for (place, call) in calls.iter().enumerate().rev() {
                if node.done >> place & 1 == 1 || call.predecessors & !node.done != 0 {
                    continue;
                }
                let (index, done) = (range.start + place, node.done | 1 << place);
                if self.is_read_only[index] && may_skip(call.operation.thread) {
                    unexplored.push(Node { done, ..node.clone() });
                }
                let mut can_end = false;
                for (ends, state) in self.moves(call, &node.state) {
                    can_end |= ends;
                    self.is_read_only[index] |= ends && state == node.state;
                    let done = if ends { done } else { node.done };
                    unexplored.push(Node { segment: node.segment, done, state });
                }
                if !can_end && call.ending != Ending::Never {
                    self.note(depth, index, &node.state);
                }
            }
        }
        Answer::Impossible
    }

    /// Each state that a step of the call may lead to, and whether that step ends the call.
    fn moves(&self, call: &Call, state: &State) -> Vec<(bool, State)> {
        let def = call.operation.instruction.map(|instruction| self.history.plan.def(&instruction));
        let mut moves = Vec::new();
        for (result, next) in state.outcomes(&call.invocation) {
            match (result, &call.ending) {
                (Poll::Pending, Ending::Pending) => moves.push((true, next)),
                (Poll::Pending, _) if next != *state => moves.push((false, next)),
                // A future that could finish may be pending. If it is not woken, its wait shows that.
                (Poll::Ready(_), Ending::Pending) => moves.push((true, state.clone())),
                (Poll::Ready(expected), Ending::Returned(result)) if agrees(&expected, result) => {
                    moves.push((true, next));
                }
                (Poll::Ready(_), Ending::Cancelled)
                    if def.is_some_and(|def| def.may_finish_when_cancelled) =>
                {
                    moves.push((true, next));
                }
                _ => {}
            }
        }
        if let (Ending::Cancelled, Some(def)) = (&call.ending, def) {
            moves.push((true, def.cancelled(state.clone(), call.invocation.numbers)));
        }
        moves
    }

    fn note(&mut self, depth: usize, index: usize, state: &State) {
        if depth > self.dead_end.depth {
            self.dead_end = DeadEnd { depth, stuck: BTreeSet::new() };
        }
        if depth == self.dead_end.depth {
            let usual = match state.clone().apply(&self.history.calls[index].invocation) {
                Poll::Ready(result) => Some(result.to_string()),
                Poll::Pending => None,
            };
            self.dead_end.stuck.insert((index, usual));
        }
    }
}
