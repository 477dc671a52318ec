//! `malloc` and its kin.

use crate::execution::{Ending, Fault};
use crate::machine::memory::heap::Block;
use crate::machine::memory::shadow::kind;
use crate::machine::{Machine, attempt};

/// A request above this is refused, as the real allocator would refuse it.
pub(super) const IMPOSSIBLE_BYTES: usize = 1 << 40;

/// Zeroing more than this is not recorded as a write.
const LARGEST_ZEROING_CHECKED: usize = 1 << 16;

impl Machine {
    fn block_at(&mut self, address: usize) -> Result<&mut Block, Box<Ending>> {
        let block = self.heap.find(address).filter(|block| block.address == address);
        let invalid = || Ending::Fault(Fault::InvalidFree(self.image.caller().backtrace())).into();
        block.ok_or_else(invalid)
    }
}

pub(super) extern "C" fn allocate(size: usize, align: usize) -> usize {
    if size > IMPOSSIBLE_BYTES {
        return 0;
    }
    attempt(|machine| {
        let site = machine.site(machine.image.caller());
        machine.transcript.work += 3 + size as u64 / 128;
        machine.thread().life.add_effect();
        machine.heap.allocate(machine.running, size.max(1), align, site).ok_or_else(|| {
            machine.enter();
            machine.foreign("more than 1.9 GB of allocations by one thread")
        })
    })
}

pub(super) extern "C" fn allocate_zeroed(size: usize, align: usize) -> usize {
    let address = allocate(size, align);
    if address != 0 {
        attempt(|machine| machine.touch(address, size.min(LARGEST_ZEROING_CHECKED), kind::WRITE));
        // SAFETY: it has just been allocated.
        unsafe { (address as *mut u8).write_bytes(0, size) };
    }
    address
}

pub(super) extern "C" fn reallocate(
    old: usize,
    _old_size: usize,
    align: usize,
    size: usize,
) -> usize {
    let new = allocate(size, align);
    if new != 0 && old != 0 {
        let kept = attempt(|machine| machine.block_at(old).map(|block| block.size)).min(size);
        attempt(|machine| machine.touch(new, kept, kind::WRITE));
        // SAFETY: both are blocks of at least that size, and a freed block stays mapped.
        unsafe { (new as *mut u8).copy_from_nonoverlapping(old as *const u8, kept) };
        free(old);
    }
    new
}

pub(super) extern "C" fn free(address: usize) {
    if address == 0 {
        return;
    }
    attempt(|machine| {
        let block = machine.block_at(address)?;
        block.is_freed = true;
        let size = block.size;
        machine.transcript.work += 3 + size as u64 / 32;
        machine.thread().life.add_effect();
        let free = machine.record(machine.image.caller(), kind::WRITE | kind::FREE);
        let checked = machine.shadow.free(machine.explorer().graph(), address, size, free);
        checked.map_err(|conflict| machine.fault(address, conflict, free))
    });
}

pub(super) extern "C" fn malloc(size: usize) -> usize {
    allocate(size, 1)
}

pub(super) extern "C" fn calloc(count: usize, size: usize) -> usize {
    allocate_zeroed(count.saturating_mul(size), 1)
}

pub(super) extern "C" fn realloc(old: usize, size: usize) -> usize {
    reallocate(old, 0, 1, size)
}

pub(super) extern "C" fn aligned_alloc(align: usize, size: usize) -> usize {
    allocate(size, align)
}

pub(super) extern "C" fn posix_memalign(result: &mut usize, align: usize, size: usize) -> i32 {
    *result = allocate(size, align);
    if *result == 0 { libc::ENOMEM } else { 0 }
}
