/// A set of slots, which finds the nearest to any slot in a few steps.
pub(super) struct SlotSet {
    /// The first level has a bit for each slot, and each other for each word of the one before.
    levels: Vec<Vec<u64>>,
}

impl SlotSet {
    pub(super) fn empty(slots: u32) -> Self {
        let sizes = std::iter::successors(Some(slots as usize / 64 + 1), |&words| {
            (words > 1).then_some(words / 64 + 1)
        });
        Self { levels: sizes.map(|words| vec![0; words]).collect() }
    }

    pub(super) fn full(slots: u32) -> Self {
        let mut set = Self::empty(slots);
        (0..slots).for_each(|slot| set.insert(slot));
        set
    }

    pub(super) fn insert(&mut self, slot: u32) {
        let mut at = slot as usize;
        for level in &mut self.levels {
            level[at / 64] |= 1 << (at % 64);
            at /= 64;
        }
    }

    /// Removes the slots of `range`.
    pub(super) fn remove(&mut self, mut range: std::ops::Range<u32>) {
        while let Some(slot) = self.next(range.start).filter(|slot| range.contains(slot)) {
            let mut at = slot as usize;
            for level in &mut self.levels {
                level[at / 64] &= !(1 << (at % 64));
                at /= 64;
                if level[at] != 0 {
                    break;
                }
            }
            range.start = slot;
        }
    }

    /// The least member from `slot` on.
    pub(super) fn next(&self, slot: u32) -> Option<u32> {
        self.next_in(0, slot as usize).map(|at| at as u32)
    }

    /// The greatest member up to `slot`.
    pub(super) fn previous(&self, slot: u32) -> Option<u32> {
        self.previous_in(0, slot as usize).map(|at| at as u32)
    }

    fn next_in(&self, level: usize, at: usize) -> Option<usize> {
        let words = self.levels.get(level)?;
        match words.get(at / 64)? >> (at % 64) {
            0 => self
                .next_in(level + 1, at / 64 + 1)
                .map(|word| 64 * word + words[word].trailing_zeros() as usize),
            bits => Some(at + bits.trailing_zeros() as usize),
        }
    }

    fn previous_in(&self, level: usize, at: usize) -> Option<usize> {
        let words = self.levels.get(level)?;
        match words[at / 64] << (63 - at % 64) {
            0 => self
                .previous_in(level + 1, (at / 64).checked_sub(1)?)
                .map(|word| 64 * word + words[word].ilog2() as usize),
            bits => Some(at - bits.leading_zeros() as usize),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_finds_the_neighbours_that_a_tree_finds() {
        let (mut rng, slots) = (fastrand::Rng::with_seed(1), 64 * 64 * 3);
        let (mut set, mut tree) = (SlotSet::full(slots), BTreeSet::from_iter(0..slots));
        for _ in 0..2000 {
            let (new, from, at) = (rng.u32(..slots), rng.u32(..slots), rng.u32(..slots));
            let gone = from..from + rng.u32(..300);
            set.insert(new);
            tree.insert(new);
            set.remove(gone.clone());
            tree.retain(|slot| !gone.contains(slot));
            assert_eq!(set.next(at), tree.range(at..).next().copied());
            assert_eq!(set.previous(at), tree.range(..=at).next_back().copied());
        }
    }
}
