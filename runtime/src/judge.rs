//! The seam for those who know what a guest's results should be.

use evidence::Finding;

/// A call that the guest marked, with [`Message::CallStarted`](guest::Message::CallStarted).
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// The guest's number for it.
    pub id: u32,
    /// What the guest said of it.
    pub description: &'a [u8],
    /// Its result, if it returned.
    pub result: Option<&'a [u8]>,
    /// When it started. No two starts or ends have the same time.
    pub start: u64,
    /// When it returned, if it did.
    pub end: Option<u64>,
}

/// One execution that has ended, with one way in which its calls lie in time.
pub struct Observed<'a> {
    /// The calls that started, thread after thread.
    pub calls: &'a [Call<'a>],
    /// Whether the return of the call at one index happens before the start of that at another. It is
    /// given if only weak memory explains the execution, and the calls' times then order nothing.
    pub happens_before: Option<&'a dyn Fn(usize, usize) -> bool>,
    /// What the guest sent as [`Message::Output`](guest::Message::Output).
    pub output: &'a [u8],
    /// Whether it ended because every thread waited or spun for ever.
    pub is_stuck: bool,
}

/// Why an execution is not accepted.
#[derive(Clone, Debug, PartialEq)]
pub enum Rejection {
    /// It is wrong. A marked span of the finding's timeline stands for the call that starts with it.
    Violation(Box<Finding>),
    /// There is no telling, for this reason.
    Undecided(String),
}

/// Looks at each execution that has calls or output, and no fault of memory or panic. It is not shown
/// what it has accepted before.
pub trait Judge {
    /// Accepts or rejects it. One that [is stuck](Observed::is_stuck) and is accepted is still a
    /// deadlock or a livelock, unless the judge [allows that](Self::allows_waiting).
    fn judge(&mut self, execution: &Observed<'_>) -> Result<(), Rejection>;

    /// Whether calls that wait for ever may be right, so that only the judge can reject them.
    fn allows_waiting(&self) -> bool {
        false
    }

    /// The title of a trace.
    fn title(&self) -> String {
        "The schedule".to_owned()
    }

    /// A few words for a call in a trace.
    fn label(&self, call: &Call<'_>) -> String {
        format!("call {}", call.id)
    }

    /// The same for a call that has not returned, in a sentence.
    fn invocation(&self, call: &Call<'_>) -> String {
        self.label(call)
    }
}

/// Accepts every execution, for a guest that asserts what it needs to itself.
pub struct NoJudge;

impl Judge for NoJudge {
    fn judge(&mut self, _execution: &Observed<'_>) -> Result<(), Rejection> {
        Ok(())
    }
}
