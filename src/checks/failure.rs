use evidence::{Finding, FindingKind};
use model_check::{Exploration, Ignored};
use oracle::execute::plan;
use oracle::{Allowance, End, SearchResult};
use serde::{Deserialize, Serialize};

use crate::worker::{Method, WorkItem};

/// What reproduces a finding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub(crate) target: String,
    #[serde(rename = "task")]
    pub(crate) work: WorkItem,
}

/// A work item that failed.
pub(super) struct Failure {
    pub(super) work: WorkItem,
    pub(super) finding: Finding,
}

impl Failure {
    /// The failure that a result shows, if any. A crash is the checked code's, as ours say so.
    pub(super) fn of(work: &WorkItem, result: SearchResult) -> Option<Self> {
        let finding = match (result.end, work) {
            (End::Failed(finding), _) => *finding,
            (End::Crashed(how), WorkItem::Script { script, .. }) => {
                Finding::new(FindingKind::Crash, how).with_timeline(plan(script))
            }
            (End::Crashed(how), _) => Finding::new(FindingKind::Crash, how),
            (End::Passed | End::Inconclusive(_), _) => return None,
        };
        let work = match work.method() {
            Some(method) => work.clone().with_method(method.starting_with(result.failing_sample)),
            None => work.clone(),
        };
        Some(Self { work, finding })
    }

    /// Failures of one class are taken to have one cause. A crate may have one harmless race that most
    /// scripts show, and it must not hide another.
    pub(super) fn class(&self) -> (FindingKind, bool, Vec<String>) {
        let places = self.finding.places().into_iter().map(str::to_owned).collect();
        (self.finding.kind.clone(), self.finding.after_stale_load, places)
    }

    /// Has the explorer ignore failures like this one in these work items, and says whether it can.
    pub(super) fn look_past(&self, work_items: &mut [WorkItem]) -> bool {
        let Some(Method::Explorer(Exploration { ignored: before, .. })) = self.work.method() else {
            return false;
        };
        let ignored = match self.finding.kind {
            FindingKind::HeapLeak => Ignored { leaks: true, ..before },
            _ => Ignored {
                stale_loads: before.stale_loads || self.finding.after_stale_load,
                ..before
            },
        };
        for work in work_items {
            if let Some(method) = work.method() {
                *work = work.clone().with_method(method.ignoring(ignored));
            }
        }
        ignored != before
    }

    /// The allowances under which the run that failed is right, if there are any.
    pub(super) fn allowances(&self) -> Vec<Allowance> {
        let is_named =
            |it: &Allowance| self.finding.allowed_by.iter().any(|name| name == it.name());
        Allowance::ALL.iter().copied().filter(is_named).collect()
    }

    /// The finding, with its recipe. It names no allowance, since none has been tried.
    pub(super) fn into_finding(self, target: &str) -> Finding {
        let recipe = Recipe { target: target.to_owned(), work: self.work };
        let recipe = serde_json::to_value(recipe).ok();
        Finding { recipe, allowed_by: Vec::new(), ..self.finding }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leak_and_a_stale_load_are_each_looked_past_once() {
        let method = crate::checks::explorer::within(1, 0);
        let mut rest = [WorkItem::Program(method)];
        let mut looks_past = |kind, after_stale_load| {
            let finding = Finding { after_stale_load, ..Finding::new(kind, "") };
            Failure { work: rest[0].clone(), finding }.look_past(&mut rest)
        };
        assert!(!looks_past(FindingKind::Deadlock, false));
        assert!(looks_past(FindingKind::HeapLeak, false));
        assert!(looks_past(FindingKind::Deadlock, true));
        assert!(!looks_past(FindingKind::Deadlock, true));
        let both = Ignored { leaks: true, stale_loads: true };
        assert_eq!(rest[0].method(), Some(method.ignoring(both)));
    }
}
