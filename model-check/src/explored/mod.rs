//! Scripts, scenarios and programs on the explorer.
//!
//! The checked code is an instrumented guest, or else it is built on [`Model`](crate::Model) and runs
//! in this process. That must share all its state through the model's types, `Arc`'s count included.

mod judges;
mod native;

use std::path::Path;
use std::sync::Arc;

use evidence::Finding;
use object::Plan;
use oracle::ordering::{Operation, OrderingUse, Strength};
use oracle::{End, Script, SearchResult, Subject};
use runtime::{
    Budget, Coverage, Guest, InProcess, Judge, LoadError, Mode, Order, Search, Setup, Site,
    Weakening,
};
use serde::{Deserialize, Serialize};

use self::judges::{ObjectJudge, ProgramJudge, QueueJudge};
pub(crate) use self::native::spawn;
use crate::Mutation;

/// How far the explorer goes. The same exploration always runs the same executions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exploration {
    /// The source of its random choices.
    pub seed: u64,
    /// Which executions it runs.
    pub mode: Mode,
    /// How many.
    pub budget: Budget,
    /// The faults that it looks past.
    #[serde(default)]
    pub ignored: Ignored,
    /// The seed of one sample to run before all others. A sample that fails mostly fails on a smaller
    /// script too, however rare it is, because it holds up the same threads at the same steps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_sample: Option<u64>,
    /// Whether a failure's schedule stays as it was found, for a caller that wants only to know of it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub skips_shortening: bool,
}

/// Kinds of fault that have been found already. Most executions of a script may show one of these, and
/// a search ends at its first fault, so they would hide a rarer and graver one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ignored {
    /// Blocks that nothing can reach.
    pub leaks: bool,
    /// Those that need a stale load. The search then only samples.
    pub stale_loads: bool,
}

impl Exploration {
    /// The count of the scripts, scenarios or programs whose every execution was covered.
    pub const PROVED: &str = "proved";
    /// The counts of the others for which every schedule with at most one preemption was, and two.
    pub const BOUNDED: [&str; 2] = ["sampled_to_1_preemption", "sampled_to_2_preemptions"];

    /// One that ignores no fault, and shortens the schedule of the first.
    pub fn new(seed: u64, mode: Mode, budget: Budget) -> Self {
        Self {
            seed,
            mode,
            budget,
            ignored: Ignored::default(),
            first_sample: None,
            skips_shortening: false,
        }
    }
}

/// The explorer, with the checked code on it. A process has at most one.
pub struct Explorer {
    guest: Guest,
    is_instrumented: bool,
}

impl Explorer {
    /// With an instrumented program, or with none for code on [`Model`](crate::Model). Traces fold the
    /// steps in the folders `harness`, as they do std's.
    pub fn new(program: Option<&Path>, harness: &[&str]) -> Result<Self, LoadError> {
        let guest =
            program.map_or_else(|| Guest::native(harness), |path| Guest::load(path, harness))?;
        Ok(Self { guest, is_instrumented: program.is_some() })
    }

    /// Searches a script. `input` tells an instrumented program what to run.
    pub fn script(
        &mut self,
        subject: &Subject,
        script: &Script,
        input: Vec<u8>,
        exploration: Exploration,
        mutation: Mutation,
    ) -> SearchResult {
        if !self.is_instrumented {
            let Some(opener) = subject.modelled else {
                return SearchResult::new(
                    [],
                    End::Inconclusive("it needs an instrumented build".to_owned()),
                );
            };
            native::run_script(&mut self.guest, script.clone(), opener);
        }
        self.search(
            input,
            exploration,
            mutation,
            &mut QueueJudge { script, contract: subject.contract },
        )
    }

    /// Searches an object's scenario, in the instrumented program.
    pub fn plan(
        &mut self,
        plan: &Plan<'_>,
        input: Vec<u8>,
        exploration: Exploration,
        mutation: Mutation,
    ) -> SearchResult {
        let mut result = self.search(input, exploration, mutation, &mut ObjectJudge::new(plan));
        result.counts.insert_before(0, "scenarios".to_owned(), 1);
        result
    }

