//! A record as the search takes it: calls, and which must take effect before which.

use std::ops::Range;

use crate::model::Invocation;
use crate::plan::{Operation, Part};
use crate::record::Ending;
use crate::{Plan, Record};

/// A set of the calls of one segment.
pub(super) type Set = u128;

pub(super) struct History<'a> {
    pub(super) plan: &'a Plan<'a>,
    /// By rising id.
    pub(super) calls: Vec<Call>,
    /// Every call of a segment takes effect before any of the next.
    pub(super) segments: Vec<Range<usize>>,
    /// Whether happens-before orders the calls, since a load was stale.
    pub(super) is_weak: bool,
}

pub(super) struct Call {
    pub(super) id: u32,
    pub(super) operation: Operation,
    /// An index into the history's segments.
    pub(super) segment: usize,
    pub(super) invocation: Invocation,
    pub(super) ending: Ending,
    /// The calls of its segment that come before it.
    pub(super) predecessors: Set,
}

/// Visits the record's calls a segment at a time, as their indices, each with its predecessors.
fn segments(plan: &Plan<'_>, record: Record<'_>, mut visit: impl FnMut(&[usize], &[Set])) {
    let operation = |index: usize| &plan.operations[record.calls[index].id as usize];
    let precedes = |earlier: usize, later: usize| {
        let Some(end) = record.calls[earlier].end else { return false };
        match record.happens_before {
            Some(order) if operation(earlier).thread != operation(later).thread => {
                order(earlier, later)
            }
            _ => end < record.calls[later].start,
        }
    };
    let mut indices: Vec<usize> = (0..record.calls.len()).collect();
    indices.sort_unstable_by_key(|&index| record.calls[index].id);
    let mut predecessors: Vec<Set> = Vec::new();
    for segment in indices.chunk_by(|&one, &next| operation(one).segment == operation(next).segment)
    {
        predecessors.clear();
        for &later in segment {
            let set = match *operation(later) {
                // A future may take effect during a first poll that is pending all the same.
                Operation { part: Part::Wait, instruction: Some(call), .. } => {
                    let first_poll = segment.iter().position(|&it| record.calls[it].id == call.id);
                    first_poll.map_or(0, |place| predecessors[place] | 1 << place)
                }
                _ => set_of(segment.len(), |place| precedes(segment[place], later)),
            };
            predecessors.push(set);
        }
        visit(segment, &predecessors);
    }
}

fn set_of(length: usize, has: impl Fn(usize) -> bool) -> Set {
    (0..length).filter(|&place| has(place)).fold(0, |set, place| set | 1 << place)
}

/// All that the verdict on a record depends on.
pub(super) fn key(plan: &Plan<'_>, record: Record<'_>) -> Vec<u8> {
    let mut key = vec![u8::from(record.happens_before.is_some())];
    segments(plan, record, |segment, predecessors| {
        for (&index, predecessors) in segment.iter().zip(predecessors) {
            let call = &record.calls[index];
            let result = call.end.map_or(&[][..], |_| &call.result);
            key.extend(call.id.to_le_bytes());
            key.extend(&predecessors.to_le_bytes()[..segment.len().div_ceil(8)]);
            key.extend((result.len() as u32).to_le_bytes());
            key.extend(result);
        }
    });
    key
}

impl<'a> History<'a> {
    pub(super) fn new(plan: &'a Plan<'a>, record: Record<'_>) -> Self {
        let (mut calls, mut ranges) = (Vec::new(), Vec::new());
        segments(plan, record, |segment, predecessors| {
            ranges.push(calls.len()..calls.len() + segment.len());
            for (place, &index) in segment.iter().enumerate() {
                let is_ordered = |other: usize| {
                    other == place
                        || (predecessors[place] >> other | predecessors[other] >> place) & 1 == 1
                };
                let is_contended = !(0..segment.len()).all(is_ordered);
                let call = &record.calls[index];
                let operation = plan.operations[call.id as usize];
                let instruction = operation.instruction.as_ref();
                calls.push(Call {
                    id: call.id,
                    operation,
                    segment: ranges.len() - 1,
                    invocation: plan.invocation(instruction, operation.part, is_contended),
                    ending: call.ending(),
                    predecessors: predecessors[place],
                });
            }
        });
        Self { plan, calls, segments: ranges, is_weak: record.happens_before.is_some() }
    }
}
