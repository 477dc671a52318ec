//! Race detection. Each word of the guest's memory has a list of the accesses to it that no later
//! one stands in for.

mod saved;

use explorer::{Graph, LocationId, ThreadId};

pub(in crate::machine) use self::saved::SavedShadow;
use super::SHADOW;

/// The bits of [`Record::kind`].
pub(in crate::machine) mod kind {
    pub(in crate::machine) const READ: u8 = 0;
    pub(in crate::machine) const WRITE: u8 = 1;
    pub(in crate::machine) const ATOMIC: u8 = 2;
    /// A read that the guest discards if it raced.
    pub(in crate::machine) const RACY: u8 = 4;
    /// An operation on a reference count that makes no event. With `WRITE`, its result matters.
    pub(in crate::machine) const COUNT: u8 = 8;
    pub(in crate::machine) const FREE: u8 = 16;
    /// With `WRITE`, the end of a variable on the stack.
    pub(in crate::machine) const END: u8 = 64;
    /// With `ATOMIC`, a volatile access that may race with such a read.
    pub(in crate::machine) const VOLATILE: u8 = 128;
    /// No access: it marks the bytes of an atomic location, and its time is that location's number.
    pub(super) const LOCATION: u8 = 32;
}

#[derive(Clone, Copy, Debug)]
pub(in crate::machine) struct Record {
    pub(in crate::machine) thread: ThreadId,
    pub(in crate::machine) time: u32,
    pub(in crate::machine) site: u32,
    pub(in crate::machine) kind: u8,
    bytes: u8,
    next: u32,
}

impl Record {
    #[inline]
    pub(in crate::machine) fn new(thread: ThreadId, time: u32, site: u32, kind: u8) -> Self {
        Self { thread, time, site, kind, bytes: 0, next: 0 }
    }

    #[inline]
    fn conflicts_with(self, other: Self) -> bool {
        let (either, both) = (self.kind | other.kind, self.kind & other.kind);
        if both & kind::ATOMIC != 0 {
            return (both & kind::COUNT != 0 && either & kind::WRITE != 0)
                || (both & kind::VOLATILE != 0 && both & kind::WRITE != 0);
        }
        either & kind::WRITE != 0 && (either & kind::RACY == 0 || either & kind::FREE != 0)
    }

    /// Whether all that conflicts with `earlier`, which happens before it, conflicts with it too.
    #[inline]
    fn stands_in_for(self, earlier: Self) -> bool {
        let is_plain_write = self.kind & !kind::END == kind::WRITE;
        is_plain_write
            || earlier.kind & !kind::WRITE == self.kind & !kind::WRITE && self.kind >= earlier.kind
    }
}

/// The head of a word's list. It counts only in the execution that wrote it, so nothing is cleared.
#[derive(Clone, Copy)]
struct Cell {
    execution: u32,
    head: u32,
}

/// An earlier access that the new one may not follow.
#[derive(Clone, Copy, Debug)]
pub(in crate::machine) enum Conflict {
    Race(Record),
    Freed(Record),
}

#[derive(Default)]
pub(in crate::machine) struct Shadow {
    execution: u32,
    /// The first stands for the end of a list.
    records: Vec<Record>,
    unused: u32,
}

/// The words that hold some of these bytes, each with a bit for each of them.
#[inline]
fn words(address: usize, size: usize) -> impl Iterator<Item = (usize, u8)> {
    let end = address + size;
    (address / 8..end.div_ceil(8)).map(move |word| {
        let (before, after) =
            (address.saturating_sub(8 * word), (8 * word + 8).saturating_sub(end));
        (8 * word, (0xFF << before) & (0xFF >> after))
    })
}

impl Shadow {
    pub(in crate::machine) fn begin(&mut self) {
        self.execution += 1;
        self.records.clear();
        self.records.push(Record::new(ThreadId::MAIN, 0, 0, kind::READ));
        self.unused = 0;
    }

    /// Checks and records an access to bytes that the slots hold.
    #[inline]
    pub(in crate::machine) fn access(
        &mut self,
        graph: &Graph,
        address: usize,
        size: usize,
        access: Record,
    ) -> Result<(), Conflict> {
        for (word, bytes) in words(address, size) {
            let access = Record { bytes, ..access };
            if !self.record_alone(word, access) {
                let next = self.check(graph, self.head(word), access)?;
                self.push(word, Record { next, ..access });
            }
        }
        Ok(())
    }

    /// The same, if the bytes are in one word and no other thread needs to be asked about. Says whether
    /// that was so.
    #[inline(always)]
    pub(in crate::machine) fn access_alone(
        &mut self,
        address: usize,
        size: usize,
        access: Record,
    ) -> bool {
        let offset = address % 8;
        size.wrapping_sub(1) < 8 - offset
            && self.record_alone(
                address - offset,
                Record { bytes: (((1u32 << size) - 1) << offset) as u8, ..access },
            )
    }

