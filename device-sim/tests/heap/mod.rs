//! An allocator that measures the heap, for the simulation's memory test and benchmark.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use device_sim::{Scenario, simulate};

thread_local! {
    /// The bytes that this thread has taken and not given back, and the most that there have been.
    static BYTES: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

struct Measured;

#[global_allocator]
static HEAP: Measured = Measured;

fn change(by: isize) {
    let (now, peak) = BYTES.get();
    BYTES.set((now + by, peak.max(now + by)));
}

// SAFETY: every call is passed on to the system's allocator as it came.
unsafe impl GlobalAlloc for Measured {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        change(layout.size() as isize);
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        change(-(layout.size() as isize));
        // SAFETY: `pointer` came from `System`, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// The most heap that a scenario takes, from its text to its check.
pub(crate) fn peak_bytes(text: &str) -> isize {
    BYTES.set((0, 0));
    drop(simulate(&Scenario::parse(text).unwrap()).into_check());
    BYTES.get().1
}
