//! Hands a queue's history to the judge of FIFO queues, which has the most rules and methods.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexSet;
use queue::Overflow;

use super::recorded::{About, Entry};
use super::{Action, Value};
use crate::search::Timed;
use crate::{Budget, Call, History, Judgement, Op, Relaxation, Request};

/// The verdict, unless that judge cannot take the history: it knows no peek, and no calls of one
/// thread that overlap, as the pops of a drain do.
pub(super) fn judge(about: &About, entries: &[Entry], budget: Budget) -> Option<Judgement> {
    let mut named = IndexSet::new();
    let mut id = |value: Value| match about.values.number(value).map(i64::try_from) {
        Some(Ok(number @ 0..)) => number as u64,
        _ => History::FIRST_NAMED + named.insert_full(value).0 as u64,
    };
    // Calls of no thread are dealt to as few as can make them: each thread with its latest end.
    let mut lanes = BinaryHeap::<Reverse<(u64, u64)>>::new();
    let mut calls = Vec::with_capacity(entries.len());
    for entry in entries {
        let op = match (entry.action, entry.is_pending()) {
            (Action::Push(value), false) => Op::Pushed(id(value)),
            (Action::Push(value), true) => Op::Pending(Request::Push(id(value))),
            (Action::Pop(value), false) => value.map_or(Op::Empty, |value| Op::Popped(id(value))),
            (Action::Pop(_), true) => Op::Pending(Request::Pop),
            _ => return None,
        };
        let thread = about.origin(entry).thread.map(&mut id).unwrap_or_else(|| {
            let is_free = lanes.peek().is_some_and(|lane| lane.0.0 < entry.start);
            let unused = lanes.len() as u64 + 1;
            let lane = is_free.then(|| lanes.pop()).flatten().map_or(unused, |lane| lane.0.1);
            lanes.push(Reverse((entry.end, lane)));
            lane
        });
        calls.push(Call { thread, op, start: entry.start, end: entry.end });
    }
    let lines = entries.iter().map(|entry| about.origin(entry).line).collect();
    let names = named.into_iter().map(|value| about.spell(value)).collect();
    let history = History::from_file(None, Overflow::Wait, calls, lines, names).ok()?;

    let mut judgement = crate::judge(&history, Relaxation::STRICT, budget);
    if let Judgement::Violation(finding) = &mut judgement {
        finding.message.insert_str(0, &about.key_prefix(&entries[0]));
        let timeline = finding.timeline.as_mut().expect("a violation is drawn");
        for span in &mut timeline.spans {
            (span.start, span.end) = about.clock.shown(span.start, span.end);
        }
        if !about.has_threads() {
            timeline.lanes =
                (1..=timeline.lanes.len()).map(|lane| format!("lane {lane}")).collect();
        }
    }
    Some(judgement)
}
