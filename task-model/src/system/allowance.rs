//! The `[limits]` of a system.

use super::model::Cause;
use crate::Time;

/// What may happen without failing a run. By default, no miss and no loss.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Allowances {
    /// For each [`Cause`], the most in a run, over all rows or queues.
    pub(crate) counts: [Option<u64>; Cause::ALL.len()],
    pub(crate) most_in_a_row: Option<u64>,
    pub(crate) peak_depth: Option<u64>,
    pub(crate) age: Option<Time>,
}

impl Allowances {
    /// The count that allows a cause without limit.
    pub(crate) const ANY: u64 = u64::MAX;

    /// A limit on misses in a row allows misses, unless they have a limit of their own.
    pub(super) fn count(&self, cause: Cause) -> u64 {
        let is_implied = cause == Cause::Missed && self.most_in_a_row.is_some();
        self.counts[cause as usize].unwrap_or(if is_implied { Self::ANY } else { 0 })
    }

    /// Whether a message can pass the limit on age and then be lost without failing the run.
    pub(super) fn limits_the_age_of_lost_messages(&self) -> bool {
        let losses = [Cause::DropNew, Cause::DropOld, Cause::Stale];
        self.age.is_some() && losses.into_iter().any(|cause| self.count(cause) > 0)
    }
}
