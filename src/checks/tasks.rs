use evidence::{Check, Finding};
use oracle::play::plan;
use oracle::{End, Trial};
use serde::{Deserialize, Serialize};

use super::reduce::reduce;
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
                Finding::new("crash", how).with_timeline(plan(script))
            }
            (End::Crashed(how), _) => Finding::new("crash", how),
            (End::Passed | End::Inconclusive(_), _) => return None,
        };
        Some(Self { task: task.clone(), finding })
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
    /// One cause of doubt mostly holds for every task, and each may take seconds to show it.
    const MOST_DOUBTS: usize = 3;
    let mut worker = Worker::new(target.name());
    let mut doubts = 0;
    while !tasks.is_empty() && doubts < MOST_DOUBTS {
        for trial in worker.run_all(tasks) {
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

/// The check that these tasks make. Its failure, if any, is shrunk.
pub(super) fn check(summary: &str, target: &Target, tasks: &[Task]) -> Check {
    let mut check = Check::new(summary);
    if tasks.is_empty() {
        check.inconclusive("the contract admits none of these scripts");
    }
    if let Some(failure) = first_failure(target, tasks, &mut check) {
        check.fail(reduce(target, failure).into_finding(target.name()));
    }
    check
}

/// Adds one task's trial to a check, with its failure as it is.
pub(crate) fn conclude(check: &mut Check, Recipe { target, task }: &Recipe, trial: Trial) {
    if let Some(failure) = absorb(check, task, trial) {
        check.fail(failure.into_finding(target));
    }
}
