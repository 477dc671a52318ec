use oracle::{Adapter, Push};
use stress::CountingAllocator;

use crate::receipts::Words;

/// The heap that a full queue holds, or none if no allocation was seen.
pub(crate) fn bytes_when_full<A: Adapter<Words<N>>, const N: usize>(
    capacity: usize,
) -> Option<usize> {
    let (_queue, bytes) = CountingAllocator::measure(|| {
        let mut queue = A::create(capacity);
        for _ in 0..capacity {
            let _: Push<_> = A::try_push(&mut queue.0, Words::default());
        }
        queue
    });
    Some(bytes).filter(|&bytes| bytes > 0)
}
