//! Orders the calls about one value of a set, in one sweep.
//!
//! The value comes or goes only when no call can wait any longer, and then through the insert or
//! remove that ends first. A later change, or one through a call that ends earlier, leaves every
//! order open that another choice would, so the sweep never goes back.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::recorded::Entry;
use crate::search::{NEVER, Timed};

/// Calls that have started and are not placed, the first to end on top.
type Waiting = BinaryHeap<Reverse<(u64, u32)>>;

/// An order of the calls, if the sweep finds one. It finds one whenever there is one, provided that
/// the times alone order the calls, and that each insert and remove that returned has its result.
pub(super) fn order(entries: &[Entry]) -> Option<Vec<u32>> {
    let mut order = Vec::with_capacity(entries.len());
    // Each by the presence that its calls need.
    let (mut readers, mut changers): ([Waiting; 2], [Waiting; 2]) = Default::default();
    let (mut is_present, mut started) = (false, 0);
    loop {
        let ends = readers.iter().chain(&changers).filter_map(|calls| Some(calls.peek()?.0.0));
        let deadline = ends.min().unwrap_or(NEVER);
        match entries.get(started) {
            Some(entry) if entry.start <= deadline => {
                let (before, after) = entry.action.presence();
                let needs = before.unwrap_or(after == Some(false));
                let waiting = Reverse((entry.end(), started as u32));
                match (entry.only_reads(), needs == is_present) {
                    (true, true) => order.push(started as u32),
                    (true, false) => readers[usize::from(needs)].push(waiting),
                    (false, _) => changers[usize::from(needs)].push(waiting),
                }
                started += 1;
            }
            _ if deadline == NEVER => return Some(order),
            _ => {
                order.push(changers[usize::from(is_present)].pop()?.0.1);
                is_present = !is_present;
                order.extend(readers[usize::from(is_present)].drain().map(|waiting| waiting.0.1));
            }
        }
    }
}
