//! Makes a failure as small as it will go: first the script, then the schedule.

use std::time::{Duration, Instant};

use evidence::FindingKind;
use model_check::Search;
use object::Plan;
use stress::StressBudget;

use super::explorer;
use super::failure::Failure;
use super::hangs;
use crate::worker::{Method, Target, WorkItem, Worker};

const MOST_ATTEMPTS: usize = 400;
/// Only real threads are held to a time, so that a model-checked failure is always the same.
const LONGEST_ON_THREADS: Duration = Duration::from_secs(3);
/// A smaller race gets at least this long to fail again.
const LEAST_RACE_US: u64 = 30_000;
/// And on the explorer, this long.
const SHRINKING_MS: u64 = 45;
/// A fault may need all of a long script. This many attempts in a row are enough to show that.
const MOST_EXPLORED_IN_VAIN: usize = 80;

pub(super) fn reduce(target: &Target, failure: Failure) -> Failure {
    let (kind, may_be_stale, places) = failure.class();
    let mut reducer = Reducer { worker: Worker::new(target), kind, may_be_stale, places };
    let failure = match &failure.work {
        WorkItem::Script { method, .. } | WorkItem::Scenario { method, .. } => {
            let smaller = reducer.calls(target, failure.work.clone(), *method);
            smaller.unwrap_or_else(|| reducer.as_found(failure))
        }
        _ => failure,
    };
    with_outline(target, reducer.schedule(failure))
}

/// A crash leaves no record of an object's calls, so the finding shows those that were planned.
fn with_outline(target: &Target, mut failure: Failure) -> Failure {
    if let (Target::Object(named), WorkItem::Scenario { scenario, .. }, None) =
        (target, &failure.work, &failure.finding.timeline)
    {
        let object = (named.define)();
        failure.finding.timeline = Plan::new(&object, scenario).ok().map(|plan| plan.outline());
    }
    failure
}

/// The work item with the fewest calls that `still_fails`.
fn shrink(
    target: &Target,
    work: WorkItem,
    mut still_fails: impl FnMut(WorkItem) -> bool,
) -> WorkItem {
    match (target, work) {
        (Target::Queue(subject), WorkItem::Script { script, method }) => {
            let work = |script| WorkItem::Script { script, method };
            work(oracle::script::shrink(subject, script, MOST_ATTEMPTS, |it| {
                still_fails(work(it.clone()))
            }))
        }
        (Target::Object(named), WorkItem::Scenario { scenario, method }) => {
            let work = |scenario| WorkItem::Scenario { scenario, method };
            work(scenario.shrink(&(named.define)(), MOST_ATTEMPTS, |scenario| {
                let work = work(scenario.clone());
                work.suits(target) && still_fails(work)
            }))
        }
        (_, work) => work,
    }
}

struct Reducer<'a> {
    worker: Worker<'a>,
    /// A smaller case counts only if it breaks the same rule.
    kind: FindingKind,
    /// And one that needed no stale load must not turn into one that does.
    may_be_stale: bool,
    /// Nor one data race into another.
    places: Vec<String>,
}

impl Reducer<'_> {
    fn attempt(&mut self, work: &WorkItem) -> Option<Failure> {
        Failure::of(work, self.worker.run(work)).filter(|failure| {
            let (kind, is_stale, places) = failure.class();
            kind == self.kind && places == self.places && (self.may_be_stale || !is_stale)
        })
    }

    /// A worker runs many scripts, so one may fail by what an earlier one did to its memory.
    fn as_found(&mut self, mut failure: Failure) -> Failure {
        self.worker.restart();
        if failure.work.is_deterministic() && self.attempt(&failure.work).is_none() {
            failure.finding.message += "; these calls do not fail like this in a fresh process, \
                so earlier ones may have damaged memory or left state behind";
        }
        failure
    }

    fn calls(&mut self, target: &Target, work: WorkItem, method: Method) -> Option<Failure> {
        let method = match method {
            Method::Threads(budget) => Method::Threads(StressBudget {
                race_us: budget.race_us.max(LEAST_RACE_US),
                ..budget
            }),
            Method::Explorer(found) => explorer::within(SHRINKING_MS, found.seed)
                .ignoring(found.ignored)
                .starting_with(found.first_sample),
            Method::Model(_) => method,
        };
        let is_known = self.kind == FindingKind::Hang && hangs::are_known();
        let longest = if is_known { LONGEST_ON_THREADS / 8 } else { LONGEST_ON_THREADS };
        let start = Instant::now();
        let (mut smallest, mut in_vain) = (None, 0);
        let work = shrink(target, work.with_method(method), |work| {
            let is_spent = match method {
                Method::Threads(_) => start.elapsed() > longest,
                Method::Explorer(_) => in_vain == MOST_EXPLORED_IN_VAIN,
                Method::Model(_) => false,
            };
            if is_spent {
                return false;
            }
            let failure = self.attempt(&work.with_method(method.in_haste()));
            in_vain = if failure.is_some() { 0 } else { in_vain + 1 };
            failure.map(|failure| smallest = Some(failure)).is_some()
        });
        let smallest = smallest?;
        match method {
            // A hang that was called in haste has to stand up to the full hang timeout.
            _ if self.kind == FindingKind::Hang => self.attempt(&work),
            // The shortened schedule may show another fault of the same kind.
            Method::Explorer(_) => self.attempt(&work).or(Some(smallest)),
            Method::Threads(_) | Method::Model(_) => Some(Failure { work, ..smallest }),
        }
    }

    /// Searches again with fewer preemptions or other seeds, and keeps the simplest trace.
    fn schedule(&mut self, failure: Failure) -> Failure {
        let Some(search) = failure.work.search() else { return failure };
        let with_search = |search| failure.work.clone().with_method(Method::Model(search));
        let others: Vec<Failure> = alternatives(search)
            .into_iter()
            .filter_map(|search| self.attempt(&with_search(search)))
            .collect();
        others.into_iter().fold(failure, |best, other| {
            if switches(&other) < switches(&best) { other } else { best }
        })
    }
}

fn alternatives(search: Search) -> Vec<Search> {
    match search {
        Search::Loom { preemptions, injections, max_schedules, spare_schedules } => {
            let fewer = 0..preemptions + usize::from(spare_schedules > 0);
            fewer
                .map(|preemptions| Search::Loom {
                    preemptions,
                    injections,
                    max_schedules,
                    spare_schedules: 0,
                })
                .collect()
        }
        // PCT switches threads seldom, which makes for traces that are easy to read.
        Search::ShuttleRandom { seed, schedules } | Search::ShuttlePct { seed, schedules, .. } => {
            (1..=6)
                .map(|attempt| Search::ShuttlePct {
                    seed: seed.wrapping_add(attempt),
                    schedules,
                    depth: 1 + attempt as usize / 3,
                })
                .collect()
        }
    }
}

/// How often a trace changes thread, and then how long it is.
fn switches(failure: &Failure) -> (usize, usize) {
    let spans = failure.finding.timeline.iter().flat_map(|timeline| &timeline.spans);
    let lanes: Vec<usize> =
        spans.filter(|span| span.end == Some(span.start)).map(|span| span.lane).collect();
    (lanes.chunk_by(usize::eq).count(), lanes.len())
}
