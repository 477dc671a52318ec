//! The final values of the counters, with the number of interleavings that give each.
//!
//! A step copies one value or adds a constant to it, and never combines two. So for each position
//! it is enough to know, for each counter and each copy on its own, how many ways give it each
//! value. Their combinations, which are what makes the state space large, are never formed.

use std::collections::{BTreeMap, hash_map::Entry};

use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use super::group::{Access, Change, Group};
use crate::budget::{Budget, Exhausted, Limits};

/// For each counter, the number of complete interleavings that end with each value.
pub type FinalValues = BTreeMap<String, BTreeMap<i128, BigUint>>;

/// The number of ways to each value, in order of value.
type Tally = Vec<(i128, BigUint)>;

/// What one entry of a tally takes, with its digits and the slack of its vector.
const ENTRY_BYTES: usize = 128;
/// How many states of [`Limits::states`] one addition of large numbers counts as.
const ENTRY_STEPS: usize = 6;
/// How many one move counts as, beside those.
const MOVE_STEPS: usize = 150;

impl Group {
    /// Counts the interleavings, unless that takes more than `limits` allow.
    pub fn final_values(&self, limits: &Limits) -> Option<FinalValues> {
        let tallies = self.final_tallies(limits).ok()?;
        let values = tallies.into_iter().map(|tally| tally.into_iter().collect());
        Some(self.counters.iter().cloned().zip(values).collect())
    }

    fn final_tallies(&self, limits: &Limits) -> Result<Vec<Tally>, Exhausted> {
        // The tallies of a position are those of the counters, then of each actor's copies.
        let width = self.counters.len();
        let places = width * (1 + self.actors.len());
        let mut first: Vec<Tally> = self.initial.iter().map(|&v| vec![(v, 1u8.into())]).collect();
        first.resize(places, Tally::new());
        let mut layer = FxHashMap::from_iter([(self.start(), first)]);
        let mut budget = Budget::new(limits.states);
        while !layer.is_empty() {
            let mut next = FxHashMap::default();
            let mut entries = 0;
            for (at, tallies) in layer {
                if self.is_finished(&at) {
                    return Ok(tallies);
                }
                for (actor, access, after) in self.moves(&at) {
                    let is_live = |place: usize| {
                        place < width || self.needs_copy(&after, place / width - 1, place % width)
                    };
                    let live: Vec<usize> = (0..places).filter(|&place| is_live(place)).collect();
                    let sums = match next.entry(after) {
                        Entry::Occupied(known) => known.into_mut(),
                        Entry::Vacant(new) => {
                            entries += 1 + places / 4;
                            new.insert(vec![Tally::new(); places])
                        }
                    };
                    budget.spend(MOVE_STEPS + 4 * places)?;
                    for place in live {
                        let (from, change) = source(place, width * (actor + 1), access);
                        budget.spend(ENTRY_STEPS * tallies[from].len())?;
                        entries += add(&mut sums[place], &tallies[from], change);
                    }
                }
                if 2 * entries * ENTRY_BYTES > limits.memory_bytes {
                    return Err(Exhausted);
                }
            }
            layer = next;
        }
        Ok(vec![Tally::new(); width])
    }
}

/// Where the value of `place` comes from in a step by the actor whose copies start at `copies`.
fn source(place: usize, copies: usize, access: Access) -> (usize, Change) {
    match access {
        Access::Read { counter } if place == copies + counter => (counter, Change::Add(0)),
        Access::Write { counter, change } if place == counter || place == copies + counter => {
            // A constant needs only the number of ways, which the counter's own tally has too.
            (if matches!(change, Change::Set(_)) { counter } else { copies + counter }, change)
        }
        _ => (place, Change::Add(0)),
    }
}

/// Adds the changed values of `ways` to `sum`, and returns how many were new to it.
fn add(sum: &mut Tally, ways: &Tally, change: Change) -> usize {
    let known = sum.len();
    let mut at = 0;
    for (value, count) in ways {
        let value = change.apply(*value);
        at += sum[at..].iter().take_while(|(other, _)| *other < value).count();
        match sum.get_mut(at) {
            Some((other, total)) if *other == value => *total += count,
            _ => sum.insert(at, (value, count.clone())),
        }
    }
    sum.len() - known
}
