//! The memory of instrumented code, which is known by address alone.
//!
//! While one thread is alone, nothing can race and no load can be stale, so its accesses are only
//! checked against freed blocks.

use std::ops::Range;
use std::sync::atomic::Ordering;

use evidence::FindingKind;
use rustc_hash::FxHashMap;

use super::atomics::{self, AtomicId, Update};
use super::cells::{Access, AccessRecord, Shadow, report};
use super::failure::{fail_at, fail_in_the_end, give_up, thread_name};
use super::locks::{CondvarId, LockId, new_condvar, new_lock};
use super::site::Site;
use super::spinning::count_step;
use super::state::{State, Tally, with};
use super::symbols::Stack;
use super::trace::What;

const WORD: usize = 8;
/// No memory is ever mapped below this address.
const NULL_PAGE: usize = 4_096;
/// What a static sets up on first use shows in an execution or two. A leak, or a writer that we
/// cannot see, shows again and again.
const MAX_FIRST_USES: u64 = 2;

pub(crate) type Free = unsafe extern "C" fn(*mut u8);

#[derive(Default)]
pub(super) struct Memory {
    /// By address divided by the word size.
    shadows: FxHashMap<usize, Shadow>,
    atomics: FxHashMap<usize, AtomicId>,
    locks: FxHashMap<usize, LockId>,
    condvars: FxHashMap<usize, CondvarId>,
    /// The blocks that calls have allocated, with their sizes.
    live: FxHashMap<usize, (usize, AccessRecord)>,
    /// Kept until the execution ends, so that no address is used twice.
    freed: Vec<(Range<usize>, AccessRecord, Free)>,
    has_unseen_write: bool,
}

/// Each word that the bytes touch, with a bit for each of its bytes among them.
fn words(bytes: Range<usize>) -> impl Iterator<Item = (usize, u8)> {
    let words = if bytes.is_empty() { 0..0 } else { bytes.start / WORD..bytes.end.div_ceil(WORD) };
    words.map(move |word| {
        let (skipped, kept) =
            (bytes.start.saturating_sub(word * WORD), (bytes.end - word * WORD).min(WORD));
        (word, (u8::MAX << skipped) & (u8::MAX >> (WORD - kept)))
    })
}

impl State {
    fn check(&mut self, bytes: Range<usize>, touch: AccessRecord) -> Result<(), AccessRecord> {
        let overlaps =
            |block: &Range<usize>| block.start.max(bytes.start) < block.end.min(bytes.end);
        if let Some((_, freeing, _)) = self.memory.freed.iter().find(|(block, ..)| overlaps(block))
        {
            return Err(*freeing);
        }
        if self.unjoined == 0 {
            return Ok(());
        }
        for (word, mask) in words(bytes.clone()) {
            let shadow = self.memory.shadows.get(&word).copied().unwrap_or_default();
            let shadow = self.touch(shadow, touch, mask)?;
            if touch.access != Access::Free {
                self.memory.shadows.insert(word, shadow);
            }
        }
        // A plain write makes a new atomic of whatever was there, as when a stack slot is reused.
        if touch.access == Access::Write {
            self.memory.atomics.retain(|address, _| !bytes.contains(address));
        }
        Ok(())
    }

    /// Forgets all about memory that starts a new life.
    pub(super) fn renew(&mut self, bytes: Range<usize>) {
        let words = bytes.start / WORD..bytes.end.div_ceil(WORD);
        self.memory.shadows.retain(|word, _| !words.contains(word));
        self.memory.atomics.retain(|address, _| !bytes.contains(address));
    }
}

/// Checks an access. An atomic one is part of the current event; any other is an event of its own.
pub(crate) fn access(address: usize, bytes: usize, access: Access, site: Site) {
    refuse_null(address, bytes, access, site);
    let result = with(|state| {
        let is_atomic = matches!(access, Access::AtomicRead | Access::AtomicWrite);
        let time = if is_atomic && state.unjoined > 0 { state.now } else { state.tick() };
        let touch = AccessRecord { thread: state.me, time, access, site };
        state
            .check(address..address.saturating_add(bytes), touch)
            .map_err(|earlier| (earlier, touch))
    });
    result.unwrap_or_else(|(earlier, later)| report(earlier, later));
}

/// The access would kill the process, and the trace with it.
fn refuse_null(address: usize, bytes: usize, access: Access, site: Site) {
    if address < NULL_PAGE && bytes > 0 {
        let touch =
            with(|state| AccessRecord { thread: state.me, time: state.tick(), access, site });
        with(|state| state.show(touch));
        fail_at(
            FindingKind::NullPointer,
            format!("{touch} goes through a null pointer"),
            &[touch.time],
        );
    }
}

/// An atomic in instrumented code. Its memory always holds the latest store.
#[derive(Clone, Copy)]
pub(crate) struct RawAtomic {
    address: usize,
    bytes: usize,
}

impl RawAtomic {
    /// # Safety
    ///
    /// The checked code is about to use these bytes, at most 8, as a little-endian atomic.
    pub(crate) unsafe fn new(address: usize, bytes: usize) -> Self {
        Self { address, bytes }
    }

    fn read(self) -> u64 {
        let mut value = 0u64;
        // SAFETY: as `new` was promised; and freed blocks are still there.
        unsafe { (&raw mut value).cast::<u8>().copy_from(self.address as *const u8, self.bytes) };
        value
    }

    fn write(self, value: u64) {
        // SAFETY: as for `read`.
        unsafe { (self.address as *mut u8).copy_from((&raw const value).cast(), self.bytes) };
    }

