//! Which calls of a run come before which.

use std::ops::Range;

use super::Pass;
use crate::Script;
use crate::execute::Call;
use crate::script::Lane;

/// What an engine knows about the order of calls on different threads.
#[derive(Clone, Copy)]
pub enum Order<'a> {
    /// The stamps synchronise: a call that ended before another began is visible to it.
    Stamps,
    /// Whether the end of one call happens before the start of another, in the sense of the memory
    /// model. It is given indices of calls, and is asked only about calls on two racing threads.
    HappensBefore(&'a dyn Fn(usize, usize) -> bool),
    /// Only each thread's own order.
    Program,
}

impl From<Pass> for Order<'_> {
    fn from(pass: Pass) -> Self {
        match pass {
            Pass::Linearizability => Self::Stamps,
            Pass::WeakMemory => Self::Program,
        }
    }
}

/// An [`Order`] as a table. Two runs with the same table and the same results get the same verdict.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Precedence {
    /// Whether it comes from stamps, so that no result may be stale.
    pub(super) is_real_time: bool,
    /// The indices of the racing calls.
    racing: Range<usize>,
    /// Those of each racing lane.
    lanes: Vec<Range<usize>>,
    /// For each racing call and each lane, the first call of that lane which does not precede it.
    frontiers: Vec<[usize; Script::MAX_THREADS + 1]>,
}

impl Precedence {
    pub(super) fn new(calls: &[Call], order: Order<'_>) -> Self {
        let racing = calls.partition_point(|call| call.lane == Lane::Before)
            ..calls.partition_point(|call| call.lane != Lane::After);
        let mut lanes: Vec<Range<usize>> = Vec::new();
        for lane in calls[racing.clone()].chunk_by(|one, other| one.lane == other.lane) {
            let start = lanes.last().map_or(racing.start, |previous| previous.end);
            lanes.push(start..start + lane.len());
        }
        let precedes = |one: usize, other: usize| match order {
            Order::Stamps => calls[one].end < calls[other].start,
            Order::HappensBefore(happens_before) => happens_before(one, other),
            Order::Program => false,
        };
        let mut frontiers = Vec::with_capacity(racing.len());
        for own in &lanes {
            let mut frontier = std::array::from_fn(|lane| lanes.get(lane).map_or(0, |it| it.start));
            for call in own.clone() {
                for (next, lane) in frontier.iter_mut().zip(&lanes) {
                    if lane == own {
                        *next = call;
                        continue;
                    }
                    while *next < lane.end && precedes(*next, call) {
                        *next += 1;
                    }
                }
                frontiers.push(frontier);
            }
        }
        Self { is_real_time: matches!(order, Order::Stamps), racing, lanes, frontiers }
    }

    pub(super) fn is_racing(&self, call: usize) -> bool {
        self.racing.contains(&call)
    }

    /// Whether the first call ended before the second began.
    pub(super) fn precedes(&self, one: usize, other: usize) -> bool {
        match self.lanes.iter().position(|lane| lane.contains(&one)) {
            Some(lane) if self.is_racing(other) => {
                one < self.frontiers[other - self.racing.start][lane]
            }
            _ => one < other,
        }
    }

    /// Whether some call of another thread neither precedes nor follows this one.
    pub(super) fn is_overlapped(&self, call: usize) -> bool {
        self.is_racing(call)
            && self.lanes.iter().zip(self.frontiers[call - self.racing.start]).any(
                |(lane, next)| {
                    !lane.contains(&call) && next < lane.end && !self.precedes(call, next)
                },
            )
    }

    /// A start and an end for each call, such that it ends before another starts only if it
    /// precedes that one. A partial order may hold pairs that no such times can show.
    pub(super) fn intervals(&self, calls: &[Call]) -> Vec<(u64, u64)> {
        if self.is_real_time {
            return calls.iter().map(|call| (call.start, call.end)).collect();
        }
        let between = |start: usize, end: usize| (2 * start as u64, 2 * end as u64 + 1);
        let mut intervals: Vec<_> = (0..calls.len()).map(|call| between(call, call)).collect();
        // Calls with few followers end last, so that a lone call does not stretch a long lane's.
        let mut by_end: Vec<usize> = self.racing.clone().collect();
        by_end.sort_by_cached_key(|&call| {
            self.racing.clone().filter(|&other| !self.precedes(call, other)).count()
        });
        for (position, &call) in by_end.iter().enumerate() {
            let ended = by_end.iter().take_while(|&&other| self.precedes(other, call)).count();
            intervals[call] = between(self.racing.start + ended, self.racing.start + position);
        }
        intervals
    }
}
