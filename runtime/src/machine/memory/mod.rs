//! The guest's memory.
//!
//! It is a row of slots at a fixed address. The first holds the image. Each thread has one of its
//! own, for its stack, its thread-locals and all that it allocates, so that its addresses depend on
//! nothing but what it did itself.

pub(super) mod heap;
pub(super) mod journal;
pub(super) mod racy;
pub(super) mod shadow;
pub(super) mod snapshot;

use std::io;
use std::ops::Range;

use explorer::ThreadId;

use crate::abi::IMAGE_BASE;

/// The most threads that one execution may start.
pub(super) const MOST_THREADS: usize = 4_000;

const SLOT: usize = 1 << 31;
const GUARD: usize = 1 << 16;
pub(super) const STACK: usize = 64 << 20;
const THREAD_LOCALS: usize = 16 << 20;

/// The distance from a word to its shadow.
const SHADOW: usize = 0x1000_0000_0000;

/// The slots that have been mapped.
pub(super) struct Slots {
    count: usize,
}

impl Slots {
    pub(super) fn new() -> io::Result<Self> {
        map(IMAGE_BASE + SHADOW)?;
        Ok(Self { count: 1 })
    }

    pub(super) fn map_up_to(&mut self, thread: ThreadId) -> io::Result<()> {
        while self.count <= thread.index() + 1 {
            let start = IMAGE_BASE + self.count * SLOT;
            map(start)?;
            map(start + SHADOW)?;
            // SAFETY: it was just mapped, and nothing uses it yet.
            if unsafe { libc::mprotect(start as *mut _, GUARD, libc::PROT_NONE) } != 0 {
                return Err(io::Error::last_os_error());
            }
            self.count += 1;
        }
        Ok(())
    }

    /// Whether these bytes are the guest's, and so have a shadow.
    #[inline]
    pub(super) fn hold(&self, address: usize, size: usize) -> bool {
        address.wrapping_sub(IMAGE_BASE).saturating_add(size) <= self.count * SLOT
    }
}

fn map(address: usize) -> io::Result<()> {
    let flags =
        libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED_NOREPLACE;
    // SAFETY: with `MAP_FIXED_NOREPLACE` it replaces nothing.
    let mapped = unsafe {
        libc::mmap(address as *mut _, SLOT, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0)
    };
    if mapped.addr() != address {
        return Err(io::Error::last_os_error());
    }
    // A huge page for each stack and heap would be mostly empty. This is only advice.
    // SAFETY: it changes no contents.
    unsafe { libc::madvise(mapped, SLOT, libc::MADV_NOHUGEPAGE) };
    Ok(())
}

fn slot(thread: ThreadId) -> usize {
    IMAGE_BASE + (thread.index() + 1) * SLOT
}

/// An offset that keeps the threads' busiest lines out of each other's cache sets.
fn colour(thread: ThreadId) -> usize {
    thread.index() % 64 * 0x2440
}

pub(super) fn stack(thread: ThreadId) -> Range<usize> {
    slot(thread)..slot(thread) + STACK - colour(thread)
}

/// The thread's copy of the thread-locals that have their first values at `image`.
pub(super) fn thread_locals(thread: ThreadId, image: &Range<usize>) -> Range<usize> {
    let start = slot(thread) + STACK + colour(thread).next_multiple_of(4096) + image.start % 4096;
    start..start + image.len()
}

fn arena(thread: ThreadId) -> Range<usize> {
    slot(thread) + STACK + THREAD_LOCALS + colour(thread)..slot(thread) + SLOT
}

/// The index of the thread whose slot holds the address.
fn owner(address: usize) -> usize {
    (address.wrapping_sub(IMAGE_BASE) / SLOT).wrapping_sub(1)
}

/// The thread on whose stack the address is, if it is on one.
#[inline]
pub(super) fn stack_owner(address: usize) -> Option<ThreadId> {
    (address % SLOT < STACK && owner(address) < MOST_THREADS)
        .then(|| ThreadId(owner(address) as u16))
}

pub(super) fn is_in_image(address: usize) -> bool {
    address.wrapping_sub(IMAGE_BASE) < SLOT
}

pub(super) fn is_in_guard(address: usize) -> bool {
    owner(address) < MOST_THREADS && address % SLOT < GUARD
}

pub(super) fn is_on_one_stack(a: usize, b: usize) -> bool {
    owner(a) == owner(b) && owner(a) < MOST_THREADS && (GUARD..STACK).contains(&(b % SLOT))
}

/// # Safety
/// The guest must not run while the slice lives. If it is not mapped, the thread crashes as the guest
/// would have.
#[inline]
pub(super) unsafe fn bytes<'a>(address: usize, size: usize) -> &'a [u8] {
    // SAFETY: by the caller.
    if size == 0 { &[] } else { unsafe { std::slice::from_raw_parts(address as *const u8, size) } }
}

/// The value of 1, 2, 4 or 8 bytes that the guest is about to access itself.
#[inline]
pub(super) fn peek(address: usize, size: usize) -> u64 {
    // SAFETY: a bad address is the guest's crash, and is caught as one.
    unsafe {
        // A table of jumps is predicted worse than these tests.
        match size {
            8.. => (address as *const u64).read_unaligned(),
            4.. => (address as *const u32).read_unaligned().into(),
            2.. => (address as *const u16).read_unaligned().into(),
            _ => (address as *const u8).read().into(),
        }
    }
}

/// Writes 1, 2, 4 or 8 bytes on the guest's behalf.
#[inline]
pub(super) fn poke(address: usize, size: usize, value: u64) {
    // SAFETY: as in `peek`.
    unsafe {
        match size {
            8.. => (address as *mut u64).write_unaligned(value),
            4.. => (address as *mut u32).write_unaligned(value as u32),
            2.. => (address as *mut u16).write_unaligned(value as u16),
            _ => (address as *mut u8).write(value as u8),
        }
    }
}
