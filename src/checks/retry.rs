use evidence::FindingKind;
use model_check::Search;

use super::failure::Failure;
use crate::worker::{Instrumented, Method, Target, WorkItem, Worker};

/// One script can be given far more than its share of a family's schedules.
const SEARCHES: [Search; 3] = [
    Search::ShuttlePct { seed: 0, schedules: 4_000, depth: 3 },
    Search::ShuttleRandom { seed: 0, schedules: 4_000 },
    Search::Loom { preemptions: 2, injections: 1, max_schedules: 4_000, spare_schedules: 0 },
];

/// A longer race would outlast the model checkers' limit on steps.
const MOST_RACING_CALLS: usize = 24;

/// A race that failed on real threads, found again by a model checker, which can show each step
/// and can repeat it.
pub(super) fn under_a_model(target: &Target, failure: &Failure) -> Option<Failure> {
    let (Target::Queue(subject), WorkItem::Script { script, method: Method::Threads(_) }) =
        (target, &failure.work)
    else {
        return None;
    };
    let has_model = match subject.modelled {
        Some(_) => script.item == oracle::ItemKind::Plain,
        None => Instrumented::program().is_ok(),
    };
    if !has_model || !(1..=MOST_RACING_CALLS).contains(&script.racers().flatten().count()) {
        return None;
    }
    let mut worker = Worker::new(target);
    SEARCHES.into_iter().find_map(|search| {
        let work = WorkItem::Script { script: script.clone(), method: Method::Model(search) };
        Failure::of(&work, worker.run(&work).end)
            .filter(|found| found.finding.kind != FindingKind::Crash)
    })
}
