use std::time::Duration;

use evidence::{Catch, Check, Engine, FindingKind, Profile, Settings};
use oracle::generate::RACES;

use super::engine::{ENGINES, SHORT_HANG_TIMEOUT_MS, family_work};
use super::execute::first_failure;
use super::failure::Failure;
use super::{families::families, programs, reduce::reduce};
use crate::CheckDef;
use crate::worker::{Target, WorkItem};

/// The check, with the target's name as its id, that some engine catches a faulty target with the
/// ordinary checks. One shrunk finding is kept as proof.
pub fn planted_entry(suite: &'static str, summary: impl Into<String>, target: Target) -> CheckDef {
    let summary = summary.into();
    let entry = CheckDef::new(suite, target.name().to_owned(), move |context| {
        let mut proof: Option<Failure> = None;
        let mut notes = Vec::new();
        let catches = ENGINES.map(|engine| {
            let work_items = work_items(&target, engine, context.settings);
            let mut attempt = Check::new("");
            // A crash could have any cause, so it does not show that the fault was seen.
            let failure = first_failure(&target, &work_items, &mut attempt)
                .filter(|failure| failure.finding.kind != FindingKind::Crash);
            notes.extend(attempt.notes.iter().map(|note| format!("{}: {note}", engine.name())));
            let catch = match &failure {
                Some(_) => Catch::Caught,
                None if work_items.is_empty() => Catch::NotApplicable,
                None => Catch::Missed,
            };
            proof = failure.or(proof.take());
            (engine.name(), catch)
        });
        let mut check = Check::planted(&summary, catches);
        check.notes = notes;
        check
            .findings
            .extend(proof.map(|failure| reduce(&target, failure).into_finding(target.name())));
        check
    });
    entry.exclusive()
}

fn work_items(target: &Target, engine: Engine, settings: Settings) -> Vec<WorkItem> {
    // Whether a fault is caught should not hang on the profile, so the model checkers always go as
    // far as they do by default.
    let modelled = Settings { profile: Profile::Ci, ..settings };
    let mut work_items = match (target, engine) {
        (Target::Program(_), Engine::Threads) => vec![programs::work(engine, settings)],
        (Target::Program(_), _) => vec![programs::work(engine, modelled)],
        (Target::Queue(subject), Engine::Threads) if subject.weakened.is_some() => Vec::new(),
        (Target::Queue(subject), Engine::Threads) => {
            let race_time = Duration::from_millis(settings.profile.pick(5, 15, 500));
            families(RACES, subject)
                .flat_map(|family| family_work(engine, subject, family, settings, race_time))
                .collect()
        }
        (Target::Queue(subject), _) if subject.modelled.is_none() => Vec::new(),
        (Target::Queue(subject), _) => {
            // Most faults show in a short search, if it does not first exhaust the wrong family.
            let pass = |settings| {
                families(RACES, subject).flat_map(move |family| {
                    family_work(engine, subject, family, settings, Duration::ZERO)
                })
            };
            pass(Settings { profile: Profile::Quick, ..settings }).chain(pass(modelled)).collect()
        }
    };
    for work in &mut work_items {
        if let WorkItem::Script { method, .. } | WorkItem::Program(method) = work {
            *method = method.with_hang_timeout_ms(SHORT_HANG_TIMEOUT_MS);
        }
    }
    work_items
}
