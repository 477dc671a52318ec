//! The calls of an execution, and the ways in which they can lie in time.
//!
//! An execution graph does not say which of two calls came first unless they touched the same
//! location, but linearizability depends on that. So under an exhaustive search the judge sees every
//! order of the starts and returns that the graph allows, with each call as short as it can be.

use std::ops::ControlFlow;

use explorer::{Explorer, Precedence};
use rustc_hash::FxHashSet;

use super::Flaw;
use crate::execution::{Mark, Transcript};
use crate::{Call, Judge, Observed, Rejection};

/// The most orders of one execution that are judged.
const MOST_ORDERS: usize = 2_000;

/// The accepted histories are forgotten when they take this much memory.
const MOST_REMEMBERED_BYTES: usize = 64 << 20;

/// Shows a judge the histories that it has not seen.
#[derive(Default)]
pub(super) struct Histories {
    accepted: FxHashSet<Vec<u8>>,
    accepted_bytes: usize,
    /// The rest is kept from one execution to the next, to spare allocations.
    key: Vec<u8>,
    precedence: Precedence,
    lanes: Vec<Vec<Placed>>,
    /// For each mark in turn, and each lane, how many of that lane's marks come before it.
    table: Vec<u32>,
}

/// A mark among its thread's events. It follows all that precedes the first `after` of them, and
/// precedes all that follows the first `before`.
#[derive(Clone, Copy)]
struct Placed {
    mark: Mark,
    after: u32,
    before: u32,
    /// Its row of the table.
    row: usize,
}

/// What the judge made of an execution.
pub(super) enum Judged {
    /// It accepted every order.
    All,
    /// It accepted those that it saw, and there are more.
    Some,
    Rejected(Flaw),
    /// It could not tell, for this reason.
    Undecided(String),
}

impl Histories {
    pub(super) fn forget(&mut self) {
        self.accepted.clear();
        self.accepted_bytes = 0;
    }

    pub(super) fn judge(
        &mut self,
        explorer: &Explorer,
        transcript: &Transcript,
        is_stuck: bool,
        judge: &mut dyn Judge,
    ) -> Judged {
        if transcript.calls.is_empty() && transcript.output.is_empty() {
            return Judged::All;
        }
        let is_sequential = self.precedence.find(explorer.graph(), !explorer.is_exhaustive());
        self.place(explorer, transcript);
        self.tabulate(explorer, is_sequential);
        self.write_key(transcript, [is_stuck, is_sequential]);
        if self.accepted.contains(&self.key) {
            return Judged::All;
        }

        let starts: Vec<&Placed> =
            self.lanes.iter().flatten().filter(|it| it.mark.is_start).collect();
        let mut end_of = vec![None; transcript.calls.len()];
        for (position, placed) in
            self.lanes.iter().flat_map(|lane| (0..).zip(lane)).filter(|it| !it.1.mark.is_start)
        {
            end_of[placed.mark.call] = Some((position, placed));
        }
        let happens_before = |a: usize, b: usize| {
            end_of[starts[a].mark.call].is_some_and(|(position, end)| {
                position < self.table[starts[b].row * self.lanes.len() + end.mark.thread.index()]
            })
        };
        let (mut orders, mut result) = (0, Judged::All);
        let mut show = |times: &[u64]| {
            let call = |start: &&Placed| {
                let end = end_of[start.mark.call].map(|(_, end)| times[end.row]);
                Call { start: times[start.row], end, ..transcript.call(start.mark.call) }
            };
            let calls: Vec<Call<'_>> = starts.iter().map(call).collect();
            let happens_before = (!is_sequential).then_some(&happens_before as _);
            orders += 1;
            result = match judge.judge(&Observed {
                calls: &calls,
                happens_before,
                output: &transcript.output,
                is_stuck,
            }) {
                Ok(()) if !is_sequential => return ControlFlow::Break(()),
                Ok(()) if orders < MOST_ORDERS => return ControlFlow::Continue(()),
                Ok(()) => Judged::Some,
                Err(Rejection::Undecided(reason)) => Judged::Undecided(reason),
                Err(Rejection::Violation(finding)) => {
                    let spans = || {
                        finding.timeline.iter().flat_map(|it| &it.spans).filter(|span| span.marked)
                    };
                    let blamed = starts
                        .iter()
                        .filter(|start| spans().any(|span| span.start == times[start.row]));
                    let calls = blamed.map(|start| start.mark.call).collect();
                    Judged::Rejected(Flaw::Rejected { finding, calls, is_in_time: is_sequential })
                }
            };
            ControlFlow::Break(())
        };
        let rows = self.lanes.iter().map(Vec::len).sum();
        let _ = self.extend(vec![0; self.lanes.len()], &mut vec![0; rows], None, &mut show);
        if matches!(result, Judged::All) {
            if self.accepted_bytes > MOST_REMEMBERED_BYTES {
                self.forget();
            }
            self.accepted_bytes += self.key.len();
            self.accepted.insert(self.key.clone());
        }
        result
    }

