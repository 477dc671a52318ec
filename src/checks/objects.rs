//! Turns an [`Object`] into checks.

use std::panic::{AssertUnwindSafe, catch_unwind};

use evidence::{Check, Profile, Settings};
use object::{Family, Object, Scenario, Threads, panic_message};
use oracle::End;
use stress::StressBudget;

use super::engine::HANG_TIMEOUT_MS;
use super::execute::check;
use crate::CheckDef;
use crate::worker::{Method, NamedObject, Target, WorkItem, Worker};

const SUITE: &str = "object";
/// How long each family races on real threads, by profile.
const RACE_US: [u64; 3] = [200_000, 1_000_000, 20_000_000];

/// The checks of an object: each family of scenarios on real threads.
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
    object.families().into_iter().map(entry).collect()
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
