use std::pin::{Pin, pin};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

#[derive(Default)]
struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, SeqCst);
    }
}

/// Polls with a new waker, and returns that waker's flag too.
fn poll<F: Future>(future: Pin<&mut F>) -> (Poll<F::Output>, Arc<Flag>) {
    let flag = Arc::<Flag>::default();
    (future.poll(&mut Context::from_waker(&Waker::from(flag.clone()))), flag)
}

#[test]
fn crossfire_huge_timeout() {
    let (_sender, receiver) = crossfire::mpmc::bounded_blocking::<u8>(1);
    assert_eq!(receiver.recv_timeout(Duration::MAX), Err(crossfire::RecvTimeoutError::Timeout));
}

#[test]
fn crossfire_cancelled_waiters() {
    let (_sender, receiver) = crossfire::mpmc::bounded_async::<u8>(1);
    let mut patient = pin!(receiver.recv());
    assert!(poll(patient.as_mut()).0.is_pending());
    for _ in 0..1_000 {
        assert!(poll(pin!(receiver.recv())).0.is_pending());
    }
    assert_eq!(receiver.get_wakers_count(), (0, 1_001));
}

#[test]
fn crossfire_closed_timeouts() {
    let (_, receiver) = crossfire::mpmc::bounded_blocking::<u8>(1);
    for _ in 0..1_000 {
        assert!(receiver.recv_timeout(Duration::ZERO).is_err());
    }
    assert_eq!(receiver.get_wakers_count(), (0, 1_000));
}

#[test]
fn flume_buffers_at_capacity_zero() {
    let (sender, receiver) = flume::bounded(0);
    let mut waiter = Box::pin(receiver.recv_async());
    assert!(poll(waiter.as_mut()).0.is_pending());
    sender.try_send(1).unwrap();
    drop(waiter);
    assert_eq!(receiver.len(), 1, "though nobody is receiving");
}

#[test]
fn flume_exceeds_its_capacity() {
    let (sender, receiver) = flume::bounded(0);
    let mut waiter = pin!(receiver.recv_async());
    assert!(poll(waiter.as_mut()).0.is_pending());
    sender.try_send(0).unwrap();
    assert_eq!(receiver.try_recv(), Ok(0));
    for _ in 0..10 {
        assert!(poll(waiter.as_mut()).0.is_pending());
    }
    (0..10).for_each(|item| sender.try_send(item).unwrap());
    assert_eq!(receiver.len(), 10);
}

#[test]
#[should_panic = "on a `None` value"]
fn kanal_huge_timeout() {
    let (sender, _receiver) = kanal::bounded(1);
    let _ = sender.send_timeout(1, Duration::MAX);
}

#[test]
fn kanal_closed_timeout() {
    let (_, receiver) = kanal::bounded::<u8>(1);
    assert_eq!(receiver.recv_timeout(Duration::ZERO), Err(kanal::ReceiveErrorTimeout::Timeout));
}

#[test]
fn kanal_old_waker() {
    let (sender, receiver) = kanal::bounded_async(0);
    let mut send = pin!(sender.send(1));
    let (old, new) = (poll(send.as_mut()).1, poll(send.as_mut()).1);
    assert_eq!(receiver.try_recv(), Ok(Some(1)));
    assert!(old.0.load(SeqCst) && !new.0.load(SeqCst));
}

#[test]
fn thingbuf_single_guard() {
    let (sender, receiver) = thingbuf::mpsc::blocking::channel(1);
    sender.try_send(1).unwrap();
    let _guard = receiver.try_recv_ref().unwrap();
    let (done, returned) = mpsc::channel();
    std::thread::spawn(move || done.send(sender.try_send(2).is_ok()));
    assert_eq!(returned.recv_timeout(Duration::from_secs(1)), Err(mpsc::RecvTimeoutError::Timeout));
}

#[test]
fn thingbuf_len() {
    let (sender, receiver) = thingbuf::mpsc::blocking::channel(3);
    sender.try_send(1).unwrap();
    let guard = receiver.try_recv_ref().unwrap();
    (2..=3).for_each(|item| sender.try_send(item).unwrap());
    assert!(sender.try_send(4).is_err());
    drop(guard);
    for item in [2, 3] {
        assert_eq!(receiver.try_recv(), Ok(item));
        sender.try_send(item + 3).unwrap();
    }
    sender.try_send(7).unwrap();
    assert_eq!(receiver.len(), 1, "though 5, 6 and 7 are queued");
}

