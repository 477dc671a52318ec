//! Weakens each of a queue's orderings in turn, and says which the checks show to be needed.

use std::collections::BTreeMap;
use std::time::Duration;

use evidence::{Check, Engine, FindingKind, Settings, Table};
use model_check::Mutation;
use oracle::generate::RACES;
use oracle::ordering::{OrderingUse, Strength};
use oracle::{End, Script};
use rayon::prelude::*;

use super::engine::family_work;
use super::execute::first_failure;
use super::families::{SUITE, families};
use super::trust::Modelled;
use crate::CheckDef;
use crate::worker::{Method, Target, WorkItem, Worker};

/// Starts the ids of these checks, which run only when asked for.
pub const MUTATE_PREFIX: &str = "mutate/";
const SUMMARY: &str = "each ordering is weakened in turn";
const SURVIVES: &str = "not shown to be needed";

pub(super) fn entry(modelled: Modelled) -> CheckDef {
    let id = format!("{MUTATE_PREFIX}{}", modelled.subject.name);
    CheckDef::new(SUITE, id, move |context| {
        modelled.if_trusted(SUMMARY, || mutate(&modelled, context.settings.seed))
    })
}

fn mutate(Modelled { subject, profile, .. }: &Modelled, seed: u64) -> Check {
    let target = Target::Queue(subject.clone());
    let work_items = |engine: Engine| -> Vec<WorkItem> {
        let settings = Settings { seed, profile: *profile };
        families(RACES, subject)
            .flat_map(|family| family_work(engine, subject, family, settings, Duration::ZERO))
            .collect()
    };
    let mut check = Check::new(SUMMARY);
    let work_items = [work_items(Engine::ShuttleRandom), work_items(Engine::Loom)].concat();
    let users = match survey(&target, &work_items) {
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
                .filter_map(|work| mutant(work, Mutation::Weaken(used.clone(), to)));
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

fn mutant(work: &WorkItem, mutation: Mutation) -> Option<WorkItem> {
    let WorkItem::Script { script, method: Method::Model(search) } = work else { return None };
    Some(WorkItem::Mutant { script: Script::clone(script), search: *search, mutation })
}

/// Each ordering that races, with the work items that reach it. They must all pass as they are, or a
/// failure would say nothing about a weakening.
fn survey<'a>(
    target: &Target,
    work_items: &'a [WorkItem],
) -> Result<BTreeMap<OrderingUse, Vec<&'a WorkItem>>, String> {
    let surveys: Vec<WorkItem> =
        work_items.iter().filter_map(|work| mutant(work, Mutation::Survey)).collect();
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for (work, result) in work_items.iter().zip(Worker::new(target).run_all(&surveys)) {
        match result.end {
            End::Passed => {}
            End::Failed(finding) => {
                return Err(format!(
                    "the queue fails with no ordering weakened: {}",
                    finding.message
                ));
            }
            End::Inconclusive(reason) | End::Crashed(reason) => return Err(reason),
        }
        for used in result.orderings {
            users.entry(used).or_default().push(work);
        }
    }
    Ok(users)
}
