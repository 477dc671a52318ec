//! The bulk ring's batch calls. The built-in checks race it.

use std::collections::VecDeque;
use std::rc::Rc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use queue::{PopError, bulk};

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn slices_move_what_a_plain_queue_would(
        capacity in 1..9usize,
        sizes in prop::collection::vec((0..12usize, 0..12usize), 0..30),
    ) {
        let (mut producer, mut consumer) = bulk::bounded(capacity);
        let (mut model, mut numbers) = (VecDeque::new(), 0u32..);
        for (to_push, to_pop) in sizes {
            let items: Vec<u32> = numbers.by_ref().take(to_push).collect();
            let fitting = to_push.min(capacity - model.len());
            model.extend(&items[..fitting]);
            prop_assert_eq!(producer.push_slice(&items), fitting);
            let expected: Vec<u32> = model.drain(..to_pop.min(model.len())).collect();
            let mut buffer = vec![u32::MAX; to_pop];
            let popped = consumer.pop_slice(&mut buffer);
            prop_assert_eq!(&buffer[..popped], expected);
            prop_assert!(buffer[popped..].iter().all(|&untouched| untouched == u32::MAX));
            prop_assert_eq!((producer.len(), consumer.len()), (model.len(), model.len()));
        }
    }
}

#[test]
fn items_that_do_not_fit_stay_with_the_caller_and_the_rest_are_dropped_once() {
    let (mut producer, mut consumer) = bulk::bounded(3);
    let all = [0, 1, 2, 3, 4].map(Rc::new);
    let (mut items, mut popped) = (all.to_vec(), vec![Rc::new(9)]);
    assert_eq!((producer.push_from(&mut items), &items[..]), (3, &all[3..]));
    assert_eq!((consumer.pop_into(&mut popped, 1), &popped[..]), (1, &[9, 0].map(Rc::new)[..]));
    drop(consumer);
    assert_eq!((producer.push_from(&mut items), items.len()), (0, 2));
    drop((producer, items, popped));
    assert!(all.iter().all(|item| Rc::strong_count(item) == 1));
}

#[test]
fn a_closed_ring_drains_and_asks_for_no_more_room_than_it_fills() {
    let (mut producer, mut consumer) = bulk::bounded(4);
    producer.push_slice(&[1, 2]);
    drop(producer);
    assert_eq!(consumer.pop_into(&mut Vec::new(), usize::MAX), 2);
    assert_eq!(consumer.try_pop(), Err(PopError::Closed));
}
