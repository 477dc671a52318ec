use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::Thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use oracle::Ledger;
use oracle::execute::{CallHooks, Outcome, Poller};
use oracle::judge::Pass;
use oracle::script::{Lane, Op};

use crate::CountingAllocator;

/// Blocks that are repeated this often are watched for a growing heap.
pub(super) const LAPS_TO_WATCH: u32 = 1_024;
/// Only a lane's first calls are delayed, which keeps a long one quick.
const DELAYED_CALLS: u32 = 8;
/// Enough calls to outlast most delays of the other threads.
const RETRIES: u32 = 256;
/// Enough to outlast the delivery of a signal too.
const RETRIES_UNTIL_STALLED: u32 = 4_096;
const NOBODY: usize = usize::MAX;

thread_local! {
    static CALLING_LANE: Cell<Option<usize>> = const { Cell::new(None) };
}

/// The number of the script's thread that this real thread is making a call for.
pub(super) fn calling_lane() -> Option<usize> {
    CALLING_LANE.get()
}

/// How the racing threads of one round are spaced and stamped.
#[derive(Clone, Copy)]
pub(super) struct RoundTiming {
    pub(super) pass: Pass,
    seed: u64,
    /// Each call is delayed by up to this many idle turns, of about a nanosecond each.
    longest_delay: u32,
    /// The thread that polls in a tight loop, if any. It then spends its time in the queue's code
    /// and not in ours, which is where an interrupt or a cache miss has to find it.
    polling: usize,
    /// The thread that stalls the polling one before its first call, if any.
    staller: usize,
}

impl RoundTiming {
    /// Short delays sweep two calls past each other; a rare long one lets a waiter fall asleep.
    pub(super) fn random(rng: &mut Rng, pass: Pass, threads: usize) -> Self {
        let longest_delay = if rng.u8(..32) == 0 { 1 << 17 } else { 1 << rng.u32(4..=11) };
        let polling = if rng.bool() { rng.usize(1..=threads.max(1)) } else { NOBODY };
        let stalls = (1..=threads).contains(&polling) && threads > 1 && rng.u8(..4) == 0;
        let staller = if stalls { polling % threads + 1 } else { NOBODY };
        Self { pass, seed: rng.u64(..), longest_delay, polling, staller }
    }
}

/// What the threads of a round stamp their calls with.
pub(super) struct Clocks {
    counter: AtomicU64,
    epoch: Instant,
    #[cfg(unix)]
    target: super::stall::StallTarget,
}

impl Default for Clocks {
    fn default() -> Self {
        Self {
            counter: AtomicU64::new(0),
            epoch: Instant::now(),
            #[cfg(unix)]
            target: Default::default(),
        }
    }
}

/// The live items and the queue's heap bytes at some lap.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub(super) lap: u32,
    pub(super) items: i64,
    pub(super) bytes: isize,
}

/// A real thread, as the hooks of one of a script's threads.
pub(super) struct ThreadHooks<'a> {
    clocks: &'a Clocks,
    lane: Lane,
    /// Its number among the threads that race, from 1; or 0 outside the race.
    racer: usize,
    calls: Cell<u32>,
    timing: RoundTiming,
    rng: RefCell<Rng>,
    is_to_stall: Cell<bool>,
    start: Cell<u64>,
    balance_at_start: Cell<usize>,
    /// What the calls have allocated less what they have freed.
    pub(super) heap_bytes: Cell<isize>,
    /// Three from each watched block: after a quarter, a half and all of its laps.
    pub(super) samples: RefCell<Vec<Sample>>,
}

impl<'a> ThreadHooks<'a> {
    pub(super) fn new(clocks: &'a Clocks, lane: Lane, racer: usize, timing: RoundTiming) -> Self {
        #[cfg(unix)]
        if racer == timing.polling {
            clocks.target.choose_this_thread();
        }
        Self {
            clocks,
            lane,
            racer,
            calls: Cell::default(),
            timing,
            rng: RefCell::new(Rng::with_seed(timing.seed.wrapping_add(racer as u64))),
            is_to_stall: Cell::new(racer == timing.staller),
            start: Cell::default(),
            balance_at_start: Cell::default(),
            heap_bytes: Cell::default(),
            samples: RefCell::default(),
        }
    }

    fn stamp(&self) -> u64 {
        match self.timing.pass {
            // Pairs with every other stamp: a call that ended at a lower one happens before.
            Pass::Linearizability => self.clocks.counter.fetch_add(1, SeqCst),
            Pass::WeakMemory => self.clock().as_nanos() as u64,
        }
    }
}

struct Unparker(Thread);

impl Wake for Unparker {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

impl CallHooks for ThreadHooks<'_> {
    fn display_time(&self) -> u64 {
        self.stamp()
    }

    fn enter(&self, _op: Op) {
        if self.racer > 0 && self.calls.replace(self.calls.get() + 1) < DELAYED_CALLS {
            let turns = self.rng.borrow_mut().u32(..self.timing.longest_delay);
            (0..turns).for_each(|turn| _ = std::hint::black_box(turn));
        }
        if self.is_to_stall.take() {
            #[cfg(unix)]
            self.clocks.target.stall();
        }
        CALLING_LANE.set(Some(self.lane.thread()));
        self.balance_at_start.set(CountingAllocator::balance());
        self.start.set(self.stamp());
    }

    fn leave(&self, outcome: &mut Outcome) -> (u64, u64) {
        let end = self.stamp();
        // The record of the items is ours, and only its free shows how the allocator counted it.
        let (copy, copy_bytes) = CountingAllocator::measure(|| outcome.clone());
        *outcome = copy;
        let grown = CountingAllocator::balance()
            .wrapping_sub(self.balance_at_start.get())
            .wrapping_sub(copy_bytes);
        self.heap_bytes.set(self.heap_bytes.get() + grown as isize);
        CALLING_LANE.set(None);
        (self.start.get(), end)
    }

    fn clock(&self) -> Duration {
        self.clocks.epoch.elapsed()
    }

    fn block_on(&self, poller: &mut Poller<'_>) -> Outcome {
        let waker = Waker::from(Arc::new(Unparker(std::thread::current())));
        loop {
            match poller(&mut Context::from_waker(&waker)) {
                Poll::Ready(outcome) => return outcome,
                Poll::Pending => std::thread::park(),
            }
        }
    }

    fn max_retries(&self) -> u32 {
        match (self.racer == self.timing.polling, self.timing.staller) {
            (false, _) => 1,
            (true, NOBODY) => RETRIES,
            (true, _) => RETRIES_UNTIL_STALLED,
        }
    }

    fn lap(&self, lap: u32, laps: u32) {
        if laps >= LAPS_TO_WATCH && [laps / 4, laps / 2, laps].contains(&lap) {
            self.samples.borrow_mut().push(Sample {
                lap,
                items: Ledger::alive(),
                bytes: self.heap_bytes.get(),
            });
        }
    }
}
