use oracle::{Adapter, Push};

use super::receipts::Words;
use crate::heap::balance;

/// The heap that a full queue holds, or none if no allocation was seen.
pub(super) fn bytes_when_full<A: Adapter<Words<N>>, const N: usize>(
    capacity: usize,
) -> Option<usize> {
    let before = balance();
    let mut queue = std::hint::black_box(A::create(capacity));
    for _ in 0..capacity {
        let _: Push<_> = A::try_push(&mut queue.0, Words::default());
    }
    Some(balance().wrapping_sub(before)).filter(|&bytes| bytes > 0)
}
