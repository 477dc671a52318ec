//! Judges the independent parts of a history, such as the keys of a map, in parallel.

use std::sync::Mutex;

use rayon::prelude::*;

use crate::{Budget, Judgement};

/// The verdict on all the parts of `calls`: the runs of neighbours that are `together`.
///
/// `judge` gets a part and its steps. Each part first gets an equal share of the budget, so that
/// an easy violation never waits for a hard part. Those left undecided then share it again.
pub(crate) fn judge_parts<C: Sync>(
    calls: &[C],
    together: impl Fn(&C, &C) -> bool,
    budget: Budget,
    judge: impl Fn(&[C], Budget) -> Judgement + Sync,
) -> Judgement {
    let mut bounds = vec![0_u32];
    for part in calls.chunk_by(together) {
        bounds.push(bounds[bounds.len() - 1] + part.len() as u32);
    }
    let undecided = Mutex::new(Vec::new());
    let attempt = |part: usize, among: usize| {
        let share = Budget { steps: budget.steps / among as u64, ..budget };
        match judge(&calls[bounds[part] as usize..bounds[part + 1] as usize], share) {
            Judgement::Linearizable => None,
            Judgement::Inconclusive(reason) => {
                undecided.lock().expect("no push panics").push((part, reason));
                None
            }
            violation => Some(violation),
        }
    };
    let take_undecided = || {
        let mut parts = std::mem::take(&mut *undecided.lock().expect("no push panics"));
        parts.sort_unstable();
        parts
    };

    let count = bounds.len() - 1;
    let first = match count {
        1 => attempt(0, 1),
        _ => (0..count).into_par_iter().find_map_first(|part| attempt(part, count)),
    };
    if let Some(violation) = first {
        return violation;
    }
    let mut hard = take_undecided();
    if !hard.is_empty() && hard.len() < count {
        let again = hard.par_iter().find_map_first(|&(part, _)| attempt(part, hard.len()));
        if let Some(violation) = again {
            return violation;
        }
        hard = take_undecided();
    }
    let first_hard = hard.into_iter().next();
    first_hard.map_or(Judgement::Linearizable, |(_, reason)| Judgement::Inconclusive(reason))
}
