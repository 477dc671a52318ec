//! Depth-first search that learns which pairs of queued items are to blame for a dead end.
//!
//! A pop that is blocked because its item is not the oldest might blame that pair at once. But most
//! such pairs are innocent, and each innocent pair doubles the work of backing up. So the search
//! *supposes* that the item were the oldest and goes on. If that fails too, the blame is whatever
//! made it fail. Only if it gets well past every failure so far is the pair itself blamed.
//!
//! A blamed pair was pushed a whole queueful of calls ago, and trying every alternative in between
//! seldom helps. So at first the search *leaps* over those. An order that it finds is an order all
//! the same; but if it gets stuck after a leap it starts again, leaping less, and in the end not at
//! all. It refutes a history only in an attempt with no leap.

use super::dead_ends::DeadEnds;
use super::moves::{Frontier, Moves};
use super::plan::Plan;
use super::state::{AppliedMove, Move, Pair, State};
use crate::fifo::items::Items;
use crate::fifo::schedule::{NEVER, NONE};

/// How many calls past the furthest failure a supposition must get.
const MARGIN: usize = 16;
/// In the first attempt, how many calls are backed up with care before a leap,
const FIRST_CARE: usize = 32;
/// and how many times more in each further attempt.
const MORE_CARE: usize = 8;
/// After so many steps with no progress, the caller is told.
const PATIENCE: u64 = 2_000_000;
/// Old dead ends are forgotten each time that the new ones take this much memory.
const TIDY_BYTES: usize = 8 << 20;
/// A dead end is old once the queue's contents have been replaced this many times.
const KEPT_QUEUEFULS: usize = 6;
/// The search gives up if its dead ends take this much memory.
const MAX_BYTES: usize = 1 << 30;

/// Why [`Search::run`] returned.
pub(in crate::fifo) enum Stop {
    Found,
    Refuted,
    /// It has long made no progress. It can be run again.
    Stalled,
    OutOfBudget,
}

/// Where one state's share of two stacks begins.
#[derive(Clone, Copy)]
struct StackMarks {
    untried: u32,
    blame: u32,
}

pub(in crate::fifo) struct Search<'a> {
    state: State<'a>,
    moves: Moves,
    dead_ends: DeadEnds,
    tidy_at_bytes: usize,
    /// The moves made, each with the floors of the state that it was made in.
    path: Vec<(AppliedMove, StackMarks)>,
    /// The moves not tried yet, of every state on the path.
    untried: Vec<Move>,
    /// The pairs to blame for the moves that failed, of every state on the path.
    blame: Vec<Pair>,
    /// The suppositions on the path: where each is, and the pair that it defies.
    supposed: Vec<(usize, Pair)>,
    /// The most calls ever placed with nothing supposed, and the deadline then.
    furthest: (usize, u32),
    steps_without_progress: u64,
    stall_reported: bool,
    /// How far below `anchor` every alternative is tried.
    care: usize,
    /// The depth of the latest failure, or of the push that it was blamed on.
    anchor: usize,
    has_leapt: bool,
}

impl<'a> Search<'a> {
    /// The search, or the tick at which counting alone rules out every order.
    pub(in crate::fifo) fn new(items: &'a Items) -> Result<Self, u32> {
        let calls = items.links.len();
        Ok(Self {
            state: State::new(Plan::new(items)?),
            moves: Moves::default(),
            dead_ends: DeadEnds::new(calls),
            tidy_at_bytes: TIDY_BYTES,
            path: Vec::with_capacity(calls),
            untried: Vec::new(),
            blame: Vec::new(),
            supposed: Vec::new(),
            furthest: (0, 0),
            steps_without_progress: 0,
            stall_reported: false,
            care: FIRST_CARE,
            anchor: 0,
            has_leapt: false,
        })
    }

    /// The slots placed so far.
    pub(in crate::fifo) fn order(&self) -> Vec<u32> {
        self.path.iter().map(|(made, _)| made.slot).collect()
    }

    /// The tick that no order has got past.
    pub(in crate::fifo) fn furthest_tick(&self) -> u32 {
        self.furthest.1
    }

    /// Searches on, and takes the work done off `steps`.
    pub(in crate::fifo) fn run(&mut self, steps: &mut u64) -> Stop {
        loop {
            let front = Frontier::of(&self.state);
            if self.supposed.is_empty() {
                if front.deadline == NEVER {
                    return Stop::Found;
                }
                if self.path.len() > self.furthest.0 {
                    self.note_progress(front.deadline);
                }
            }
            if *steps == 0 || self.dead_ends.bytes() > MAX_BYTES {
                return Stop::OutOfBudget;
            }
            if self.steps_without_progress > PATIENCE {
                if !std::mem::replace(&mut self.stall_reported, true) {
                    return Stop::Stalled;
                }
                if self.has_leapt {
                    self.start_again();
                    continue;
                }
            }
            let mut work = 1 + self.state.heads.len() as u64 / 8;
            if self.advance(&front, &mut work).is_none() {
                if !self.has_leapt {
                    return Stop::Refuted;
                }
                self.start_again();
            }
            *steps = steps.saturating_sub(work);
            self.steps_without_progress += work;
        }
    }

