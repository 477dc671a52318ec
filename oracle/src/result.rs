use evidence::{Counts, Finding};
use serde::{Deserialize, Serialize};

use crate::ordering::OrderingUse;

/// What an engine made of one script or program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SearchResult {
    /// What it counted, such as `schedules`.
    pub counts: Counts,
    /// How it ended.
    pub end: End,
    /// From the explorer, the atomic operations that were made while another thread was alive.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub orderings: Vec<OrderingUse>,
    /// And those that were made while none was.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unraced: Vec<OrderingUse>,
    /// From the explorer, the seed of the sample that failed, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failing_sample: Option<u64>,
}

/// How a [`SearchResult`] ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum End {
    /// The search found nothing, and ran to its end: all of a sample, or all within its bounds.
    Passed,
    /// It found this.
    Failed(Box<Finding>),
    /// It found nothing, but could not do what was asked, for this reason.
    Inconclusive(String),
    /// The process died without saying why. Only the process that started it can report this.
    Crashed(String),
}

/// The exit status of a process in which qverify itself went wrong.
pub const OWN_FAULT_STATUS: i32 = 70;

/// The exit status of a worker process that the machine kept from doing its work.
pub const STARVED_STATUS: i32 = 75;

/// Whether the words of a panic or an abort say that the machine refused memory or a thread. That
/// is no fault of the checked code.
pub fn is_out_of_resources(words: &str) -> bool {
    ["memory allocation of ", "failed to spawn thread", "Cannot allocate memory"]
        .iter()
        .any(|phrase| words.contains(phrase))
}

/// Reports a result and ends the process. Engines call it when threads are stuck or memory may be
/// damaged, since neither can be unwound.
pub type Exit = fn(SearchResult) -> !;

impl SearchResult {
    /// A result with these counts.
    pub fn new<'a>(counts: impl IntoIterator<Item = (&'a str, u64)>, end: End) -> Self {
        Self {
            counts: counts.into_iter().map(|(name, count)| (name.to_owned(), count)).collect(),
            end,
            orderings: Vec::new(),
            unraced: Vec::new(),
            failing_sample: None,
        }
    }
}

impl From<Finding> for End {
    fn from(finding: Finding) -> Self {
        Self::Failed(Box::new(finding))
    }
}
