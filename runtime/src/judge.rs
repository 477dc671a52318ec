//! The seam for those who know what a guest's results should be.

use evidence::Finding;

use crate::{Call, Observed};

/// Why an execution is not accepted.
#[derive(Clone, Debug, PartialEq)]
pub enum Rejection {
    /// It is wrong.
    Violation(Box<Finding>),
    /// There is no telling, for this reason.
    Undecided(String),
}

/// Looks at each execution that has no fault of memory and no panic.
pub trait Judge {
    /// Accepts or rejects it. One that [is stuck](Observed::is_stuck) and is accepted is still a
    /// deadlock or a livelock, unless the judge [allows that](Self::allows_waiting).
    fn judge(&mut self, execution: &Observed<'_>) -> Result<(), Rejection>;

    /// Whether calls that wait for ever may be right, so that only the judge can reject them.
    fn allows_waiting(&self) -> bool {
        false
    }

    /// A few words for a call in a trace, with its result if it has one.
    fn describe(&self, _call: &Call, _result: Option<&[u8]>) -> Option<String> {
        None
    }
}

/// Accepts every execution, for a guest that asserts what it needs to itself.
pub struct NoJudge;

impl Judge for NoJudge {
    fn judge(&mut self, _execution: &Observed<'_>) -> Result<(), Rejection> {
        Ok(())
    }
}
