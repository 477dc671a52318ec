use std::time::Duration;

use evidence::{Profile, Settings};
use model_check::Search;
use oracle::generate::Family;
use oracle::{ItemKind, Script, Subject};
use stress::Effort;

use crate::worker::{Method, Task};

/// How long every thread must be stuck before it is reported as a hang.
pub(super) const PATIENCE_MS: u64 = 3_000;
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
        let race_time = race_time / scripts.len().max(1) as u32;
        let mut seeds = fastrand::Rng::with_seed(settings.seed);
        let task = |script: Script| Task::Script {
            script,
            method: self.method(Settings { seed: seeds.u64(..), ..settings }, race_time),
        };
        scripts.into_iter().map(task).collect()
    }

    /// What a pass means.
    pub(super) fn reach(self, profile: Profile, is_complete: bool) -> String {
        match self.method(Settings { seed: 0, profile }, Duration::ZERO) {
            Method::Model(Search::Loom { preemptions, injections, .. }) => {
                let extent = if is_complete { "complete" } else { "not complete" };
                format!("{extent} within {preemptions} preemptions, {injections} of them injected")
            }
            _ => "sampled".to_owned(),
        }
    }
}

impl Method {
    pub(super) fn with_patience_ms(self, patience_ms: u64) -> Self {
        match self {
            Self::Threads(effort) => Self::Threads(Effort { patience_ms, ..effort }),
            Self::Model(_) => self,
        }
    }
}
