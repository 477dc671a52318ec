//! Turns an [`Object`] into checks.

use std::panic::{AssertUnwindSafe, catch_unwind};

use evidence::{Check, Engine, Profile, Settings};
use object::{Family, Object, Scenario, Threads, panic_message};
use oracle::End;
use oracle::generate::Size;
use stress::StressBudget;

use super::engine::HANG_TIMEOUT_MS;
use super::execute::check;
use super::{canary, explorer, guided, mutants};
use crate::worker::{Instrumented, Method, Target, WorkItem, Worker};
use crate::{CheckDef, NamedObject};

pub(super) const SUITE: &str = "object";
/// An object has few families, so each gets more of the explorer's time than one of a queue's does.
const EXPLORER_PERCENT: u64 = 300;
/// How long each family races on real threads, by profile.
const RACE_US: [u64; 3] = [200_000, 1_000_000, 20_000_000];

/// The checks of an object: each family of scenarios on real threads and, under `qverify check`, on the
/// explorer.
pub fn object_entries(named: &NamedObject, profile: Profile) -> Vec<CheckDef> {
    let object = (named.define)();
    let entry = |family: Family| {
        let id = format!("stress/{}/{}", named.name, family.name(&object));
        let named = named.clone();
        let entry = CheckDef::new(SUITE, id, move |context| {
            on_threads(&named, family, Settings { profile, ..context.settings })
        });
        if family == Family::Sequential { entry } else { entry.exclusive() }
    };
    let mut entries: Vec<CheckDef> = object.families().into_iter().map(entry).collect();
    if Instrumented::given().is_some() {
        entries.extend(
            object.families().into_iter().map(|family| explored_entry(named, family, profile)),
        );
        let seeded = named.clone();
        entries.push(guided::entry(SUITE, Target::Object(named.clone()), move |settings| {
            let work = |family| explored_work(&seeded, family, settings);
            let families = [Family::Pairs, Family::Races, Family::Thresholds];
            families.into_iter().flat_map(work).flatten().collect()
        }));
        let named = named.clone();
        entries.push(mutants::entry(Target::Object(named.clone()), move |settings| {
            let work = |family| explored_work(&named, family, Settings { profile, ..settings });
            [Family::Pairs, Family::Races].into_iter().flat_map(work).flatten().collect()
        }));
    }
    entries
}

fn explored_entry(named: &NamedObject, family: Family, profile: Profile) -> CheckDef {
    let id = format!(
        "model-check/{}/{}/{}",
        named.name,
        family.name(&(named.define)()),
        Engine::Explorer
    );
    let named = named.clone();
    CheckDef::new(SUITE, id, move |context| {
        match explored_work(&named, family, Settings { profile, ..context.settings }) {
            Ok(work_items) => {
                let run = || check(family.about(), &Target::Object(named.clone()), &work_items);
                explorer::with_reach(
                    canary::if_trusted(family.about(), run),
                    work_items.len(),
                    "scenario",
                )
            }
            Err(reason) => inconclusive(family, reason),
        }
    })
}

fn explored_work(
    named: &NamedObject,
    family: Family,
    settings: Settings,
) -> Result<Vec<WorkItem>, String> {
    let object = (named.define)();
    let scenarios = scenarios(&object, &Target::Object(named.clone()), family, settings)?;
    let share = object.scaled(Profile::Ci, [EXPLORER_PERCENT; 3]) as f64 / 100.0;
    let (count, mut seeds) = (scenarios.len(), fastrand::Rng::with_seed(settings.seed));
    let work = |scenario| {
        let method = explorer::method(
            Settings { seed: seeds.u64(..), ..settings },
            Size::Small,
            count,
            share,
        );
        WorkItem::Scenario { scenario, method }
    };
    Ok(scenarios.into_iter().map(work).collect())
}

fn on_threads(named: &NamedObject, family: Family, settings: Settings) -> Check {
    let (object, target) = ((named.define)(), Target::Object(named.clone()));
    let (scenarios, blocking): (Vec<_>, Vec<_>) =
        match scenarios(&object, &target, family, settings) {
            Ok(scenarios) => {
                scenarios.into_iter().partition(|scenario| scenario.always_ends(&object))
            }
            Err(reason) => return inconclusive(family, reason),
        };
    if scenarios.is_empty() {
        return inconclusive(family, "no scenario is sure to end, as real threads need".to_owned());
    }
    let race_us = object.scaled(settings.profile, RACE_US) / scenarios.len() as u64;
    let mut seeds = fastrand::Rng::with_seed(settings.seed);
    let work = |scenario| {
        let budget =
            StressBudget { seed: seeds.u64(..), race_us, hang_timeout_ms: HANG_TIMEOUT_MS };
        WorkItem::Scenario { scenario, method: Method::Threads(budget) }
    };
    let work_items: Vec<WorkItem> = scenarios.into_iter().map(work).collect();
    let mut check = check(family.about(), &target, &work_items);
    if !blocking.is_empty() {
        check.count("left_to_the_explorer", blocking.len() as u64);
    }
    check
}

fn inconclusive(family: Family, reason: String) -> Check {
    let mut check = Check::new(family.about());
    check.inconclusive(reason);
    check
}

/// The family's scenarios. One that fails while thresholds are measured comes first.
fn scenarios(
    object: &Object,
    target: &Target,
    family: Family,
    settings: Settings,
) -> Result<Vec<Scenario>, String> {
    let mut worker = Worker::new(target);
    let mut failing = None;
    let mut measure = |scenarios: &[Scenario]| {
        let work = |scenario: &Scenario| WorkItem::Measure {
            scenario: scenario.clone(),
            hang_timeout_ms: HANG_TIMEOUT_MS,
        };
        let work_items: Vec<WorkItem> =
            scenarios.iter().filter(|_| failing.is_none()).map(work).collect();
        let mut bytes = Vec::new();
        for (scenario, result) in scenarios.iter().zip(worker.run_all(&work_items)) {
            match result.end {
                End::Passed => bytes.extend(result.counts.get(Threads::LAST_CALL_BYTES)),
                _ => failing = Some(scenario.clone()),
            }
        }
        bytes
    };
    let generated =
        catch_unwind(AssertUnwindSafe(|| family.scenarios(object, settings, &mut measure)))
            .map_err(|panic| format!("the model panicked: {}", panic_message(&*panic)))?
            .map_err(|cause| format!("the scenario cannot run: {cause}"))?;
    Ok(failing.into_iter().chain(generated).collect())
}
