//! How far each engine goes at each profile.

use std::time::Duration;

use evidence::{Engine, Profile, Settings};
use model_check::Search;
use oracle::generate::Family;
use oracle::{ItemKind, Script, Subject};
use stress::StressBudget;

use crate::worker::{Method, WorkItem};

/// How long every thread must be stuck before it is reported as a hang.
pub(crate) const HANG_TIMEOUT_MS: u64 = 3_000;
/// The same where a hang is expected, and a wrong call costs no false alarm.
pub(super) const SHORT_HANG_TIMEOUT_MS: u64 = 100;

/// The engines that run code which is generic over our primitives.
pub(super) const ENGINES: [Engine; 4] =
    [Engine::Threads, Engine::ShuttleRandom, Engine::ShuttlePct, Engine::Loom];
/// Those of them that control the schedule.
pub(super) const MODEL_CHECKERS: [Engine; 3] =
    [Engine::ShuttleRandom, Engine::ShuttlePct, Engine::Loom];

/// How one of the [`ENGINES`] runs a script or program. `race_time` is for real threads.
pub(super) fn method(
    engine: Engine,
    Settings { seed, profile }: Settings,
    race_time: Duration,
) -> Method {
    let schedules = profile.pick(40, 200, 2_000);
    Method::Model(match engine {
        Engine::Threads => {
            return Method::Threads(StressBudget {
                seed,
                race_us: race_time.as_micros() as u64,
                hang_timeout_ms: HANG_TIMEOUT_MS,
            });
        }
        Engine::ShuttleRandom => Search::ShuttleRandom { seed, schedules },
        Engine::ShuttlePct => Search::ShuttlePct { seed, schedules, depth: 3 },
        Engine::Loom => Search::Loom {
            preemptions: profile.pick(1, 2, 3),
            injections: profile.pick(1, 1, 2),
            max_schedules: profile.pick(100_000, 300_000, 10_000_000),
            spare_schedules: 0,
        },
        Engine::Explorer => unreachable!("the explorer is not one of ENGINES"),
    })
}

/// A work item for each of the family's scripts. On real threads they share `race_time`.
pub(super) fn family_work(
    engine: Engine,
    subject: &Subject,
    family: &Family,
    settings: Settings,
    race_time: Duration,
) -> Vec<WorkItem> {
    if !family.suits(engine) {
        return Vec::new();
    }
    let mut scripts = family.scripts(subject, settings);
    scripts.retain(|script| engine == Engine::Threads || script.item == ItemKind::Plain);
    let count = scripts.len().max(1) as u32;
    let mut seeds = fastrand::Rng::with_seed(settings.seed);
    let work = |script: Script| {
        let settings = Settings { seed: seeds.u64(..), ..settings };
        let method = match method(engine, settings, race_time / count) {
            Method::Model(search) if subject.modelled.is_none() => {
                Method::Model(for_a_published_crate(search, settings.profile, count))
            }
            method => method,
        };
        WorkItem::Script { script, method }
    };
    scripts.into_iter().map(work).collect()
}

/// A published crate's calls take many times the steps of ours. So shuttle samples more, and loom
/// must complete one preemption fewer, and then goes as far into the next as a family's budget lets.
fn for_a_published_crate(mut search: Search, profile: Profile, scripts: u32) -> Search {
    match &mut search {
        Search::ShuttleRandom { schedules, .. } | Search::ShuttlePct { schedules, .. } => {
            *schedules *= 3
        }
        Search::Loom { preemptions, spare_schedules, .. } => {
            *preemptions = profile.pick(1, 1, 2);
            *spare_schedules = profile.pick(0, 6_000, 500_000) / u64::from(scripts);
        }
    }
    search
}

impl Method {
    pub(super) fn with_hang_timeout_ms(self, hang_timeout_ms: u64) -> Self {
        match self {
            Self::Threads(budget) => Self::Threads(StressBudget { hang_timeout_ms, ..budget }),
            Self::Model(_) => self,
        }
    }
}