    /// Its location in the memory model, or none if this thread is alone and can just go ahead.
    fn location(self, site: Site) -> Option<AtomicId> {
        if with(|state| state.unjoined == 0) {
            count_step();
            access(self.address, self.bytes, Access::AtomicRead, site);
            return None;
        }
        refuse_null(self.address, self.bytes, Access::AtomicRead, site);
        let value = self.read();
        let Some(id) = with(|state| state.memory.atomics.get(&self.address).copied()) else {
            let id = atomics::new_atomic(value, u64::MAX >> (64 - 8 * self.bytes));
            with(|state| state.memory.atomics.insert(self.address, id));
            return Some(id);
        };
        with(|state| state.memory.has_unseen_write |= state.adopt(id, value));
        Some(id)
    }

    pub(crate) fn load(self, order: Ordering, site: Site) -> Option<u64> {
        let check = || access(self.address, self.bytes, Access::AtomicRead, site);
        Some(atomics::load(self.location(site)?, order, site, check))
    }

    /// Returns the old value.
    pub(crate) fn update(
        self,
        update: Update,
        success: Ordering,
        failure: Ordering,
        site: Site,
    ) -> Option<u64> {
        let finish = |written: Option<u64>| {
            access(
                self.address,
                self.bytes,
                if written.is_some() { Access::AtomicWrite } else { Access::AtomicRead },
                site,
            );
            written.into_iter().for_each(|value| self.write(value));
        };
        Some(
            atomics::update(self.location(site)?, update, success, failure, site, finish)
                .unwrap_or_else(|old| old),
        )
    }
}

pub(crate) fn lock_at(address: usize) -> LockId {
    with(|state| state.memory.locks.get(&address).copied()).unwrap_or_else(|| {
        let id = new_lock();
        with(|state| *state.memory.locks.entry(address).or_insert(id))
    })
}

pub(crate) fn condvar_at(address: usize) -> CondvarId {
    with(|state| state.memory.condvars.get(&address).copied()).unwrap_or_else(|| {
        let id = new_condvar();
        with(|state| *state.memory.condvars.entry(address).or_insert(id))
    })
}

/// Walking the stack takes as long as a small schedule, so the making and dropping of a queue go
/// without, once they have been seen to be sound.
fn allocator_site() -> Site {
    let matters = with(|state| {
        let Tally { schedules, leaking_schedules, .. } = *state.tally();
        state.unjoined > 0 || schedules == 1 || leaking_schedules == MAX_FIRST_USES
    });
    if matters { Site::Allocator(Stack::capture()) } else { Site::Unknown }
}

pub(crate) fn allocated(address: usize, bytes: usize) {
    let site = allocator_site();
    with(|state| {
        let time = state.record(What::Allocate(bytes), site);
        let touch = AccessRecord { thread: state.me, time, access: Access::Write, site };
        state.memory.live.insert(address, (bytes, touch));
        state.renew(address..address + bytes);
    });
}

/// Checks the freeing of a block, which `free` is later called on.
pub(crate) fn freeing(address: usize, bytes: usize, free: Free) {
    let site = allocator_site();
    access(address, bytes, Access::Free, site);
    with(|state| {
        let touch = AccessRecord { thread: state.me, time: state.now, access: Access::Free, site };
        state.show(touch);
        state.memory.live.remove(&address);
        state.memory.freed.push((address..address + bytes, touch, free));
    });
}

impl State {
    /// Stops watching a block that has passed from the queue to the harness.
    pub(super) fn disown(&mut self, address: usize) {
        self.memory.live.remove(&address);
    }
}

/// At the end of an execution: reports what was left behind, and really frees what was freed.
pub(super) fn settle() {
    let (leak, has_unseen_writer, freed) = with(|state| {
        let leak = state.memory.live.values().min_by_key(|(_, touch)| touch.time).copied();
        let has_unseen_write = state.memory.has_unseen_write;
        let tally = state.tally();
        tally.leaking_schedules += u64::from(leak.is_some());
        tally.schedules_with_unseen_writes += u64::from(has_unseen_write);
        let leak = leak.filter(|_| tally.leaking_schedules == MAX_FIRST_USES + 1);
        (
            leak,
            tally.schedules_with_unseen_writes > MAX_FIRST_USES,
            std::mem::take(&mut state.memory.freed),
        )
    });
    if has_unseen_writer {
        give_up("an atomic is changed by code that is not instrumented".to_owned());
    }
    if let Some((bytes, AccessRecord { thread, time, site, .. })) = leak {
        let place = site.mention();
        let message = format!(
            "{bytes} heap bytes that {} allocated{place} are never freed, though every handle is dropped",
            thread_name(thread)
        );
        fail_in_the_end(FindingKind::HeapLeak, message, &[time]);
    }
    for (block, _, free) in freed {
        // SAFETY: the checked code freed this block once, and it has been kept since.
        unsafe { free(block.start as *mut u8) };
    }
}

impl Memory {
    /// Empty, but with its tables still allocated.
    pub(super) fn emptied(&mut self) -> Self {
        self.shadows.clear();
        self.atomics.clear();
        self.live.clear();
        let Self { shadows, atomics, live, .. } = std::mem::take(self);
        Self { shadows, atomics, live, ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_are_split_into_words() {
        assert_eq!(words(6..17).collect::<Vec<_>>(), [(0, 0b1100_0000), (1, 0xff), (2, 1)]);
        assert_eq!(words(9..11).collect::<Vec<_>>(), [(1, 0b110)]);
        assert_eq!(words(9..9).count(), 0);
    }
}
