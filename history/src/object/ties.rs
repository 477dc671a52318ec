//! Breaks the ties between one thread's calls, so that times alone give their order.

use super::recorded::Entry;
use crate::search::{NEVER, ThreadOrder, Timed};

/// The calls with new times, which keep every precedence and put each call that starts as its
/// thread's last one ends after that one. Where several threads do so at one instant, this orders
/// more than the history does: an order of the result is one of `entries`, but not the reverse.
///
/// There is nothing to do if no call starts so.
pub(super) fn broken(entries: &[Entry], threads: &ThreadOrder) -> Option<Vec<Entry>> {
    // Within an instant, first come the other starts, then the ends and starts that touch, in
    // turn, and then the other ends.
    let mut turns = vec![(0, u32::MAX); entries.len()];
    let mut touches = false;
    for (index, entry) in entries.iter().enumerate() {
        let Some(before) = threads.previous(index as u32).map(|at| at as usize) else { continue };
        if entries[before].end == entry.start {
            let earlier = if entries[before].start == entry.start { turns[before].0 } else { 0 };
            (turns[before].1, turns[index].0, touches) = (earlier + 1, earlier + 2, true);
        }
    }
    if !touches {
        return None;
    }
    let ends = |(entry, turn): (&Entry, &(u32, u32))| [(entry.start, turn.0), (entry.end, turn.1)];
    let mut moments: Vec<(u64, u32)> = entries.iter().zip(&turns).flat_map(ends).collect();
    moments.sort();
    let time = |moment| moments.partition_point(|&other| other < moment) as u64;
    let retimed = entries.iter().zip(&turns).map(|(entry, turn)| {
        let [start, end] = ends((entry, turn)).map(time);
        Entry { start, end: if entry.is_pending() { NEVER } else { end }, ..*entry }
    });
    Some(retimed.collect())
}