    fn start_again(&mut self) {
        self.path.drain(..).rev().for_each(|(made, _)| self.state.undo(made));
        self.untried.clear();
        self.blame.clear();
        self.supposed.clear();
        self.dead_ends.forget_before(usize::MAX);
        self.care = self.care.saturating_mul(MORE_CARE);
        (self.anchor, self.has_leapt) = (0, false);
        self.note_progress(0);
    }

    fn note_progress(&mut self, deadline: u32) {
        self.furthest = (self.path.len(), deadline);
        (self.steps_without_progress, self.stall_reported) = (0, false);
        if self.dead_ends.bytes() > self.tidy_at_bytes {
            let reach = KEPT_QUEUEFULS * 2 * (self.state.len() as usize + self.state.heads.len());
            self.dead_ends.forget_before(self.path.len().saturating_sub(reach));
            self.tidy_at_bytes = TIDY_BYTES + 2 * self.dead_ends.bytes();
        }
    }

    /// Makes the next move, from this state or the nearest earlier one that has any left.
    fn advance(&mut self, front: &Frontier, work: &mut u64) -> Option<()> {
        let depth = self.path.len();
        let mut floors =
            StackMarks { untried: self.untried.len() as u32, blame: self.blame.len() as u32 };
        self.anchor = self.anchor.max(depth);
        if let Some(&(at, pair)) = self.supposed.last()
            && (front.deadline == NEVER || depth > at.max(self.furthest.0) + MARGIN)
        {
            while self.path.len() > at {
                self.untried.truncate(floors.untried as usize);
                self.blame.truncate(floors.blame as usize);
                floors = self.retreat(floors)?;
            }
            self.blame.push(pair);
        } else if let Some(pairs) = self.dead_ends.find(&self.state, depth, work) {
            self.blame.extend_from_slice(pairs);
            floors = self.retreat(floors)?;
        } else {
            *work += self.moves.find(&self.state, front, &mut self.untried) / 4;
        }

        while self.is_exhausted(floors) {
            let blame = &mut self.blame[floors.blame as usize..];
            blame.sort_unstable();
            let mut previous = None;
            retain_from(&mut self.blame, floors.blame, |pair| previous.replace(pair) != Some(pair));
            let blame = &self.blame[floors.blame as usize..];
            self.dead_ends.insert(&self.state, self.path.len(), blame);
            *work += 2 + (blame.len() + self.state.heads.len()) as u64 / 8;
            floors = self.retreat(floors)?;
        }

        let chosen = self.untried.pop().expect("there is a move above the floor");
        let oldest = self.state.oldest();
        if chosen.takes != NONE && chosen.takes != oldest {
            self.supposed.push((self.path.len(), Pair { ahead: oldest, behind: chosen.takes }));
        }
        self.path.push((self.state.make(chosen), floors));
        Some(())
    }

    /// Whether this state has no move left, or its moves are leapt over.
    fn is_exhausted(&mut self, floors: StackMarks) -> bool {
        let has_moves = self.untried.len() > floors.untried as usize;
        let leaps = has_moves
            && self.blame.len() > floors.blame as usize
            && self.path.len().saturating_add(self.care) < self.anchor;
        if leaps {
            self.untried.truncate(floors.untried as usize);
            self.has_leapt = true;
        }
        leaps || !has_moves
    }

    /// Undoes the last move, hands the blame above `floors` to the state before it, and returns
    /// that state's floors.
    fn retreat(&mut self, floors: StackMarks) -> Option<StackMarks> {
        let (made, earlier) = self.path.pop()?;
        self.state.undo(made);
        self.supposed.pop_if(|(at, _)| *at == self.path.len());
        // That the entry just pushed is behind another follows from the move, whatever the order.
        let blamed = self.blame.len();
        retain_from(&mut self.blame, floors.blame, |pair| pair.behind != made.chosen.gives);
        if self.blame.len() < blamed {
            self.anchor = self.path.len();
        }
        Some(earlier)
    }
}

fn retain_from(pairs: &mut Vec<Pair>, floor: u32, mut keep: impl FnMut(Pair) -> bool) {
    pairs.extract_if(floor as usize.., |pair| !keep(*pair)).for_each(drop);
}
