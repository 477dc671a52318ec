use std::sync::Arc;

use evidence::{Engine, Finding};
use oracle::judge::Pass;
use oracle::{End, Exit, SearchResult};
use serde::{Deserialize, Serialize};

use crate::engine::{self, Body};
use crate::rt;

/// An engine, and how far it goes. The same search always runs the same schedules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "engine", rename_all = "kebab-case")]
pub enum Search {
    /// shuttle picks any runnable thread at each step.
    ShuttleRandom {
        /// The source of its choices.
        seed: u64,
        /// How many schedules it samples.
        schedules: u64,
    },
    /// shuttle runs threads by random priorities, which change at a few random steps.
    ShuttlePct {
        /// The source of its choices.
        seed: u64,
        /// How many schedules it samples.
        schedules: u64,
        /// One more than the number of priority changes.
        depth: usize,
    },
    /// loom tries every schedule within the bounds.
    Loom {
        /// The most times that a thread which could go on is interrupted. One more load than this
        /// may be stale.
        preemptions: usize,
        /// The most spurious wake-ups, early timeouts and the like. Each uses up a preemption.
        injections: usize,
        /// Past this many schedules the search is inconclusive.
        max_schedules: u64,
        /// It then tries one more preemption for up to this many, and counts whether that was complete.
        #[serde(default)]
        spare_schedules: u64,
    },
}

impl Search {
    /// The engine that runs it.
    pub fn engine(self) -> Engine {
        match self {
            Self::ShuttleRandom { .. } => Engine::ShuttleRandom,
            Self::ShuttlePct { .. } => Engine::ShuttlePct,
            Self::Loom { .. } => Engine::Loom,
        }
    }
}

/// Searches the schedules of a program that is built on [`Model`](crate::Model).
pub fn explore_program(
    program: Arc<dyn Fn() -> Result<(), Box<Finding>> + Send + Sync>,
    search: Search,
    exit: Exit,
) -> SearchResult {
    let body = Arc::new(move || program().unwrap_or_else(|finding| rt::fail(*finding)));
    explore(body, rt::Setup::default(), search, &[Pass::WeakMemory], exit)
}

/// Runs `body` in each of the passes.
pub(crate) fn explore(
    body: Body,
    setup: rt::Setup,
    search: Search,
    passes: &[Pass],
    exit: Exit,
) -> SearchResult {
    rt::begin_search(exit, setup);
    match search {
        Search::ShuttleRandom { seed, schedules } => {
            engine::shuttle::random(body, passes, seed, schedules)
        }
        Search::ShuttlePct { seed, schedules, depth } => {
            engine::shuttle::pct(body, passes, seed, schedules, depth)
        }
        Search::Loom { preemptions, injections, max_schedules, spare_schedules } => {
            if !engine::loom::explore(&body, passes, preemptions, injections, max_schedules) {
                return rt::end_search(End::Inconclusive(format!(
                    "loom's search was not complete after {max_schedules} schedules"
                )));
            }
            if spare_schedules > 0 {
                let budget = rt::tally().schedules.saturating_add(spare_schedules);
                let is_complete =
                    engine::loom::explore(&body, passes, preemptions + 1, injections, budget);
                let mut result = rt::end_search(End::Passed);
                result.counts.insert("complete_one_deeper".to_owned(), is_complete.into());
                return result;
            }
        }
    }
    rt::end_search(End::Passed)
}
