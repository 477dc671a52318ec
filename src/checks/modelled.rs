use std::time::Duration;

use evidence::{Check, Engine, Profile, Settings, Verdict};
use oracle::Subject;
use oracle::generate::{Family, RACES};

use super::engine::{MODEL_CHECKERS, family_work};
use super::execute::check;
use super::families::{SUITE, families};
use super::trust::Modelled;
use super::{canary, mutants};
use crate::CheckDef;
use crate::worker::{Instrumented, Target};

/// The checks of these subjects under shuttle and loom. Those that are not generic over our
/// primitives get them only from `qverify check`, and only if their package has a `canary`.
pub fn model_entries(
    subjects: &[Subject],
    profile: Profile,
    canary: Option<&Subject>,
) -> Vec<CheckDef> {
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
            for engine in MODEL_CHECKERS.into_iter().filter(|&engine| family.suits(engine)) {
                // Further blocks of seeds are checks of their own, so that shards can share them.
                let blocks = if engine == Engine::Loom { 1 } else { profile.pick(1, 1, 4) };
                entries.extend(
                    (0..blocks).map(|block| entry(modelled.clone(), family, engine, block)),
                );
            }
        }
        entries.extend(canary.map(|_| mutants::entry(modelled)));
    }
    entries
}

fn entry(modelled: Modelled, family: &'static Family, engine: Engine, block: u64) -> CheckDef {
    let mut id = format!("model-check/{}/{}/{}", modelled.subject.name, family.name, engine.name());
    if block > 0 {
        id += &format!("/seeds-{}", block + 1);
    }
    CheckDef::new(SUITE, id, move |context| {
        let settings = Settings {
            seed: context.settings.seed.wrapping_add(block << 32),
            profile: modelled.profile,
        };
        let work_items = family_work(engine, &modelled.subject, family, settings, Duration::ZERO);
        let check = modelled.if_trusted(family.about, || {
            check(family.about, &Target::Queue(modelled.subject.clone()), &work_items)
        });
        with_reach(check, work_items.first().and_then(|work| work.search()))
    })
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
