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

/// A send loads a waiter's state and then stores "woken". A receive future that is dropped in between
/// thinks that it was not woken, and passes nothing on to the next waiter. It takes two cores to hit.
#[test]
fn a_wake_up_is_lost_on_a_future_that_is_being_dropped() {
    let (sender, receiver) = crossfire::mpmc::bounded_async::<u8>(1);
    let other_receiver = receiver.clone();
    let (goes, is_over) = (AtomicBool::new(false), AtomicBool::new(false));
    let is_lost = |delay: u32| {
        let woken = Arc::new(Woken::default());
        let (mut first, mut second) = (Box::pin(receiver.recv()), Box::pin(other_receiver.recv()));
        assert!(first.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
        assert!(second.as_mut().poll(&mut Context::from_waker(&woken.clone().into())).is_pending());
        goes.store(true, SeqCst);
        (0..delay % 4_000).for_each(|turn| _ = std::hint::black_box(turn));
        drop(first);
        while goes.load(SeqCst) {}
        let is_lost = !woken.0.load(SeqCst);
        drop(second);
        assert_eq!(receiver.try_recv(), Ok(1));
        is_lost
    };
    let is_lost = std::thread::scope(|threads| {
        threads.spawn(|| {
            while !is_over.load(SeqCst) {
                if goes.load(SeqCst) {
                    sender.try_send(1).unwrap();
                    goes.store(false, SeqCst);
                }
            }
        });
        let start = Instant::now();
        let is_lost = (0..).take_while(|_| start.elapsed().as_secs() < 20).any(is_lost);
        is_over.store(true, SeqCst);
        is_lost
    });
    assert!(is_lost);
}
