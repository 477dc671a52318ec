//! Puts a violation into words and a timeline.

use evidence::{Finding, FindingKind, Span, TimeUnit, Timeline};

use super::schedule::{NONE, Schedule};
use super::{Op, Request};

/// A broken rule and the few calls that show it.
pub(super) struct Violation {
    /// The rule's name.
    pub(super) kind: FindingKind,
    pub(super) message: String,
    /// The slot whose result cannot be right.
    pub(super) culprit: u32,
    /// The slots that show why.
    pub(super) context: Vec<u32>,
    /// What else the reader needs to know about some of those slots.
    pub(super) remarks: Vec<(u32, String)>,
}

impl Violation {
    pub(super) fn new(kind: FindingKind, message: String, culprit: u32, context: &[u32]) -> Self {
        let context = context.iter().copied().filter(|&slot| slot != NONE).collect();
        Self { kind, message, culprit, context, remarks: Vec::new() }
    }

    pub(super) fn finding(self, schedule: &Schedule) -> Finding {
        let mut slots = [self.context.as_slice(), &[self.culprit]].concat();
        slots.sort_unstable();
        slots.dedup();
        let mut threads: Vec<u64> = slots.iter().map(|&slot| schedule.call(slot).thread).collect();
        threads.sort_unstable();
        threads.dedup();
        let span = |&slot: &u32| {
            let call = schedule.call(slot);
            let mut detail = format!("line {}", schedule.line(slot));
            for (_, remark) in self.remarks.iter().filter(|(about, _)| *about == slot) {
                detail = format!("{detail}; {remark}");
            }
            Span {
                lane: threads.partition_point(|&thread| thread < call.thread),
                start: call.start,
                end: (!call.op.is_pending()).then_some(call.end),
                label: schedule.label(slot),
                detail: Some(detail),
                source: None,
                marked: slot == self.culprit,
            }
        };
        let lane = |&thread: &u64| format!("thread {}", schedule.history.spell(thread));
        Finding::new(self.kind.clone(), &self.message).with_timeline(Timeline {
            title: format!("{} of {} calls", slots.len(), schedule.history.calls().len()),
            // Calls a million ticks apart must be as easy to read as neighbours.
            unit: TimeUnit::Steps,
            lanes: threads.iter().map(lane).collect(),
            spans: slots.iter().map(span).collect(),
        })
    }
}

impl Schedule<'_> {
    pub(super) fn line(&self, slot: u32) -> u32 {
        self.history.line(self.slots[slot as usize].call as usize)
    }

    /// A call in a sentence: `pop -> 7 (line 12)`.
    pub(super) fn cite(&self, slot: u32) -> String {
        format!("{} (line {})", self.label(slot), self.line(slot))
    }

    fn label(&self, slot: u32) -> String {
        let op = self.call(slot).op;
        let spell = |value| self.history.spell(value);
        let request = match op.request() {
            Request::Push(value) => format!("push {}", spell(value)),
            Request::Pop => "pop".to_owned(),
            Request::Close => "close".to_owned(),
        };
        match op {
            Op::Pushed(_) | Op::Close => request,
            Op::Evicted { evicted, .. } => format!("{request} -> evicted {}", spell(evicted)),
            Op::Popped(value) => format!("{request} -> {}", spell(value)),
            Op::Full(_) => format!("{request} -> full"),
            Op::Empty => format!("{request} -> empty"),
            Op::PushClosed(_) | Op::PopClosed => format!("{request} -> closed"),
            Op::Pending(_) => format!("{request} -> pending"),
        }
    }
}
