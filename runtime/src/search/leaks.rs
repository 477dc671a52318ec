//! Whether the leaks of a test depend on its schedule.

use std::collections::BTreeMap;

use crate::Schedule;
use crate::job::LeakSet;

/// An execution that leaks more than another.
pub(super) struct Uneven {
    pub(super) schedule: Schedule,
    pub(super) site: u32,
    /// How many blocks the other one leaks.
    pub(super) usual: usize,
}

fn total(set: &LeakSet) -> usize {
    set.leaked.values().sum()
}

/// More blocks of the site must also be unfreed. A stray word that looks like a pointer can hide a
/// leak in one execution and not in another, and that alone is no difference.
pub(super) fn uneven(sets: &[LeakSet]) -> Option<Uneven> {
    let count = |counts: &BTreeMap<u32, usize>, site| counts.get(&site).copied().unwrap_or(0);
    let pairs = sets.iter().flat_map(|more| sets.iter().map(move |less| (more, less)));
    pairs.filter(|(more, less)| total(more) > total(less)).find_map(|(more, less)| {
        let site = more.leaked.keys().copied().find(|&site| {
            count(&more.leaked, site) > count(&less.leaked, site)
                && count(&more.unfreed, site) > count(&less.unfreed, site)
        })?;
        Some(Uneven { schedule: more.schedule.clone(), site, usual: total(less) })
    })
}

/// What to say of leaks that are the same under every schedule.
pub(super) fn note(sets: &[LeakSet]) -> Option<String> {
    match sets.iter().map(total).max()? {
        0 => None,
        1 => Some("it leaks 1 block, whatever the schedule".to_owned()),
        blocks => Some(format!("it leaks {blocks} blocks, whatever the schedule")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(unfreed: &[(u32, usize)], leaked: &[(u32, usize)]) -> LeakSet {
        let counts = |counts: &[(u32, usize)]| counts.iter().copied().collect();
        LeakSet { unfreed: counts(unfreed), leaked: counts(leaked), schedule: Schedule::Seed(0) }
    }

    #[test]
    fn only_a_block_more_that_is_both_unfreed_and_unreachable_is_uneven() {
        let site = |sets: &[LeakSet]| uneven(sets).map(|leak| leak.site);
        assert_eq!(site(&[set(&[(1, 1)], &[]), set(&[(1, 2)], &[(1, 1)])]), Some(1));
        assert_eq!(site(&[set(&[(1, 1)], &[]), set(&[(1, 1)], &[(1, 1)])]), None);
        assert_eq!(site(&[set(&[(1, 1)], &[(1, 1)]), set(&[(2, 1)], &[(2, 1)])]), None);
        assert_eq!(site(&[set(&[(1, 1)], &[]), set(&[(1, 5)], &[])]), None);
    }
}
