use rustc_hash::FxHashSet;

use super::order::Precedence;
use super::{Order, judge};
use crate::execute::Call;
use crate::script::Lane;
use crate::{Audit, Contract, End, Script};

/// Judges many runs of one script. Most give a history that has been seen, and need no search.
pub struct CachingChecker {
    contract: Contract,
    accepted: FxHashSet<(Precedence, Vec<Call>)>,
    histories: u64,
}

impl CachingChecker {
    /// Past this many calls in all, the histories that have been seen are forgotten.
    const MOST_CALLS_KEPT: usize = 1 << 20;

    /// A checker that has seen nothing yet.
    pub fn new(contract: Contract) -> Self {
        Self { contract, accepted: FxHashSet::default(), histories: 0 }
    }

    /// As [`judge`]. An error says how the search of this script ends: failed or inconclusive.
    pub fn judge<'a>(
        &mut self,
        script: &Script,
        calls: &[Call],
        order: impl Into<Order<'a>>,
        audit: Audit,
    ) -> Result<(), End> {
        let order = order.into();
        // What comes before the race is the same in every run.
        let later = &calls[calls.partition_point(|call| call.lane == Lane::Before)..];
        let unstamped = later.iter().map(|call| Call { start: 0, end: 0, ..call.clone() });
        let history = (Precedence::new(calls, order), unstamped.collect());
        if script.threads.is_empty()
            || audit != Audit::default()
            || !self.accepted.contains(&history)
        {
            judge(script, &self.contract, calls, order, audit)
                .map_err(|objection| objection.end(script, calls))?;
            if self.accepted.len() * later.len() > Self::MOST_CALLS_KEPT {
                self.accepted.clear();
            }
            self.histories += u64::from(self.accepted.insert(history));
        }
        Ok(())
    }

    /// How many different histories it has accepted.
    pub fn histories(&self) -> u64 {
        self.histories
    }
}
