//! The shortest interleaving that loses an update or ends in deadlock.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::group::{Access, Group, Position};
use crate::budget::{Budget, Limits};

/// How many states of [`Limits::states`] one move counts as.
const MOVE_STEPS: usize = 100;

/// One step of an interleaving.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// The task or handler.
    pub actor: String,
    /// What it did, such as `read count = 0`.
    pub action: String,
    /// Whether it is the lost write, the write that loses it, or a wait without end.
    pub at_fault: bool,
}

/// An interleaving that goes wrong, up to the step at which it does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hazard {
    /// What went wrong.
    pub message: String,
    /// The steps. No interleaving goes wrong in fewer.
    pub events: Vec<Event>,
}

/// Whether any interleaving of a [`Group`] goes wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Safety {
    /// None does.
    Safe,
    /// A task writes a counter that another has written since it was read.
    LostUpdate(Hazard),
    /// Tasks wait for each other's locks.
    Deadlock(Hazard),
    /// The limits were reached first.
    Unknown,
}

/// A position, and the (actor, counter) copies that have been overtaken by another's write.
type State = (Position, Vec<(usize, usize)>);

/// The move that first reached a state, and the index of the move before it.
type Trail = Vec<(Option<usize>, usize, Access)>;

impl Group {
    /// Searches all interleavings, shortest first, unless every update is plainly protected.
    pub fn safety(&self, limits: &Limits) -> Safety {
        if self.is_plainly_safe() {
            return Safety::Safe;
        }
        let start: State = (self.start(), Vec::new());
        let mut seen = FxHashSet::from_iter([start.clone()]);
        let mut frontier = VecDeque::from([(start, None)]);
        let mut trail = Trail::new();
        let mut budget = Budget::new(limits.states);
        let state_bytes = 256 + 8 * self.actors.len();
        while let Some(((at, stale), last)) = frontier.pop_front() {
            let moves = self.moves(&at);
            if moves.is_empty() && !self.is_finished(&at) {
                return Safety::Deadlock(self.deadlock(&path(&trail, last), &at));
            }
            let spent = budget.spend(moves.len() * (MOVE_STEPS + self.actors.len()));
            if spent.is_err() || seen.len() * state_bytes > limits.memory_bytes {
                return Safety::Unknown;
            }
            for (actor, access, after) in moves {
                let mut stale = stale.clone();
                if let Access::Write { counter, .. } = access {
                    if stale.contains(&(actor, counter)) {
                        let mut steps = path(&trail, last);
                        steps.push((actor, access));
                        return Safety::LostUpdate(self.loss(&steps, actor, counter));
                    }
                    let others = (0..self.actors.len()).filter(|&other| other != actor);
                    let holders = others.filter(|&other| self.holds_copy(&at, other, counter));
                    stale.extend(holders.map(|other| (other, counter)));
                    stale.sort_unstable();
                    stale.dedup();
                }
                let state = (after, stale);
                if seen.insert(state.clone()) {
                    frontier.push_back((state, Some(trail.len())));
                    trail.push((last, actor, access));
                }
            }
        }
        Safety::Safe
    }

    fn loss(&self, steps: &[(usize, Access)], writer: usize, counter: usize) -> Hazard {
        let mut events = self.narrate(steps);
        let writes = |access| matches!(access, Access::Write { counter: c, .. } if c == counter);
        let lost = steps
            .iter()
            .rposition(|&(actor, access)| actor != writer && writes(access))
            .expect("a copy goes stale only by another's write");
        events[lost].at_fault = true;
        events[steps.len() - 1].at_fault = true;
        let (writer, loser) = (&self.actors[writer].name, &events[lost].actor);
        let message = format!(
            "{loser} writes {} between {writer}'s read and write of it, so {loser}'s update is lost",
            self.counters[counter]
        );
        Hazard { message, events }
    }

    fn deadlock(&self, steps: &[(usize, Access)], at: &Position) -> Hazard {
        let mut events = self.narrate(steps);
        let mut waits = Vec::new();
        for (index, actor) in self.actors.iter().enumerate() {
            if let Some(Access::Lock(lock)) = self.next_access(at, index) {
                let action = format!("waits for {}", self.locks[lock]);
                waits.push(format!("{} {action}", actor.name));
                events.push(Event { actor: actor.name.clone(), action, at_fault: true });
            }
        }
        Hazard { message: format!("nobody can go on: {}", waits.join(", ")), events }
    }

    /// Runs the steps on real values.
    fn narrate(&self, steps: &[(usize, Access)]) -> Vec<Event> {
        let mut values = self.initial.clone();
        let mut copies = vec![values.clone(); self.actors.len()];
        let tell = |&(actor, access): &(usize, Access)| {
            let action = match access {
                Access::Read { counter } => {
                    copies[actor][counter] = values[counter];
                    format!("read {} = {}", self.counters[counter], values[counter])
                }
                Access::Write { counter, change } => {
                    values[counter] = change.apply(copies[actor][counter]);
                    copies[actor][counter] = values[counter];
                    format!("write {} = {}", self.counters[counter], values[counter])
                }
                Access::Lock(lock) => format!("lock {}", self.locks[lock]),
                Access::Unlock(lock) => format!("unlock {}", self.locks[lock]),
            };
            Event { actor: self.actors[actor].name.clone(), action, at_fault: false }
        };
        steps.iter().map(tell).collect()
    }
}

fn path(trail: &Trail, last: Option<usize>) -> Vec<(usize, Access)> {
    let indices = std::iter::successors(last, |&index| trail[index].0);
    let mut steps: Vec<_> = indices.map(|index| (trail[index].1, trail[index].2)).collect();
    steps.reverse();
    steps
}
