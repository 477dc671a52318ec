#![expect(deprecated, reason = "for a fault other than this one")]

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use heapless::mpmc::Queue;

static QUEUE: Queue<u8, 2> = Queue::new();
static IS_ARMED: AtomicBool = AtomicBool::new(false);
static HAS_FILLED: AtomicBool = AtomicBool::new(false);

/// Makes 256 pushes, of which the last two stay, unless the queue is in use.
extern "C" fn interrupt(_signal: i32) {
    if IS_ARMED.swap(false, SeqCst) {
        let laps = (0..254).all(|_| QUEUE.enqueue(1).is_ok() && QUEUE.dequeue() == Some(1));
        HAS_FILLED.store(laps && (0..2).all(|_| QUEUE.enqueue(1).is_ok()), SeqCst);
    }
}

/// The positions have 8 bits. A push that is interrupted by 256 others finds its position unchanged,
/// and overwrites an item of a full queue.
#[test]
fn a_push_that_is_held_up_for_a_whole_wrap_overwrites_an_item() {
    // SAFETY: the handler takes no lock and allocates nothing.
    let this_thread = unsafe {
        libc::signal(libc::SIGUSR1, interrupt as *const () as usize);
        libc::pthread_self()
    };
    let is_over = AtomicBool::new(false);
    let holds_three = || {
        HAS_FILLED.store(false, SeqCst);
        IS_ARMED.store(true, SeqCst);
        let is_accepted = QUEUE.enqueue(0).is_ok();
        IS_ARMED.store(false, SeqCst);
        let holds_three = is_accepted && HAS_FILLED.load(SeqCst);
        while !holds_three && QUEUE.dequeue().is_some() {}
        holds_three
    };
    let holds_three = std::thread::scope(|threads| {
        threads.spawn(|| {
            while !is_over.load(SeqCst) {
                // SAFETY: that thread outlives this one.
                unsafe { libc::pthread_kill(this_thread, libc::SIGUSR1) };
                std::thread::sleep(Duration::from_micros(20));
            }
        });
        let start = Instant::now();
        let mut tries = (0..).take_while(|_| start.elapsed().as_secs() < 20);
        let holds_three = tries.any(|_: u64| holds_three());
        is_over.store(true, SeqCst);
        holds_three
    });
    assert!(holds_three);
}
