//! The ring on one thread. Its races are the business of `qverify run`.

#![cfg(feature = "std")]

use std::cell::Cell;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use queue::ring::{self, InlineRing};
use queue::{PopError, PushError};

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn it_holds_exactly_its_capacity_at_every_position(capacity in 1..8usize, pushes: Vec<bool>) {
        let (mut producer, mut consumer) = ring::bounded(capacity);
        let mut model = VecDeque::new();
        for (value, is_push) in pushes.into_iter().enumerate() {
            if !is_push {
                prop_assert_eq!(consumer.try_pop(), model.pop_front().ok_or(PopError::Empty));
            } else if model.len() < capacity {
                prop_assert_eq!(producer.try_push(value), Ok(()));
                model.push_back(value);
            } else {
                prop_assert_eq!(producer.try_push(value), Err(PushError::Full(value)));
            }
            prop_assert_eq!([producer.len(), consumer.len()], [model.len(); 2]);
        }
    }

    #[test]
    fn an_inline_ring_keeps_its_items_across_splits(calls: Vec<(bool, bool)>) {
        let mut ring = InlineRing::<usize, 3>::new();
        let mut model = VecDeque::new();
        for (value, (is_push, is_split)) in calls.into_iter().enumerate() {
            if is_push {
                let is_pushed = if is_split { ring.split().0.try_push(value).is_ok() } else { ring.push(value).is_ok() };
                prop_assert_eq!(is_pushed, model.len() < 3);
                model.extend(is_pushed.then_some(value));
            } else {
                let popped = if is_split { ring.split().1.try_pop().ok() } else { ring.pop() };
                prop_assert_eq!(popped, model.pop_front());
            }
            prop_assert_eq!(ring.len(), model.len());
        }
    }
}

#[test]
fn items_of_no_size_are_counted_like_any_other() {
    let (mut producer, mut consumer) = ring::bounded(2);
    assert_eq!([(); 3].map(|item| producer.try_push(item).is_ok()), [true, true, false]);
    assert_eq!([(); 3].map(|()| consumer.try_pop().is_ok()), [true, true, false]);
}

#[test]
fn one_panicking_drop_does_not_stop_the_others() {
    struct Fuse<'a>(&'a Cell<u32>);
    impl Drop for Fuse<'_> {
        fn drop(&mut self) {
            if self.0.replace(self.0.get() + 1) == 1 {
                resume_unwind(Box::new("the second drop"));
            }
        }
    }
    let drops = Cell::new(0);
    let (mut producer, consumer) = ring::bounded(4);
    (0..4).for_each(|_| producer.try_push(Fuse(&drops)).unwrap());
    assert!(catch_unwind(AssertUnwindSafe(|| drop((producer, consumer)))).is_err());
    assert_eq!(drops.get(), 4);
}

#[test]
fn dropping_a_half_closes_the_ring() {
    let (mut producer, mut consumer) = ring::bounded(2);
    producer.try_push('a').unwrap();
    drop(producer);
    assert_eq!([consumer.try_pop(), consumer.try_pop()], [Ok('a'), Err(PopError::Closed)]);

    let (mut producer, consumer) = ring::bounded(2);
    drop(consumer);
    assert_eq!(producer.try_push('b'), Err(PushError::Closed('b')));
}
