//! The items, and the account of where each one went.

use std::ops::Range;

use evidence::{Counts, FindingKind};

/// An item whose every word is its identity.
#[derive(Clone, Copy, Debug)]
pub struct Words<const N: usize>([u64; N]);

/// The identity of the item that tells a consumer to stop.
pub(crate) const END: u64 = u64::MAX - 1;

/// An identity is its producer's number above this many bits of sequence.
const SEQUENCE_BITS: u32 = 48;

/// The identity of a producer's first item. None is 0, which is what untouched memory reads as.
pub(crate) fn first_id(producer: usize) -> u64 {
    (producer as u64 + 1) << SEQUENCE_BITS
}

impl<const N: usize> Words<N> {
    #[inline]
    pub(crate) fn new(id: u64) -> Self {
        Self([id; N])
    }

    /// The item's identity, or 0 if its words disagree.
    #[inline]
    pub(crate) fn id(&self) -> u64 {
        let damage = self.0.iter().fold(0, |damage, word| damage | (word ^ self.0[0]));
        if damage == 0 { self.0[0] } else { 0 }
    }
}

impl<const N: usize> Default for Words<N> {
    fn default() -> Self {
        Self::new(0)
    }
}

/// The identities that one thread took, in order, as runs of consecutive ones. So the usual item
/// costs one comparison, and the account is still exact.
#[derive(Default)]
pub(crate) struct Receipts(pub(crate) Vec<Range<u64>>);

impl Receipts {
    pub(crate) fn record(&mut self, id: u64) {
        match self.0.last_mut() {
            Some(run) if run.end == id => run.end = id.saturating_add(1),
            _ => self.0.push(id..id.saturating_add(1)),
        }
    }

    /// Records the items if they are whole and go on from the last, in a loop without branches.
    #[inline]
    pub(crate) fn continue_with<const N: usize>(&mut self, items: &[Words<N>]) -> bool {
        let Some(run) = self.0.last_mut() else { return false };
        let damage = items.iter().enumerate().fold(0, |damage, (offset, item)| {
            let id = run.end.wrapping_add(offset as u64);
            item.0.iter().fold(damage, |damage, word| damage | (word ^ id))
        });
        if damage == 0 {
            run.end = run.end.saturating_add(items.len() as u64);
        }
        damage == 0
    }

    pub(crate) fn count(&self) -> u64 {
        self.0.iter().map(|run| run.end - run.start).sum()
    }
}

/// What became of the items of one or more runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Account {
    pub(crate) delivered: u64,
    pub(crate) lost: u64,
    pub(crate) duplicated: u64,
    pub(crate) reordered: u64,
    pub(crate) torn: u64,
}

impl Account {
    /// Holds what each consumer took against how many each producer offered. `dropped` are the
    /// items that the queue openly refused or evicted.
    pub(crate) fn settle(offered: &[u64], consumers: &[Receipts], dropped: &[Receipts]) -> Self {
        let mut account = Self::default();
        let mut seen = Vec::new();
        for (position, receipts) in consumers.iter().chain(dropped).enumerate() {
            let mut newest = vec![0; offered.len()];
            for run in &receipts.0 {
                let producer = ((run.start >> SEQUENCE_BITS) as usize).wrapping_sub(1);
                let end = offered.get(producer).map_or(0, |count| first_id(producer) + count);
                let genuine = run.start..end.clamp(run.start, run.end);
                account.torn += run.end - genuine.end;
                if genuine.is_empty() {
                    continue;
                }
                if position < consumers.len() {
                    account.delivered += genuine.end - genuine.start;
                    // The very item that came last is a repeat, and not out of order.
                    account.reordered +=
                        genuine.end.min(newest[producer]).saturating_sub(run.start);
                    newest[producer] = newest[producer].max(genuine.end - 1);
                }
                seen.push(genuine);
            }
        }
        seen.sort_by_key(|run| run.start);
        let (mut distinct, mut reached) = (0, 0);
        for run in seen {
            let fresh = run.end.saturating_sub(run.start.max(reached));
            account.duplicated += run.end - run.start - fresh;
            distinct += fresh;
            reached = reached.max(run.end);
        }
        account.lost = offered.iter().sum::<u64>() - distinct;
        account
    }

    pub(crate) fn is_faultless(&self) -> bool {
        self.harms().iter().all(|(_, count)| *count == 0)
    }

    pub(crate) fn counts(&self) -> Counts {
        let harms = self.harms().map(|(kind, count)| (kind.to_string(), count));
        [("delivered".to_owned(), self.delivered)].into_iter().chain(harms).collect()
    }

    pub(crate) fn harms(&self) -> [(FindingKind, u64); 4] {
        let Self { lost, duplicated, reordered, torn, .. } = *self;
        [
            (FindingKind::Lost, lost),
            (FindingKind::Duplicated, duplicated),
            (FindingKind::Reordered, reordered),
            (FindingKind::Torn, torn),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The harms of two consumers that took these of one producer's four items.
    fn harms(taken: [&[u64]; 2]) -> [u64; 4] {
        let consumers = taken.map(|sequence| {
            let mut receipts = Receipts::default();
            sequence.iter().for_each(|number| receipts.record(first_id(0) + number));
            receipts
        });
        Account::settle(&[4], &consumers, &[]).harms().map(|(_, count)| count)
    }

    #[test]
    fn each_harm_is_counted_under_its_own_name() {
        assert_eq!(harms([&[0, 3], &[1, 2]]), [0, 0, 0, 0]);
        assert_eq!(harms([&[0, 1], &[2]]), [1, 0, 0, 0]);
        assert_eq!(harms([&[0, 1, 1], &[2, 3]]), [0, 1, 0, 0]);
        assert_eq!(harms([&[0, 2, 1, 3], &[]]), [0, 0, 1, 0]);
        assert_eq!(harms([&[0, 1, 2, 3, 4], &[1 << 60]]), [0, 0, 0, 2]);
    }

    #[test]
    fn a_duplicate_does_not_hide_a_loss() {
        assert_eq!(harms([&[0, 1], &[1, 3]]), [1, 1, 0, 0]);
    }

    #[test]
    fn a_mix_of_two_items_has_no_identity() {
        assert_eq!((Words([7, 7, 7]).id(), Words([7, 7, 8]).id()), (7, 0));
    }
}
