//! Volatile reads and writes that race on purpose, as a seqlock's do.
//!
//! Each is a series of Relaxed atomic accesses. A read can so see any mix of old and new bytes that the
//! memory model allows, and fences work on it, so the code that discards such a value is checked too.

use std::ops::Range;

use explorer::{Operation, Order};

use super::atomics;
use crate::abi::{Atomic, Rmw, Role};
use crate::machine::memory::{peek, poke};
use crate::machine::{Machine, with};

/// The widest of those accesses. Most fields are at least this wide, so a read of a whole struct meets
/// the same pieces as the writes of its fields.
const WIDEST_PIECE: usize = 4;

/// No type is aligned to more than a page.
const PAGE: usize = 4096;

/// Where the guest finds what a thread's read saw, and leaves what its write is to store.
#[derive(Default)]
pub(in crate::machine) struct Copies {
    read: Vec<u8>,
    written: Vec<u8>,
}

impl Copies {
    pub(super) fn room_for_read(&mut self, address: usize, size: usize) -> &mut [u8] {
        room(&mut self.read, address, size)
    }
}

/// Room in the buffer for these bytes, aligned as they are.
fn room(buffer: &mut Vec<u8>, address: usize, size: usize) -> &mut [u8] {
    buffer.resize(size + PAGE, 0);
    let start = address.wrapping_sub(buffer.as_ptr().addr()) % PAGE;
    &mut buffer[start..start + size]
}

/// The offset of each aligned piece of these bytes, and how it is accessed.
fn pieces(bytes: Range<usize>) -> impl Iterator<Item = (usize, Atomic)> {
    let mut next = bytes.start;
    std::iter::from_fn(move || {
        let fits = |size: &usize| next.is_multiple_of(*size) && next + size <= bytes.end;
        let size = [WIDEST_PIECE, 2, 1].into_iter().find(fits)?;
        let (order, rmw, role) = (Order::Relaxed, Rmw::Swap, Role::Volatile);
        next += size;
        let how = Atomic { size: size as u8, order, failure: order, rmw, is_weak: false, role };
        Some((next - size - bytes.start, how))
    })
}

pub(super) extern "C" fn read(address: usize, size: usize) -> usize {
    with(Machine::enter);
    let copy = with(|machine| {
        machine.thread().copies.room_for_read(address, size).as_mut_ptr().expose_provenance()
    });
    for (offset, how) in pieces(address..address + size) {
        let (value, _) = atomics::step(address + offset, how, Operation::Load, |old| old);
        poke(copy + offset, how.size.into(), value);
    }
    copy
}

pub(super) extern "C" fn stage(address: usize, size: usize) -> usize {
    with(|machine| {
        room(&mut machine.thread().copies.written, address, size).as_mut_ptr().expose_provenance()
    })
}

pub(super) extern "C" fn write(address: usize, size: usize) {
    with(Machine::enter);
    let copy = stage(address, size);
    for (offset, how) in pieces(address..address + size) {
        let store = Operation::Store(peek(copy + offset, how.size.into()));
        atomics::step(address + offset, how, store, |old| old);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pieces_are_aligned_and_cover_each_byte_once() {
        let cut = |bytes| pieces(bytes).map(|(offset, how)| (offset, how.size)).collect::<Vec<_>>();
        assert_eq!(cut(8..16), [(0, 4), (4, 4)]);
        assert_eq!(cut(1..11), [(0, 1), (1, 2), (3, 4), (7, 2), (9, 1)]);
        assert_eq!(cut(5..5), []);
    }
}