/// The channel keeps a pointer into the stack of a `send_timeout` that has expired.
#[test]
fn thingbuf_send_timeout() {
    #[inline(never)]
    fn overwrite_the_stack() {
        std::hint::black_box([0x55_u8; 1 << 14]);
    }

    if std::env::var_os("IS_CHILD").is_some() {
        let (sender, receiver) = thingbuf::mpsc::blocking::channel(2);
        (0..2).for_each(|item| sender.try_send(item).unwrap());
        assert!(sender.send_timeout(2, Duration::from_millis(1)).is_err());
        overwrite_the_stack();
        assert_eq!(receiver.try_recv(), Ok(0));
        return;
    }
    assert_dies("thingbuf_send_timeout");
}

/// Runs a test in a child, which dies by a signal or by an assertion that reads our bytes.
fn assert_dies(test: &str) {
    let mut child = Command::new(std::env::current_exe().unwrap());
    let output = child.arg(test).env("IS_CHILD", "1").output().unwrap();
    assert!(!output.status.success(), "{output:?}");
}

/// A receive marks a waiting sender as woken, and only then unlinks it. A sender that looks in
/// between goes on and gives up its memory. It takes two cores, and an interrupt at that instant.
#[test]
fn thingbuf_unlinks_a_waiter_that_has_gone() {
    if std::env::var_os("IS_CHILD").is_none() {
        return assert_dies("thingbuf_unlinks_a_waiter_that_has_gone");
    }
    let (sender, receiver) = thingbuf::mpsc::channel::<u8>(2);
    (0..2).for_each(|item| sender.try_send(item).unwrap());
    static GOES: AtomicBool = AtomicBool::new(false);
    std::thread::spawn(move || {
        loop {
            if GOES.load(SeqCst) {
                receiver.try_recv().unwrap();
                GOES.store(false, SeqCst);
            }
        }
    });
    let context = &mut Context::from_waker(Waker::noop());
    let start = std::time::Instant::now();
    for delay in (0..).take_while(|_| start.elapsed() < Duration::from_secs(60)) {
        // The future and the bytes take turns in the same memory.
        let mut memory = pin!(Ok::<_, [u8; 512]>(sender.send(0)));
        let mut is_sent = |memory: Pin<&mut Result<_, _>>| {
            // SAFETY: the future is not moved.
            let future = unsafe { memory.map_unchecked_mut(|it| it.as_mut().unwrap()) };
            Future::poll(future, context).is_ready()
        };
        let is_sent_at_once = is_sent(memory.as_mut());
        GOES.store(true, SeqCst);
        (0..delay % 4_000).for_each(|turn| _ = std::hint::black_box(turn));
        while !is_sent_at_once && !is_sent(memory.as_mut()) {}
        memory.set(Err([0x55; 512]));
        while GOES.load(SeqCst) {}
        assert_eq!(std::hint::black_box(&*memory).as_ref().err(), Some(&[0x55; 512]));
    }
}

/// A receive whose item was taken by another looks at the queue, and only then returns to the wait
/// list. A send that falls between the two wakes nobody. It takes two cores to hit.
#[test]
fn flume_loses_a_wake_up() {
    let racing = std::sync::Mutex::new(None::<flume::Sender<u8>>);
    let (goes, is_over) = (AtomicBool::new(false), AtomicBool::new(false));
    let is_lost = |delay: u32| {
        let (sender, receiver) = flume::unbounded();
        let flag = Arc::<Flag>::default();
        let waker = Waker::from(flag.clone());
        let mut waiter = pin!(receiver.recv_async());
        assert!(waiter.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
        sender.send(1).unwrap();
        assert_eq!((receiver.try_recv(), flag.0.swap(false, SeqCst)), (Ok(1), true));

        *racing.lock().unwrap() = Some(sender.clone());
        goes.store(true, SeqCst);
        (0..delay % 2_000).for_each(|turn| _ = std::hint::black_box(turn));
        let sleeps = waiter.poll(&mut Context::from_waker(&waker)).is_pending();
        while goes.load(SeqCst) {}
        sleeps && receiver.len() == 1 && !flag.0.load(SeqCst)
    };
    let start = std::time::Instant::now();
    let has_lost = std::thread::scope(|threads| {
        threads.spawn(|| {
            while !is_over.load(SeqCst) {
                if goes.load(SeqCst) {
                    racing.lock().unwrap().take().unwrap().send(2).unwrap();
                    goes.store(false, SeqCst);
                }
            }
        });
        let has_lost = (0..).take_while(|_| start.elapsed() < Duration::from_secs(20)).any(is_lost);
        is_over.store(true, SeqCst);
        has_lost
    });
    assert!(has_lost);
}
