use evidence::{Check, Finding, FindingKind, Verdict};
use oracle::{Allowance, End, SearchResult};

use super::failure::{Failure, Recipe};
use super::{hangs, reduce::reduce, retry};
use crate::worker::{Method, Target, WorkItem, Worker};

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
    if let End::Inconclusive(reason) = &result.end
        && !check.notes.contains(reason)
    {
        check.inconclusive(reason.clone());
    }
    Failure::of(work, result)
}

/// The first failure of each kind. A fault that many scripts show would hide a rarer one, so the
/// search goes on for as long as failing is cheap: with no race on real threads, and short of a hang.
fn failures(target: &Target, work_items: &[WorkItem], check: &mut Check) -> Vec<Failure> {
    const MOST_KINDS: usize = 3;
    /// Each costs a new worker.
    const MOST_FAILURES: usize = 100;
    /// The explorer also writes a trace for each.
    const MOST_EXPLORED_FAILURES: usize = 6;
    let is_explored =
        matches!(work_items.first().and_then(WorkItem::method), Some(Method::Explorer(_)));
    let mut failures: Vec<Failure> = Vec::new();
    let mut rest = work_items.to_vec();
    for _ in 0..if is_explored { MOST_EXPLORED_FAILURES } else { MOST_FAILURES } {
        let mut left = &rest[..];
        let Some(failure) = next_failure(target, &mut left, check) else { break };
        let failed = rest.len() - left.len() - 1;
        if failure.look_past(&mut rest[failed..]) {
            rest.drain(..failed);
            // It is about to be counted again.
            let counted = check.counts.iter_mut();
            let items =
                counted.filter(|(name, _)| ["scripts", "scenarios"].contains(&name.as_str()));
            items.for_each(|(_, count)| *count -= 1);
        } else {
            rest.drain(..=failed);
        }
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
        let cure = cure(target, &failure, work_items);
        check.fail(offering(failure.into_finding(target.name()), &cure));
        if let Some(mut again) = again.map(|again| reduce(target, again)) {
            again.finding.message.insert_str(0, Finding::RETRIED);
            check.fail(again.into_finding(target.name()));
        }
    }
    doubt_one_core(&mut check, work_items);
    check
}

/// The allowances that explain a failure, if the whole check then passes. One that explains a
/// single run may have nothing to do with its cause: a lost item can pass for a spurious "empty".
fn cure(target: &Target, failure: &Failure, work_items: &[WorkItem]) -> Vec<Allowance> {
    let mut assumed = Vec::new();
    let mut further = failure.allowances();
    while !further.is_empty() {
        assumed.append(&mut further);
        let all = [&failure.work].into_iter().chain(work_items);
        let mut relaxed: Vec<WorkItem> = all.map(|work| work.assuming(&assumed)).collect();
        relaxed.retain(|work| work.suits(target));
        let mut attempt = Check::new("");
        match first_failure(target, &hangs::with_current_timeout(&relaxed), &mut attempt) {
            None if attempt.verdict == Verdict::Pass => return assumed,
            Some(next) => further = next.allowances(),
            None => {}
        }
        further.retain(|allowance| !assumed.contains(allowance));
    }
    Vec::new()
}

fn offering(mut finding: Finding, cure: &[Allowance]) -> Finding {
    finding.allowed_by = cure.iter().map(|allowance| allowance.name().to_owned()).collect();
    if !cure.is_empty() {
        let methods: String = finding.allowed_by.iter().map(|name| format!(".{name}()")).collect();
        finding.message += &format!("; this check passes under a contract with `{methods}`");
    }
    finding
}

/// On one core, threads take turns of thousands of calls, so a short race almost never happens.
fn doubt_one_core(check: &mut Check, work_items: &[WorkItem]) {
    let is_short_race =
        |work: &WorkItem| !work.is_deterministic() && !matches!(work, WorkItem::Delivery(_));
    if check.verdict == Verdict::Pass
        && work_items.iter().any(is_short_race)
        && std::thread::available_parallelism().is_ok_and(|cores| cores.get() == 1)
    {
        check.inconclusive("real threads cannot race on one core");
    }
}

/// Adds one work item's result to a check, with its failure as it is.
pub(crate) fn conclude(check: &mut Check, Recipe { target, work }: &Recipe, result: SearchResult) {
    if let Some(failure) = absorb(check, work, result) {
        check.fail(failure.into_finding(target));
    }
    doubt_one_core(check, std::slice::from_ref(work));
}
