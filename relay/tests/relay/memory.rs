use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use relay::{Config, Hub, Policy, Start};

use crate::wire::{Client, frame};

thread_local! {
    /// What this thread has allocated and not freed.
    static HELD_BYTES: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HELD_BYTES.set(HELD_BYTES.get() + layout.size() as isize);
        // SAFETY: the caller has made the same promises to us.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD_BYTES.set(HELD_BYTES.get() - layout.size() as isize);
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// No timeout ever comes, and nobody reads the notices, so only the bounds hold memory down.
#[test]
fn memory_stops_growing_whatever_subscribers_do() {
    for policy in Policy::ALL {
        let config = Config { capacity: 8, window: 4, retained_events: 32, ..Config::new(policy) };
        let mut hub = Hub::new(config, 1).unwrap();
        hub.publish(&[0; 100], 0).unwrap();
        let [_stalled, blind, mut repeater] =
            [(); 3].map(|()| Client::connect(&mut hub, Start::Beginning, 0));
        repeater.take(&mut hub, 0);
        let mut held_after = |rounds: u64| {
            for round in 0..rounds {
                let _ = hub.publish(&[0; 100], 0);
                hub.handle_bytes(blind.id, &frame(&[2], &[round]), 0);
                hub.handle_bytes(repeater.id, &frame(&[2], &[0]), 0);
                let visitor = Client::connect(&mut hub, Start::Beginning, 0);
                hub.handle_bytes(visitor.id, &[0xFF; 64], 0);
                hub.release(visitor.id, 0);
            }
            HELD_BYTES.get()
        };
        let (early, late) = (held_after(3000), held_after(30_000));
        assert!(late <= early, "{policy}: grew from {early} to {late} bytes");
        assert!(hub.totals().notices_discarded > 0);
    }
}
