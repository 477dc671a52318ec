use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Exhibit, Finding, FindingKind, Verdict};

/// Named figures, in the order in which they are shown.
pub type Counts = IndexMap<String, u64>;

/// The names under which [`Check::counts`] holds something missed or lost, each with its meaning.
/// A cause has this one name everywhere, and is never summed with another.
pub const LOSS_CAUSES: [(&str, &str); 13] = [
    ("missed", "deadlines missed"),
    ("lost", "accepted by a queue and never seen again"),
    ("duplicated", "delivered more than once"),
    ("reordered", "delivered out of order"),
    ("torn", "delivered with damaged contents"),
    ("leaked", "never dropped"),
    ("dropped_twice", "dropped more than once"),
    ("drop_new", "refused by a full queue"),
    ("drop_old", "evicted to make room for a newer one"),
    ("stale", "too old when its turn came"),
    ("cancel", "still queued at a detach, stop, error, reconnect or cut"),
    ("failed", "taken from the queue, but could not be sent"),
    ("ticks_off", "readings not taken while the device was stopped or detached"),
];

/// What one engine made of a planted fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Catch {
    /// The engine reported the fault.
    Caught,
    /// The engine ran and did not report it.
    Missed,
    /// The engine cannot run this subject.
    NotApplicable,
}

/// The result of one check.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Check {
    /// A path that starts with the check's suite, or the name of the file that was judged.
    pub id: String,
    /// The answer.
    pub verdict: Verdict,
    /// What was counted.
    pub counts: Counts,
    /// One line on what was checked.
    #[serde(default)]
    pub summary: String,
    /// The closing line of the run that this check counts towards.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suite: Option<String>,
    /// Figures for that closing line. Where several checks give the same one, the least is shown.
    #[serde(default, skip_serializing_if = "Counts::is_empty")]
    pub headline: Counts,
    /// What went wrong. A planted fault that was caught passes, and keeps its findings as proof.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// What the reader needs to weigh the verdict: bounds, what was left out, why it is inconclusive.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// Tables, timelines and charts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exhibits: Vec<Exhibit>,
    /// For a planted fault, the engines that caught it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caught_by: Option<Vec<String>>,
    /// For a planted fault, what each engine made of it.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub engines: IndexMap<String, Catch>,
    /// Wall-clock time of the check.
    #[serde(default)]
    pub elapsed_ms: u64,
    /// Fields particular to one command, such as `witness` and `tasks`.
    #[serde(flatten)]
    pub details: Map<String, Value>,
}

impl Check {
    /// A check that has passed so far.
    pub fn new(summary: impl Into<String>) -> Self {
        Self {
            id: String::new(),
            verdict: Verdict::Pass,
            counts: Counts::new(),
            summary: summary.into(),
            suite: None,
            headline: Counts::new(),
            findings: Vec::new(),
            notes: Vec::new(),
            exhibits: Vec::new(),
            caught_by: None,
            engines: IndexMap::new(),
            elapsed_ms: 0,
            details: Map::new(),
        }
    }

    /// The check of a planted fault, which passes when at least one engine caught it.
    pub fn planted<'a>(
        summary: impl Into<String>,
        engines: impl IntoIterator<Item = (&'a str, Catch)>,
    ) -> Self {
        let mut check = Self::new(summary);
        check.engines = engines.into_iter().map(|(name, catch)| (name.to_owned(), catch)).collect();
        let caught = check.engines.iter().filter(|(_, catch)| **catch == Catch::Caught);
        let caught_by: Vec<String> = caught.map(|(name, _)| name.clone()).collect();
        if caught_by.is_empty() {
            check.fail(Finding::new(FindingKind::NotCaught, "no engine caught this planted fault"));
        }
        check.caught_by = Some(caught_by);
        check
    }

    /// Sets the id.
    #[must_use]
    pub fn named(mut self, id: impl Into<String>) -> Self {
        self.id = id.into();
        self
    }

    /// Adds `amount` to a count, which starts at zero.
    pub fn count(&mut self, name: &str, amount: u64) -> &mut Self {
        let count = self.counts.entry(name.to_owned()).or_default();
        *count = count.saturating_add(amount);
        self
    }

    /// Gives a figure to the suite's closing line.
    pub fn headline(&mut self, name: &str, value: u64) -> &mut Self {
        self.headline.insert(name.to_owned(), value);
        self
    }

    /// Adds a note.
    pub fn note(&mut self, note: impl Into<String>) -> &mut Self {
        self.notes.push(note.into());
        self
    }

    /// Adds a table, timeline or chart.
    pub fn exhibit(&mut self, exhibit: impl Into<Exhibit>) -> &mut Self {
        self.exhibits.push(exhibit.into());
        self
    }

    /// Fails the check.
    pub fn fail(&mut self, finding: Finding) -> &mut Self {
        self.verdict = Verdict::Fail;
        self.findings.push(finding);
        self
    }

    /// Makes the check inconclusive, unless it has already failed.
    pub fn inconclusive(&mut self, reason: impl Into<String>) -> &mut Self {
        self.verdict = self.verdict.max(Verdict::Inconclusive);
        self.note(reason)
    }

    /// Fails the check unless `got` is `want`.
    pub fn expect<T: PartialEq + std::fmt::Debug>(
        &mut self,
        what: &str,
        got: T,
        want: T,
    ) -> &mut Self {
        if got != want {
            self.fail(Finding::new(
                FindingKind::Mismatch,
                format!("{what}: got {got:?}, expected {want:?}"),
            ));
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_planted_fault_that_no_engine_catches_fails() {
        let missed = Check::planted("", [("loom", Catch::Missed), ("pct", Catch::NotApplicable)]);
        assert_eq!((missed.verdict, missed.caught_by), (Verdict::Fail, Some(vec![])));
        let caught = Check::planted("", [("loom", Catch::Caught), ("pct", Catch::Missed)]);
        assert_eq!((caught.verdict, caught.caught_by), (Verdict::Pass, Some(vec!["loom".into()])));
    }

    #[test]
    fn a_failure_outranks_a_later_doubt() {
        let mut check = Check::new("");
        check.expect("depth", 1, 2).inconclusive("out of budget");
        assert_eq!(check.verdict, Verdict::Fail);
        assert_eq!(check.findings[0].message, "depth: got 1, expected 2");
    }
}
