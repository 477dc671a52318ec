//! How far each engine goes at each profile.

use std::time::Duration;

use evidence::{Engine, Settings};
use model_check::{Exploration, Ignored, Search};
use oracle::generate::{Family, Size};
use oracle::{ItemKind, Script, Subject};
use stress::StressBudget;

use super::explorer;
use crate::worker::{Instrumented, Method, WorkItem};

/// How long every thread must be stuck before it is reported as a hang.
pub(crate) const HANG_TIMEOUT_MS: u64 = 3_000;
/// The same where a hang is expected, and a wrong call costs no false alarm.
pub(super) const SHORT_HANG_TIMEOUT_MS: u64 = 100;

/// The engines that run code which is generic over our primitives.
pub(super) const ENGINES: [Engine; 5] =
    [Engine::Threads, Engine::Explorer, Engine::ShuttleRandom, Engine::ShuttlePct, Engine::Loom];
/// Those of them that control the schedule.
pub(super) const MODEL_CHECKERS: [Engine; 4] =
    [Engine::Explorer, Engine::ShuttleRandom, Engine::ShuttlePct, Engine::Loom];

/// The explorer's share of its usual time in the built-in checks, which have second opinions too.
const BUILT_IN_SHARE: f64 = 0.06;

/// How one of the [`ENGINES`] runs a script or program. `race_time` is for real threads.
pub(super) fn method(
    engine: Engine,
    settings @ Settings { seed, profile }: Settings,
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
        Engine::Explorer => return explorer::method(settings, Size::Small, 1, BUILT_IN_SHARE),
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
        let share = if Instrumented::given().is_some() { 1.0 } else { BUILT_IN_SHARE };
        let method = match engine {
            Engine::Explorer => explorer::method(settings, family.size, count as usize, share),
            _ => method(engine, settings, race_time / count),
        };
        WorkItem::Script { script, method }
    };
    scripts.into_iter().map(work).collect()
}

impl Method {
    fn with_exploration(mut self, change: impl FnOnce(&mut Exploration)) -> Self {
        if let Self::Explorer(exploration) = &mut self {
            change(exploration);
        }
        self
    }

    pub(super) fn ignoring(self, ignored: Ignored) -> Self {
        self.with_exploration(|it| it.ignored = ignored)
    }

    pub(super) fn starting_with(self, first_sample: Option<u64>) -> Self {
        self.with_exploration(|it| it.first_sample = first_sample)
    }

    /// The method for one of many attempts, of which only the last has to be right and easy to read.
    pub(super) fn in_haste(self) -> Self {
        self.with_exploration(|it| it.skips_shortening = true)
            .with_hang_timeout_ms(SHORT_HANG_TIMEOUT_MS)
    }

    pub(super) fn with_hang_timeout_ms(self, hang_timeout_ms: u64) -> Self {
        match self {
            Self::Threads(budget) => Self::Threads(StressBudget { hang_timeout_ms, ..budget }),
            Self::Model(_) | Self::Explorer(_) => self,
        }
    }
}
