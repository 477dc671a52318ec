//! The positions from which no order completes the history.

use std::hash::{BuildHasher, Hash, Hasher};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// The most that one search remembers, and again the most that it keeps of its path.
pub(super) const MAX_BYTES: usize = 512 << 20;

/// The calls that are placed and the state that they leave.
#[derive(Clone, Copy)]
pub(super) struct Position<'a, S> {
    /// The open calls, which stand for those that returned and are placed.
    pub(super) open: &'a [u32],
    pub(super) state: &'a S,
    /// The pending calls that are placed, as bits.
    pub(super) used: &'a [u64],
}

struct DeadEnd<S> {
    hash: u64,
    open: Box<[u32]>,
    state: S,
    /// Sets of pending calls, one after another. Using more than one of them does not help.
    used: Vec<u64>,
}

pub(super) struct DeadEnds<S> {
    table: HashTable<DeadEnd<S>>,
    pub(super) bytes: usize,
}

impl<S: Clone + Eq + Hash> DeadEnds<S> {
    pub(super) fn new() -> Self {
        Self { table: HashTable::new(), bytes: 0 }
    }

    /// Whether the position is known to be dead. The words compared are added to `work`.
    pub(super) fn contains(&self, at: Position<S>, work: &mut u64) -> bool {
        let Some(known) = self.table.find(at.hash(), |known| at.matches(known)) else {
            return false;
        };
        *work += known.used.len() as u64 / 4;
        let is_subset = |dead: &[u64]| dead.iter().zip(at.used).all(|(dead, now)| dead & !now == 0);
        at.used.is_empty() || known.used.chunks(at.used.len()).any(is_subset)
    }

    /// Remembers a position whose state takes about `state_bytes` on the heap.
    pub(super) fn insert(&mut self, at: Position<S>, state_bytes: usize) {
        let hash = at.hash();
        let entry = self.table.entry(hash, |known| at.matches(known), |known| known.hash);
        let known = entry.or_insert_with(|| {
            self.bytes += 2 * size_of::<DeadEnd<S>>() + size_of_val(at.open) + state_bytes;
            DeadEnd { hash, open: at.open.into(), state: at.state.clone(), used: Vec::new() }
        });
        known.into_mut().used.extend(at.used);
        self.bytes += 2 * size_of_val(at.used);
    }
}

impl<S: Eq + Hash> Position<'_, S> {
    fn hash(&self) -> u64 {
        FxBuildHasher.hash_one((self.open, self.state))
    }

    fn matches(&self, known: &DeadEnd<S>) -> bool {
        *self.open == *known.open && *self.state == known.state
    }
}

/// About how much memory a state takes: the bytes that it hashes.
pub(super) fn bytes_of(state: &impl Hash) -> usize {
    struct Counter(usize);

    impl Hasher for Counter {
        fn write(&mut self, bytes: &[u8]) {
            self.0 += bytes.len();
        }

        fn finish(&self) -> u64 {
            self.0 as u64
        }
    }

    let mut counter = Counter(0);
    state.hash(&mut counter);
    counter.0
}
