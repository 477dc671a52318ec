//! One run of a scenario, and how it is shown.

mod causes;
mod chart;
mod report;
mod trace;

use std::ops::ControlFlow;

use device::Event;
use hdrhistogram::Histogram;

use super::audit::Violation;
use super::board::BoardEvent;
use super::harness::{Harness, Totals};
use super::scenario::Scenario;
use causes::Causes;
pub(crate) use chart::Chart;
pub use trace::{TRACE_HEADER, write_trace};

/// What happened in a scenario. Its size does not depend on the length of the run.
pub struct Outcome<'a> {
    /// The totals.
    pub totals: Totals,
    /// A rule that the device broke, which ended the run.
    pub violation: Option<Violation>,
    scenario: &'a Scenario,
    ages_ms: Histogram<u64>,
    latencies_ms: Histogram<u64>,
    causes: Causes<'a>,
    chart: Chart,
}

/// A time as reports write it.
pub(crate) fn time(ms: u64) -> String {
    evidence::TimeUnit::Milliseconds.format(ms)
}

/// Runs the device on a scenario, in virtual time.
pub fn simulate(scenario: &Scenario) -> Outcome<'_> {
    let histogram = || Histogram::new(3).expect("three digits are within the limit of five");
    let (mut ages_ms, mut latencies_ms) = (histogram(), histogram());
    let mut causes = Causes::new(scenario);
    let mut chart = Chart::new(scenario.duration_ms);
    let mut harness = Harness::new(scenario, None);
    let run = harness.run(|harness| {
        for record in &harness.records {
            let age_ms = |message| scenario.age_ms(message, record.at_ms);
            match record.seen {
                BoardEvent::Reported(Event::Taken(message)) => ages_ms += age_ms(message),
                BoardEvent::Reported(Event::Sent(message)) => latencies_ms += age_ms(message),
                _ => causes.add(record),
            }
            chart.add(record);
        }
        ControlFlow::Continue(())
    });
    Outcome {
        totals: harness.totals,
        violation: run.err(),
        scenario,
        ages_ms,
        latencies_ms,
        causes,
        chart,
    }
}
