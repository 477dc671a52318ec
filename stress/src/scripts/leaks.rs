//! Tells a heap leak from memory that a queue sets aside once, caches, or frees later.

use std::time::{Duration, Instant};

use evidence::{Finding, FindingKind};
use fastrand::Rng;
use oracle::Script;

use super::hooks::{RoundTiming, Sample};
use super::round::Round;

/// A leak is this many rounds that leave memory behind, with none in between that gives any back.
/// One thread leaks in every round or never, so it can be asked for more than any cache holds.
const ROUNDS_SEQUENTIAL: u32 = 300;
const ROUNDS_RACING: u32 = 24;
/// A collector frees in batches, and only some time after a batch is full.
const ROUNDS_WITH_COLLECTOR: u32 = 5_000;
/// For each round that has left memory behind, a race is kept going this long for the next.
const PURSUIT: Duration = Duration::from_millis(20);

pub(super) struct Leaks {
    is_race: bool,
    has_collector: bool,
    /// An item's panic may cost a queue its memory.
    is_excused: bool,
    leaking_rounds: u32,
    leaked_bytes: isize,
    last_round_leaked: bool,
    last_leak: Option<(RoundTiming, Instant)>,
}

impl Leaks {
    pub(super) fn new(script: &Script, has_collector: bool) -> Self {
        Self {
            has_collector,
            is_race: !script.threads.is_empty(),
            is_excused: script.panicking_item.is_some(),
            leaking_rounds: 0,
            leaked_bytes: 0,
            last_round_leaked: false,
            last_leak: None,
        }
    }

    pub(super) fn judge(&mut self, round: &Round, timing: RoundTiming) -> Option<Finding> {
        self.last_round_leaked = round.heap_bytes > 0 && !self.is_excused;
        if self.last_round_leaked {
            self.leaking_rounds += 1;
            self.leaked_bytes += round.heap_bytes;
            self.last_leak = Some((timing, Instant::now()));
        } else if round.heap_bytes < 0 {
            (self.leaking_rounds, self.leaked_bytes, self.last_leak) = (0, 0, None);
        }
        let enough = match (self.has_collector, self.is_race) {
            (true, _) => ROUNDS_WITH_COLLECTOR,
            (false, true) => ROUNDS_RACING,
            (false, false) => ROUNDS_SEQUENTIAL,
        };
        if self.leaking_rounds >= enough {
            let (rounds, bytes) = (self.leaking_rounds, self.leaked_bytes);
            let message = format!(
                "{rounds} runs of these calls left {bytes} heap bytes behind, with every handle dropped"
            );
            return Some(Finding::new(FindingKind::HeapLeak, message));
        }
        let Growth { bytes, laps } = Growth::of(round)?;
        let message = format!(
            "the heap grew by {bytes} bytes in {laps} repeats of the same calls, with no more items queued"
        );
        Some(Finding::new(FindingKind::HeapGrowth, message))
    }

    pub(super) fn wants_more_rounds(&self) -> bool {
        match self.is_race {
            true if self.has_collector => false,
            true => self
                .last_leak
                .is_some_and(|(_, when)| when.elapsed() < PURSUIT * self.leaking_rounds),
            false => self.last_round_leaked,
        }
    }

    /// Half of the time, the timing of the last round that leaked, which may well do so again.
    pub(super) fn timing_to_repeat(&self, rng: &mut Rng) -> Option<RoundTiming> {
        self.last_leak.filter(|_| rng.bool()).map(|(timing, _)| timing)
    }
}

/// A heap that grows with the laps of a block, while the items stay as many.
pub(super) struct Growth {
    pub(super) bytes: isize,
    pub(super) laps: u32,
}

impl Growth {
    pub(super) fn of(round: &Round) -> Option<Self> {
        round.samples.as_chunks().0.iter().find_map(|[first, middle, last]: &[Sample; 3]| {
            let (laps, bytes) = (last.lap - first.lap, last.bytes - first.bytes);
            let rises = first.bytes < middle.bytes && middle.bytes < last.bytes;
            (rises && bytes >= laps as isize && last.items <= first.items)
                .then_some(Self { bytes, laps })
        })
    }
}
