//! Whether an execution that has ended was right.

use evidence::{Finding, FindingKind};
use explorer::Explorer;

use super::Working;
use super::history::Judged;
use super::leaks::{Leak, Leaks};
use crate::execution::{Crash, Ending, Fault, MarkedCall, Panic, Transcript};
use crate::job::Stop;

pub(super) enum Verdict {
    /// With what it left unfreed, if that was looked at.
    Passed(Option<Leaks>),
    Redundant,
    Flawed(Flaw),
    Stop(Stop),
}

/// What is wrong with an execution.
pub(crate) enum Flaw {
    Fault(Fault),
    Stuck,
    Leaks(Vec<Leak>),
    /// With the indices of the calls that the judge blames, and whether it went by their times.
    Rejected {
        finding: Box<Finding>,
        calls: Vec<usize>,
        is_in_time: bool,
    },
}

impl Flaw {
    pub(crate) fn kind(&self, transcript: &Transcript) -> FindingKind {
        match self {
            Self::Fault(Fault::Failed(_) | Fault::Aborted(_))
                if transcript.panics.iter().any(Panic::is_of_a_null_pointer) =>
            {
                FindingKind::NullPointer
            }
            Self::Fault(Fault::Failed(_)) => FindingKind::Panic,
            // A panic that cannot unwind ends in an abort.
            Self::Fault(Fault::Aborted(_)) if !transcript.panics.is_empty() => FindingKind::Panic,
            Self::Fault(Fault::Crash(Crash::NullPointer, _)) => FindingKind::NullPointer,
            Self::Fault(Fault::Aborted(_) | Fault::Crash(..) | Fault::InvalidFree(_)) => {
                FindingKind::Crash
            }
            Self::Fault(Fault::Race(_)) => FindingKind::DataRace,
            Self::Fault(Fault::UseAfterFree(_) | Fault::DeadStack(..)) => FindingKind::UseAfterFree,
            Self::Fault(Fault::DoubleFree(_)) => FindingKind::DoubleFree,
            Self::Stuck if transcript.spinners.is_empty() => FindingKind::Deadlock,
            Self::Stuck => FindingKind::Livelock,
            Self::Leaks(_) => FindingKind::HeapLeak,
            Self::Rejected { finding, .. } => finding.kind.clone(),
        }
    }
}

impl Working<'_> {
    pub(super) fn foreign(&self, what: &str, backtrace: &[usize]) -> String {
        format!(
            "it needs {what} at {}, which the scheduler cannot control",
            self.guest.symbols.describe(backtrace)
        )
    }

    pub(super) fn verdict(&mut self, explorer: &Explorer, ending: Ending) -> Verdict {
        let is_stuck = match ending {
            Ending::Finished => false,
            Ending::Stuck => true,
            Ending::Redundant => return Verdict::Redundant,
            Ending::Fault(fault) => return Verdict::Flawed(Flaw::Fault(fault)),
            Ending::Diverged | Ending::SharedStack => return Verdict::Stop(Stop::Diverged),
            Ending::TooLong
                if self.job.setup.fails_at_a_panic && !self.guest.transcript.panics.is_empty() =>
            {
                return Verdict::Flawed(Flaw::Fault(Fault::Failed(String::new())));
            }
            Ending::TooLong => return Verdict::Stop(Stop::TooLong),
            Ending::NeedsExact(address) => return Verdict::Stop(Stop::NeedsExact(address)),
            Ending::Foreign(what, backtrace) => {
                return Verdict::Stop(Stop::Doubt(self.foreign(&what, &backtrace)));
            }
        };
        let transcript = &self.guest.transcript;
        let has_panicked =
            |call: &MarkedCall| transcript.panics.iter().any(|it| it.thread == call.thread);
        if is_stuck
            && transcript.calls.iter().any(|call| call.result.is_none() && has_panicked(call))
        {
            return Verdict::Flawed(Flaw::Fault(Fault::Failed(String::new())));
        }
        let is_in_a_call = transcript.calls.iter().any(|call| call.result.is_none());
        match self.guest.histories.judge(explorer, transcript, is_stuck, self.judge) {
            Judged::All => {}
            Judged::Some => self.tally.has_unjudged_orders = true,
            Judged::Rejected(flaw) => return Verdict::Flawed(flaw),
            Judged::Undecided(reason) => return Verdict::Stop(Stop::Doubt(reason)),
        }
        if is_stuck && !(self.judge.allows_waiting() && is_in_a_call) {
            return Verdict::Flawed(Flaw::Stuck);
        }
        // Threads that are under way may hold a block in any form.
        if is_stuck || transcript.was_cut {
            return Verdict::Passed(None);
        }
        let leaks = self.scans.look(&mut self.guest.loaded, explorer.live_threads());
        match (leaks, self.job.setup.allowed_leaks) {
            (Some(leaks), Some(allowed)) if leaks.blocks.len() > allowed => {
                Verdict::Flawed(Flaw::Leaks(leaks.blocks))
            }
            (_, Some(_)) => Verdict::Passed(None),
            (leaks, None) => Verdict::Passed(leaks),
        }
    }
}
