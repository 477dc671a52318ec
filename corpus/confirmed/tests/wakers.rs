use std::cell::Cell;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::{Context, Wake, Waker};
use std::time::Instant;

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, SeqCst);
    }
}

/// Repeats a round until it says that it has seen the fault. A round is given a function that runs its
/// argument, after some delay, while another thread runs `other`. It takes two cores to hit.
fn is_seen(other: impl Fn() + Sync, round: impl Fn(&dyn Fn(&mut dyn FnMut())) -> bool) -> bool {
    let (goes, is_over) = (AtomicBool::new(false), AtomicBool::new(false));
    let with_delay = |delay: u32| {
        round(&|own| {
            goes.store(true, SeqCst);
            (0..delay % 4_000).for_each(|turn| _ = std::hint::black_box(turn));
            own();
            while goes.load(SeqCst) {}
        })
    };
    std::thread::scope(|threads| {
        threads.spawn(|| {
            while !is_over.load(SeqCst) {
                if goes.load(SeqCst) {
                    other();
                    goes.store(false, SeqCst);
                }
            }
        });
        let start = Instant::now();
        let is_seen = (0..).take_while(|_| start.elapsed().as_secs() < 20).any(with_delay);
        is_over.store(true, SeqCst);
        is_seen
    })
}

fn is_pending(future: Pin<&mut impl Future>, waker: &Waker) -> bool {
    future.poll(&mut Context::from_waker(waker)).is_pending()
}

/// A send loads a waiter's state and then stores "woken". A receive future that is dropped in between
/// thinks that it was not woken, and passes nothing on to the next waiter.
#[test]
fn crossfire_spends_a_wake_up_on_a_future_that_is_being_dropped() {
    let (sender, receiver) = crossfire::mpmc::bounded_async::<u8>(1);
    let other_receiver = receiver.clone();
    let send = || sender.try_send(1).unwrap();
    assert!(is_seen(send, |race| {
        let woken = Arc::new(Woken::default());
        let (mut first, mut second) = (Box::pin(receiver.recv()), Box::pin(other_receiver.recv()));
        assert!(is_pending(first.as_mut(), Waker::noop()));
        assert!(is_pending(second.as_mut(), &woken.clone().into()));
        let mut first = Some(first);
        race(&mut || drop(first.take()));
        assert_eq!(receiver.try_recv(), Ok(1));
        !woken.0.load(SeqCst)
    }));
}

/// A receiver stays in the wait list for a moment after it has taken its item, and a send in that moment
/// wakes it in vain. It wakes a sender just then, so that sender's waker stands in for another thread.
#[test]
fn crossfire_spends_a_wake_up_on_a_receiver_that_has_its_item() {
    thread_local!(static OTHER_THREAD: Cell<Option<Box<dyn FnOnce()>>> = Cell::new(None));
    struct RunsIt;
    impl Wake for RunsIt {
        fn wake(self: Arc<Self>) {
            OTHER_THREAD.take().into_iter().for_each(|run| run());
        }
    }

    let (sender, receiver) = &*Box::leak(Box::new(crossfire::mpmc::bounded_async::<u8>(1)));
    let (mut first, mut second) = (Box::pin(receiver.recv()), Box::pin(receiver.recv()));
    assert!(
        is_pending(first.as_mut(), Waker::noop()) && is_pending(second.as_mut(), Waker::noop())
    );
    sender.try_send(1).unwrap();
    let mut send = Box::pin(sender.send(2));
    assert!(is_pending(send.as_mut(), &Arc::new(RunsIt).into()));

    let woken = Arc::new(Woken::default());
    let waker = Waker::from(woken.clone());
    OTHER_THREAD.set(Some(Box::new(move || {
        assert!(is_pending(first.as_mut(), &waker) && !is_pending(send.as_mut(), Waker::noop()));
        std::mem::forget(first);
    })));
    assert!(!is_pending(second.as_mut(), Waker::noop()));
    assert_eq!((receiver.len(), woken.0.load(SeqCst)), (1, false));
}

/// A receive future stores a new waker after it has let go of the lock, so a send can wake the old one.
#[test]
fn kanal_wakes_the_old_waker_of_a_receive_that_is_being_polled() {
    let (sender, receiver) = kanal::bounded_async::<u8>(0);
    let send = || assert_eq!(sender.try_send(1), Ok(true));
    assert!(is_seen(send, |race| {
        let (woken, mut waits) = (Arc::new(Woken::default()), false);
        let (waker, mut receive) = (Waker::from(woken.clone()), Box::pin(receiver.recv()));
        assert!(is_pending(receive.as_mut(), Waker::noop()));
        race(&mut || waits = is_pending(receive.as_mut(), &waker));
        waits && !woken.0.load(SeqCst)
    }));
}