    /// Searches a program that is built on [`Model`](crate::Model).
    pub fn program(
        &mut self,
        program: Arc<dyn Fn() -> Result<(), Box<Finding>> + Send + Sync>,
        exploration: Exploration,
    ) -> SearchResult {
        native::run_program(&mut self.guest, program);
        self.search(Vec::new(), exploration, Mutation::None, &mut ProgramJudge)
    }

    fn search(
        &mut self,
        input: Vec<u8>,
        Exploration { seed, mode, budget, ignored, first_sample, skips_shortening }: Exploration,
        mutation: Mutation,
        judge: &mut dyn Judge,
    ) -> SearchResult {
        let weakening = match mutation {
            Mutation::Weaken(used, to) => {
                Some(Weakening { site: site(used), to: ORDERS[to as usize].1 })
            }
            Mutation::None => None,
        };
        // The heap of code on `Model` is this process's own, which we cannot look through.
        let allowed_leaks =
            Some(if self.is_instrumented && !ignored.leaks { 0 } else { usize::MAX });
        let endless_timeout_ns = Some(crate::NEVER.as_nanos() as u64);
        let setup = Setup {
            input,
            stall_ns: u64::MAX,
            endless_timeout_ns,
            parks_end_spuriously: true,
            is_sequentially_consistent: ignored.stale_loads,
            allowed_leaks,
            weakening,
            ..Setup::default()
        };
        let mode = if ignored.stale_loads { Mode::Sample } else { mode };
        let shortens = !skips_shortening;
        let search = Search {
            seed,
            first_sample,
            lists_sites: true,
            shortens,
            ..Search::new(setup, mode, budget)
        };
        let outcome = search.run(&mut InProcess { guest: &mut self.guest, judge });

        let mut counts = vec![
            ("executions", outcome.executions()),
            (Exploration::PROVED, outcome.is_proved().into()),
        ];
        if let Coverage::Sampled { bound: Some(bound), .. } = outcome.coverage {
            counts.extend(
                Exploration::BOUNDED.into_iter().take(bound as usize).map(|name| (name, 1)),
            );
        }
        let end = match (outcome.failure, outcome.doubt) {
            (Some((finding, _)), _) => finding.into(),
            (None, Some(doubt)) => End::Inconclusive(doubt),
            (None, None)
                if !self.is_instrumented
                    && !outcome.sites.iter().any(|&(_, is_racing)| is_racing) =>
            {
                End::Inconclusive("no two threads used the model's atomics or locks".to_owned())
            }
            (None, None) => End::Passed,
        };
        let mut result = SearchResult::new(counts, end);
        result.failing_sample = outcome.failing_sample;
        for (site, is_racing) in outcome.sites {
            if is_racing { &mut result.orderings } else { &mut result.unraced }
                .push(ordering_use(site));
        }
        result
    }
}

const ORDERS: [(Strength, Order); 5] = [
    (Strength::Relaxed, Order::Relaxed),
    (Strength::Acquire, Order::Acquire),
    (Strength::Release, Order::Release),
    (Strength::AcqRel, Order::AcqRel),
    (Strength::SeqCst, Order::SeqCst),
];

const OPERATIONS: [(Operation, runtime::Operation); 5] = [
    (Operation::Load, runtime::Operation::Load),
    (Operation::Store, runtime::Operation::Store),
    (Operation::Update, runtime::Operation::Update),
    (Operation::FailedExchange, runtime::Operation::FailedExchange),
    (Operation::Fence, runtime::Operation::Fence),
];

fn site(OrderingUse { place, column, operation, strength }: OrderingUse) -> Site {
    Site {
        place,
        column,
        operation: OPERATIONS[operation as usize].1,
        order: ORDERS[strength as usize].1,
    }
}

fn ordering_use(Site { place, column, operation, order }: Site) -> OrderingUse {
    OrderingUse {
        place,
        column,
        operation: OPERATIONS[operation as usize].0,
        strength: ORDERS[order as usize].0,
    }
}
