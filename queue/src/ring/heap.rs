use alloc::vec::Vec;

use super::half::{Ends, Half};
use super::{Consumer, Producer, slot::Slot};
use crate::Shared;
use crate::primitives::Atomics;

/// The storage of a ring that lives as long as either of its halves.
pub(super) struct Heap<T, P: Atomics> {
    ends: Ends<P>,
    slots: Vec<Slot<T, P>>,
}

/// A ring on the heap that holds exactly `capacity` items.
///
/// # Panics
///
/// If `capacity` is 0.
pub fn bounded<'a, T>(capacity: usize) -> (Producer<'a, T>, Consumer<'a, T>) {
    with_primitives(capacity)
}

/// As [`bounded`], on other atomics.
pub fn with_primitives<'a, T, P: Atomics>(
    capacity: usize,
) -> (Producer<'a, T, P>, Consumer<'a, T, P>) {
    assert!(capacity > 0, "a ring needs a capacity of at least 1");
    let slots = (0..capacity).map(|_| Slot::new()).collect();
    let heap = Shared::new(Heap { ends: Ends::new(), slots });
    let half = |end| {
        // SAFETY: the half is given an owner of the storage at once, and index 0 is in range.
        let mut half = unsafe { Half::new(&heap.slots, &heap.ends, end) };
        *half.owner = Some(heap.clone());
        half
    };
    (Producer(half(&heap.ends.producer)), Consumer(half(&heap.ends.consumer)))
}
