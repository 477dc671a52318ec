use std::time::Duration;

use evidence::{Check, Engine, Profile, Settings, Verdict};
use oracle::Subject;
use oracle::generate::{Family, RACES};

use super::engine::{MODEL_CHECKERS, family_tasks};
use super::queues::{SUITE, families};
use super::tasks::check;
use super::{canary, mutants};
use crate::Entry;
use crate::worker::{Instrumented, Target};

/// The checks of these subjects under shuttle and loom. Those that are not generic over our
/// primitives get them only from `qverify check`, and only if their package has a `canary`.
pub fn model_entries(
    subjects: &[Subject],
    profile: Profile,
    canary: Option<&Subject>,
) -> Vec<Entry> {
    let canary = canary.filter(|_| Instrumented::given().is_some());
    let mut entries = Vec::new();
    if subjects.iter().any(|subject| subject.modelled.is_none()) {
        entries.extend(canary.cloned().map(canary::entry));
    }
    for subject in subjects.iter().filter(|subject| subject.modelled.is_some() || canary.is_some())
    {
        let modelled = Modelled {
            subject: subject.clone(),
            profile,
            canary: canary.filter(|_| subject.modelled.is_none()).cloned(),
        };
        for family in families(RACES, subject) {
            for engine in MODEL_CHECKERS {
                // Further blocks of seeds are checks of their own, so that shards can share them.
                let blocks = if engine == Engine::Loom { 1 } else { profile.pick(1, 1, 4) };
                entries
                    .extend((0..blocks).map(|block| modelled.clone().entry(family, engine, block)));
            }
        }
        entries.extend(canary.map(|_| mutants::entry(modelled)));
    }
    entries
}

/// A subject that the model checkers can run.
#[derive(Clone)]
pub(super) struct Modelled {
    pub(super) subject: Subject,
    pub(super) profile: Profile,
    /// For a subject that runs instrumented.
    canary: Option<Subject>,
}

impl Modelled {
    /// The check that `run` makes, unless the instrumentation is not to be trusted.
    pub(super) fn if_trusted(&self, summary: &str, run: impl FnOnce() -> Check) -> Check {
        let Some(Err(reason)) = self.canary.as_ref().map(canary::proof) else { return run() };
        let mut check = Check::new(summary);
        check.inconclusive(reason);
        check
    }

    fn entry(self, family: &'static Family, engine: Engine, block: u64) -> Entry {
        let mut id = format!("model-check/{}/{}/{}", self.subject.name, family.name, engine.name());
        if block > 0 {
            id += &format!("/seeds-{}", block + 1);
        }
        Entry::new(SUITE, id, move |context| {
            let settings = Settings {
                seed: context.settings.seed.wrapping_add(block << 32),
                profile: self.profile,
            };
            let tasks = family_tasks(engine, &self.subject, family, settings, Duration::ZERO);
            let check = self.if_trusted(family.about, || {
                check(family.about, &Target::Queue(self.subject.clone()), &tasks)
            });
            with_reach(check, tasks.first().and_then(|task| task.search()))
        })
    }
}

/// Says in the summary how far a search went, and in `complete` whether it tried every schedule
/// within its bounds.
pub(super) fn with_reach(mut check: Check, search: Option<model_check::Search>) -> Check {
    let mut reach = "sampled".to_owned();
    if let Some(search) = search {
        let mut is_complete = false;
        if let model_check::Search::Loom { preemptions, injections, .. } = search {
            is_complete = check.verdict == Verdict::Pass;
            let extent = if is_complete { "complete" } else { "not complete" };
            reach = format!(
                "{extent} within preemptions={preemptions}, of which injections={injections}"
            );
        }
        check.count("schedules", 0).details.insert("complete".to_owned(), is_complete.into());
    }
    check.summary = format!("{}; {reach}", check.summary);
    check
}
