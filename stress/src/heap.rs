use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static BALANCE: Cell<usize> = const { Cell::new(0) };
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
}

/// The system's allocator, with a count for each thread. Heap leaks are found, and memory is
/// measured, only in a program that makes this its `#[global_allocator]`, or that counts `malloc`.
#[derive(Clone, Copy, Debug)]
pub struct CountingAllocator;

impl CountingAllocator {
    /// The bytes that this thread has allocated less those that it has freed, wrapping.
    pub fn balance() -> usize {
        BALANCE.get()
    }

    /// The bytes that this thread has ever allocated, wrapping.
    pub fn allocated() -> usize {
        ALLOCATED.get()
    }

    /// What `make` gives, and by how much it changed this thread's balance.
    pub fn measure<T>(make: impl FnOnce() -> T) -> (T, usize) {
        let before = Self::balance();
        let made = std::hint::black_box(make());
        (made, Self::balance().wrapping_sub(before))
    }

    /// Whether the program's allocator is counted at all.
    pub fn is_counting() -> bool {
        Self::measure(|| Box::new(0_u8)).1 != 0
    }
}

pub(crate) fn count(allocated: usize, freed: usize) {
    BALANCE.set(BALANCE.get().wrapping_add(allocated).wrapping_sub(freed));
    ALLOCATED.set(ALLOCATED.get().wrapping_add(allocated));
}

// SAFETY: every call goes unchanged to `System`, and counting neither allocates nor unwinds.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        // SAFETY: the caller's promises are those that `System` asks for.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        // SAFETY: as for `alloc`.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size, layout.size());
        // SAFETY: as for `alloc`; and `System` made the block.
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(0, layout.size());
        // SAFETY: as for `realloc`.
        unsafe { System.dealloc(block, layout) }
    }
}
