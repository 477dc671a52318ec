use std::time::Duration;

use evidence::{Profile, Settings};
use model_check::Search;
use oracle::generate::Family;
use oracle::{ItemKind, Script, Subject};
use stress::Effort;

use crate::worker::{Method, Task};

/// How long every thread must be stuck before it is reported as a hang.
pub(crate) const PATIENCE_MS: u64 = 3_000;
/// The same where a hang is expected, and a wrong call costs no false alarm.
pub(super) const HASTY_PATIENCE_MS: u64 = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Engine {
    Threads,
    ShuttleRandom,
    ShuttlePct,
    Loom,
}

impl Engine {
    pub(super) const ALL: [Self; 4] =
        [Self::Threads, Self::ShuttleRandom, Self::ShuttlePct, Self::Loom];
    pub(super) const MODELS: [Self; 3] = [Self::ShuttleRandom, Self::ShuttlePct, Self::Loom];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Threads => "threads",
            Self::ShuttleRandom => "shuttle-random",
            Self::ShuttlePct => "shuttle-pct",
            Self::Loom => "loom",
        }
    }

    /// How one script or program is run. `race_time` is for real threads.
    pub(super) fn method(
        self,
        Settings { seed, profile }: Settings,
        race_time: Duration,
    ) -> Method {
        let schedules = profile.pick(40, 200, 2_000);
        Method::Model(match self {
            Self::Threads => {
                return Method::Threads(Effort {
                    seed,
                    race_us: race_time.as_micros() as u64,
                    patience_ms: PATIENCE_MS,
                });
            }
            Self::ShuttleRandom => Search::ShuttleRandom { seed, schedules },
            Self::ShuttlePct => Search::ShuttlePct { seed, schedules, depth: 3 },
            Self::Loom => Search::Loom {
                preemptions: profile.pick(1, 2, 3),
                injections: profile.pick(1, 1, 2),
                max_schedules: profile.pick(100_000, 300_000, 10_000_000),
                spare_schedules: 0,
            },
        })
    }

    /// A task for each of the family's scripts. On real threads they share `race_time`.
    pub(super) fn tasks(
        self,
        subject: &Subject,
        family: &Family,
        settings: Settings,
        race_time: Duration,
    ) -> Vec<Task> {
        let mut scripts = family.scripts(subject, settings);
        scripts.retain(|script| self == Self::Threads || script.item == ItemKind::Plain);
        let count = scripts.len().max(1) as u32;
        let mut seeds = fastrand::Rng::with_seed(settings.seed);
        let task = |script: Script| {
            let method = match self
                .method(Settings { seed: seeds.u64(..), ..settings }, race_time / count)
            {
                Method::Model(search) if subject.modelled.is_none() => {
                    Method::Model(for_a_published_crate(search, settings.profile, count))
                }
                method => method,
            };
            Task::Script { script, method }
        };
        scripts.into_iter().map(task).collect()
    }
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
    pub(super) fn with_patience_ms(self, patience_ms: u64) -> Self {
        match self {
            Self::Threads(effort) => Self::Threads(Effort { patience_ms, ..effort }),
            Self::Model(_) => self,
        }
    }
}
