//! The states that have dispatched the same number of jobs.

use crate::Time;

/// Marks a free slot of the hash table.
const FREE: u32 = u32::MAX;

/// States as flat arrays. Each is a set of pending jobs, as `words` words of bits, and the range
/// of instants at which the processor may become free, every one of which can happen.
#[derive(Clone, Debug, Default)]
pub(super) struct Layer {
    pub(super) words: usize,
    pub(super) pending: Vec<u64>,
    pub(super) free: Vec<(Time, Time)>,
}

impl Layer {
    pub(super) fn states(&self) -> impl Iterator<Item = (&[u64], (Time, Time))> {
        self.pending.chunks_exact(self.words).zip(self.free.iter().copied())
    }

    pub(super) fn bytes(&self) -> usize {
        8 * self.pending.capacity() + 16 * self.free.capacity()
    }
}

/// A layer being filled, which merges states with the same jobs whose ranges touch.
#[derive(Debug, Default)]
pub(super) struct Merger {
    pub(super) layer: Layer,
    /// Indices of states by open addressing. Its length is a power of two.
    table: Vec<u32>,
    /// States that have the same jobs as another, whose range they did not touch at the time.
    twins: Vec<u32>,
    /// The slots looked at since this was last reset.
    pub(super) probes: usize,
}

impl Merger {
    pub(super) fn begin(&mut self, words: usize, expected_states: usize) {
        self.layer.words = words;
        self.layer.pending.clear();
        self.layer.free.clear();
        self.twins.clear();
        self.probes = 0;
        self.clear_table((4 * expected_states).next_power_of_two().max(8));
    }

    pub(super) fn bytes(&self) -> usize {
        self.layer.bytes() + 4 * self.table.capacity()
    }

    /// Adds a state. Inlined so that a caller who knows the length of `pending` gets no loops.
    #[inline(always)]
    pub(super) fn add(&mut self, pending: &[u64], (first, last): (Time, Time)) {
        let (words, mask) = (pending.len(), self.table.len() - 1);
        let (mut slot, mut twin) = (hash(pending) & mask, None);
        loop {
            self.probes += 1;
            let state = self.table[slot];
            if state == FREE {
                break;
            }
            let known = &self.layer.pending[state as usize * words..][..words];
            if known.iter().zip(pending).all(|(a, b)| a == b) {
                let range = &mut self.layer.free[state as usize];
                if first <= range.1 + 1 && range.0 <= last + 1 {
                    *range = (range.0.min(first), range.1.max(last));
                    return;
                }
                twin = Some(state);
            }
            slot = (slot + 1) & mask;
        }
        if let Some(twin) = twin {
            self.twins.extend([twin, self.layer.free.len() as u32]);
        }
        self.table[slot] = self.layer.free.len() as u32;
        self.layer.pending.extend_from_slice(pending);
        self.layer.free.push((first, last));
        if 2 * self.layer.free.len() > self.table.len() {
            self.grow();
        }
    }

    /// Merges the twins whose ranges have grown until they touch.
    pub(super) fn finish(&mut self) {
        let Layer { words, pending, free } = &mut self.layer;
        let jobs = |state: u32| state as usize * *words..(state as usize + 1) * *words;
        self.twins
            .sort_unstable_by_key(|&state| (&pending[jobs(state)], free[state as usize], state));
        self.twins.dedup();
        let mut absorbed = Vec::new();
        self.twins.dedup_by(|&mut later, &mut kept| {
            let (first, last) = free[later as usize];
            let range = &mut free[kept as usize];
            let touches = pending[jobs(later)] == pending[jobs(kept)] && first <= range.1 + 1;
            if touches {
                range.1 = range.1.max(last);
                absorbed.push(later);
            }
            touches
        });
        absorbed.sort_unstable();
        for &state in absorbed.iter().rev() {
            free.swap_remove(state as usize);
            pending.copy_within(jobs(free.len() as u32), jobs(state).start);
        }
        pending.truncate(free.len() * *words);
    }

    #[cold]
    fn grow(&mut self) {
        self.clear_table(4 * self.table.len());
        let mask = self.table.len() - 1;
        for (state, (pending, _)) in self.layer.states().enumerate() {
            let mut slot = hash(pending) & mask;
            while self.table[slot] != FREE {
                slot = (slot + 1) & mask;
            }
            self.table[slot] = state as u32;
        }
    }

    fn clear_table(&mut self, slots: usize) {
        self.table.clear();
        self.table.resize(slots, FREE);
    }
}

#[inline(always)]
fn hash(words: &[u64]) -> usize {
    let mix = |hash: u64, word: &u64| {
        let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
        (product as u64) ^ (product >> 64) as u64
    };
    (words.iter().fold(0, mix).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as usize
}

/// The positions of the set bits, lowest first.
pub(super) fn bits(words: &[u64]) -> impl Iterator<Item = usize> {
    words.iter().enumerate().flat_map(|(index, &word)| {
        let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
        rests
            .take_while(|&rest| rest != 0)
            .map(move |rest| 64 * index + rest.trailing_zeros() as usize)
    })
}
