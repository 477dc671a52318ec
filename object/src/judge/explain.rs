//! Says which call no order explains.

use evidence::{Finding, FindingKind};

use super::history::History;
use super::search::DeadEnd;
use crate::record::Ending;
use crate::{Plan, Record};

const MOST_RESULTS_SHOWN: usize = 4;

pub(super) fn violation(
    plan: &Plan<'_>,
    record: Record<'_>,
    history: &History<'_>,
    dead_end: &DeadEnd,
) -> Finding {
    let recorded = |index: usize| record.calls.iter().find(|it| it.id == history.calls[index].id);
    // Of the calls that are stuck, the one that returned first had the fewest ways out.
    let culprit = (dead_end.stuck.iter().map(|&(index, _)| index))
        .min_by_key(|&index| recorded(index).and_then(|call| call.end).unwrap_or(u64::MAX))
        .expect("a search that fails is stuck at some call");
    let call = &history.calls[culprit];
    let results = dead_end.stuck.iter().filter(|(index, _)| *index == culprit);
    let results: Vec<String> = (results.take(MOST_RESULTS_SHOWN))
        .map(|(_, result)| result.as_ref().map_or("waits".into(), |it| format!("gives {it}")))
        .collect();
    let (name, model) = (plan.describe(call.id), results.join(" or "));
    let (kind, message) = match &call.ending {
        Ending::Never => {
            (FindingKind::Hang, format!("{name} never returns, although the model {model}"))
        }
        Ending::Changed => (
            FindingKind::ChangedWhileHeld,
            format!("{name} finds that what its guard protects has changed"),
        ),
        Ending::Returned(result) => (
            FindingKind::NotLinearizable,
            format!(
                "{name} gives {result}, which no order of the calls explains: the model {model}"
            ),
        ),
        Ending::Pending | Ending::Cancelled => unreachable!("these endings suit every state"),
    };
    let finding = Finding { after_stale_load: history.is_weak, ..Finding::new(kind, message) };
    finding.with_timeline(plan.timeline(record.calls, &[call.id]))
}
