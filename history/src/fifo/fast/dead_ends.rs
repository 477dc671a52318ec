//! The states from which no order completes the history.

use std::mem::take;

use rustc_hash::FxHashMap;

use super::state::{Pair, State};
use crate::fifo::schedule::NONE;

/// A set of placed calls that leads nowhere whenever all of some pairs hold.
struct DeadEnd {
    hash: u64,
    /// How many calls are placed.
    depth: u32,
    /// The previous one with the same hash, or [`NONE`].
    previous: u32,
    /// Its range in [`DeadEnds::pairs`].
    pairs: (u32, u32),
}

/// Hashes only find candidates: a state is compared in full. Forgetting any of them is safe.
pub(super) struct DeadEnds {
    latest: FxHashMap<u64, u32>,
    all: Vec<DeadEnd>,
    /// The key of each, end to end.
    keys: Vec<u32>,
    pairs: Vec<Pair>,
    /// Whether there has been one with so many calls placed, which saves most look-ups.
    at_depth: Vec<bool>,
}

impl DeadEnds {
    pub(super) fn new(calls: usize) -> Self {
        let (latest, all, keys, pairs) = Default::default();
        Self { latest, all, keys, pairs, at_depth: vec![false; calls + 1] }
    }

    pub(super) fn insert(&mut self, state: &State, depth: usize, pairs: &[Pair]) {
        self.add(state.hash, depth as u32, state.key(), pairs);
        self.at_depth[depth] = true;
    }

    fn add(&mut self, hash: u64, depth: u32, key: impl Iterator<Item = u32>, pairs: &[Pair]) {
        let previous = self.latest.insert(hash, self.all.len() as u32).unwrap_or(NONE);
        let from = self.pairs.len() as u32;
        self.pairs.extend_from_slice(pairs);
        self.keys.extend(key);
        self.all.push(DeadEnd { hash, depth, previous, pairs: (from, self.pairs.len() as u32) });
    }

    /// The pairs that make `state` a known dead end. Adds the candidates compared to `work`.
    pub(super) fn find(&self, state: &State, depth: usize, work: &mut u64) -> Option<&[Pair]> {
        if !self.at_depth[depth] {
            return None;
        }
        let width = state.heads.len() + 1;
        let mut at = *self.latest.get(&state.hash)?;
        while let Some(DeadEnd { previous, pairs: (from, to), .. }) = self.all.get(at as usize) {
            let key = &self.keys[at as usize * width..][..width];
            let pairs = &self.pairs[*from as usize..*to as usize];
            if pairs.iter().all(|&pair| state.holds(pair)) && state.key().eq(key.iter().copied()) {
                return Some(pairs);
            }
            *work += 1;
            at = *previous;
        }
        None
    }

    pub(super) fn bytes(&self) -> usize {
        self.all.len() * size_of::<(DeadEnd, (u64, u32))>()
            + size_of_val(self.keys.as_slice())
            + size_of_val(self.pairs.as_slice())
    }

    /// Forgets those with fewer than `depth` calls placed.
    pub(super) fn forget_before(&mut self, depth: usize) {
        self.latest.clear();
        let (all, keys, pairs) = (take(&mut self.all), take(&mut self.keys), take(&mut self.pairs));
        for (at, dead_end) in all.iter().enumerate().filter(|(_, it)| it.depth as usize >= depth) {
            let width = keys.len() / all.len();
            let key = keys[at * width..][..width].iter().copied();
            let pairs = &pairs[dead_end.pairs.0 as usize..dead_end.pairs.1 as usize];
            self.add(dead_end.hash, dead_end.depth, key, pairs);
        }
    }
}
