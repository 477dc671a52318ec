//! Weakens each of a queue's orderings in turn, and says which the checks show to be needed.

use std::collections::BTreeMap;
use std::time::Duration;

use evidence::{Check, Engine, FindingKind, Settings, Table};
use model_check::{Mutation, OrderingUse, Strength};
use oracle::generate::RACES;
use oracle::{End, Script};
use rayon::prelude::*;

use super::engine::family_tasks;
use super::modelled::Modelled;
use super::queues::{SUITE, families};
use super::tasks::first_failure;
use crate::Entry;
use crate::worker::{Method, Target, Task, Worker};

/// Starts the ids of these checks, which run only when asked for.
pub const MUTATE_PREFIX: &str = "mutate/";
const SUMMARY: &str = "each ordering is weakened in turn";
const SURVIVES: &str = "not shown to be needed";

pub(super) fn entry(modelled: Modelled) -> Entry {
    let id = format!("{MUTATE_PREFIX}{}", modelled.subject.name);
    Entry::new(SUITE, id, move |context| {
        modelled.if_trusted(SUMMARY, || mutate(&modelled, context.settings.seed))
    })
}

fn mutate(Modelled { subject, profile, .. }: &Modelled, seed: u64) -> Check {
    let target = Target::Queue(subject.clone());
    let tasks = |engine: Engine| -> Vec<Task> {
        let settings = Settings { seed, profile: *profile };
        families(RACES, subject)
            .flat_map(|family| family_tasks(engine, subject, family, settings, Duration::ZERO))
            .collect()
    };
    let mut check = Check::new(SUMMARY);
    let tasks = [tasks(Engine::ShuttleRandom), tasks(Engine::Loom)].concat();
    let users = match survey(&target, &tasks) {
        Ok(users) => users,
        Err(reason) => {
            check.inconclusive(reason);
            return check;
        }
    };
    let mutants: Vec<(&OrderingUse, Strength)> =
        users.keys().flat_map(|used| used.weakenings().iter().map(move |&to| (used, to))).collect();
    let rows: Vec<Vec<String>> = mutants
        .par_iter()
        .with_max_len(1)
        .map(|&(used, to)| {
            let weakened = users[used]
                .iter()
                .filter_map(|task| mutant(task, Mutation::Weaken(used.clone(), to)));
            let mut attempt = Check::new("");
            let (result, shown_by) =
                match first_failure(&target, &weakened.collect::<Vec<_>>(), &mut attempt) {
                    Some(failure) if failure.finding.kind != FindingKind::Crash => {
                        ("needed", failure.finding.kind.to_string())
                    }
                    _ => (SURVIVES, attempt.notes.join("; ")),
                };
            vec![used.to_string(), format!("{to:?}"), result.to_owned(), shown_by]
        })
        .collect();

    let survivors = rows.iter().filter(|row| row[2] == SURVIVES).count();
    check
        .count("weakenings", rows.len() as u64)
        .count("needed", (rows.len() - survivors) as u64)
        .count("not_shown", survivors as u64);
    check.exhibit(Table {
        rows,
        ..Table::new("Orderings", &["ordering", "weakened to", "result", "shown by"])
    });
    check.note("An ordering that survives may be needed by calls, schedules or processors that these checks do not reach.");
    check
}

fn mutant(task: &Task, mutation: Mutation) -> Option<Task> {
    let Task::Script { script, method: Method::Model(search) } = task else { return None };
    Some(Task::Mutant { script: Script::clone(script), search: *search, mutation })
}

/// Each ordering that races, with the tasks that reach it. They must all pass as they are, or a
/// failure would say nothing about a weakening.
fn survey<'a>(
    target: &Target,
    tasks: &'a [Task],
) -> Result<BTreeMap<OrderingUse, Vec<&'a Task>>, String> {
    let surveys: Vec<Task> =
        tasks.iter().filter_map(|task| mutant(task, Mutation::Survey)).collect();
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for (task, trial) in tasks.iter().zip(Worker::new(target).run_all(&surveys)) {
        match trial.end {
            End::Passed => {}
            End::Failed(finding) => {
                return Err(format!(
                    "the queue fails with no ordering weakened: {}",
                    finding.message
                ));
            }
            End::Inconclusive(reason) | End::Crashed(reason) => return Err(reason),
        }
        for used in trial.counts.keys().flat_map(|name| serde_json::from_str(name)) {
            users.entry(used).or_default().push(task);
        }
    }
    Ok(users)
}
