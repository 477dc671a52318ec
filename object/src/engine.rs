//! The seam between an object's checks and whatever runs its threads.

use evidence::Finding;
use oracle::{End, SearchResult};

use crate::{Judge, Plan, Record, Rejection};

/// Judges the record of each execution.
pub type OnRecord<'a> = &'a mut (dyn FnMut(Record<'_>) -> Result<(), Rejection> + Send);

/// Runs a plan many times, under many schedules.
pub trait Engine {
    /// Executes the plan until its budget is spent or something fails, and shows each execution to
    /// `judge`. It reports panics and faults of memory itself.
    fn explore(&self, plan: &Plan<'_>, judge: OnRecord<'_>) -> Exploration;
}

/// What an [`Engine`] made of a plan.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Exploration {
    /// How often it ran the plan.
    pub executions: u64,
    /// Whether it covered every execution that there is.
    pub is_complete: bool,
    /// Why it stopped early, if it did. A finding's recipe is the schedule that repeats it.
    pub rejection: Option<Rejection>,
}

impl Exploration {
    /// The count of the scenarios whose every execution was covered.
    pub const COMPLETE: &str = "complete_scenarios";

    pub(crate) fn into_result(self, histories: u64) -> SearchResult {
        let counts = [("scenarios", 1), ("executions", self.executions), ("histories", histories)];
        let complete = self.is_complete.then_some((Self::COMPLETE, 1));
        SearchResult::new(
            counts.into_iter().chain(complete),
            self.rejection.map_or(End::Passed, End::from),
        )
    }
}

impl From<Finding> for Rejection {
    fn from(finding: Finding) -> Self {
        Self::Violation(Box::new(finding))
    }
}

impl From<Rejection> for End {
    fn from(rejection: Rejection) -> Self {
        match rejection {
            Rejection::Violation(finding) => Self::Failed(finding),
            Rejection::Undecided(reason) => Self::Inconclusive(reason),
        }
    }
}

impl Plan<'_> {
    /// Has an engine explore it, with a new [`Judge`].
    pub fn check(&self, engine: &dyn Engine) -> SearchResult {
        let mut judge = Judge::new(self);
        let exploration = engine.explore(self, &mut |record| judge.judge(record));
        exploration.into_result(judge.histories())
    }
}
