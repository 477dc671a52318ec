//! What plain writes replaced: to tell whether a turn of a loop changed anything, and what a racy read
//! is sure to see.

use std::ops::Range;

use explorer::{Graph, ThreadId};

use super::{bytes, peek};

/// A turn with more writes than this is taken to have changed something.
const REMEMBERED: usize = 64;

#[derive(Clone, Copy, Default)]
struct Write {
    address: usize,
    size: u32,
    /// Whether it is no write, but the end of the variable at these bytes.
    is_end: bool,
    old: Option<u64>,
}

/// One thread's latest plain writes.
pub(in crate::machine) struct Journal {
    writes: [Write; REMEMBERED],
    count: u32,
}

impl Default for Journal {
    fn default() -> Self {
        Self { writes: [Write::default(); REMEMBERED], count: 0 }
    }
}

impl Journal {
    #[inline]
    pub(in crate::machine) fn count(&self) -> u32 {
        self.count
    }

    #[inline]
    pub(in crate::machine) fn before_write(&mut self, address: usize, size: usize) {
        let old = (size <= 8 && size.is_power_of_two()).then(|| peek(address, size));
        self.push(Write { address, size: size as u32, is_end: false, old });
    }

    pub(in crate::machine) fn end_variable(&mut self, address: usize, size: usize) {
        self.push(Write { address, size: size as u32, is_end: true, old: None });
    }

    #[inline]
    fn push(&mut self, write: Write) {
        self.writes[self.count as usize % REMEMBERED] = write;
        self.count = self.count.wrapping_add(1);
    }

    /// Whether all that was written since the journal had `start` entries is as it was then, or has
    /// ended, or is in the `unused` part of the stack.
    pub(in crate::machine) fn is_restored(&self, start: u32, unused: &Range<usize>) -> bool {
        let count = self.count.wrapping_sub(start) as usize;
        let entry = |index: usize| self.writes[(start as usize + index) % REMEMBERED];
        let is_harmless = |index: usize| {
            let Write { address, size, is_end, old } = entry(index);
            let covers = |other: Write| {
                other.address <= address
                    && address + size as usize <= other.address + other.size as usize
            };
            is_end
                || unused.contains(&address)
                || old.is_some_and(|old| old == peek(address, size as usize))
                || (0..index).map(entry).any(|earlier| earlier.old.is_some() && covers(earlier))
                || (index..count).map(entry).any(|later| later.is_end && covers(later))
        };
        count <= REMEMBERED && (0..count).all(is_harmless)
    }
}

/// How many of the latest racy writes a racy read looks through.
const RACY_WRITES_SEARCHED: usize = 256;

/// The writes that racy reads may race with.
#[derive(Default)]
pub(in crate::machine) struct RacyWrites {
    /// Each with its thread, its time, its address and where its old bytes are.
    writes: Vec<(ThreadId, u32, usize, Range<usize>)>,
    old: Vec<u8>,
    copy: Vec<u8>,
}

impl RacyWrites {
    pub(in crate::machine) fn begin(&mut self) {
        self.writes.clear();
        self.old.clear();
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

    /// The address of a copy of the bytes, without the writes that do not happen before the thread's
    /// read. If the guest keeps what it read, it has made sure that there were none.
    pub(in crate::machine) fn read(
        &mut self,
        graph: &Graph,
        reader: ThreadId,
        address: usize,
        size: usize,
    ) -> usize {
        // The copy is aligned as the original is.
        self.copy.resize(size + 4096, 0);
        let start = address.wrapping_sub(self.copy.as_ptr().addr()) % 4096;
        let copy = &mut self.copy[start..start + size];
        // SAFETY: the guest is about to read them.
        copy.copy_from_slice(unsafe { bytes(address, size) });
        for (thread, time, at, old) in self.writes.iter().rev().take(RACY_WRITES_SEARCHED) {
            let overlap = address.max(*at)..(address + size).min(at + old.len());
            if !overlap.is_empty() && !graph.has_seen(graph.view(reader), *thread, *time) {
                let old = &self.old[old.start + overlap.start - at..][..overlap.len()];
                copy[overlap.start - address..][..overlap.len()].copy_from_slice(old);
            }
        }
        copy.as_ptr().expose_provenance()
    }
}
