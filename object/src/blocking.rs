//! Whether a plan can leave a correct object's threads blocked, found by running it on the model in
//! every order.

use std::task::Poll;

use oracle::Specification;
use rustc_hash::FxHashSet;

use crate::definition::Style;
use crate::execute::Instruction;
use crate::model::{Expected, State};
use crate::plan::Part;
use crate::scenario::Polling;
use crate::{Object, Plan, Scenario};

const MOST_STATES: usize = 20_000;

/// Where a plan may block for ever on a correct object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocking {
    /// It always ends.
    Never,
    /// Racing threads may, or there are too many orders to tell. Only the explorer can run it.
    InRace,
    /// The main thread may, at the call with this id, so what follows might never run.
    OnMainThread(u32),
}

/// A thread's calls, with the end of each after the calls inside it.
#[derive(Clone, Copy)]
enum Event {
    Begin(Instruction),
    End(Instruction),
}

/// Where a call stands between its two events.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Progress {
    /// The next phase to take effect.
    Before(usize),
    Over,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Position {
    next_event: usize,
    open_calls: Vec<Progress>,
}

fn events(mut instructions: &[Instruction], events: &mut Vec<Event>) {
    while let Some((&first, rest)) = instructions.split_first() {
        let inside;
        (inside, instructions) = rest.split_at(first.inside);
        events.push(Event::Begin(first));
        self::events(inside, events);
        events.push(Event::End(first));
    }
}

impl Scenario {
    /// Whether it ends on a correct object however its threads are scheduled, as real threads need.
    pub fn always_ends(&self, object: &Object) -> bool {
        Plan::new(object, self).is_ok_and(|plan| plan.blocking() == Blocking::Never)
    }
}

impl Plan<'_> {
    /// Where it may block for ever on a correct object.
    pub fn blocking(&self) -> Blocking {
        let mut instructions = self.operations.iter().filter_map(|operation| operation.instruction);
        if instructions.all(|call| self.def(&call).style == Style::Immediate) {
            return Blocking::Never;
        }
        let program = &self.program;
        let setup = self.explore(vec![self.initial_state()], std::slice::from_ref(&program.setup));
        let states = match setup {
            Ok(states) => states,
            Err(id) => return Blocking::OnMainThread(id),
        };
        // The calls that follow a race do not wait.
        self.explore(states, &program.threads).map_or(Blocking::InRace, |_| Blocking::Never)
    }

    /// The states that the threads can end in, or a call that may never return.
    fn explore(&self, states: Vec<State>, threads: &[Vec<Instruction>]) -> Result<Vec<State>, u32> {
        let lists = threads.iter().map(|instructions| {
            let mut list = Vec::new();
            events(instructions, &mut list);
            list
        });
        let threads: Vec<Vec<Event>> = lists.collect();
        let start = vec![Position::default(); threads.len()];
        let mut unexplored: Vec<_> =
            states.into_iter().map(|state| (state, start.clone())).collect();
        let (mut seen, mut ends) = (FxHashSet::default(), Vec::new());
        while let Some(node) = unexplored.pop() {
            if !seen.insert(node.clone()) {
                continue;
            }
            let (state, positions) = node;
            let (mut waiting_call, mut all_may_wait) = (None, true);
            for (thread, position) in positions.iter().enumerate() {
                let Some(&event) = threads[thread].get(position.next_event) else { continue };
                let (Event::Begin(call) | Event::End(call)) = event;
                let is_contended = threads.len() > 1 || !position.open_calls.is_empty();
                let moves = self.moves(event, position, &state, is_contended);
                all_may_wait &=
                    moves.iter().any(|(next, moved)| *next == state && moved == position);
                waiting_call = Some(call.id);
                for (next, moved) in moves {
                    let mut positions = positions.clone();
                    positions[thread] = moved;
                    unexplored.push((next, positions));
                }
            }
            match waiting_call {
                None => ends.push(state),
                Some(id) if all_may_wait || seen.len() > MOST_STATES => return Err(id),
                Some(_) => {}
            }
        }
        Ok(ends)
    }

    fn moves(
        &self,
        event: Event,
        position: &Position,
        state: &State,
        is_contended: bool,
    ) -> Vec<(State, Position)> {
        let mut past = Position { next_event: position.next_event + 1, ..position.clone() };
        let (call, phase) = match event {
            Event::Begin(call) => (call, 0),
            Event::End(call) => match past.open_calls.pop() {
                Some(Progress::Before(phase)) => (call, phase),
                _ => return vec![(state.clone(), past)],
            },
        };
        let (def, invocation) =
            (self.def(&call), self.invocation(Some(&call), Part::Phase(phase), is_contended));
        let is_begin = matches!(event, Event::Begin(_));
        if !is_begin && phase == 0 && call.polling == Polling::Cancel {
            return vec![(def.cancelled(state.clone(), invocation.numbers), past)];
        }
        let at = |progress: Progress| {
            let mut moved = past.clone();
            moved.next_event -= usize::from(!is_begin);
            moved.open_calls.push(progress);
            moved
        };
        let mut moves = Vec::new();
        for (result, next) in state.outcomes(&invocation) {
            // As the judge allows, a first poll may be pending although it could finish.
            let may_pause = is_begin && !call.polling.is_await();
            if may_pause && result.is_ready() && is_contended {
                moves.push((state.clone(), at(Progress::Before(0))));
            }
            let moved = match result {
                Poll::Pending if may_pause => at(Progress::Before(0)),
                Poll::Pending => position.clone(),
                Poll::Ready(Expected::NoGuard) => at(Progress::Over),
                Poll::Ready(_) if phase + 1 == def.phases.len() => at(Progress::Over),
                Poll::Ready(_) => at(Progress::Before(phase + 1)),
            };
            moves.push((next, moved));
        }
        moves
    }
}
