//! What the analysis of a task table knows of each task, and of the whole.

use evidence::Verdict;

use super::Witness;
use crate::Time;

/// What no response of a task exceeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Upper {
    /// This time.
    Within(Time),
    /// Nothing: in overload its backlog grows for ever.
    Unbounded,
    /// No bound was found.
    Unknown,
}

/// What is known of the time from a job's arrival to its finish.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Response {
    /// No job takes longer.
    pub upper: Upper,
    /// A job has taken this long in the simulator.
    pub reached: Time,
    /// The task's relative deadline.
    pub deadline: Time,
}

impl Response {
    /// Whether the bound is the true worst case.
    pub fn is_exact(&self) -> bool {
        [Upper::Within(self.reached), Upper::Unbounded].contains(&self.upper)
    }

    /// Whether the task is always on time, can be late, or neither is known.
    pub fn verdict(&self) -> Verdict {
        match self.upper {
            _ if self.reached > self.deadline => Verdict::Fail,
            Upper::Within(bound) if bound <= self.deadline => Verdict::Pass,
            Upper::Unbounded => Verdict::Fail,
            Upper::Within(_) | Upper::Unknown => Verdict::Inconclusive,
        }
    }
}

/// The answer for a task table.
#[derive(Clone, Debug, PartialEq)]
pub struct Analysis {
    /// One for each task, in the table's order.
    pub responses: Vec<Response>,
    /// The share of the processor that is needed.
    pub load: f64,
    /// Whether that is more than all of it, so that some deadline is missed sooner or later.
    pub overloaded: bool,
    /// The worst miss of the most urgent task that was seen to be late.
    pub witness: Option<Witness>,
    /// The steps that the graph of offsets took, if it was completed.
    pub(super) graph_steps: Option<u64>,
    /// The steps that the windows at the offsets took, if every task got a bound from them.
    pub(super) phased_steps: Option<u64>,
}

impl Analysis {
    /// The worst verdict of the tasks.
    pub fn verdict(&self) -> Verdict {
        let overload = if self.overloaded { Verdict::Fail } else { Verdict::Pass };
        self.responses.iter().map(Response::verdict).fold(overload, Verdict::max)
    }
}
