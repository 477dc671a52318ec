//! Weakens each of the checked code's orderings in turn, and says which the checks show to be needed.

use std::collections::BTreeMap;

use evidence::{Check, FindingKind, Settings, Table, Verdict};
use model_check::{Exploration, Mutation};
use oracle::End;
use oracle::ordering::{OrderingUse, Strength};
use rayon::prelude::*;

use super::canary;
use super::execute::first_failure;
use super::families::SUITE;
use crate::CheckDef;
use crate::worker::{Target, WorkItem, Worker};

/// Starts the ids of these checks, which run only when asked for.
pub const MUTATE_PREFIX: &str = "mutate/";
const SUMMARY: &str = "each ordering is weakened in turn";

/// What became of one weakening.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Needed,
    /// Every execution of every script that reaches it is right without it.
    Unnecessary,
    NotShown,
}

/// The check of a target, on the explorer's work items that `work` gives.
pub(super) fn entry(
    target: Target,
    work: impl Fn(Settings) -> Vec<WorkItem> + Send + Sync + 'static,
) -> CheckDef {
    CheckDef::new(SUITE, format!("{MUTATE_PREFIX}{}", target.name()), move |context| {
        canary::if_trusted(SUMMARY, || mutate(&target, &work(context.settings)))
    })
}

fn mutate(target: &Target, work_items: &[WorkItem]) -> Check {
    let mut check = Check::new(SUMMARY);
    let users = match survey(target, work_items) {
        Ok(users) => users,
        Err(reason) => {
            check.inconclusive(reason);
            return check;
        }
    };
    let mutants: Vec<(&OrderingUse, Strength)> =
        users.keys().flat_map(|used| used.weakenings().iter().map(move |&to| (used, to))).collect();
    let (fates, rows): (Vec<Fate>, Vec<Vec<String>>) = (mutants.par_iter().with_max_len(1))
        .map(|&(used, to)| {
            let (fate, evidence) =
                weaken(target, &users[used], &Mutation::Weaken(used.clone(), to));
            let result = match fate {
                Fate::Needed => "needed",
                Fate::Unnecessary => "unnecessary for these scripts",
                Fate::NotShown => "not shown to be needed",
            };
            (fate, vec![used.to_string(), format!("{to:?}"), result.to_owned(), evidence])
        })
        .unzip();

    check.count("weakenings", rows.len() as u64);
    for (name, fate) in [
        ("needed", Fate::Needed),
        ("unnecessary", Fate::Unnecessary),
        ("not_shown", Fate::NotShown),
    ] {
        check.count(name, fates.iter().filter(|&&it| it == fate).count() as u64);
    }
    check.exhibit(Table {
        rows,
        ..Table::new("Orderings", &["ordering", "weakened to", "result", "shown by"])
    });
    check.note("An ordering that survives may be needed by other calls or by more threads than these scripts have.");
    check
}

fn weaken(target: &Target, users: &[&WorkItem], mutation: &Mutation) -> (Fate, String) {
    let mutant = |&work: &&WorkItem| WorkItem::Mutant {
        work: work.clone().into(),
        mutation: mutation.clone(),
    };
    let mut attempt = Check::new("");
    let failure =
        first_failure(target, &users.iter().map(mutant).collect::<Vec<_>>(), &mut attempt);
    let proved = attempt.counts.get(Exploration::PROVED).map_or(0, |&count| count as usize);
    match failure {
        Some(failure) if failure.finding.kind != FindingKind::Crash => {
            (Fate::Needed, failure.finding.kind.to_string())
        }
        None if attempt.verdict == Verdict::Pass => {
            let fate = if proved == users.len() { Fate::Unnecessary } else { Fate::NotShown };
            (
                fate,
                format!(
                    "{proved} of the {} scripts that reach it are proved without it",
                    users.len()
                ),
            )
        }
        _ => (Fate::NotShown, attempt.notes.join("; ")),
    }
}

/// Each ordering that races, with the work items that reach it. They must all pass as they are, or a
/// failure would say nothing about a weakening.
fn survey<'a>(
    target: &Target,
    work_items: &'a [WorkItem],
) -> Result<BTreeMap<OrderingUse, Vec<&'a WorkItem>>, String> {
    let run = |chunk| Worker::new(target).run_all(chunk);
    let results: Vec<_> = work_items.par_chunks(16).flat_map_iter(run).collect();
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for (work, result) in work_items.iter().zip(results) {
        match result.end {
            End::Passed => {}
            End::Failed(finding) => {
                return Err(format!("it fails with no ordering weakened: {}", finding.message));
            }
            End::Inconclusive(reason) | End::Crashed(reason) => return Err(reason),
        }
        for used in result.orderings {
            users.entry(used).or_default().push(work);
        }
    }
    Ok(users)
}
