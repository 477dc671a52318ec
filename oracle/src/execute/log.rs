use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Call, Outcome};
use crate::script::{Lane, Step};
use crate::{ItemId, Script};

/// Hears of each call of a run.
pub trait CallLog {
    /// Forgets the previous run.
    fn clear(&self);

    /// A call starts at the time `now`, with this as its first item.
    fn open(&self, lane: Lane, step: &Step, item: ItemId, now: u64);

    /// The lane's latest call has returned, with its start and end stamps.
    fn complete(&self, lane: Lane, outcome: Outcome, stamps: (u64, u64));
}

/// The calls of one run, readable at any moment, as by a watchdog. Each thread has a lock of its
/// own, so writing orders no thread against another.
#[derive(Default)]
pub struct Log([Page; Script::MAX_THREADS + 1]);

#[derive(Default)]
#[repr(align(128))]
struct Page(Mutex<Vec<Call>>);

impl Log {
    fn page(&self, thread: usize) -> MutexGuard<'_, Vec<Call>> {
        self.0[thread].0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Every call so far, lane after lane.
    pub fn calls(&self) -> Vec<Call> {
        let mut calls = self.page(0).clone();
        let after = calls.split_off(calls.partition_point(|call| call.lane == Lane::Before));
        (1..self.0.len()).for_each(|thread| calls.extend_from_slice(&self.page(thread)));
        // The rest of the main thread's calls: those that race, then the last lane.
        calls.extend(after);
        calls
    }

    /// How many calls have begun.
    pub fn progress(&self) -> usize {
        (0..self.0.len()).map(|thread| self.page(thread).len()).sum()
    }
}

impl CallLog for Log {
    fn clear(&self) {
        (0..self.0.len()).for_each(|thread| self.page(thread).clear());
    }

    fn open(&self, lane: Lane, step: &Step, item: ItemId, now: u64) {
        self.page(lane.thread()).push(Call::open(lane, *step, item, now));
    }

    fn complete(&self, lane: Lane, outcome: Outcome, (start, end): (u64, u64)) {
        if let Some(call) = self.page(lane.thread()).last_mut() {
            (call.outcome, call.start, call.end) = (outcome, start, end);
        }
    }
}
