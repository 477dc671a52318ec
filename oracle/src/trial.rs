use evidence::{Counts, Finding};
use serde::{Deserialize, Serialize};

/// What an engine made of one script or program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// What it counted, such as `schedules`.
    pub counts: Counts,
    /// How it ended.
    pub end: End,
}

/// How a [`Trial`] ended.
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

/// Reports a trial and ends the process. Engines call it when threads are stuck or memory may be
/// damaged, since neither can be unwound.
pub type Exit = fn(Trial) -> !;

impl Trial {
    /// A trial with these counts.
    pub fn new<'a>(counts: impl IntoIterator<Item = (&'a str, u64)>, end: End) -> Self {
        Self {
            counts: counts.into_iter().map(|(name, count)| (name.to_owned(), count)).collect(),
            end,
        }
    }
}

impl From<Finding> for End {
    fn from(finding: Finding) -> Self {
        Self::Failed(Box::new(finding))
    }
}
