//! Simulations and analyses of a system as evidence.

mod analysed;
mod bounds;
mod losses;
mod runs;
mod simulated;
mod streaks;

use evidence::{TimeUnit, plural};

use super::plan::{Chain, Plan};
use crate::{Policy, Switching, Time, story};

pub use runs::Simulation;
pub(crate) use streaks::add_streaks;

pub(super) fn show(time: Time) -> String {
    story::show(time, TimeUnit::Nanoseconds)
}

impl Plan<'_> {
    /// What the system is made of, and how it is scheduled.
    fn summary(&self) -> String {
        let system = self.system;
        if let Some(bit) = system.cores[0].bit_time {
            return format!(
                "{} on a CAN bus, at {} a bit",
                plural(system.rows.len(), "frame"),
                show(bit)
            );
        }
        let mut rules: Vec<&str> = (system.cores.iter())
            .map(|core| match (core.policy, core.switching) {
                (Policy::FixedPriority, Switching::Preemptive) => {
                    "fixed priorities with preemption"
                }
                (Policy::FixedPriority, Switching::Cooperative) => {
                    "fixed priorities without preemption"
                }
                (Policy::Edf, Switching::Preemptive) => "earliest deadline first with preemption",
                (Policy::Edf, Switching::Cooperative) => {
                    "earliest deadline first without preemption"
                }
                (Policy::Superloop, _) => "a round-robin superloop",
            })
            .collect();
        rules.sort_unstable();
        rules.dedup();
        let [rows, queues, cores] = [
            (system.rows.len(), "task"),
            (system.queues.len(), "queue"),
            (system.cores.len(), "core"),
        ]
        .map(|(count, noun)| plural(count, noun));
        format!("{rows} and {queues} on {cores}, under {}", rules.join(" and "))
    }

    fn chain_name(&self, Chain { source, sink }: Chain) -> String {
        format!("{} to {}", self.rows[source].row.name, self.rows[sink].row.name)
    }
}