    /// Between two events of a thread, the first returns go with the earlier event and the last starts
    /// with the later one. A call that has no event may lie anywhere between the two.
    fn place(&mut self, explorer: &Explorer, transcript: &Transcript) {
        self.lanes.resize_with(explorer.graph().thread_count(), Vec::new);
        self.lanes.iter_mut().for_each(Vec::clear);
        for &mark in &transcript.marks {
            self.lanes[mark.thread.index()].push(Placed {
                mark,
                after: mark.events,
                before: mark.events + 1,
                row: 0,
            });
        }
        for gap in self
            .lanes
            .iter_mut()
            .flat_map(|lane| lane.chunk_by_mut(|a, b| a.mark.events == b.mark.events))
        {
            gap.iter_mut().take_while(|it| !it.mark.is_start).for_each(|end| end.before -= 1);
            gap.iter_mut()
                .rev()
                .take_while(|it| it.mark.is_start)
                .for_each(|start| start.after += 1);
        }
        self.lanes.iter_mut().flatten().enumerate().for_each(|(row, placed)| placed.row = row);
    }

    fn tabulate(&mut self, explorer: &Explorer, is_sequential: bool) {
        let (graph, width) = (explorer.graph(), self.lanes.len());
        self.table.clear();
        for (own, lane) in self.lanes.iter().enumerate() {
            for (position, Placed { mark, after, .. }) in lane.iter().enumerate() {
                let counts = self.precedence.counts(mark.thread, *after);
                for (other, (marks, &count)) in self.lanes.iter().zip(counts).enumerate() {
                    // What precedes a mark precedes the next of its lane too.
                    let known =
                        if position == 0 { 0 } else { self.table[self.table.len() - width] };
                    let rest = marks[known as usize..].iter();
                    let further = rest.take_while(|it| match is_sequential {
                        true => it.before <= count,
                        false => graph.has_seen(mark.view, it.mark.thread, it.mark.time),
                    });
                    let earlier =
                        if other == own { position } else { known as usize + further.count() };
                    self.table.push(earlier as u32);
                }
            }
        }
    }

    fn write_key(&mut self, transcript: &Transcript, flags: [bool; 2]) {
        let key = &mut self.key;
        key.clear();
        key.extend(flags.map(u8::from));
        let mut add = |numbers: [u32; 2], bytes: &[u8]| {
            key.extend(
                [numbers[0], numbers[1], bytes.len() as u32].map(u32::to_le_bytes).as_flattened(),
            );
            key.extend_from_slice(bytes);
        };
        add([self.lanes.len() as u32, transcript.marks.len() as u32], &transcript.output);
        for Placed { mark, .. } in self.lanes.iter().flatten() {
            let call = transcript.call(mark.call);
            let bytes =
                if mark.is_start { call.description } else { call.result.unwrap_or_default() };
            add([u32::from(mark.thread.0) << 1 | u32::from(mark.is_start), call.id], bytes);
        }
        key.extend(self.table.iter().flat_map(|count| count.to_le_bytes()));
    }

    /// Shows each way to go on from `done` marks of each lane. A return comes as soon as it can. Starts
    /// with no return between them come in one order only: `last_start` has the lane of the mark before,
    /// if that was a start, and what was done before it.
    fn extend(
        &self,
        mut done: Vec<u32>,
        times: &mut [u64],
        mut last_start: Option<(usize, Vec<u32>)>,
        show: &mut dyn FnMut(&[u64]) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let width = self.lanes.len();
        let next = |done: &[u32], lane: usize| {
            let placed = self.lanes[lane].get(done[lane] as usize)?;
            let needed = &self.table[placed.row * width..][..width];
            needed.iter().zip(done).all(|(needed, done)| needed <= done).then_some(placed)
        };
        loop {
            let now = done.iter().map(|&count| u64::from(count)).sum();
            let ready = (0..width).filter_map(|lane| Some((lane, next(&done, lane)?)));
            if let Some((lane, end)) = ready.clone().find(|(_, placed)| !placed.mark.is_start) {
                (times[end.row], last_start) = (now, None);
                done[lane] += 1;
                continue;
            }
            let was_passed_over = |lane: usize| {
                last_start
                    .as_ref()
                    .is_some_and(|(last, before)| lane < *last && next(before, lane).is_some())
            };
            let mut starts: Vec<(usize, &Placed)> =
                ready.filter(|&(lane, _)| !was_passed_over(lane)).collect();
            let Some((lane, start)) = starts.pop() else {
                return if now == times.len() as u64 {
                    show(times)
                } else {
                    ControlFlow::Continue(())
                };
            };
            for (lane, start) in starts {
                let mut further = done.clone();
                further[lane] += 1;
                times[start.row] = now;
                self.extend(further, times, Some((lane, done.clone())), show)?;
            }
            (times[start.row], last_start) = (now, Some((lane, done.clone())));
            done[lane] += 1;
        }
    }
}
