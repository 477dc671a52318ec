//! `force_push` stores the tail without looking at it again, and the "closed" bit is in the tail.

use std::time::{Duration, Instant};

use concurrent_queue::ConcurrentQueue;

/// It takes two cores to hit.
#[test]
fn a_racing_force_push_opens_a_closed_queue() {
    let is_open_again = || {
        let queue = ConcurrentQueue::bounded(2);
        std::thread::scope(|threads| {
            threads.spawn(|| (0..10_000).try_for_each(|item| queue.force_push(item).map(drop)));
            while queue.is_empty() {}
            assert!(queue.close());
        });
        !queue.is_closed()
    };
    let start = Instant::now();
    let mut tries = (0..).take_while(|_: &u64| start.elapsed() < Duration::from_secs(20));
    assert!(tries.any(|_| is_open_again()));
}
