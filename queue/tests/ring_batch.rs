//! The ring's batch calls.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use queue::{PopError, ring};

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn batches_move_what_a_plain_queue_would(
        capacity in 1..9usize,
        sizes in prop::collection::vec((0..12usize, 0..12usize), 0..30),
    ) {
        let (mut producer, mut consumer) = ring::bounded(capacity);
        let (mut model, mut items) = (VecDeque::new(), 0u32..);
        for (to_push, to_pop) in sizes {
            let fitting = to_push.min(capacity - model.len());
            model.extend(items.clone().take(fitting));
            prop_assert_eq!(producer.push_batch(&mut items.by_ref().take(to_push)), fitting);
            let expected: Vec<u32> = model.drain(..to_pop.min(model.len())).collect();
            prop_assert_eq!(consumer.pop_batch(to_pop).collect::<Vec<_>>(), expected);
            prop_assert_eq!((producer.len(), consumer.len()), (model.len(), model.len()));
        }
    }
}

#[test]
fn what_a_batch_does_not_reach_stays_where_it_was() {
    let (mut producer, mut consumer) = ring::bounded(4);
    let mut items = 1..;
    producer.push_batch(&mut items);
    assert_eq!(consumer.pop_batch(4).next(), Some(1));
    assert_eq!(consumer.try_pop(), Ok(2));
    drop(consumer);
    assert_eq!((producer.push_batch(&mut items), items.next()), (0, Some(5)));
}

#[test]
fn a_panicking_iterator_leaves_the_ring_whole() {
    let (mut producer, mut consumer) = ring::bounded(4);
    let mut items = (1..).inspect(|&item| assert!(item < 3));
    assert!(catch_unwind(AssertUnwindSafe(|| producer.push_batch(&mut items))).is_err());
    producer.try_push(9).unwrap();
    drop(producer);
    assert!(consumer.pop_batch(usize::MAX).eq([1, 2, 9]));
    assert_eq!(consumer.try_pop(), Err(PopError::Closed));
}

#[test]
fn batches_cross_threads_in_order() {
    let (mut producer, mut consumer) = ring::bounded(7);
    let pushing = thread::spawn(move || {
        let mut items = (0..1000).map(Box::new);
        while items.len() > 0 {
            producer.push_batch(&mut items);
            thread::yield_now();
        }
    });
    let mut popped = Vec::new();
    while !(consumer.is_closed() && consumer.is_empty()) {
        popped.extend(consumer.pop_batch(5).map(|item| *item));
        thread::yield_now();
    }
    pushing.join().unwrap();
    assert!(popped.into_iter().eq(0..1000));
}
