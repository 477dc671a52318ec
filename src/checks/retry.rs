use evidence::FindingKind;
use model_check::Search;
use oracle::ItemKind;

use super::explorer;
use super::failure::Failure;
use crate::worker::{Instrumented, Method, Target, WorkItem, Worker};

/// One script can be given far more than its share of a family's schedules.
const EXPLORER_MS: u64 = 1_500;
const SEARCHES: [Search; 3] = [
    Search::ShuttlePct { seed: 0, schedules: 4_000, depth: 3 },
    Search::ShuttleRandom { seed: 0, schedules: 4_000 },
    Search::Loom { preemptions: 2, injections: 1, max_schedules: 4_000, spare_schedules: 0 },
];

/// A longer race would outlast shuttle's and loom's limit on steps.
const MOST_RACING_CALLS: usize = 24;

/// A race that failed on real threads, found again by a model checker, which can show each step
/// and can repeat it.
pub(super) fn under_a_model(target: &Target, failure: &Failure) -> Option<Failure> {
    let methods = match (target, &failure.work) {
        (_, work) if work.is_deterministic() => return None,
        (_, WorkItem::Script { .. } | WorkItem::Scenario { .. })
            if Instrumented::program().is_ok() =>
        {
            vec![explorer::within(EXPLORER_MS, 0)]
        }
        (Target::Queue(subject), WorkItem::Script { script, .. })
            if subject.modelled.is_some()
                && script.item == ItemKind::Plain
                && script.racers().flatten().count() <= MOST_RACING_CALLS =>
        {
            SEARCHES.map(Method::Model).into()
        }
        _ => return None,
    };
    let mut worker = Worker::new(target);
    methods.into_iter().find_map(|method| {
        let work = failure.work.clone().with_method(method);
        Failure::of(&work, worker.run(&work))
            .filter(|found| found.finding.kind != FindingKind::Crash)
    })
}
