//! glibc's allocator, with the count that [`CountingAllocator`](crate::CountingAllocator) keeps. A
//! program that exports these under their C names counts every allocator that is built on `malloc`.

#![expect(clippy::missing_safety_doc, reason = "each asks for what its C namesake does")]
#![expect(missing_docs, reason = "these are the C functions")]

use crate::heap::count;

unsafe extern "C" {
    safe fn __libc_malloc(size: usize) -> *mut u8;
    safe fn __libc_calloc(count: usize, size: usize) -> *mut u8;
    safe fn __libc_memalign(alignment: usize, size: usize) -> *mut u8;
    fn __libc_realloc(block: *mut u8, size: usize) -> *mut u8;
    fn __libc_free(block: *mut u8);
    fn malloc_usable_size(block: *mut u8) -> usize;
}

/// Counts a block that glibc has just made, or null.
fn counted(block: *mut u8) -> *mut u8 {
    // SAFETY: it takes a live block, and gives 0 for null.
    count(unsafe { malloc_usable_size(block) }, 0);
    block
}

pub unsafe fn malloc(size: usize) -> *mut u8 {
    counted(__libc_malloc(size))
}

pub unsafe fn calloc(count: usize, size: usize) -> *mut u8 {
    counted(__libc_calloc(count, size))
}

pub unsafe fn memalign(alignment: usize, size: usize) -> *mut u8 {
    counted(__libc_memalign(alignment, size))
}

pub use memalign as aligned_alloc;

pub unsafe fn posix_memalign(block: *mut *mut u8, alignment: usize, size: usize) -> i32 {
    if !alignment.is_power_of_two() || alignment < size_of::<usize>() {
        return libc::EINVAL;
    }
    let made = counted(__libc_memalign(alignment, size));
    if made.is_null() {
        return libc::ENOMEM;
    }
    // SAFETY: the caller gives a place for the pointer.
    unsafe { block.write(made) };
    0
}

pub unsafe fn realloc(block: *mut u8, size: usize) -> *mut u8 {
    // SAFETY: the caller gives a live block or null.
    let (old_size, moved) = unsafe { (malloc_usable_size(block), __libc_realloc(block, size)) };
    // After a failure the old block stays.
    if !moved.is_null() || size == 0 {
        count(0, old_size);
    }
    counted(moved)
}

pub unsafe fn free(block: *mut u8) {
    // SAFETY: as for `realloc`.
    unsafe {
        count(0, malloc_usable_size(block));
        __libc_free(block);
    }
}
