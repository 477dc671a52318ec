//! One run of a scenario, and how it is shown.

mod causes;
mod chart;
mod report;
mod trace;

use std::ops::ControlFlow;

use device::Event;
use hdrhistogram::Histogram;

use super::audit::Violation;
use super::board::Seen;
use super::rig::{Figures, Rig};
use super::scenario::Scenario;
use causes::Causes;
pub(super) use chart::Chart;
pub use trace::write_trace;

/// What happened in a scenario. Its size does not depend on the length of the run.
pub struct Outcome<'a> {
    /// The totals.
    pub figures: Figures,
    /// A rule that the device broke, which ended the run.
    pub violation: Option<Violation>,
    scenario: &'a Scenario,
    ages_ms: Histogram<u64>,
    latencies_ms: Histogram<u64>,
    causes: Causes<'a>,
    chart: Chart,
    stale_at_end: usize,
}

/// Runs the device on a scenario, in virtual time.
pub fn simulate(scenario: &Scenario) -> Outcome<'_> {
    let histogram = || Histogram::new(3).expect("three digits are within the limit of five");
    let (mut ages_ms, mut latencies_ms) = (histogram(), histogram());
    let mut causes = Causes::new(scenario);
    let mut chart = Chart::new(scenario.duration_ms);
    let mut rig = Rig::new(scenario, None);
    let run = rig.run(|rig| {
        for record in &rig.records {
            let age_ms = |message| scenario.age_ms(message, record.at_ms);
            match record.seen {
                Seen::Told(Event::Taken(message)) => ages_ms += age_ms(message),
                Seen::Told(Event::Sent(message)) => latencies_ms += age_ms(message),
                _ => causes.add(record),
            }
            chart.add(record);
        }
        ControlFlow::Continue(())
    });
    Outcome {
        figures: rig.figures,
        violation: run.err(),
        scenario,
        ages_ms,
        latencies_ms,
        causes,
        chart,
        stale_at_end: rig.audit.messages.stale_at(scenario.duration_ms),
    }
}
