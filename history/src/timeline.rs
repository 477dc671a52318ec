//! Chooses and draws the calls that a finding shows.

use evidence::{Span, TimeUnit, Timeline};

use crate::search::Timed;

/// The most calls that a finding shows.
pub(crate) const MAX_SHOWN: usize = 16;
/// How many calls that ended before a dead end are shown with it.
const EARLIER_SHOWN: usize = 4;

/// A timeline of some of `total` calls, each with the name of its thread. Calls of no thread are
/// dealt into as few lanes as hold them.
pub(crate) fn draw(mut calls: Vec<(Option<String>, Span)>, total: usize) -> Timeline {
    calls.sort_by_key(|(_, span)| span.start);
    let mut threads: Vec<String> = calls.iter().filter_map(|(thread, _)| thread.clone()).collect();
    threads.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    threads.dedup();
    let mut lanes: Vec<String> = threads.iter().map(|name| format!("thread {name}")).collect();
    let mut spans: Vec<Span> = Vec::new();
    for (thread, mut span) in calls {
        let is_free = |lane: &usize| {
            let mut earlier = spans.iter().filter(|other| other.lane == *lane);
            earlier.all(|other| other.end.is_some_and(|end| end < span.start))
        };
        span.lane = (threads.iter().position(|name| Some(name) == thread.as_ref()))
            .or_else(|| (threads.len()..lanes.len()).find(is_free))
            .unwrap_or_else(|| {
                lanes.push(format!("lane {}", lanes.len() + 1));
                lanes.len() - 1
            });
        spans.push(span);
    }
    // Calls a million ticks apart must be as easy to read as neighbours.
    let unit = TimeUnit::Steps;
    Timeline { title: format!("{} of {total} calls", spans.len()), unit, lanes, spans }
}

/// The call at `culprit`, those that overlap it, and the last few before it, by start.
pub(crate) fn neighbours<C: Timed>(calls: &[C], culprit: u32) -> Vec<u32> {
    let (start, end) = (calls[culprit as usize].start(), calls[culprit as usize].end());
    let begun = 0..calls.partition_point(|call| call.start() <= end) as u32;
    let (mut near, mut earlier): (Vec<u32>, Vec<u32>) =
        begun.partition(|&index| calls[index as usize].end() >= start);
    near.sort_by_key(|&index| (calls[index as usize].is_pending(), index.abs_diff(culprit)));
    near.truncate(MAX_SHOWN - EARLIER_SHOWN);
    earlier.sort_by_key(|&index| calls[index as usize].end());
    near.extend(earlier.iter().rev().take(EARLIER_SHOWN));
    near.sort_unstable();
    near
}
