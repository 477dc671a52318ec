//! Holds the calls of one run against a contract.
//!
//! A correct acquire/release queue is linearizable only against stamps that synchronise, and such
//! stamps hide weak orderings. So engines make two passes. In the second, results are judged
//! against a partial [`Order`], which lets them be stale and no more.

mod caching;
mod conservation;
mod effects;
mod explain;
mod model;
mod order;
mod search;

pub use caching::CachingChecker;
use evidence::{Finding, FindingKind};
pub use order::Order;

use crate::execute::{Call, Outcome, timeline};
use crate::{Allowance, Audit, Contract, End, Script};
use order::Precedence;

/// Which of the two passes a run belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pass {
    /// The calls' stamps order the threads, so the run must be linearizable.
    Linearizability,
    /// The stamps are for display and order nothing, so loads may be stale.
    WeakMemory,
}

/// Why a run is not accepted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Objection {
    /// No queue that keeps the contract gives these results.
    Violation(Violation),
    /// The search for an order of the calls was given up.
    OutOfBudget,
}

/// A broken rule, and the calls that show it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// The rule's name.
    pub kind: FindingKind,
    /// What happened.
    pub message: String,
    /// Indices of the offending calls.
    pub calls: Vec<usize>,
    /// One or two allowances under which this run is right. Other runs may still be wrong.
    pub allowed_by: Vec<Allowance>,
}

/// Judges a finished run: its `calls`, lane after lane, and the `audit` of its items.
pub fn judge(
    script: &Script,
    contract: &Contract,
    calls: &[Call],
    order: Order<'_>,
    audit: Audit,
) -> Result<(), Objection> {
    // Once an item's panic has cut a call short, the queue's state is unknown.
    let unwound = calls.iter().position(|call| call.outcome == Outcome::Unwound);
    let precedence = Precedence::new(calls, order);
    let under = |allowances: &[Allowance], budget: &mut u64| -> Result<(), Objection> {
        let contract = contract.with(&script.assumed).with(allowances);
        conservation::identities(script, &contract, &calls[..unwound.unwrap_or(calls.len())])?;
        if unwound.is_none() {
            search::linearize(script, &contract, calls, &precedence, budget)?;
        }
        Ok(conservation::drops(calls, audit, unwound.is_some() && contract.may_leak_on_panic)?)
    };
    let mut result = under(&[], &mut search::budget(calls.len()));
    if let Err(Objection::Violation(violation)) = &mut result {
        let all = Allowance::ALL;
        let singles = all.iter().map(|&one| vec![one]);
        let pairs =
            (0..all.len()).flat_map(|at| all[..at].iter().map(move |&it| vec![it, all[at]]));
        let mut budget = search::budget(calls.len());
        let allowed_by = singles.chain(pairs).find(|them| under(them, &mut budget).is_ok());
        violation.allowed_by = allowed_by.unwrap_or_default();
    }
    result
}

impl Violation {
    fn new(kind: FindingKind, message: String, calls: &[usize]) -> Self {
        Self { kind, message, calls: calls.to_vec(), allowed_by: Vec::new() }
    }
}

impl From<Violation> for Objection {
    fn from(violation: Violation) -> Self {
        Self::Violation(violation)
    }
}

impl Objection {
    /// How it ends the search of a script. A violation comes with the run's timeline.
    pub fn end(self, script: &Script, calls: &[Call]) -> End {
        let Self::Violation(violation) = self else {
            let reason = "a script's calls have too many possible orders for the judge's budget";
            return End::Inconclusive(reason.to_owned());
        };
        let allowed_by = violation.allowed_by.iter().map(|it| it.name().to_owned()).collect();
        Finding { allowed_by, ..Finding::new(violation.kind, violation.message) }
            .with_timeline(timeline(script, calls, &violation.calls))
            .into()
    }
}

/// Says who has not returned from which call, and gives those calls' indices.
pub fn open_calls(calls: &[Call]) -> (String, Vec<usize>) {
    let open: Vec<usize> =
        (0..calls.len()).filter(|&index| calls[index].outcome == Outcome::Open).collect();
    let describe = |&index: &usize| match calls[index].lane.thread() {
        0 => format!("the main thread in {}", calls[index].invocation()),
        thread => format!("thread {thread} in {}", calls[index].invocation()),
    };
    (open.iter().map(describe).collect::<Vec<_>>().join(", "), open)
}

#[cfg(test)]
mod tests;
#[cfg(test)]
mod weak_tests;
