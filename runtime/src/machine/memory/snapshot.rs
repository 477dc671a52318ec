//! A copy of parts of the guest's memory.

use std::ops::Range;

use super::bytes;

#[derive(Default)]
pub(in crate::machine) struct Snapshot {
    ranges: Vec<Range<usize>>,
    contents: Vec<u8>,
}

impl Snapshot {
    /// # Safety
    /// The ranges must be the guest's own, writable memory, and the guest must not be running.
    pub(in crate::machine) unsafe fn of(ranges: impl IntoIterator<Item = Range<usize>>) -> Self {
        let ranges: Vec<_> = ranges.into_iter().collect();
        // SAFETY: by the caller.
        let parts: Vec<_> = ranges.iter().map(|it| unsafe { bytes(it.start, it.len()) }).collect();
        Self { contents: parts.concat(), ranges }
    }

    pub(in crate::machine) fn size_bytes(&self) -> usize {
        self.contents.len()
    }

    /// Puts the bytes back where they were.
    pub(in crate::machine) fn restore(&self) {
        let mut rest = &self.contents[..];
        for range in &self.ranges {
            let (part, later) = rest.split_at(range.len());
            // SAFETY: they were copied from there, and the guest's memory is never unmapped.
            unsafe { (range.start as *mut u8).copy_from_nonoverlapping(part.as_ptr(), part.len()) };
            rest = later;
        }
    }
}
