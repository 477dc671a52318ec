//! When each fault holds. Windows are made as time reaches them, so memory does not grow with it.

use std::{cmp::Reverse, collections::BinaryHeap};

use fastrand::Rng;

use crate::scenario::{FaultKind, Injection, NEVER, Recurrence, Scenario};

/// A time during which a fault holds, from `start_ms` and before `end_ms`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Window {
    pub(crate) kind: FaultKind,
    pub(crate) start_ms: u64,
    pub(crate) end_ms: u64,
}

/// Each fault has a random stream of its own, and a strike depends only on its time. So the device
/// cannot shift the faults, and runs that differ in capacity or policy suffer the same ones.
struct Stream {
    fault: Injection,
    gaps: Rng,
    strike_seed: u64,
    end_ms: u64,
}

impl Stream {
    fn gap_ms(&mut self) -> u64 {
        match self.fault.recurrence {
            Recurrence::Once => NEVER,
            Recurrence::Every { gap_ms } => gap_ms,
            Recurrence::Random { mean_gap_ms } => {
                (-(1.0 - self.gaps.f64()).ln() * mean_gap_ms as f64).round() as u64
            }
        }
    }

    fn is_active(&self, now_ms: u64) -> bool {
        Rng::with_seed(self.strike_seed ^ Rng::with_seed(now_ms).u64(..)).f64()
            < self.fault.probability
    }
}

pub(crate) struct Schedule {
    streams: Vec<Stream>,
    /// The next start of each stream, and its index.
    upcoming: BinaryHeap<Reverse<(u64, usize)>>,
    /// The streams that are within a window.
    open: Vec<usize>,
}

impl Schedule {
    pub(crate) fn new(scenario: &Scenario) -> Self {
        let mut seeds = Rng::with_seed(scenario.seed);
        let mut schedule =
            Self { streams: Vec::new(), upcoming: BinaryHeap::new(), open: Vec::new() };
        for (index, &fault) in scenario.faults.iter().enumerate() {
            let mut stream =
                Stream { fault, gaps: seeds.fork(), strike_seed: seeds.u64(..), end_ms: 0 };
            let random = matches!(fault.recurrence, Recurrence::Random { .. });
            let start_ms = fault.at_ms + if random { stream.gap_ms() } else { 0 };
            schedule.upcoming.push(Reverse((start_ms, index)));
            schedule.streams.push(stream);
        }
        schedule
    }

    /// Opens the next window that starts by `now_ms`. Once it returns `None`, the schedule stands
    /// at `now_ms`.
    pub(crate) fn open_next(&mut self, now_ms: u64) -> Option<Window> {
        let next = self.upcoming.peek_mut().filter(|next| next.0.0 <= now_ms);
        let Some(mut next) = next else {
            self.open.retain(|&index| self.streams[index].end_ms > now_ms);
            return None;
        };
        let Reverse((start_ms, index)) = *next;
        let stream = &mut self.streams[index];
        *next = Reverse((start_ms + stream.gap_ms(), index));
        stream.end_ms = start_ms + stream.fault.for_ms;
        if !self.open.contains(&index) {
            self.open.push(index);
        }
        Some(Window { kind: stream.fault.kind, start_ms, end_ms: stream.end_ms })
    }

    /// The faults of this kind that strike now.
    pub(crate) fn active(&self, kind: FaultKind, now_ms: u64) -> impl Iterator<Item = &Injection> {
        let open = self.open.iter().map(|&index| &self.streams[index]);
        open.filter(move |stream| stream.fault.kind == kind && stream.is_active(now_ms))
            .map(|stream| &stream.fault)
    }

    /// When a window next opens or closes.
    pub(crate) fn next_change_ms(&self) -> u64 {
        let start_ms = self.upcoming.peek().map_or(NEVER, |next| next.0.0);
        self.open
            .iter()
            .map(|&index| self.streams[index].end_ms)
            .fold(start_ms.min(NEVER), u64::min)
    }
}
