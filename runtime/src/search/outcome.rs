//! What a search comes to, and that in plain words.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use evidence::{Check, Finding, Shard, Share, grouped};
use serde::{Deserialize, Serialize};

use crate::{Schedule, Setup, Site};

/// What repeats one execution.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// What was run.
    pub setup: Setup,
    /// The choices.
    pub schedule: Schedule,
}

/// Which executions a search covered.
#[derive(Clone, Debug, PartialEq)]
pub enum Coverage {
    /// All that the model allows, which are this many.
    Proved(u64),
    /// All of one shard's, which are this many.
    Share(Shard, u64),
    /// Some.
    Sampled {
        /// How many.
        executions: u64,
        /// Every schedule with at most this many preemptions, stale loads and the like was among them.
        bound: Option<u32>,
    },
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Proved(count) => f.write_str(&evidence::proved(count)),
            Self::Share(shard, count) => {
                write!(f, "all {} executions of share {shard}", grouped(count))
            }
            Self::Sampled { executions: 1, .. } => write!(f, "sampled: 1 execution"),
            Self::Sampled { executions, bound } => {
                write!(f, "sampled: {} executions", grouped(executions))?;
                match bound {
                    None => Ok(()),
                    Some(0) => write!(f, ", with every schedule that has no preemption"),
                    Some(1) => {
                        write!(f, ", with every schedule of at most 1 preemption or stale load")
                    }
                    Some(bound) => write!(
                        f,
                        ", with every schedule of at most {bound} preemptions or stale loads"
                    ),
                }
            }
        }
    }
}

/// The result of a [`Search`](crate::Search).
#[derive(Clone, Debug)]
pub struct Outcome {
    /// What it covered.
    pub coverage: Coverage,
    /// The fault that it found, and what repeats it.
    pub failure: Option<(Finding, Recipe)>,
    /// The seed of the sample that showed the fault, if one did.
    pub failing_sample: Option<u64>,
    /// Why it has no verdict, unless it found a fault.
    pub doubt: Option<String>,
    /// Whether it ended because an execution was longer than the budget allows.
    pub was_too_long: bool,
    /// What else the reader should know.
    pub notes: Vec<String>,
    /// How many executions printed each text.
    pub outputs: BTreeMap<String, u64>,
    /// If they were asked for, the atomic operations outside std, each with whether another thread was
    /// alive when it was made.
    pub sites: BTreeSet<(Site, bool)>,
}

impl Outcome {
    /// That of a search which did not start, for this reason.
    pub fn not_run(reason: String) -> Self {
        Self {
            coverage: Coverage::Sampled { executions: 0, bound: None },
            failure: None,
            failing_sample: None,
            doubt: Some(reason),
            was_too_long: false,
            notes: Vec::new(),
            outputs: BTreeMap::new(),
            sites: BTreeSet::new(),
        }
    }

    /// How many executions ran to their end.
    pub fn executions(&self) -> u64 {
        let (Coverage::Proved(count)
        | Coverage::Share(_, count)
        | Coverage::Sampled { executions: count, .. }) = self.coverage;
        count
    }

    /// Whether it covered every execution, and each was right.
    pub fn is_proved(&self) -> bool {
        matches!(self.coverage, Coverage::Proved(_))
    }

    /// The check that reports it. `recipe` gives what a saved failure holds.
    pub fn into_check(self, recipe: impl FnOnce(Recipe) -> serde_json::Value) -> Check {
        let mut check = Check::new(match (&self.failure, &self.doubt, self.executions()) {
            (Some(_), _, 1) => "failed in its first execution".to_owned(),
            (Some(_), _, count) => format!("failed within {} executions", grouped(count)),
            (None, Some(_), 0) => "no execution ran to its end".to_owned(),
            (None, ..) => self.coverage.to_string(),
        });
        check.count("executions", self.executions());
        check.set_complete(self.is_proved());
        if let Coverage::Share(shard, _) = self.coverage {
            check.set_share(Share(shard));
        }
        let outputs = self.outputs.into_iter().map(|(text, count)| (text, count.into()));
        check.details.insert("outputs".to_owned(), serde_json::Value::Object(outputs.collect()));
        if let Some((finding, repeat)) = self.failure {
            check.fail(Finding { recipe: Some(recipe(repeat)), ..finding });
        } else if let Some(doubt) = self.doubt {
            check.inconclusive(doubt);
        }
        check.notes.extend(self.notes);
        check
    }
}
