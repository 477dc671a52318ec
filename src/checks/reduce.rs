//! Makes a failure as small as it will go: first the script, then the schedule.

use std::time::{Duration, Instant};

use evidence::FindingKind;
use model_check::Search;
use oracle::Script;
use stress::StressBudget;

use super::engine::SHORT_HANG_TIMEOUT_MS;
use super::failure::Failure;
use super::hangs;
use crate::worker::{Method, Target, WorkItem, Worker};

const MOST_ATTEMPTS: usize = 400;
/// Only real threads are held to a time, so that a model-checked failure is always the same.
const LONGEST_ON_THREADS: Duration = Duration::from_secs(3);
/// A smaller race gets at least this long to fail again.
const LEAST_RACE_US: u64 = 30_000;

pub(super) fn reduce(target: &Target, failure: Failure) -> Failure {
    let (kind, may_be_stale) = failure.class();
    let mut reducer = Reducer { worker: Worker::new(target), kind, may_be_stale };
    let failure = match (target, &failure.work) {
        (Target::Queue(subject), WorkItem::Script { script, method }) => {
            let smaller = reducer.script(subject, script.clone(), *method);
            smaller.unwrap_or_else(|| reducer.as_found(failure))
        }
        _ => failure,
    };
    reducer.schedule(failure)
}

struct Reducer<'a> {
    worker: Worker<'a>,
    /// A smaller case counts only if it breaks the same rule.
    kind: FindingKind,
    /// And one that needed no stale load must not turn into one that does.
    may_be_stale: bool,
}

impl Reducer<'_> {
    fn attempt(&mut self, work: &WorkItem) -> Option<Failure> {
        Failure::of(work, self.worker.run(work).end).filter(|failure| {
            let (kind, is_stale) = failure.class();
            kind == self.kind && (self.may_be_stale || !is_stale)
        })
    }

    /// A worker runs many scripts, so one may fail by what an earlier one did to its memory.
    fn as_found(&mut self, mut failure: Failure) -> Failure {
        self.worker.restart();
        if self.kind != FindingKind::Hang
            && failure.work.is_deterministic()
            && self.attempt(&failure.work).is_none()
        {
            failure.finding.message += "; these calls do not fail like this in a fresh process, \
                so earlier ones may have damaged memory or left state behind";
        }
        failure
    }

    fn script(
        &mut self,
        subject: &oracle::Subject,
        script: Script,
        method: Method,
    ) -> Option<Failure> {
        let method = match method {
            Method::Threads(budget) => Method::Threads(StressBudget {
                race_us: budget.race_us.max(LEAST_RACE_US),
                ..budget
            }),
            Method::Model(_) => method,
        };
        let is_known = self.kind == FindingKind::Hang && hangs::are_known();
        let longest = if is_known { LONGEST_ON_THREADS / 8 } else { LONGEST_ON_THREADS };
        let start = Instant::now();
        let mut smallest = None;
        let script = oracle::script::shrink(subject, script, MOST_ATTEMPTS, |script| {
            if matches!(method, Method::Threads(_)) && start.elapsed() > longest {
                return false;
            }
            let work = WorkItem::Script {
                script: script.clone(),
                method: method.with_hang_timeout_ms(SHORT_HANG_TIMEOUT_MS),
            };
            self.attempt(&work).map(|failure| smallest = Some(failure.finding)).is_some()
        });
        let work = WorkItem::Script { script, method };
        // A hang that was called in haste has to stand up to the full hang timeout.
        if self.kind == FindingKind::Hang {
            smallest.and_then(|_| self.attempt(&work))
        } else {
            Some(Failure { work, finding: smallest? })
        }
    }

    /// Searches again with fewer preemptions or other seeds, and keeps the simplest trace.
    fn schedule(&mut self, failure: Failure) -> Failure {
        let Some(search) = failure.work.search() else { return failure };
        let with_search = |search| match &failure.work {
            WorkItem::Script { script, .. } => {
                WorkItem::Script { script: script.clone(), method: Method::Model(search) }
            }
            _ => WorkItem::Program(Method::Model(search)),
        };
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
