//! The channel from one thread. Its races are among the built-in checks.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use queue::{Overflow, PopError, PushError, channel};

#[derive(Default)]
struct Wakes(AtomicUsize);

impl Wake for Wakes {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, SeqCst);
    }
}

fn poll<F: Future + Unpin>(future: &mut F, wakes: &Arc<Wakes>) -> Poll<F::Output> {
    pin!(future).poll(&mut Context::from_waker(&Waker::from(wakes.clone())))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

    #[test]
    fn it_behaves_as_a_plain_queue_under_each_policy(
        capacity in 1..7_usize,
        overflow in prop::sample::select(&[Overflow::Wait, Overflow::DropNew, Overflow::Latest]),
        calls in prop::collection::vec(any::<Option<u8>>(), 0..80),
    ) {
        let (producer, consumer) = channel::with_overflow(capacity, overflow);
        let mut plain = VecDeque::new();
        for call in calls {
            let Some(item) = call else {
                prop_assert_eq!(consumer.try_pop(), plain.pop_front().ok_or(PopError::Empty));
                continue;
            };
            let expected = match overflow {
                _ if plain.len() < capacity => Ok(None),
                Overflow::Latest => Ok(plain.pop_front()),
                Overflow::DropNew => Err(PushError::Full(item)),
                Overflow::Wait => Err(PushError::TimedOut(item)),
            };
            plain.extend(expected.is_ok().then_some(item));
            prop_assert_eq!(producer.push_timeout(item, Duration::ZERO), expected);
            prop_assert_eq!(consumer.len(), plain.len());
        }
        drop(producer);
        prop_assert!(std::iter::from_fn(|| consumer.pop().ok()).eq(plain));
    }
}

#[test]
fn under_drop_new_no_kind_of_push_waits() {
    let (producer, _consumer) = channel::with_overflow(1, Overflow::DropNew);
    assert_eq!((producer.push(1), producer.push(2)), (Ok(None), Err(PushError::Full(2))));
    let refused = poll(&mut Box::pin(producer.push_async(3)), &Arc::default());
    assert_eq!(refused, Poll::Ready(Err(PushError::Full(3))));
}

#[test]
fn a_task_that_is_woken_and_then_cancelled_hands_its_wake_up_on() {
    let (producer, consumer) = channel::bounded(1);
    let [mut first, mut second] = [(); 2].map(|()| Box::pin(consumer.pop_async()));
    let wakes: [Arc<Wakes>; 2] = Default::default();
    let counts = || wakes.each_ref().map(|wakes| wakes.0.load(SeqCst));
    assert!(poll(&mut first, &wakes[0]).is_pending() && poll(&mut second, &wakes[1]).is_pending());
    producer.push(7).unwrap();
    assert_eq!(counts(), [1, 0]);
    drop(first);
    assert_eq!((counts(), poll(&mut second, &wakes[1])), ([1, 1], Poll::Ready(Ok(7))));
}

#[test]
fn its_futures_can_go_to_another_thread() {
    fn sent(_: impl Send) {}
    let (producer, consumer) = channel::bounded(1);
    sent((producer.push_async(1), consumer.pop_async()));
    assert!(consumer.is_empty(), "a future that was never polled took effect");
}
