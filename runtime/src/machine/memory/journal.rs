//! What plain writes replaced, to tell whether a turn of a loop changed anything.

use std::ops::Range;

use super::{bytes, peek};

/// A turn with more writes than this is taken to have changed something.
const REMEMBERED: usize = 128;

/// So is one with a larger write than this, or one whose large writes are more than can be kept.
const LARGEST_KEPT: usize = 4096;
const KEPT_BYTES: usize = 16 * LARGEST_KEPT;

/// What a write replaced. A tag of a whole word keeps `Word` aligned, which makes it quick to store.
#[derive(Clone, Copy, Default)]
#[repr(usize)]
enum Old {
    Word([u8; 8]),
    /// The bytes from this position on, in all that the journal has ever kept.
    Kept(usize),
    Unknown,
    /// It is no write, but the end of the variable at these bytes.
    #[default]
    Ended,
}

#[derive(Clone, Copy, Default)]
struct Write {
    address: usize,
    size: usize,
    old: Old,
}

impl Write {
    fn covers(&self, bytes: &Range<usize>) -> bool {
        self.address <= bytes.start && bytes.end <= self.address + self.size
    }

    fn overlaps(&self, bytes: &Range<usize>) -> bool {
        self.address < bytes.end && bytes.start < self.address + self.size
    }

    fn is_end(&self) -> bool {
        matches!(self.old, Old::Ended)
    }
}

/// One thread's latest plain writes.
pub(in crate::machine) struct Journal {
    writes: [Write; REMEMBERED],
    count: u32,
    /// The latest bytes that large writes replaced, and how many came before them.
    kept: Vec<u8>,
    forgotten: usize,
}

impl Default for Journal {
    fn default() -> Self {
        Self { writes: [Write::default(); REMEMBERED], count: 0, kept: Vec::new(), forgotten: 0 }
    }
}

impl Journal {
    /// Starts afresh, so that what is forgotten when depends on this execution alone.
    pub(in crate::machine) fn begin(&mut self) {
        self.kept.clear();
    }

    #[inline]
    pub(in crate::machine) fn count(&self) -> u32 {
        self.count
    }

    #[inline(always)]
    pub(in crate::machine) fn before_write(&mut self, address: usize, size: usize) {
        if matches!(size, 1 | 2 | 4 | 8) {
            self.push(Write { address, size, old: Old::Word(peek(address, size).to_le_bytes()) });
        } else {
            self.before_large_write(address, size);
        }
    }

    #[inline(never)]
    fn before_large_write(&mut self, address: usize, size: usize) {
        let old = self.keep(address, size);
        self.push(Write { address, size, old });
    }

    fn keep(&mut self, address: usize, size: usize) -> Old {
        if size > LARGEST_KEPT {
            return Old::Unknown;
        }
        if self.kept.len() >= 2 * KEPT_BYTES {
            self.forgotten += self.kept.drain(..KEPT_BYTES).len();
        }
        let position = self.forgotten + self.kept.len();
        // SAFETY: the guest is about to write them.
        self.kept.extend_from_slice(unsafe { bytes(address, size) });
        Old::Kept(position)
    }

    pub(in crate::machine) fn end_variable(&mut self, address: usize, size: usize) {
        self.push(Write { address, size, old: Old::Ended });
    }

    #[inline]
    fn push(&mut self, write: Write) {
        self.writes[self.count as usize % REMEMBERED] = write;
        self.count = self.count.wrapping_add(1);
    }

    fn replaced_by<'a>(&'a self, write: &'a Write) -> Option<&'a [u8]> {
        match &write.old {
            Old::Word(word) => Some(&word[..write.size]),
            Old::Kept(at) => self.kept.get(at.checked_sub(self.forgotten)?..)?.get(..write.size),
            Old::Unknown | Old::Ended => None,
        }
    }

    /// Whether all that was written since the journal had `start` entries is as it was then, or has
    /// ended, or is in the `unused` part of the stack.
    pub(in crate::machine) fn is_restored(&self, start: u32, unused: &Range<usize>) -> bool {
        let count = self.count.wrapping_sub(start) as usize;
        let entry = |index: usize| &self.writes[(start as usize + index) % REMEMBERED];
        let is_harmless = |index: usize| {
            // An earlier write answers for the bytes that it wrote, and those that end do not matter.
            let is_exempt = |bytes: Range<usize>| {
                let last = (index..count).map(entry).rfind(|later| later.overlaps(&bytes));
                last.is_some_and(|last| last.is_end() && last.covers(&bytes))
                    || (0..index).map(entry).any(|first| !first.is_end() && first.covers(&bytes))
            };
            let write @ &Write { address, size, .. } = entry(index);
            write.is_end()
                || unused.contains(&address)
                || is_exempt(address..address + size)
                || self.replaced_by(write).is_some_and(|old| {
                    // SAFETY: the guest has written them, and its memory is never unmapped.
                    let now = unsafe { bytes(address, size) };
                    let mut changed =
                        (address..).zip(old.iter().zip(now)).filter(|it| it.1.0 != it.1.1);
                    changed.all(|(byte, _)| is_exempt(byte..byte + 1))
                })
        };
        count <= REMEMBERED && (0..count).all(is_harmless)
    }
}
