//! The checks of a queue under the model checkers.

use std::time::Duration;

use evidence::{Check, Engine, Profile, Settings, Verdict, plural};
use model_check::{Exploration, Search};
use oracle::generate::{Family, RACES, Size};
use oracle::{End, Subject};

use super::engine::{MODEL_CHECKERS, family_work};
use super::execute::check;
use super::families::{SUITE, families};
use super::{canary, explorer, guided, mutants};
use crate::CheckDef;
use crate::worker::{Instrumented, Target, WorkItem, Worker};

/// Where the checked code comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// It is ours. The explorer runs what is built on `Model`.
    BuiltIn,
    /// An adapter package. The explorer runs its instrumented build, which only `qverify check` makes.
    Package,
}

/// The checks of these subjects on the explorer, and under shuttle and loom if they are built on `Model`.
pub(crate) fn model_entries(
    subjects: &[Subject],
    profile: Profile,
    origin: Origin,
) -> Vec<CheckDef> {
    let mut entries = Vec::new();
    for subject in subjects {
        let can_run = |engine: &Engine| match (engine, origin) {
            (Engine::Explorer, Origin::Package) => Instrumented::given().is_some(),
            (Engine::Explorer, Origin::BuiltIn) => {
                model_check::HAS_EXPLORER && subject.modelled.is_some()
            }
            _ => subject.modelled.is_some(),
        };
        for family in families(RACES, subject) {
            for engine in MODEL_CHECKERS.into_iter().filter(can_run).filter(|&it| family.suits(it))
            {
                // Further blocks of seeds are checks of their own, so that shards can share them.
                let is_shuttle = matches!(engine, Engine::ShuttleRandom | Engine::ShuttlePct);
                let blocks = if is_shuttle { profile.pick(1, 1, 4) } else { 1 };
                entries.extend(
                    (0..blocks).map(|block| entry(subject.clone(), profile, family, engine, block)),
                );
            }
        }
    }
    entries
}

/// The check that weakens each of the subject's orderings.
pub(crate) fn mutant_entry(subject: Subject, profile: Profile) -> CheckDef {
    mutants::entry(Target::Queue(subject.clone()), move |settings| {
        small_races(&subject, Settings { profile, ..settings })
    })
}

/// The check whose races are steered by the subject's atomics.
pub(crate) fn guided_entry(subject: Subject) -> CheckDef {
    guided::entry(SUITE, Target::Queue(subject.clone()), move |settings| {
        small_races(&subject, settings)
    })
}

fn small_races(subject: &Subject, settings: Settings) -> Vec<WorkItem> {
    let work = |family| family_work(Engine::Explorer, subject, family, settings, Duration::ZERO);
    families(RACES, subject).filter(|family| family.suits(Engine::Loom)).flat_map(work).collect()
}

fn entry(
    subject: Subject,
    profile: Profile,
    family: &'static Family,
    engine: Engine,
    block: u64,
) -> CheckDef {
    let mut id = format!("model-check/{}/{}/{}", subject.name, family.name, engine.name());
    if block > 0 {
        id += &format!("/seeds-{}", block + 1);
    }
    CheckDef::new(SUITE, id, move |context| {
        let settings = Settings { seed: context.settings.seed.wrapping_add(block << 32), profile };
        let work_items = family_work(engine, &subject, family, settings, Duration::ZERO);
        let target = Target::Queue(subject.clone());
        let run = || match (engine, family.size) {
            (Engine::Explorer, Size::Least) => prove(family.about, &target, &work_items, settings),
            _ => check(family.about, &target, &work_items),
        };
        let check =
            if engine == Engine::Explorer { canary::if_trusted(family.about, run) } else { run() };
        with_reach(check, engine, &work_items, "script")
    })
}

/// The check of a family whose scripts each get a long exhaustive search. Once one of those has failed
/// to end, the family cannot be proved, so the others get the usual budget.
fn prove(summary: &str, target: &Target, work_items: &[WorkItem], settings: Settings) -> Check {
    let mut passed = Check::new(summary);
    let mut rest = work_items.to_vec();
    let mut worker = Worker::new(target);
    while rest.len() > 1 {
        let result = worker.run(&rest[0]);
        if result.end != End::Passed {
            break;
        }
        rest.remove(0);
        passed.count("scripts", 1);
        result.counts.iter().for_each(|(name, &count)| _ = passed.count(name, count));
        if result.counts.get(Exploration::PROVED) != Some(&1) {
            let usual = explorer::method(settings, Size::Small, work_items.len(), 1.0);
            rest = rest.into_iter().map(|work| work.with_method(usual)).collect();
            break;
        }
    }
    let mut check = check(summary, target, &rest);
    passed.counts.iter().for_each(|(name, &count)| _ = check.count(name, count));
    check
}

/// Says in the summary how far the search of these things went, and in `complete` whether it covered
/// every execution.
pub(super) fn with_reach(
    mut check: Check,
    engine: Engine,
    work_items: &[WorkItem],
    thing: &str,
) -> Check {
    if engine == Engine::Explorer {
        return explorer::with_reach(check, work_items.len(), thing);
    }
    check.summary += "; sampled";
    if let Some(Search::Loom { preemptions, .. }) = work_items.first().and_then(WorkItem::search)
        && check.verdict == Verdict::Pass
    {
        check.summary +=
            &format!(", with every schedule of at most {}", plural(preemptions, "preemption"));
    }
    if engine != Engine::Threads {
        check.count("schedules", 0).set_complete(false);
    }
    check
}
