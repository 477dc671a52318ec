use evidence::{Check, Finding, FindingKind};
use oracle::play::plan;
use oracle::{End, Trial};
use serde::{Deserialize, Serialize};

use super::{hangs, reduce::reduce, retry};
use crate::worker::{Target, Task, Worker};

/// What reproduces a finding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub(crate) target: String,
    pub(crate) task: Task,
}

/// A task that failed.
pub(super) struct Failure {
    pub(super) task: Task,
    pub(super) finding: Finding,
}

impl Failure {
    /// The failure that a trial shows, if any. A crash is the checked code's, as ours say so.
    pub(super) fn of(task: &Task, end: End) -> Option<Self> {
        let finding = match (end, task) {
            (End::Failed(finding), _) => *finding,
            (End::Crashed(how), Task::Script { script, .. }) => {
                Finding::new(FindingKind::Crash, how).with_timeline(plan(script))
            }
            (End::Crashed(how), _) => Finding::new(FindingKind::Crash, how),
            (End::Passed | End::Inconclusive(_), _) => return None,
        };
        Some(Self { task: task.clone(), finding })
    }

    /// Failures of one class are taken to have one cause.
    pub(super) fn class(&self) -> (FindingKind, bool) {
        (self.finding.kind.clone(), self.finding.after_stale_load)
    }

    /// The finding, with its recipe.
    pub(super) fn into_finding(self, target: &str) -> Finding {
        let recipe = Recipe { target: target.to_owned(), task: self.task };
        Finding { recipe: serde_json::to_value(recipe).ok(), ..self.finding }
    }
}

/// Runs tasks until one fails, adding their counts and their doubts to `check`.
pub(super) fn first_failure(
    target: &Target,
    mut tasks: &[Task],
    check: &mut Check,
) -> Option<Failure> {
    next_failure(target, &mut tasks, check)
}

/// The same, leaving in `tasks` those that have not run.
fn next_failure(target: &Target, tasks: &mut &[Task], check: &mut Check) -> Option<Failure> {
    /// Tasks after a failure are sent for nothing.
    const MOST_SENT: usize = 256;
    /// One cause of doubt mostly holds for every task, and each may take seconds to show it.
    const MOST_DOUBTS: usize = 3;
    let mut worker = Worker::new(target);
    let mut doubts = 0;
    while !tasks.is_empty() && doubts < MOST_DOUBTS {
        for trial in worker.run_all(&tasks[..tasks.len().min(MOST_SENT)]) {
            let task = tasks.split_off_first().expect("each trial has its task");
            doubts += usize::from(matches!(trial.end, End::Inconclusive(_)));
            if let Some(failure) = absorb(check, task, trial) {
                return Some(failure);
            }
        }
    }
    None
}

fn absorb(check: &mut Check, task: &Task, trial: Trial) -> Option<Failure> {
    if matches!(task, Task::Script { .. }) {
        check.count("scripts", 1);
    }
    for (name, count) in &trial.counts {
        check.count(name, *count);
    }
    match trial.end {
        End::Inconclusive(reason) if !check.notes.contains(&reason) => {
            _ = check.inconclusive(reason)
        }
        end => return Failure::of(task, end),
    }
    None
}

/// The first failure of each kind. A fault that many scripts show would hide a rarer one, so the
/// search goes on for as long as failing is cheap: with no race on real threads, and short of a hang.
fn failures(target: &Target, mut tasks: &[Task], check: &mut Check) -> Vec<Failure> {
    const MOST_KINDS: usize = 3;
    /// Each costs a new worker.
    const MOST_FAILURES: usize = 100;
    let mut failures: Vec<Failure> = Vec::new();
    for _ in 0..MOST_FAILURES {
        let Some(failure) = next_failure(target, &mut tasks, check) else { break };
        let is_cheap = failure.finding.kind != FindingKind::Hang && failure.task.is_deterministic();
        if failures.iter().all(|known| known.class() != failure.class()) {
            failures.push(failure);
        }
        if !is_cheap || failures.len() == MOST_KINDS {
            break;
        }
    }
    failures
}

/// The check that these tasks make. Its failures are shrunk.
pub(super) fn check(summary: &str, target: &Target, tasks: &[Task]) -> Check {
    let mut check = Check::new(summary);
    if tasks.is_empty() {
        check.inconclusive("the contract admits none of these scripts");
    }
    for failure in failures(target, &hangs::hastened(tasks), &mut check) {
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

/// Adds one task's trial to a check, with its failure as it is.
pub(crate) fn conclude(check: &mut Check, Recipe { target, task }: &Recipe, trial: Trial) {
    if let Some(failure) = absorb(check, task, trial) {
        check.fail(failure.into_finding(target));
    }
}
