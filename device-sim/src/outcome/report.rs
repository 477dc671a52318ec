use device::Loss;
use evidence::{Check, Finding, FindingKind, Table};
use hdrhistogram::Histogram;

use super::{Outcome, time};
use crate::scenario::Keyword;

impl Outcome<'_> {
    /// The counts, the verdict against the scenario's limits, and the exhibits that explain them.
    pub fn into_check(self) -> Check {
        let scenario = self.scenario;
        let mut check = Check::new(format!(
            "{} of readings every {} through a {} queue of {}",
            time(scenario.duration_ms),
            time(scenario.period_ms()),
            scenario.config.policy.name(),
            scenario.capacity
        ));
        self.count(&mut check);
        self.judge(&mut check);
        self.annotate(&mut check);
        if let Some(table) = self.causes.table() {
            check.exhibit(table);
        }
        if !self.latencies_ms.is_empty() {
            check.exhibit(self.age_table());
        }
        check.exhibit(self.chart.finish(self.scenario));
        check
    }

    fn count(&self, check: &mut Check) {
        let (totals, counters) = (&self.totals, &self.totals.counters);
        check.count("offered", counters.offered).count("sent", counters.sent);
        for cause in Loss::ALL {
            check.count(cause.name(), counters.lost(cause));
        }
        check.count("queued", totals.queued as u64).count("missed", counters.missed());
        check.count("ticks_off", counters.ticks_off).count("errors", counters.errors);
        check.count("peak_depth", totals.peak_depth as u64);
        if !self.ages_ms.is_empty() {
            for (name, value) in percentiles(&self.ages_ms, totals.max_age_ms) {
                check.count(&format!("age_{name}_ms"), value);
            }
        }
    }

    fn judge(&self, check: &mut Check) {
        if let Some(violation) = &self.violation {
            check.fail(violation.finding());
        }
        for breach in self.scenario.limits.breaches(&self.totals) {
            let why = self.causes.explain(breach.measure).map(|why| format!(": {why}"));
            check.fail(Finding::new(
                FindingKind::Limit,
                format!("{breach}{}", why.unwrap_or_default()),
            ));
        }
        for outage in self.scenario.limits.unaccounted(&self.totals) {
            check.fail(Finding::new(FindingKind::HiddenLoss, outage.to_string()));
        }
    }

    /// What a pass might otherwise hide.
    fn annotate(&self, check: &mut Check) {
        let scenario = self.scenario;
        if scenario.limits.is_empty() {
            check.note("The scenario has no [limits], so no loss can fail it.");
        }
        if let Some((since_ms, fault)) = self.causes.in_error
            && scenario.reconnect_after_ms.is_none()
        {
            check.note(format!(
                "The device stayed in ERROR from {} on, because {fault}; `reconnect_after` would \
                 bring it back.",
                time(since_ms)
            ));
        }
        if scenario.transmit_us > scenario.period_ms() * 1000 {
            check.note("transmit_time is longer than period, so not every tick can be sent.");
        }
        if self.totals.stale_at_end > 0 {
            check.note(format!(
                "Queued at the end and already too old to send: {}. The limit on `stale` counts them.",
                self.totals.stale_at_end
            ));
        }
    }

    fn age_table(&self) -> Table {
        let mut table = Table::new("Time since measurement", &["", "p50", "p90", "p99", "max"]);
        for (name, histogram, max_ms) in [
            ("age, on leaving the queue", &self.ages_ms, self.totals.max_age_ms),
            ("latency, once published", &self.latencies_ms, self.totals.max_latency_ms),
        ] {
            let values = percentiles(histogram, max_ms).map(|(_, value)| time(value));
            table.rows.push([name.to_owned()].into_iter().chain(values).collect());
        }
        table
    }
}

/// The histogram rounds up to three digits, so it is capped by the exact maximum.
fn percentiles(histogram: &Histogram<u64>, max: u64) -> [(&'static str, u64); 4] {
    [("p50", 0.5), ("p90", 0.9), ("p99", 0.99), ("max", 1.0)]
        .map(|(name, quantile)| (name, histogram.value_at_quantile(quantile).min(max)))
}
