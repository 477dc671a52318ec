use std::sync::{Mutex, MutexGuard, PoisonError};

use evidence::{Span, TimeUnit, Timeline};

use super::{Call, Outcome};
use crate::script::Lane;
use crate::{ItemKind, Script};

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

    /// Forgets the previous run.
    pub fn clear(&self) {
        (0..self.0.len()).for_each(|thread| self.page(thread).clear());
    }

    pub(super) fn open(&self, call: Call) {
        self.page(call.lane.thread()).push(call);
    }

    pub(super) fn complete(&self, lane: Lane, outcome: Outcome, (start, end): (u64, u64)) {
        if let Some(call) = self.page(lane.thread()).last_mut() {
            (call.outcome, call.start, call.end) = (outcome, start, end);
        }
    }

    /// Every call so far, lane after lane.
    pub fn calls(&self) -> Vec<Call> {
        let mut calls = self.page(0).clone();
        let after = calls.split_off(calls.partition_point(|call| call.lane == Lane::Before));
        (1..self.0.len()).for_each(|thread| calls.extend_from_slice(&self.page(thread)));
        calls.extend(after);
        calls
    }

    /// How many calls have begun.
    pub fn progress(&self) -> usize {
        (0..self.0.len()).map(|thread| self.page(thread).len()).sum()
    }
}

/// The calls in a column for each thread, those at the indices `marked` marked. Of a long run it
/// shows the calls up to the last marked one.
pub fn timeline(script: &Script, calls: &[Call], marked: &[usize]) -> Timeline {
    const SHOWN: usize = 40;
    let is_long = calls.len() > SHOWN;
    let end = marked.iter().max().filter(|_| is_long).map_or(calls.len(), |last| last + 1);
    let start = end.saturating_sub(SHOWN);
    let shown = calls
        .iter()
        .enumerate()
        .filter(|(index, _)| (start..end).contains(index) || marked.contains(index));
    let spans: Vec<Span> = shown
        .map(|(index, call)| {
            let end = (call.outcome != Outcome::Open).then_some(call.end);
            let span = Span::new(call.lane.thread(), call.start, end, call.to_string());
            Span { marked: marked.contains(&index), ..span }
        })
        .collect();

    let mut title = format!("capacity {}", script.capacity);
    match script.item {
        ItemKind::Plain => {}
        ItemKind::ZeroSized => title += ", zero-sized items",
        ItemKind::Large => title += ", 256-byte items",
    }
    if let Some(item) = script.panicking_item {
        title += &format!(", item {item} panics when dropped");
    }
    if start > 0 {
        title += &format!(", calls {} to {end}", start + 1);
    }
    let threads = (1..=script.threads.len()).map(|number| format!("thread {number}"));
    let lanes = ["main".to_owned()].into_iter().chain(threads).collect();
    Timeline { title, unit: TimeUnit::Steps, lanes, spans }
}
