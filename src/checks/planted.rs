use std::time::Duration;

use evidence::{Catch, Check, Engine, Finding, FindingKind, Profile, Settings, Verdict};
use oracle::generate::RACES;

use super::engine::{ENGINES, SHORT_HANG_TIMEOUT_MS, family_work};
use super::execute::first_failure;
use super::{families::families, programs, reduce::reduce};
use crate::CheckDef;
use crate::worker::{Target, WorkItem};

/// How a planted fault must be caught. A finding of another kind may have another cause.
#[derive(Clone, Debug)]
pub struct Expected {
    /// The kind of the first finding.
    pub kind: FindingKind,
    /// The engine that must make it. Others may catch the fault too.
    pub engine: Engine,
}

impl Expected {
    /// A finding that loom must make. Its search does not depend on the seed or on the machine.
    pub fn under_loom(kind: FindingKind) -> Self {
        Self { kind, engine: Engine::Loom }
    }
}

/// The check, with the target's name as its id, that the ordinary checks catch a faulty target as
/// expected. That finding is shrunk and kept as proof.
pub fn planted_entry(
    suite: &'static str,
    summary: impl Into<String>,
    target: Target,
    expected: Expected,
) -> CheckDef {
    let summary = summary.into();
    let id = target.name().to_owned();
    CheckDef::new(suite, id, move |context| planted(&summary, &target, &expected, context.settings))
        .exclusive()
}

fn planted(summary: &str, target: &Target, expected: &Expected, settings: Settings) -> Check {
    let mut check = Check::new(summary);
    let mut caught_by = Vec::new();
    for engine in ENGINES {
        let work_items = work_items(target, engine, settings);
        let mut attempt = Check::new("");
        // A crash could have any cause, so it does not show that the fault was seen.
        let failure = first_failure(target, &work_items, &mut attempt)
            .filter(|failure| failure.finding.kind != FindingKind::Crash);
        check.notes.extend(attempt.notes.iter().map(|note| format!("{engine}: {note}")));
        let catch = match &failure {
            Some(_) => Catch::Caught,
            None if work_items.is_empty() => Catch::NotApplicable,
            None => Catch::Missed,
        };
        check.engines.insert(engine.to_string(), catch);
        caught_by.extend((catch == Catch::Caught).then(|| engine.to_string()));
        match failure {
            _ if engine != expected.engine => {}
            Some(failure) if failure.finding.kind == expected.kind => {
                check.findings.push(reduce(target, failure).into_finding(target.name()));
            }
            None if attempt.verdict == Verdict::Inconclusive => {
                check.inconclusive(format!("{engine}, which must catch this fault, could not run"));
            }
            other => {
                let found = other.map_or("nothing".to_owned(), |it| it.finding.kind.to_string());
                let message = format!("{engine} must find {}, and found {found}", expected.kind);
                check.fail(Finding::new(FindingKind::NotCaught, message));
            }
        }
    }
    check.caught_by = Some(caught_by);
    check
}

fn work_items(target: &Target, engine: Engine, settings: Settings) -> Vec<WorkItem> {
    // Whether a fault is caught should not hang on the profile, so the model checkers always go as
    // far as they do by default.
    let modelled = Settings { profile: Profile::Ci, ..settings };
    let mut work_items = match (target, engine) {
        (Target::Object(_), _) => Vec::new(),
        (_, Engine::Explorer) if !model_check::HAS_EXPLORER => Vec::new(),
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
