//! What a read sees that is trusted to be discarded if it raced. Unlike a volatile read that is checked,
//! it makes no event.

use std::ops::Range;

use explorer::{Graph, ThreadId};

use super::bytes;

/// How many of the latest racy writes a racy read looks through.
const RACY_WRITES_SEARCHED: usize = 256;

/// The writes that racy reads may race with.
#[derive(Clone, Default)]
pub(in crate::machine) struct RacyWrites {
    /// Each with its thread, its time, its address and where its old bytes are.
    writes: Vec<(ThreadId, u32, usize, Range<usize>)>,
    old: Vec<u8>,
}

impl RacyWrites {
    pub(in crate::machine) fn begin(&mut self) {
        self.writes.clear();
        self.old.clear();
    }

    /// Becomes a copy of the other, in the memory that it has.
    pub(in crate::machine) fn copy_from(&mut self, other: &Self) {
        self.writes.clone_from(&other.writes);
        self.old.clone_from(&other.old);
    }

    pub(in crate::machine) fn before_write(
        &mut self,
        graph: &Graph,
        thread: ThreadId,
        address: usize,
        size: usize,
    ) {
        let old = self.old.len()..self.old.len() + size;
        // SAFETY: the guest is about to write them.
        self.old.extend_from_slice(unsafe { bytes(address, size) });
        self.writes.push((thread, graph.next_time(thread), address, old));
    }

    /// Copies the bytes, without the writes that do not happen before the thread's read. If the guest
    /// keeps what it read, it has made sure that there were none.
    pub(in crate::machine) fn read(
        &self,
        graph: &Graph,
        reader: ThreadId,
        address: usize,
        copy: &mut [u8],
    ) {
        let size = copy.len();
        // SAFETY: the guest is about to read them.
        copy.copy_from_slice(unsafe { bytes(address, size) });
        for (thread, time, at, old) in self.writes.iter().rev().take(RACY_WRITES_SEARCHED) {
            let overlap = address.max(*at)..(address + size).min(at + old.len());
            if !overlap.is_empty() && !graph.has_seen(graph.view(reader), *thread, *time) {
                let old = &self.old[old.start + overlap.start - at..][..overlap.len()];
                copy[overlap.start - address..][..overlap.len()].copy_from_slice(old);
            }
        }
    }
}
