use evidence::{Check, FindingKind};
use oracle::{End, SearchResult};

use super::failure::{Failure, Recipe};
use super::{hangs, reduce::reduce, retry};
use crate::worker::{Target, WorkItem, Worker};

/// Runs work items until one fails, adding their counts and their doubts to `check`.
pub(super) fn first_failure(
    target: &Target,
    mut work_items: &[WorkItem],
    check: &mut Check,
) -> Option<Failure> {
    next_failure(target, &mut work_items, check)
}

/// The same, leaving in `work_items` those that have not run.
fn next_failure(
    target: &Target,
    work_items: &mut &[WorkItem],
    check: &mut Check,
) -> Option<Failure> {
    /// Work items after a failure are sent for nothing.
    const MOST_SENT: usize = 256;
    /// One cause of doubt mostly holds for every work item, and each may take seconds to show it.
    const MOST_DOUBTS: usize = 3;
    let mut worker = Worker::new(target);
    let mut doubts = 0;
    while !work_items.is_empty() && doubts < MOST_DOUBTS {
        for result in worker.run_all(&work_items[..work_items.len().min(MOST_SENT)]) {
            let work = work_items.split_off_first().expect("each result has its work item");
            doubts += usize::from(matches!(result.end, End::Inconclusive(_)));
            if let Some(failure) = absorb(check, work, result) {
                return Some(failure);
            }
        }
    }
    None
}

fn absorb(check: &mut Check, work: &WorkItem, result: SearchResult) -> Option<Failure> {
    if matches!(work, WorkItem::Script { .. }) {
        check.count("scripts", 1);
    }
    for (name, count) in &result.counts {
        check.count(name, *count);
    }
    match result.end {
        End::Inconclusive(reason) if !check.notes.contains(&reason) => {
            _ = check.inconclusive(reason)
        }
        end => return Failure::of(work, end),
    }
    None
}

/// The first failure of each kind. A fault that many scripts show would hide a rarer one, so the
/// search goes on for as long as failing is cheap: with no race on real threads, and short of a hang.
fn failures(target: &Target, mut work_items: &[WorkItem], check: &mut Check) -> Vec<Failure> {
    const MOST_KINDS: usize = 3;
    /// Each costs a new worker.
    const MOST_FAILURES: usize = 100;
    let mut failures: Vec<Failure> = Vec::new();
    for _ in 0..MOST_FAILURES {
        let Some(failure) = next_failure(target, &mut work_items, check) else { break };
        let is_cheap = failure.finding.kind != FindingKind::Hang && failure.work.is_deterministic();
        if failures.iter().all(|known| known.class() != failure.class()) {
            failures.push(failure);
        }
        if !is_cheap || failures.len() == MOST_KINDS {
            break;
        }
    }
    failures
}

/// The check that these work items make. Its failures are shrunk.
pub(super) fn check(summary: &str, target: &Target, work_items: &[WorkItem]) -> Check {
    let mut check = Check::new(summary);
    if work_items.is_empty() {
        check.inconclusive("the contract admits none of these scripts");
    }
    for failure in failures(target, &hangs::with_current_timeout(work_items), &mut check) {
        let failure = reduce(target, failure);
        hangs::note(&failure.finding);
        let again = retry::under_a_model(target, &failure);
        check.fail(failure.into_finding(target.name()));
        if let Some(mut again) = again.map(|again| reduce(target, again)) {
            again.finding.message.insert_str(0, "the same calls under a model checker: ");
            check.fail(again.into_finding(target.name()));
        }
    }
    check
}

/// Adds one work item's result to a check, with its failure as it is.
pub(crate) fn conclude(check: &mut Check, Recipe { target, work }: &Recipe, result: SearchResult) {
    if let Some(failure) = absorb(check, work, result) {
        check.fail(failure.into_finding(target));
    }
}
