//! The smallest capacity that meets a scenario's limits, under each policy.

mod report;
mod search;
mod throughput;

use device::Policy;

use super::harness::Totals;
use super::scenario::Scenario;
use search::Search;
use throughput::Throughput;

/// What the sweep found for one policy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Advice {
    /// The policy.
    pub policy: Policy,
    /// The smallest capacity that meets the limits and its run, or why there is none.
    pub smallest: Result<(usize, Totals), Obstacle>,
    /// If the search ran out of budget, the capacity up to which it tried every one.
    pub exhaustive_to: Option<usize>,
}

/// Why no capacity meets the limits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The transmitter cannot keep up even if it is never left idle.
    SlowConsumer {
        /// The readings that there are to send.
        readings: u64,
        /// How many of them there is time for.
        carried: u64,
    },
    /// A queue with room for the backlog holds it for longer than it stays fresh.
    StaleAnyway,
    /// This limit is passed even by a queue that never overflows, or by the largest tried.
    Limit(String),
}

/// The answers for both policies, the scenario's own first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sweep(pub [Advice; 2]);

/// Searches on rayon, or returns `None` for a scenario without limits.
pub fn sweep(scenario: &Scenario) -> Option<Sweep> {
    if scenario.limits.is_empty() {
        return None;
    }
    let own = scenario.config.policy;
    let other = if own == Policy::DropNew { Policy::Latest } else { Policy::DropNew };
    let throughput = Throughput::of(scenario);
    let advise = |policy| Search::new(scenario, policy, throughput).advise();
    Some(Sweep(rayon::join(|| advise(own), || advise(other)).into()))
}
