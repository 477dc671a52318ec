//! The calls of a history, as the [linearizer](oracle::linearizer) takes them.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::task::Poll;

use oracle::Specification;
use oracle::linearizer::{Answer, Effects, Linearizer, Progress, Step};

use super::history::{Call, History};
use crate::model::{Expected, State};
use crate::record::Ending;

/// How often the searches of one history may try a call on a state of the model.
pub(super) const MOST_STEPS: u64 = 2_000_000;

/// Where the last search got furthest.
#[derive(Default)]
pub(super) struct DeadEnd {
    depth: usize,
    /// The calls that could not take effect there, by their index in the history, each with a
    /// result that the model gives instead. `None` is that it waits.
    pub(super) stuck: BTreeSet<(usize, Option<String>)>,
}

pub(super) struct Search<'a> {
    linearizer: Linearizer,
    /// The state after the calls that need no search.
    start: State,
    calls: Calls<'a>,
    budget: u64,
}

/// The calls that are searched. Each is one effect, whose interval is its whole segment.
struct Calls<'a> {
    history: &'a History<'a>,
    /// The index of the first of them in the history.
    first: usize,
    /// For each call, whether it has been seen to return without changing the model.
    is_read_only: Vec<bool>,
    /// If there is one, only this thread's read-only calls must take effect.
    judged_thread: Option<usize>,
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
        let (start, first) = match replay(certain) {
            (state, None) => (state, certain.len()),
            (_, Some(differs)) => (replay(&certain[..differs]).0, differs),
        };
        let interval = |call: &Call| (call.segment as u64, call.segment as u64);
        let linearizer = Linearizer::new(history.calls[first..].iter().map(interval));
        let (is_read_only, dead_end) = (vec![false; history.calls.len()], DeadEnd::default());
        let calls = Calls { history, first, is_read_only, judged_thread: None, dead_end };
        Self { linearizer, start, calls, budget: MOST_STEPS }
    }

    pub(super) fn read_only_calls(&self) -> usize {
        self.calls.is_read_only.iter().filter(|&&is_read_only| is_read_only).count()
    }

    pub(super) fn dead_end(&self) -> &DeadEnd {
        &self.calls.dead_end
    }

    /// Searches once. With a `judged_thread`, the read-only calls of the others may be left out.
    pub(super) fn run(&mut self, judged_thread: Option<usize>) -> Answer {
        (self.calls.judged_thread, self.calls.dead_end) = (judged_thread, DeadEnd::default());
        self.linearizer.run(&mut self.calls, self.start.clone(), &mut self.budget)
    }
}

impl Effects for Calls<'_> {
    type State = State;

    fn steps(
        &mut self,
        effect: usize,
        state: Cow<'_, State>,
        progress: Progress<'_>,
        emit: &mut dyn FnMut(Step, State),
    ) {
        let (calls, first, state) = (&self.history.calls, self.first, &*state);
        let (index, call) = (first + effect, &calls[first + effect]);
        let segment = self.history.segments[call.segment].clone();
        let mut due = progress.due.iter().map(|effect| first + effect);
        if due.clone().any(|other| call.predecessors >> (other - segment.start) & 1 == 1) {
            return;
        }
        let depth = segment.end - progress.due.len();
        let is_blocked = |index: &usize| calls[*index].ending == Ending::Never;
        // Blocked calls take effect last, together, in a state in which each of them must wait.
        if is_blocked(&index) && due.all(|other| is_blocked(&other)) {
            let mut blocked = segment.clone().filter(is_blocked);
            match blocked.find(|&other| !state.keeps_waiting(&calls[other].invocation)) {
                None => return emit(Step::Last, state.clone()),
                Some(other) => self.note(depth, other, state),
            }
        }
        let mut can_end = false;
        for (step, next) in self.moves(call, state) {
            can_end |= step == Step::Last;
            self.is_read_only[index] |= step == Step::Last && next == *state;
            emit(step, next);
        }
        if self.is_read_only[index]
            && self.judged_thread.is_some_and(|it| it != call.operation.thread)
        {
            emit(Step::Last, state.clone());
        }
        if !can_end && !is_blocked(&index) {
            self.note(depth, index, state);
        }
    }
}

impl Calls<'_> {
    /// Each step that the call may take, with the state that it leads to.
    fn moves(&self, call: &Call, state: &State) -> Vec<(Step, State)> {
        let def = call.operation.instruction.map(|instruction| self.history.plan.def(&instruction));
        let mut moves = Vec::new();
        for (result, next) in state.outcomes(&call.invocation) {
            match (result, &call.ending) {
                (Poll::Pending, Ending::Pending) => moves.push((Step::Last, next)),
                (Poll::Pending, ending)
                    if next != *state && call.invocation.leads_to(&next, ending) =>
                {
                    moves.push((Step::Partial, next))
                }
                // A future that could finish may be pending. If it is not woken, its wait shows that.
                (Poll::Ready(_), Ending::Pending) => moves.push((Step::Last, state.clone())),
                (Poll::Ready(expected), Ending::Returned(result)) if agrees(&expected, result) => {
                    moves.push((Step::Last, next));
                }
                (Poll::Ready(_), Ending::Cancelled)
                    if def.is_some_and(|def| def.may_finish_when_cancelled) =>
                {
                    moves.push((Step::Last, next));
                }
                _ => {}
            }
        }
        if let (Ending::Cancelled, Some(def)) = (&call.ending, def) {
            moves.push((Step::Last, def.cancelled(state.clone(), call.invocation.numbers)));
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