    /// Most accesses are the first to their word, or follow one of the same thread's that has been
    /// checked against all that they could conflict with.
    #[inline(always)]
    fn record_alone(&mut self, word: usize, access: Record) -> bool {
        let head = self.head(word);
        if head == 0 {
            self.push(word, access);
            return true;
        }
        let first = &mut self.records[head as usize];
        if first.thread != access.thread || access.bytes & !first.bytes != 0 {
            return false;
        }
        let is_only_read = (first.kind, first.bytes, first.next) == (kind::READ, access.bytes, 0);
        let is_alike =
            (first.kind & !kind::END, first.bytes) == (access.kind & !kind::END, access.bytes);
        if is_alike || (is_only_read && access.kind & !kind::END == kind::WRITE) {
            (first.time, first.site, first.kind) = (access.time, access.site, access.kind);
            return true;
        }
        if first.kind != kind::WRITE || access.kind != kind::READ {
            return false;
        }
        if first.time != access.time {
            self.push(word, Record { next: head, ..access });
        }
        true
    }

    /// Checks and records the end of a variable, in those of its words that have been used.
    #[inline]
    pub(in crate::machine) fn end(
        &mut self,
        graph: &Graph,
        address: usize,
        size: usize,
        end: Record,
    ) -> Result<(), Conflict> {
        for (word, bytes) in words(address, size) {
            let (head, end) = (self.head(word), Record { bytes, ..end });
            if head != 0 && !self.record_alone(word, end) {
                let next = self.check(graph, head, end)?;
                self.push(word, Record { next, ..end });
            }
        }
        Ok(())
    }

    /// Checks the end of a block, after which any access to it is a fault.
    pub(in crate::machine) fn free(
        &mut self,
        graph: &Graph,
        address: usize,
        size: usize,
        free: Record,
    ) -> Result<(), Conflict> {
        let tombstone = self.records.len() as u32;
        self.records.push(Record { bytes: 0xFF, ..free });
        for (word, _) in words(address, size) {
            let head = self.head(word);
            if head != 0 {
                self.check(graph, head, Record { bytes: 0xFF, ..free })?;
            }
            self.set_head(word, tombstone);
        }
        Ok(())
    }

    /// The atomic location of exactly these bytes, unless they have had a plain write since. The error
    /// says whether another location overlaps them.
    #[inline]
    pub(in crate::machine) fn location(
        &self,
        address: usize,
        size: usize,
    ) -> Result<LocationId, bool> {
        let bytes = (((1u16 << size) - 1) << (address % 8)) as u8;
        let mut index = self.head(address & !7);
        while index != 0 {
            let record = &self.records[index as usize];
            if record.kind == kind::LOCATION && record.bytes & bytes != 0 {
                return if record.bytes == bytes {
                    Ok(LocationId::new(record.time as usize))
                } else {
                    Err(true)
                };
            }
            index = record.next;
        }
        Err(false)
    }

    pub(in crate::machine) fn add_location(&mut self, address: usize, size: usize, id: LocationId) {
        let mark = Record::new(ThreadId::MAIN, id.index() as u32, 0, kind::LOCATION);
        for (word, bytes) in words(address, size) {
            self.push(word, Record { bytes, next: self.head(word), ..mark });
        }
    }

    /// Holds an access against a list. Gives the list without what the access stands in for.
    fn check(&mut self, graph: &Graph, mut head: u32, access: Record) -> Result<u32, Conflict> {
        let view = graph.view(access.thread);
        let (mut previous, mut index) = (0, head);
        while index != 0 {
            let earlier = &mut self.records[index as usize];
            let next = earlier.next;
            if earlier.bytes & access.bytes == 0 {
            } else if earlier.kind & kind::FREE != 0 {
                return Err(Conflict::Freed(*earlier));
            } else if earlier.kind == kind::LOCATION {
                if access.kind & (kind::WRITE | kind::ATOMIC) == kind::WRITE {
                    earlier.bytes = 0;
                }
            } else if graph.has_seen(view, earlier.thread, earlier.time) {
                if access.kind & kind::FREE != 0 || access.stands_in_for(*earlier) {
                    earlier.bytes &= !access.bytes;
                }
            } else if access.conflicts_with(*earlier) {
                return Err(Conflict::Race(*earlier));
            }
            if earlier.bytes != 0 {
                previous = index;
            } else {
                earlier.next = std::mem::replace(&mut self.unused, index);
                *if previous == 0 {
                    &mut head
                } else {
                    &mut self.records[previous as usize].next
                } = next;
            }
            index = next;
        }
        Ok(head)
    }

    #[inline(always)]
    fn push(&mut self, word: usize, record: Record) {
        let index = self.unused;
        if index == 0 {
            self.set_head(word, self.records.len() as u32);
            self.records.push(record);
        } else {
            self.unused = std::mem::replace(&mut self.records[index as usize], record).next;
            self.set_head(word, index);
        }
    }

    #[inline]
    fn head(&self, word: usize) -> u32 {
        // SAFETY: the slots hold the word, so its shadow is mapped, and only we use that.
        let cell = unsafe { ((word + SHADOW) as *const Cell).read() };
        if cell.execution == self.execution { cell.head } else { 0 }
    }

    #[inline]
    fn set_head(&mut self, word: usize, head: u32) {
        // SAFETY: as in `head`.
        unsafe { ((word + SHADOW) as *mut Cell).write(Cell { execution: self.execution, head }) };
    }
}
