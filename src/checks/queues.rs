use std::time::Duration;

use evidence::{Engine, Profile, Settings};
use oracle::generate::{Family, RACES, SEQUENTIAL};
use oracle::{Room, Subject};
use stress::Delivery;

use super::coverage::coverage_entry;
use super::engine::{HANG_TIMEOUT_MS, family_work};
use super::execute::check;
use super::families::{SUITE, families};
use super::modelled::{Origin, model_entries};
use crate::CheckDef;
use crate::worker::{Target, WorkItem};

const DELIVERY_CAPACITIES: [usize; 4] = [1, 2, 16, 1024];
/// Threads on each side of a delivery from many to many.
const MANY: usize = 4;

/// The checks of these subjects: on real threads, and under the model checkers where they can be.
/// The subjects share the time that the profile gives to races on real threads.
pub fn queue_entries(subjects: &[Subject], profile: Profile) -> Vec<CheckDef> {
    let race_time = Duration::from_millis(profile.pick(1_000, 2_000, 60_000));
    let mut entries = thread_entries(subjects, profile, race_time);
    entries.extend(model_entries(subjects, profile, Origin::BuiltIn));
    entries
}

/// The checks on real threads, with this much time for all their races.
pub fn thread_entries(
    subjects: &[Subject],
    profile: Profile,
    race_time: Duration,
) -> Vec<CheckDef> {
    let races = subjects.iter().flat_map(|subject| families(RACES, subject)).count().max(1) as u32;
    let race_time = race_time / races;
    let mut entries = Vec::new();
    for subject in subjects {
        entries.push(coverage_entry(subject, profile));
        entries.extend(deliveries(subject));
        entries.extend(
            families(SEQUENTIAL, subject)
                .map(|family| on_threads(subject, family, profile, Duration::ZERO)),
        );
        entries.extend(
            families(RACES, subject)
                .map(|family| on_threads(subject, family, profile, race_time).exclusive()),
        );
    }
    entries
}

fn on_threads(
    subject: &Subject,
    family: &'static Family,
    profile: Profile,
    race_time: Duration,
) -> CheckDef {
    let (id, subject) = (format!("stress/{}/{}", subject.name, family.name), subject.clone());
    CheckDef::new(SUITE, id, move |context| {
        let work_items = family_work(
            Engine::Threads,
            &subject,
            family,
            Settings { profile, ..context.settings },
            race_time,
        );
        check(family.about, &Target::Queue(subject.clone()), &work_items)
    })
}

fn deliveries(subject: &Subject) -> Vec<CheckDef> {
    let mut shapes =
        vec![(1, 1), (subject.max_producers().min(MANY), subject.max_consumers().min(MANY))];
    shapes.dedup();
    let mut entries = Vec::new();
    for capacity in subject.contract.capacities(&DELIVERY_CAPACITIES) {
        for &(producers, consumers) in &shapes {
            for blocking in [false, true] {
                let delivery = Delivery {
                    capacity,
                    producers,
                    consumers,
                    blocking,
                    messages: 1,
                    hang_timeout_ms: HANG_TIMEOUT_MS,
                };
                entries.extend(delivery.suits(subject).then(|| deliver(subject, delivery)));
            }
        }
    }
    entries
}

fn deliver(subject: &Subject, delivery: Delivery) -> CheckDef {
    let Delivery { capacity, producers, consumers, blocking, .. } = delivery;
    let calls = if blocking { "blocking" } else { "try" };
    let size = if subject.contract.room(capacity) == Some(Room::Unbounded) {
        "unbounded".to_owned()
    } else {
        format!("cap-{capacity}")
    };
    let id = format!("stress/{}/deliver/{size}/{producers}-to-{consumers}-{calls}", subject.name);
    let target = Target::Queue(subject.clone());
    let entry = CheckDef::new(SUITE, id, move |context| {
        let work = WorkItem::Delivery(Delivery { messages: context.deliveries, ..delivery });
        let mut check = check(
            "every message arrives once, whole and in order, and the run is linearizable",
            &target,
            &[work],
        );
        let delivered = check.count("delivered", 0).counts["delivered"];
        check.headline("delivered", delivered);
        check
    });
    entry.exclusive()
}
