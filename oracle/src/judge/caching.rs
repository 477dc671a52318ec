use evidence::Finding;
use rustc_hash::FxHashSet;

use super::{Pass, judge};
use crate::execute::Call;
use crate::script::Lane;
use crate::{Audit, Contract, Script};

/// Judges many runs of one script. Most give a history that has been seen, and need no search.
pub struct CachingChecker {
    contract: Contract,
    accepted: FxHashSet<(Pass, Vec<Call>)>,
}

impl CachingChecker {
    /// A checker that has seen nothing yet.
    pub fn new(contract: Contract) -> Self {
        Self { contract, accepted: FxHashSet::default() }
    }

    /// As [`judge`], with the violation as a finding.
    pub fn judge(
        &mut self,
        script: &Script,
        calls: &[Call],
        pass: Pass,
        audit: Audit,
    ) -> Result<(), Box<Finding>> {
        let history = (pass, shape(calls, pass));
        if script.threads.is_empty()
            || audit != Audit::default()
            || !self.accepted.contains(&history)
        {
            judge(script, &self.contract, calls, pass, audit)
                .map_err(|violation| violation.finding(script, calls))?;
            self.accepted.insert(history);
        }
        Ok(())
    }

    /// How many different histories it has accepted.
    pub fn histories(&self) -> u64 {
        self.accepted.len() as u64
    }
}

/// The racing calls and those after them, with only so much of their stamps as says which precede
/// which. What comes before the race is the same in every run.
fn shape(calls: &[Call], pass: Pass) -> Vec<Call> {
    let calls = &calls[calls.partition_point(|call| call.lane == Lane::Before)..];
    let ended_before = |time: u64| calls.iter().filter(|call| call.end < time).count() as u64;
    let rank = |time| if pass == Pass::Linearizability { ended_before(time) } else { 0 };
    calls
        .iter()
        .map(|call| Call { start: rank(call.start), end: rank(call.end), ..call.clone() })
        .collect()
}
