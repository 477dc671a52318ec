use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::dead_ends::{DeadEnds, MAX_BYTES, Position, bytes_of};
use super::frontier::{Frontier, ThreadOrder};
use super::{Model, NEVER, Outcome, Shortage, Step, Timed};

/// The path keeps the states of this many of its latest frames, and of every such frame before
/// them. The others are computed again if the search returns to them.
const KEPT_STATES: usize = 128;
/// How many moves back a pending call is tried again, to see whether those moves were needless.
const SHORTCUT_REACH: usize = 3;
/// How many calls beyond the open ones are asked whether their result is still within reach.
const LOOKAHEAD: usize = 24;

/// Searches for an order of `calls`, which are sorted by start, and takes the work off `steps`.
pub(crate) fn search<M: Model>(
    model: &M,
    initial: &M::State,
    calls: &[M::Call],
    order: &ThreadOrder,
    steps: &mut u64,
) -> Outcome<M::State> {
    let root = Frame {
        state: Some(initial.clone()),
        made: Move { call: 0, choice: 0 },
        returned: false,
        stage: Stage::Last,
        floor: 0,
    };
    let mut search = Search {
        model,
        calls,
        order,
        frontier: Frontier::new(calls, order),
        path: vec![root],
        untried: Vec::new(),
        dead_ends: DeadEnds::new(),
        deepest_dead_end: None,
        furthest: None,
        open: Vec::new(),
        classes: FxHashSet::default(),
        state_bytes: bytes_of(initial),
        work: 0,
    };
    let outcome = search.run(*steps);
    *steps = steps.saturating_sub(search.work);
    outcome
}

/// One of a call's [steps](Model::steps).
#[derive(Clone, Copy)]
struct Move {
    call: u32,
    choice: u32,
}

/// What a frame does when its untried moves run out.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// It tries the pending calls.
    Returned,
    /// It is remembered as a dead end.
    Last,
    /// Nothing: it is a dead end already.
    Known,
}

struct Frame<S> {
    state: Option<S>,
    /// The move that led here, and whether that placed its call.
    made: Move,
    returned: bool,
    stage: Stage,
    /// Where its moves begin among the untried.
    floor: usize,
}

/// The dead end that came latest in the history.
struct Furthest<S> {
    /// The end of `call`, and how many calls were placed.
    reach: (u64, usize),
    call: u32,
    state: S,
}

struct Search<'a, M: Model> {
    model: &'a M,
    calls: &'a [M::Call],
    order: &'a ThreadOrder,
    frontier: Frontier<'a, M::Call>,
    path: Vec<Frame<M::State>>,
    untried: Vec<Move>,
    dead_ends: DeadEnds<M::State>,
    /// The most progress that a dead end had made. Beyond it there is nothing to look up.
    deepest_dead_end: Option<usize>,
    furthest: Option<Furthest<M::State>>,
    open: Vec<u32>,
    classes: FxHashSet<M::Class>,
    /// The size of a recent state.
    state_bytes: usize,
    work: u64,
}

