//! The loop that makes a failing case smaller, whatever the case is made of.

use std::hash::Hash;

use rustc_hash::FxHashSet;

/// Replaces a failing case with one of its `smaller` forms for as long as `still_fails` agrees. It
/// tries at most `attempts` forms, each only once, and none that is not valid.
///
/// ```
/// use oracle::shrink::{halvings, minimize};
///
/// let smaller = |&size: &usize| halvings(size).map(|fewer| size - fewer).collect();
/// assert_eq!(minimize(1000, 100, smaller, |size| *size != 65, |size| *size >= 65), 66);
/// ```
pub fn minimize<Case: Clone + Eq + Hash>(
    mut case: Case,
    mut attempts: usize,
    smaller: impl Fn(&Case) -> Vec<Case>,
    is_valid: impl Fn(&Case) -> bool,
    mut still_fails: impl FnMut(&Case) -> bool,
) -> Case {
    let mut tried = FxHashSet::default();
    // After a success the search goes on from the same place, and stops after a full idle round.
    let mut place = 0;
    loop {
        let mut candidates: Vec<(usize, Case)> = smaller(&case).into_iter().enumerate().collect();
        let count = candidates.len();
        candidates.rotate_left(place.min(count));
        let success = candidates.into_iter().find(|(_, candidate)| {
            if attempts == 0 || !is_valid(candidate) || !tried.insert(candidate.clone()) {
                return false;
            }
            attempts -= 1;
            still_fails(candidate)
        });
        match success {
            Some(smaller) => (place, case) = smaller,
            None => return case,
        }
    }
}

/// `count`, its half, its quarter and so on, down to 1: the sizes of the pieces to try to remove.
pub fn halvings(count: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(count), |size| Some(size / 2)).take_while(|&size| size > 0)
}
