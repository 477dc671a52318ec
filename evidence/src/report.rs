use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Baseline, Check, Counts, Settings, Shard, Verdict};

/// The version of the report format that this release writes.
pub const SCHEMA: u32 = 1;

/// The results of one command.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Report {
    /// The version of this format.
    pub schema: u32,
    /// The worst verdict of the checks.
    pub verdict: Verdict,
    /// The command that made it, such as `run`.
    #[serde(default)]
    pub command: String,
    /// The seed and profile, for a command that has them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settings: Option<Settings>,
    /// Which share of a run this is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// For a shard, the ids of the whole run's checks, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub selected: Vec<String>,
    /// For a shard, the messages in each of the whole run's deliveries.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deliveries: Option<u32>,
    /// Where it was measured, for a command that measures speed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine: Option<Machine>,
    /// The results.
    pub checks: Vec<Check>,
    /// The measurements of `compare`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<Row>,
    /// How it differs from an earlier report.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Baseline>,
}

/// The hardware and build that a measurement holds for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Machine {
    /// The processor's model.
    pub cpu: String,
    /// The cores that the process could use.
    pub cores: usize,
    /// The build profile.
    pub build: String,
}

/// One queue's measurement under one workload.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Row {
    /// The queue's name.
    pub queue: String,
    /// `try`, `blocking`, `async` or `batch`.
    pub mode: String,
    /// Pushing threads.
    pub producers: usize,
    /// Popping threads.
    pub consumers: usize,
    /// The queue's capacity.
    pub capacity: usize,
    /// The size of an item.
    pub item_bytes: usize,
    /// The median throughput.
    pub items_per_s: f64,
    /// Items pushed and never popped.
    pub lost: u64,
    /// Further measurements, such as the spread.
    #[serde(flatten)]
    pub details: Map<String, Value>,
}

/// The closing line of one suite.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SuiteSummary {
    /// The suite.
    pub name: String,
    /// Checks run.
    pub checks: usize,
    /// Checks that failed.
    pub failures: usize,
    /// Checks that were inconclusive.
    pub inconclusive: usize,
    /// The least value of each of the checks' headline figures.
    pub headline: Counts,
}

impl Report {
    /// A report whose verdict is the worst of `checks`.
    pub fn new(command: &str, checks: Vec<Check>) -> Self {
        Self {
            schema: SCHEMA,
            verdict: checks.iter().map(|check| check.verdict).max().unwrap_or(Verdict::Pass),
            command: command.to_owned(),
            settings: None,
            shard: None,
            selected: Vec::new(),
            deliveries: None,
            machine: None,
            checks,
            rows: Vec::new(),
            baseline: None,
        }
    }

    /// A closing line for each suite, in the order of their first checks.
    pub fn suites(&self) -> Vec<SuiteSummary> {
        let mut suites = IndexMap::<&str, SuiteSummary>::new();
        for check in &self.checks {
            let Some(name) = &check.suite else { continue };
            let suite = suites.entry(name).or_default();
            suite.name.clone_from(name);
            suite.checks += 1;
            suite.failures += usize::from(check.verdict == Verdict::Fail);
            suite.inconclusive += usize::from(check.verdict == Verdict::Inconclusive);
            for (figure, &value) in &check.headline {
                let least = suite.headline.entry(figure.clone()).or_insert(value);
                *least = value.min(*least);
            }
        }
        suites.into_values().collect()
    }
}

impl fmt::Display for SuiteSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Scripts match this line, so its words keep their plural whatever the numbers.
        write!(f, "{}: {} checks, {} failures", self.name, self.checks, self.failures)?;
        if self.inconclusive > 0 {
            write!(f, ", {} inconclusive", self.inconclusive)?;
        }
        if !self.headline.is_empty() {
            f.write_str(";")?;
        }
        self.headline.iter().try_for_each(|(name, value)| write!(f, " {name}={value}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Finding, FindingKind};

    #[test]
    fn the_closing_line_shows_the_worst_delivery() {
        let mut checks = vec![Check::new(""); 2];
        checks[0].headline("delivered", 10);
        checks[1].headline("delivered", 9).fail(Finding::new(FindingKind::Lost, ""));
        checks.iter_mut().for_each(|check| check.suite = Some("queue".into()));
        let suites = Report::new("run", checks).suites();
        assert_eq!(suites[0].to_string(), "queue: 2 checks, 1 failures; delivered=9");
    }
}
