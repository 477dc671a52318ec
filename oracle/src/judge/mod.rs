//! Holds the calls of one run against a contract.
//!
//! A correct acquire/release queue is linearizable only against stamps that synchronise, and such
//! stamps hide weak orderings. So engines make two passes, and say which by [`Pass`].

mod caching;
mod conservation;
mod effects;
mod explain;
mod model;
mod search;

pub use caching::CachingChecker;
use evidence::{Finding, FindingKind};

use crate::contract::Allowance;
use crate::execute::{Call, Outcome, timeline};
use crate::{Audit, Contract, Script};

/// Which of the two passes a run belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pass {
    /// The calls' stamps order the threads, so the run must be linearizable.
    Linearizability,
    /// The stamps are for display, and order nothing.
    /// Only loss, duplication, order and the finality of close are judged.
    WeakMemory,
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
}

/// Judges a finished run: its `calls`, lane after lane, and the `audit` of its items.
pub fn judge(
    script: &Script,
    contract: &Contract,
    calls: &[Call],
    pass: Pass,
    audit: Audit,
) -> Result<(), Violation> {
    let under = |contract: &Contract| strictly(script, contract, calls, pass, audit);
    under(contract).map_err(|mut violation| {
        let allowances = Contract::ALLOWANCES;
        let singles = allowances.iter().map(|&one| vec![one]);
        let pairs = allowances.iter().enumerate().flat_map(|(index, &one)| {
            allowances[..index].iter().map(move |&other| vec![other, one])
        });
        let allows = |changes: &Vec<Allowance>| {
            under(&changes.iter().fold(*contract, |contract, (_, change)| change(contract))).is_ok()
        };
        if let Some(changes) = singles.chain(pairs).find(allows) {
            let methods: String = changes.iter().map(|(name, _)| format!(".{name}()")).collect();
            violation.message += &format!("; a contract with `{methods}` would allow this");
        }
        violation
    })
}

fn strictly(
    script: &Script,
    contract: &Contract,
    calls: &[Call],
    pass: Pass,
    audit: Audit,
) -> Result<(), Violation> {
    // Once an item's panic has cut a call short, the queue's state is unknown.
    let unwound = calls.iter().position(|call| call.outcome == Outcome::Unwound);
    let judged = &calls[..unwound.unwrap_or(calls.len())];
    conservation::identities(script, contract, judged)?;
    if pass == Pass::Linearizability && unwound.is_none() {
        search::linearize(script, contract, judged)?;
    }
    conservation::drops(calls, audit, unwound.is_some() && contract.may_leak_on_panic)
}

impl Violation {
    /// The finding, with the run's timeline.
    pub fn finding(self, script: &Script, calls: &[Call]) -> Finding {
        Finding::new(self.kind, self.message).with_timeline(timeline(script, calls, &self.calls))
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