impl<M: Model> Search<'_, M> {
    fn run(&mut self, steps: u64) -> Outcome<M::State> {
        loop {
            let Some(due) = self.frontier.open(&mut self.open) else {
                let placed = self.path.iter().filter(|frame| frame.returned);
                return Outcome::Found(placed.map(|frame| frame.made.call).collect());
            };
            self.list_returned();
            loop {
                let path_bytes = self.path.len()
                    * (size_of::<Frame<M::State>>() + self.state_bytes / KEPT_STATES);
                let is_full = self.dead_ends.bytes.max(path_bytes) > MAX_BYTES;
                if is_full || self.work > steps {
                    let call = self.furthest.as_ref().map_or(due, |far| far.call.max(due));
                    let lacking = if is_full { Shortage::Memory } else { Shortage::Steps };
                    return Outcome::GaveUp { call, lacking };
                }
                if self.advance() {
                    break;
                }
                if !self.retreat() {
                    let Furthest { call, state, .. } =
                        self.furthest.take().expect("the first position was a dead end");
                    return Outcome::Refuted { call, state };
                }
            }
        }
    }

    fn call(&self, index: u32) -> &M::Call {
        &self.calls[index as usize]
    }

    fn top(&mut self) -> &mut Frame<M::State> {
        self.path.last_mut().expect("the path has a root")
    }

    /// Lists the moves of the open calls for a new frame, the most urgent last.
    fn list_returned(&mut self) {
        self.work += 4 + self.open.len() as u64;
        let (model, calls, state) = (self.model, self.calls, top_state(&self.path));
        if Some(self.frontier.progress) <= self.deepest_dead_end {
            let position = Position { open: &self.open, state, used: &self.frontier.used };
            self.work += 4 + self.state_bytes as u64 / 16;
            if self.dead_ends.contains(position, &mut self.work) {
                self.top().stage = Stage::Known;
                return;
            }
            if let Some(reader) = self.out_of_reach() {
                return self.blame(reader);
            }
        }
        let (state, floor) = (top_state(&self.path), self.untried.len());
        for &index in self.open.iter().filter(|&&index| self.frontier.has_turn(index)) {
            let call = &calls[index as usize];
            if !model.is_harmless(state, call) {
                self.untried.push(Move { call: index, choice: 0 });
            } else if model.steps(state, call).next().is_some() {
                self.untried.truncate(floor);
                return self.untried.push(Move { call: index, choice: 0 });
            }
        }
        let mut moves = self.untried.drain(floor..).collect::<Vec<_>>();
        moves.sort_by_key(|chosen| calls[chosen.call as usize].end());
        self.classes.clear();
        moves.retain(|chosen| {
            let class = model.class(&calls[chosen.call as usize]);
            class.is_none_or(|class| self.classes.insert(class))
                || self.order.next(chosen.call).is_some()
        });
        self.untried.extend(moves.into_iter().rev());
        self.top().stage = Stage::Returned;
    }

    /// Lists the moves of the pending calls that start by `deadline`.
    fn list_pending(&mut self, deadline: u64) {
        let begun = self.frontier.pending_by(deadline);
        self.work += begun.len() as u64;
        self.classes.clear();
        let floor = self.untried.len();
        for &call in begun {
            let class = self.model.class(&self.calls[call as usize]);
            if !self.frontier.is_placed(call)
                && self.frontier.has_turn(call)
                && class.is_none_or(|class| self.classes.insert(class))
            {
                self.untried.push(Move { call, choice: 0 });
            }
        }
        self.untried[floor..].sort_by_key(|chosen| Reverse(chosen.call));
    }

    /// An unplaced call whose result neither the state nor any unplaced call can bring about.
    fn out_of_reach(&mut self) -> Option<u32> {
        let (model, state, reach) =
            (self.model, top_state(&self.path), self.open.len() + LOOKAHEAD);
        let near = || self.frontier.unplaced().take(reach);
        let horizon = self.frontier.unplaced().nth(reach).map_or(NEVER, |at| self.call(at).start());
        let mut work = reach as u64 / 2;
        let starved = near().find(|&index| {
            let reader = self.call(index);
            reader.end() < horizon && !model.may_reach(state, reader) && {
                let begun = near().take_while(|&at| self.call(at).start() <= reader.end());
                let pending = self.frontier.pending_by(reader.end()).iter().copied();
                let mut writers = begun.chain(pending.filter(|&at| !self.frontier.is_placed(at)));
                !writers.any(|writer| {
                    work += 1;
                    model.supplies(self.call(writer), reader)
                })
            }
        });
        self.work += work;
        starved
    }

    /// Makes the top frame's next move, if it has one.
    fn advance(&mut self) -> bool {
        let (model, calls) = (self.model, self.calls);
        while self.untried.len() > self.top().floor {
            let chosen = self.untried.pop().expect("there is a move above the floor");
            self.work += 2 + self.state_bytes as u64 / 64;
            let call = &calls[chosen.call as usize];
            let mut ways = model.steps(top_state(&self.path), call).skip(chosen.choice as usize);
            let Some(step) = ways.next() else { continue };
            if ways.next().is_some() {
                self.untried.push(Move { choice: chosen.choice + 1, ..chosen });
            }
            drop(ways);
            if (call.is_pending() || !step.returns) && self.is_detour(call, &step) {
                continue;
            }
            if step.returns {
                self.frontier.place(chosen.call);
            }
            let depth = self.path.len();
            if depth.is_multiple_of(KEPT_STATES / 16) {
                self.state_bytes = bytes_of(&step.state);
            }
            if depth > KEPT_STATES && !depth.is_multiple_of(KEPT_STATES) {
                self.path[depth - KEPT_STATES].state = None;
            }
            self.path.push(Frame {
                state: Some(step.state),
                made: chosen,
                returned: step.returns,
                stage: Stage::Last,
                floor: self.untried.len(),
            });
            return true;
        }
        false
    }

    /// Whether a step that places no returned call leads where fewer such steps also lead.
    fn is_detour(&self, call: &M::Call, step: &Step<M::State>) -> bool {
        for (back, frame) in self.path.iter().rev().enumerate() {
            let Some(state) = &frame.state else { break };
            let same = |other: Step<M::State>| other.returns && other.state == step.state;
            if *state == step.state
                || (step.returns
                    && (1..=SHORTCUT_REACH).contains(&back)
                    && self.model.steps(state, call).any(same))
            {
                return true;
            }
            if frame.returned && !self.call(frame.made.call).is_pending() {
                break;
            }
        }
        false
    }

    /// Moves the top frame, which has no move left, to its next stage or off the path. Returns false
    /// when the path is empty.
    fn retreat(&mut self) -> bool {
        let stage = self.top().stage;
        if stage != Stage::Known {
            let due = self.frontier.open(&mut self.open).expect("some call is unplaced");
            if stage == Stage::Returned {
                self.list_pending(self.call(due).end());
                self.top().stage = Stage::Last;
                return true;
            }
            self.blame(due);
            self.work += 8 + self.open.len() as u64 + self.state_bytes as u64 / 16;
            let state = top_state(&self.path);
            let position = Position { open: &self.open, state, used: &self.frontier.used };
            self.dead_ends.insert(position, self.state_bytes);
            self.deepest_dead_end = self.deepest_dead_end.max(Some(self.frontier.progress));
        }
        let frame = self.path.pop().expect("the path has a root");
        if frame.returned {
            self.frontier.unplace(frame.made.call);
        }
        let Some(kept) = self.path.iter().rposition(|frame| frame.state.is_some()) else {
            return false;
        };
        for depth in kept + 1..self.path.len() {
            let made = self.path[depth].made;
            let mut ways = self.model.steps(top_state(&self.path[..depth]), self.call(made.call));
            let step = ways.nth(made.choice as usize).expect("a specification is deterministic");
            drop(ways);
            self.path[depth].state = Some(step.state);
        }
        true
    }

    /// Notes that no order from the top frame gets past `call`.
    fn blame(&mut self, call: u32) {
        let reach = (self.call(call).end(), self.frontier.progress);
        if self.furthest.as_ref().is_none_or(|furthest| furthest.reach < reach) {
            self.furthest = Some(Furthest { reach, call, state: top_state(&self.path).clone() });
        }
    }
}

fn top_state<S>(path: &[Frame<S>]) -> &S {
    path.last().and_then(|frame| frame.state.as_ref()).expect("the top frame has its state")
}
