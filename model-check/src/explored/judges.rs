//! The judges of queues, objects and programs, as the runtime calls them.

use evidence::FindingKind;
use object::{CallRecord, Plan, Record};
use oracle::execute::{reported, timeline};
use oracle::judge::{Order, judge};
use oracle::{Contract, End, Script};
use runtime::{Call, Judge, Observed, Rejection};

fn garbled() -> Rejection {
    Rejection::Undecided("the record of its calls is garbled, as by a stray write".to_owned())
}

pub(super) struct QueueJudge<'a> {
    pub(super) script: &'a Script,
    pub(super) contract: Contract,
}

impl QueueJudge<'_> {
    fn call(&self, call: &Call<'_>) -> Option<oracle::execute::Call> {
        let stamps = (call.start, call.end.unwrap_or(call.start));
        reported::call(self.script, call.description, call.result, stamps)
    }
}

impl Judge for QueueJudge<'_> {
    fn judge(&mut self, execution: &Observed<'_>) -> Result<(), Rejection> {
        if execution.is_stuck {
            return Ok(());
        }
        let numbered =
            execution.calls.iter().enumerate().map(|(index, call)| Some((index, self.call(call)?)));
        let mut numbered: Vec<_> = numbered.collect::<Option<_>>().ok_or_else(garbled)?;
        numbered.sort_by_key(|(_, call)| call.lane);
        let (indices, calls): (Vec<usize>, Vec<_>) = numbered.into_iter().unzip();
        let happens_before = execution
            .happens_before
            .map(|order| |a: usize, b: usize| order(indices[a], indices[b]));
        let order =
            happens_before.as_ref().map_or(Order::Stamps, |order| Order::HappensBefore(order));
        let audit = reported::audit(execution.output).ok_or_else(garbled)?;
        match judge(self.script, &self.contract, &calls, order, audit)
            .map_err(|it| it.end(self.script, &calls))
        {
            Ok(()) | Err(End::Passed) => Ok(()),
            Err(End::Failed(finding)) => Err(Rejection::Violation(finding)),
            Err(End::Inconclusive(reason) | End::Crashed(reason)) => {
                Err(Rejection::Undecided(reason))
            }
        }
    }

    fn title(&self) -> String {
        timeline(self.script, &[], &[]).title
    }

    fn label(&self, call: &Call<'_>) -> String {
        self.call(call).map_or_else(|| "a call".to_owned(), |call| call.to_string())
    }

    fn invocation(&self, call: &Call<'_>) -> String {
        self.call(call).map_or_else(|| "a call".to_owned(), |call| call.invocation())
    }
}

pub(super) struct ObjectJudge<'a> {
    plan: &'a Plan<'a>,
    judge: object::Judge<'a>,
}

impl<'a> ObjectJudge<'a> {
    pub(super) fn new(plan: &'a Plan<'a>) -> Self {
        Self { plan, judge: object::Judge::new(plan) }
    }
}

fn record(&Call { id, result, start, end, .. }: &Call<'_>) -> CallRecord {
    CallRecord { id, start, end, result: result.unwrap_or_default().to_vec() }
}

impl Judge for ObjectJudge<'_> {
    fn judge(&mut self, execution: &Observed<'_>) -> Result<(), Rejection> {
        let calls: Vec<CallRecord> = execution.calls.iter().map(record).collect();
        let judged =
            self.judge.judge(Record { calls: &calls, happens_before: execution.happens_before });
        judged.map_err(|rejection| match rejection {
            object::Rejection::Violation(mut finding) => {
                // A hang is what real threads guess from the clock. Here it is certain.
                if finding.kind == FindingKind::Hang {
                    finding.kind = FindingKind::Deadlock;
                }
                Rejection::Violation(finding)
            }
            object::Rejection::Undecided(reason) => Rejection::Undecided(reason),
        })
    }

    fn allows_waiting(&self) -> bool {
        true
    }

    fn label(&self, call: &Call<'_>) -> String {
        self.plan.label(&record(call))
    }

    fn invocation(&self, call: &Call<'_>) -> String {
        self.plan.describe(call.id)
    }
}

/// A program's output is its finding, as JSON.
pub(super) struct ProgramJudge;

impl Judge for ProgramJudge {
    fn judge(&mut self, execution: &Observed<'_>) -> Result<(), Rejection> {
        Err(serde_json::from_slice(execution.output)
            .map_or_else(|_| garbled(), Rejection::Violation))
    }
}
