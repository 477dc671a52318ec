//! The mutex queue on one thread. Its races are the business of `qverify run`.

#![cfg(feature = "std")]

use std::collections::VecDeque;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use queue::{Overflow, PopError, PushError, Queue};

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_value_is_queued_or_handed_back(capacity in 1..5usize, is_latest: bool, pushes: Vec<bool>) {
        let queue = Queue::with_overflow(capacity, if is_latest { Overflow::Latest } else { Overflow::DropNew });
        let mut model = VecDeque::new();
        for (value, is_push) in pushes.into_iter().enumerate() {
            if !is_push {
                prop_assert_eq!(queue.try_pop(), model.pop_front().ok_or(PopError::Empty));
            } else if model.len() < capacity || is_latest {
                let evicted = (model.len() == capacity).then(|| model.pop_front()).flatten();
                prop_assert_eq!(queue.push(value), Ok(evicted));
                model.push_back(value);
            } else {
                prop_assert_eq!(queue.push(value), Err(PushError::Full(value)));
            }
            prop_assert_eq!(queue.len(), model.len());
        }
    }
}

#[test]
fn a_timed_call_hands_back_what_it_could_not_push() {
    let queue = Queue::new(1);
    assert_eq!(queue.pop_timeout(Duration::ZERO), Err(PopError::TimedOut));
    assert_eq!(queue.push_timeout('a', Duration::MAX), Ok(None));
    assert_eq!(queue.push_timeout('b', Duration::from_micros(1)), Err(PushError::TimedOut('b')));
    assert_eq!(queue.pop_timeout(Duration::MAX), Ok('a'));
}

#[test]
fn a_closed_queue_refuses_pushes_and_can_be_drained() {
    let queue = Queue::with_overflow(1, Overflow::Latest);
    assert_eq!(queue.push('a'), Ok(None));
    queue.close();
    assert_eq!(queue.push('b'), Err(PushError::Closed('b')));
    assert_eq!([queue.pop(), queue.pop()], [Ok('a'), Err(PopError::Closed)]);
}

#[test]
#[should_panic(expected = "capacity of at least 1")]
fn a_capacity_of_zero_is_refused() {
    Queue::<u8>::new(0);
}
